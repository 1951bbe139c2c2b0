// Writing into a table at indices. Call.h explains the members that every call has.

#ifndef KERF_RUNTIME_CALLS_SCATTER_H
#define KERF_RUNTIME_CALLS_SCATTER_H

#include "kerf/Runtime/Calls/Argsort.h"

namespace kerf::rt {

enum class Combiner { Replace, Add, Mul, Max };

/// The word in the program's JSON. It is empty for a number past the last case.
constexpr std::string_view keywordOf(Combiner combiner) {
  switch (combiner) {
  case Combiner::Replace:
    return "replace";
  case Combiner::Add:
    return "add";
  case Combiner::Mul:
    return "mul";
  case Combiner::Max:
    return "max";
  }
  return {};
}

/// `out` starts as `table`. Then, for each i in turn, updates[b,i,d] meets out[b,indices[b,i],d].
/// An index outside [0, rows) is dropped. All are row-major, and the indices are I64.
struct Scatter {
  static constexpr const char *name = "scatter";
  /// A GPU gives a thread all of this many updates. It sorts the indices of more, in `scratch`.
  static constexpr int64_t mostUnsorted = 64;

  Combiner combiner;
  DType dtype;
  int64_t batch, count, rows, width;
  int64_t updates, indices, table, out, scratch;

  /// The sort of the indices. Its result comes first in `scratch`, and its own scratch follows.
  Argsort sortOfIndices() const {
    return {DType::I64, batch,   count,
            count,      false,   false,
            indices,    scratch, scratch + batch * count * int64_t{sizeof(int64_t)}};
  }

  /// The shape of `scratch`, in I64.
  Sizes scratchShape() const {
    return {count <= mostUnsorted ? 0 : count <= Argsort::tile ? 1 : 5, batch, count};
  }

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    // clang-format off
    f("combiner", x.combiner)("dtype", x.dtype)("batch", x.batch)("count", x.count)("rows", x.rows)
     ("width", x.width)("updates", x.updates)("indices", x.indices)("table", x.table)("out", x.out)
     ("scratch", x.scratch);
    // clang-format on
  }

  template <typename Self, typename Visit>
  static void forEachBuffer(Self &x, Visit visit) {
    visit(x.updates, x.dtype, {x.batch, x.count, x.width});
    visit(x.indices, DType::I64, {x.batch, x.count});
    visit(x.table, x.dtype, {x.batch, x.rows, x.width});
    visit(x.out, x.dtype, {x.batch, x.rows, x.width});
    if (x.count > mostUnsorted)
      visit(x.scratch, DType::I64, x.scratchShape());
  }

  bool isValid() const {
    const bool isWide =
        dtype == DType::F32 || dtype == DType::F64 || dtype == DType::I32 || dtype == DType::I64;
    return (isWide || combiner == Combiner::Replace) && batch > 0 && count > 0 && rows > 0 &&
           width > 0;
  }

  std::vector<CallFigure> figures() const {
    return {{"batch_count_rows_width", {batch, count, rows, width}}};
  }
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_SCATTER_H
