// Whether two strided accesses to one buffer can meet.

#ifndef KERF_DIALECTS_EXEC_FOOTPRINT_H
#define KERF_DIALECTS_EXEC_FOOTPRINT_H

#include "kerf/Support/MLIR.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace kerf::exec {

/// The elements `offset + sum(strides[d] * index[d])`.
struct Footprint {
  ArrayRef<int64_t> shape;
  SmallVector<int64_t> strides;
  int64_t offset;

  /// The least and the greatest column that it reaches, if the buffer is cut into rows of `length`
  /// elements. One that runs over the end of a row may reach them all.
  std::pair<int64_t, int64_t> columns(int64_t length) const {
    const int64_t first = offset % length;
    double last = first;
    for (auto [size, stride] : llvm::zip(shape, strides))
      last += double(size - 1) * (stride % length);
    if (first < 0 || last < first || last >= double(length))
      return {0, length - 1};
    return {first, int64_t(last)};
  }

  /// True only if they share no element, as blocks of rows or of columns do.
  bool isApartFrom(const Footprint &other) const {
    auto isApartInRowsOf = [&](int64_t length) {
      const auto [a, b] = std::pair(columns(length), other.columns(length));
      return a.second < b.first || b.second < a.first;
    };
    return isApartInRowsOf(INT64_MAX) ||
           llvm::any_of(llvm::concat<const int64_t>(strides, other.strides),
                        [&](int64_t stride) { return stride > 1 && isApartInRowsOf(stride); });
  }
};

} // namespace kerf::exec

#endif // KERF_DIALECTS_EXEC_FOOTPRINT_H
