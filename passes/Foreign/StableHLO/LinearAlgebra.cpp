// Triangular systems and the factorisations that take a fixed number of steps, as StableHLO's ops
// and as the calls of LAPACK that JAX prints for a CPU. Each takes some ops for every row.

#include "Bits.h"
#include "Node.h"

#include "kerf/Import/Indexing.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Reductions.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::hlo {

constexpr int64_t mostRows = 1024;

static Tensor transposed(const Tensor &x) { return transpose(x, -1, -2); }
static Tensor rowsOf(const Tensor &x) { return placesAlong(x, -2); }
static Tensor columnsOf(const Tensor &x) { return placesAlong(x, -1); }

/// Operand 0, which holds matrices of floats.
static Tensor matrices(Node &n, bool isSquare) {
  Tensor a = n.operand(0);
  if (!a.isFloat() || a.isEmpty() || a.rank() < 2 || (isSquare && a.size(-1) != a.size(-2)))
    return n.fail(isSquare ? "it needs square matrices of floats" : "it needs matrices of floats");
  if (std::min(a.size(-1), a.size(-2)) > mostRows)
    return n.fail(
        llvm::formatv("its matrices are {0}, and the limit is {1} rows", a.str(), mostRows),
        "factor the matrix outside, and pass the result as an argument");
  return a;
}

/// One of the four blocks that cutting both dimensions of a square matrix in two gives.
static Tensor quarter(const Tensor &a, bool isLow, bool isRight) {
  const int64_t size = a.size(-1), half = size / 2;
  auto cut = [&](const Tensor &x, int64_t dim, bool isSecond) {
    return slice(x, dim, isSecond ? half : 0, isSecond ? size - half : half);
  };
  return cut(cut(a, -2, isLow), -1, isRight);
}

/// The x of a x = b. Only one triangle of `a` is read.
static Tensor solve(const Tensor &a, const Tensor &b, bool isLower, bool hasUnitDiagonal) {
  const int64_t size = a.size(-1), half = size / 2;
  if (size == 1)
    return hasUnitDiagonal ? b : b / a;
  Tensors x{slice(b, -2, 0, half), slice(b, -2, half, size - half)};
  Tensor &first = x[isLower ? 0 : 1], &second = x[isLower ? 1 : 0];
  first = solve(quarter(a, !isLower, !isLower), first, isLower, hasUnitDiagonal);
  second = solve(quarter(a, isLower, isLower),
                 second - matmul(quarter(a, isLower, !isLower), first), isLower, hasUnitDiagonal);
  return concat(x, -2);
}

static Tensor solveEitherSide(Node &n, bool isLeft, bool isLower, bool isTransposed,
                              bool hasUnitDiagonal) {
  const bool flips = isTransposed == isLeft;
  const Tensor a = matrices(n, true), b = isLeft ? n.operand(1) : transposed(n.operand(1));
  if (!n.require(b.rank() == a.rank() && b.size(-2) == a.size(-1),
                 "its operands do not fit each other"))
    return {};
  const Tensor x = solve(flips ? transposed(a) : a, b, isLower != flips, hasUnitDiagonal);
  return isLeft ? x : transposed(x);
}

static Tensor lowerFactor(const Tensor &a) {
  if (a.size(-1) == 1)
    return apply(Function::Sqrt, {a});
  const Tensor top = lowerFactor(quarter(a, false, false));
  const Tensor across = solve(top, transposed(quarter(a, true, false)), true, false);
  const Tensor below = transposed(across);
  const Tensor bottom = lowerFactor(quarter(a, true, true) - matmul(below, across));
  return concat({concat({top, fullLike(across, 0)}, -1), concat({below, bottom}, -1)}, -2);
}

static Tensor cholesky(const Tensor &a, bool isLower) {
  return isLower ? lowerFactor(a) : transposed(lowerFactor(transposed(a)));
}

static Tensor asStatus(const Tensor &x) {
  return x ? convert(x, IntegerType::get(&x.builder().context(), 32)) : x;
}

/// LAPACK's `info`: the first place on the diagonal at which `fails` holds, counted from 1, or 0.
static Tensor firstFailure(const Tensor &fails) {
  const int64_t none = fails.size(-1) + 1;
  const Tensor first = amin(
      where(fails & equal(rowsOf(fails), columnsOf(fails)), columnsOf(fails) + 1, none), {-2, -1});
  return asStatus(where(equal(first, none), 0, first));
}

