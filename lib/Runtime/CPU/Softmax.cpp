#include "Softmax.h"

#include "Exponential.h"

namespace kerf::rt {

PerQuery OnlineSoftmax::absorb(const Panel &scores) {
  PerQuery rescale = {};
  withVectors([&]<int lanes>() KERF_INLINE {
    const Panel tile = scores;
    for (int64_t query = 0; query < tile.columns; query += lanes) {
      // The comparison passes over a NaN, which then reaches the total through its own weight.
      Floats<lanes> peak = vectorAt<lanes>(&largest[query]), factor = peak, sum = {};
      for (int64_t key = 0; key < tile.rows; ++key) {
        Floats<lanes> score = vectorAt<lanes>(tile.row(key) + query);
        peak = score > peak ? score : peak;
      }
      const Floats<lanes> shift = peak == hiddenScore ? Floats<lanes>{} : peak;
      for (int64_t key = 0; key < tile.rows; ++key) {
        Floats<lanes> weight = vectorAt<lanes>(tile.row(key) + query) - shift;
        exponentiate<lanes>(weight);
        sum += vectorAt<lanes>(tile.row(key) + query) = weight;
      }
      factor -= shift;
      exponentiate<lanes>(factor);
      vectorAt<lanes>(&largest[query]) = peak;
      vectorAt<lanes>(&total[query]) = vectorAt<lanes>(&total[query]) * factor + sum;
      vectorAt<lanes>(&rescale[query]) = factor;
    }
  });
  return rescale;
}

PerQuery OnlineSoftmax::inverseTotals() const {
  PerQuery inverses;
  for (int64_t query = 0; query < queryTile; ++query)
    inverses[query] = total[query] == 0 ? 0 : 1 / total[query];
  return inverses;
}

void OnlineSoftmax::differentiate(const Panel &scores, const Panel &gradients, PerQuery means,
                                  float scale) const {
  PerQuery peaks = largest, inverses = inverseTotals();
  withVectors([&]<int lanes>() KERF_INLINE {
    const Panel weights = scores, grads = gradients;
    const float factor = scale;
    for (int64_t query = 0; query < weights.columns; query += lanes) {
      const Floats<lanes> peak = vectorAt<lanes>(&peaks[query]);
      const Floats<lanes> shift = peak == hiddenScore ? Floats<lanes>{} : peak;
      const Floats<lanes> inverse = vectorAt<lanes>(&inverses[query]);
      const Floats<lanes> mean = vectorAt<lanes>(&means[query]);
      for (int64_t key = 0; key < weights.rows; ++key) {
        Floats<lanes> weight = vectorAt<lanes>(weights.row(key) + query) - shift;
        exponentiate<lanes>(weight);
        vectorAt<lanes>(weights.row(key) + query) = weight *= inverse;
        Floats<lanes> &gradient = vectorAt<lanes>(grads.row(key) + query);
        gradient = weight == 0 ? Floats<lanes>{} : weight * (gradient - mean) * factor;
      }
    }
  });
}

} // namespace kerf::rt
