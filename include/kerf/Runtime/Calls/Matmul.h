// A matrix product by the target's BLAS. Call.h explains the members that every call has.

#ifndef KERF_RUNTIME_CALLS_MATMUL_H
#define KERF_RUNTIME_CALLS_MATMUL_H

#include "kerf/Runtime/Calls/Call.h"

namespace kerf::rt {

/// out[b,m,n] = sum over k of lhs[b,m,k] * rhs[b,k,n], in a float type, accumulated in F32 or
/// wider. `out` is dense and row-major. In an operand the batch stride may be 0; of the other two
/// strides one is 1, and the other is at least the size of that unit-stride dimension. No size is
/// 0.
struct Matmul {
  static constexpr const char *name = "matmul";
  /// The most that a GPU offers to cuBLASLt: what NVIDIA advises for Hopper, which asks for most.
  static constexpr int64_t maxWorkspaceBytes = 32 << 20;

  DType dtype;
  int64_t batch, m, n, k;
  Strided lhs, rhs, out;
  /// Added to the sum before it is rounded. It has the type of `out`, and is one of three things: a
  /// row for all rows, with strides of [0,0,1]; dense matrices apart from `out`; `out` itself.
  std::optional<Strided> addend = {};
  bool widens = false; ///< The operands have 16 bits, and `out` is F32.

  DType outType() const { return widens ? DType::F32 : dtype; }

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    // clang-format off
    f("dtype", x.dtype)("batch", x.batch)("m", x.m)("n", x.n)("k", x.k)("lhs", x.lhs)("rhs", x.rhs)
     ("out", x.out)("addend", x.addend).unlessDefault("widens", x.widens);
    // clang-format on
  }

  template <typename Self, typename Visit>
  static void forEachBuffer(Self &x, Visit visit) {
    visit(x.lhs, x.dtype, {x.batch, x.m, x.k});
    visit(x.rhs, x.dtype, {x.batch, x.k, x.n});
    visit(x.out, x.outType(), {x.batch, x.m, x.n});
    if (x.addend)
      visit(*x.addend, x.outType(), {x.batch, x.m, x.n});
  }

  bool isValid() const {
    return isFloat(dtype) && (!widens || isHalf(dtype)) && batch > 0 && m > 0 && n > 0 && k > 0 &&
           suitsBlas(lhs, m, k) && suitsBlas(rhs, k, n) && isDense(out) &&
           (!addend || addend->strides == Sizes{0, 0, 1} || isDense(*addend));
  }

  std::vector<CallFigure> figures() const { return {{"batch_m_n_k", {batch, m, n, k}}}; }

private:
  /// Whether the matrices of `view` are row-major or column-major.
  static bool suitsBlas(const Strided &view, int64_t rows, int64_t columns) {
    return (view.isAdjacent(2, columns) && (rows == 1 || view.strides[1] >= columns)) ||
           (view.isAdjacent(1, rows) && (columns == 1 || view.strides[2] >= rows));
  }

  /// Whether `view`, which has the shape of the product, is row-major and has no gaps.
  bool isDense(const Strided &view) const {
    return view.isAdjacent(2, n) && (m == 1 || view.strides[1] == n) &&
           (batch == 1 || view.strides[0] == m * n);
  }
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_MATMUL_H