static Results potrf(Node &n) {
  const Tensor a = matrices(n, true);
  const bool isLower = n.option("uplo") == 'L';
  const Tensor factor = cholesky(a, isLower);
  const Tensor isKept = isLower ? rowsOf(a) < columnsOf(a) : rowsOf(a) > columnsOf(a);
  return Tensors{where(isKept, a, factor), firstFailure(~(factor > 0))};
}

/// Gaussian elimination with partial pivoting.
static Results getrf(Node &n) {
  Tensor a = matrices(n, false);
  const Tensor row = rowsOf(a), column = columnsOf(a);
  Tensors pivots;
  for (int64_t step = 0; a && step < std::min(a.size(-1), a.size(-2)); ++step) {
    const Tensor sizes = apply(Function::Abs, {slice(a, -1, step, 1)});
    const Tensor best = extremum(where(row >= step, sizes, -1), -2).indices,
                 own = slice(a, -2, step, 1);
    const Tensor lead = takeAlong(a, -2, broadcastTo(best, own.shape())),
                 pivot = slice(lead, -1, step, 1);
    a = where(equal(row, step), lead, where(equal(row, best), own, a));
    const Tensor factors = slice(a, -1, step, 1) / where(equal(pivot, 0), 1, pivot);
    a = where((row > step) & (column >= step),
              where(equal(column, step), factors, a - factors * lead), a);
    pivots.push_back(asStatus(unflatten(best, -1, {}) + 1));
  }
  return Tensors{a, concat(pivots, -1), firstFailure(equal(a, 0))};
}

static Tensor reflect(const Tensor &a, const Tensor &vector, const Tensor &scale) {
  return a - scale * vector * sum(vector * a, -2, /*keep=*/true);
}

/// QR by Householder's reflections, whose vectors are kept below the diagonal.
static Results geqrf(Node &n) {
  Tensor a = matrices(n, false);
  const Tensor row = rowsOf(a), column = columnsOf(a);
  Tensors scales;
  for (int64_t step = 0; a && step < std::min(a.size(-1), a.size(-2)); ++step) {
    const Tensor whole = slice(a, -1, step, 1), head = slice(whole, -2, step, 1);
    const Tensor tail = where(row > step, whole, 0), rest = sum(tail * tail, -2, /*keep=*/true);
    const Tensor isDone = equal(rest, 0);
    const Tensor top =
        where(isDone, head, -withSignOf(apply(Function::Sqrt, {head * head + rest}), head));
    const Tensor scale = (top - head) / where(isDone, 1, top);
    const Tensor vector = where(equal(row, step), 1, tail / where(isDone, 1, head - top));
    const Tensor kept =
        where(equal(column, step) & (row >= step), where(row > step, vector, top), a);
    a = where(column > step, reflect(a, vector, scale), kept);
    scales.push_back(unflatten(scale, -1, {}));
  }
  return Tensors{a, concat(scales, -1)};
}

static Tensor orgqr(Node &n) {
  const Tensor a = matrices(n, false), scales = n.operand(1), row = rowsOf(a);
  Tensor q = where(equal(row, columnsOf(a)), fullLike(a, 1), 0);
  for (int64_t step = scales.size(-1) - 1; q && step >= 0; --step)
    q = reflect(q, where(equal(row, step), 1, where(row > step, slice(a, -1, step, 1), 0)),
                unsqueeze(slice(scales, -1, step, 1), -1));
  return q;
}

void addLinearAlgebraOperators(OperatorTable &table) {
  table.add("cholesky", [](Node &n) { return cholesky(matrices(n, true), n.flag("lower")); });
  table.add("triangular_solve", [](Node &n) {
    return solveEitherSide(n, n.flag("left_side"), n.flag("lower"),
                           n.keyword("transpose_a") != "NO_TRANSPOSE", n.flag("unit_diagonal"));
  });
  table.add("@lapack_strsm_ffi @lapack_dtrsm_ffi", [](Node &n) {
    return solveEitherSide(n, n.option("side") == 'L', n.option("uplo") == 'L',
                           n.option("trans_x") != 'N', n.option("diag") == 'U');
  });
  table.add("@lapack_spotrf_ffi @lapack_dpotrf_ffi", potrf);
  table.add("@lapack_sgetrf_ffi @lapack_dgetrf_ffi", getrf);
  table.add("@lapack_sgeqrf_ffi @lapack_dgeqrf_ffi", geqrf);
  table.add("@lapack_sorgqr_ffi @lapack_dorgqr_ffi", orgqr);
}

} // namespace kerf::hlo
