#include "Places.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

namespace kerf::nn {

Tensor writeAt(const Tensor &base, ArrayRef<Place> places, const Tensor &updates, Write write) {
  if (!base || !updates || base.isEmpty() || updates.isEmpty())
    return updates ? base : updates;
  ModelBuilder &model = base.builder();
  Tensor offset = model.full(updates.shape(), 0, model.i64());
  for (auto [size, place] : llvm::zip_equal(base.shape(), places)) {
    Tensor own = place.along ? model.iota(updates.shape(), *place.along) : place.index;
    offset = where((offset >= 0) & (own >= 0) & (own < size), offset * size + own, -1);
  }
  const Shape pairs{base.numElements(), updates.numElements()};
  Tensor hits = equal(reshape(offset, {-1}), model.iota(pairs, 0));
  Tensor old = reshape(base, {-1, 1}), values = reshape(convert(updates, base.element()), {-1});
  Tensor last = amax(where(hits, model.iota(pairs, 1), -1), 1, true);
  Tensor written = write == Write::Replace ? where(last >= 0, take(values, 0, last), old)
                   : write == Write::Add   ? old + sum(where(hits, values, false), 1, true)
                   : write == Write::Max   ? maximum(old, amax(where(hits, values, old), 1, true))
                   : write == Write::Min
                       ? minimum(old, amin(where(hits, values, old), 1, true))
                       : old * slice(cumprod(where(hits, values, true), 1), 1, pairs[1] - 1, 1);
  return reshape(convert(written, base.element()), base.shape());
}

} // namespace kerf::nn
