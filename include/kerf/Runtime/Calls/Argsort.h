// Sorting and top-k. Call.h explains the members that every call has.

#ifndef KERF_RUNTIME_CALLS_ARGSORT_H
#define KERF_RUNTIME_CALLS_ARGSORT_H

#include "kerf/Runtime/Calls/Call.h"

#include <algorithm>

namespace kerf::rt {

/// out[r,:] = the first `count` indices of a stable sort of keys[r,:], as I64. Both are row-major.
/// Unless floats have `totalOrder`, the two zeros tie, and all NaNs tie above infinity.
struct Argsort {
  static constexpr const char *name = "argsort";
  /// A longer row is sorted in tiles of this many keys, which are then merged in `scratch`.
  static constexpr int64_t tile = 2048;

  DType dtype;
  int64_t rows, length, count;
  bool descending, totalOrder;
  int64_t keys, out, scratch;

  /// Whether a key and its index together take two words, instead of one.
  bool isWide() const { return byteWidth(dtype) == 8 || length > INT32_MAX; }

  /// How many of a row's keys are among the first `count` of their tile.
  int64_t survivors() const {
    return length / tile * std::min(count, tile) + std::min(count, length % tile);
  }

  /// The shape of `scratch`, in I64. A merge reads one half, and writes the other.
  Sizes scratchShape() const {
    return {length > tile ? 2 : 0, rows, survivors(), isWide() ? 2 : 1};
  }

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    // clang-format off
    f("dtype", x.dtype)("rows", x.rows)("length", x.length)("count", x.count)
     ("descending", x.descending)("total_order", x.totalOrder)
     ("keys", x.keys)("out", x.out)("scratch", x.scratch);
    // clang-format on
  }

  template <typename Self, typename Visit>
  static void forEachBuffer(Self &x, Visit visit) {
    visit(x.keys, x.dtype, {x.rows, x.length});
    visit(x.out, DType::I64, {x.rows, x.count});
    if (x.length > tile && x.count > 0)
      visit(x.scratch, DType::I64, x.scratchShape());
  }

  bool isValid() const {
    const bool isSigned = dtype == DType::I8 || dtype == DType::I16 || dtype == DType::I32 ||
                          dtype == DType::I64 || isFloat(dtype);
    return (isSigned || dtype == DType::Bool) && rows > 0 && count > 0 && count <= length;
  }

  std::vector<CallFigure> figures() const { return {{"rows_length_count", {rows, length, count}}}; }
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_ARGSORT_H
