// A matmul of a few rows, as decoding has, shared among the workers.

#ifndef KERF_LIB_RUNTIME_CPU_THINMATMUL_H
#define KERF_LIB_RUNTIME_CPU_THINMATMUL_H

#include "Blas.h"
#include "Workers.h"

#include <optional>

namespace kerf::rt {

/// out = lhs . rhs + addend. `out` is row-major or column-major, and `addend` may be `out`.
struct MatmulOperands {
  Matrix lhs, rhs, out;
  std::optional<Matrix> addend;
};

/// Computes `batch` products of one shape, each of at most `mostStreamedRows` rows, in F32, BF16 or
/// F16. A 16-bit result is rounded once. The bits do not depend on the number of workers.
Status multiplyThin(int64_t batch, const std::function<MatmulOperands(int64_t)> &operandsOf,
                    Workers &workers);

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_THINMATMUL_H
