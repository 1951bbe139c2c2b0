// The gradient of an embedding. Call.h explains the members that every call has.

#ifndef KERF_RUNTIME_CALLS_SCATTERADD_H
#define KERF_RUNTIME_CALLS_SCATTERADD_H

#include "kerf/Runtime/Calls/Call.h"

namespace kerf::rt {

/// out[b,v,d] = the sum of updates[b,i,d] over each i with indices[b,i] == v, in F32 or F64. An
/// index outside [0, rows) is dropped. All three are row-major, and the indices are I64. The order
/// of summation is fixed, so that replicas stay bit-identical.
struct ScatterAdd {
  static constexpr const char *name = "scatter_add";

  DType dtype;
  int64_t batch, count, rows, width;
  int64_t updates, indices, out;

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    // clang-format off
    f("dtype", x.dtype)("batch", x.batch)("count", x.count)("rows", x.rows)("width", x.width)
     ("updates", x.updates)("indices", x.indices)("out", x.out);
    // clang-format on
  }

  template <typename Self, typename Visit>
  static void forEachBuffer(Self &x, Visit visit) {
    visit(x.updates, x.dtype, {x.batch, x.count, x.width});
    visit(x.indices, DType::I64, {x.batch, x.count});
    visit(x.out, x.dtype, {x.batch, x.rows, x.width});
  }

  bool isValid() const { return dtype == DType::F32 || dtype == DType::F64; }

  std::vector<CallFigure> figures() const { return {}; }
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_SCATTERADD_H
