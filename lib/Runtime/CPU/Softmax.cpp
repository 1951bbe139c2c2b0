#include "Softmax.h"

#include "Exponential.h"

#include <algorithm>
#include <cmath>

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

/// What brings a weight from the scale of `largest` to that of `peak`, which is no less.
static float decay(float largest, float peak) {
  return largest == hiddenScore ? 0 : std::exp(largest - peak);
}

PerQuery OnlineSoftmax::absorbRows(const Panel &scores) {
  PerQuery rescale = {};
  withVectors([&]<int lanes>() KERF_INLINE {
    const Panel tile = scores;
    for (int64_t query = 0; query < tile.rows; ++query) {
      float *row = tile.row(query), *end = row + padded(tile.columns), peak = largest[query];
      Floats<lanes> peaks = Floats<lanes>{} + peak, sums = {};
      for (float *at = row; at < end; at += lanes)
        peaks = vectorAt<lanes>(at) > peaks ? vectorAt<lanes>(at) : peaks;
      for (int lane = 0; lane < lanes; ++lane)
        peak = peaks[lane] > peak ? peaks[lane] : peak;
      const float shift = peak == hiddenScore ? 0 : peak;
      for (float *at = row; at < end; at += lanes) {
        Floats<lanes> weight = vectorAt<lanes>(at) - shift;
        exponentiate<lanes>(weight);
        sums += vectorAt<lanes>(at) = weight;
      }
      float sum = 0;
      for (int lane = 0; lane < lanes; ++lane)
        sum += sums[lane];
      rescale[query] = decay(largest[query], peak);
      total[query] = total[query] * rescale[query] + sum;
      largest[query] = peak;
    }
  });
  return rescale;
}

std::pair<PerQuery, PerQuery> OnlineSoftmax::merge(const OnlineSoftmax &other, int64_t queries) {
  PerQuery own = {}, theirs = {};
  for (int64_t query = 0; query < queries; ++query) {
    const float peak = std::max(largest[query], other.largest[query]);
    own[query] = decay(largest[query], peak);
    theirs[query] = decay(other.largest[query], peak);
    total[query] = total[query] * own[query] + other.total[query] * theirs[query];
    largest[query] = peak;
  }
  return {own, theirs};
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
