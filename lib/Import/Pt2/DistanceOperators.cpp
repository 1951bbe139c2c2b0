// Distances between vectors, and the norms of matrices.

#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

#include <cmath>

namespace kerf::pt2 {

using namespace nn;

/// From each row of one operand to each row of the other. The Euclidean distance is a matmul where
/// it is one in PyTorch, which is faster but loses the digits of short distances.
static Tensor crossDistances(Node &n) {
  enum Matmul : int64_t { IfLarge, Always };
  constexpr int64_t fewRows = 25;
  const Tensor a = n.tensor("x1"), b = n.tensor("x2");
  const double order = n.real("p", 2);
  const int64_t mode = n.integer("compute_mode", int64_t(IfLarge));
  const bool isLarge = std::max(a.size(-2), b.size(-2)) > fewRows;
  if (order != 2 || !(mode == Always || (mode == IfLarge && isLarge)))
    return vectorNorm(unsqueeze(a, -2) - unsqueeze(b, -3), order, -1, /*keep=*/false);
  const Tensor squares = sum(a * a, -1, /*keep=*/true) + unsqueeze(sum(b * b, -1), -2);
  return apply(Function::Sqrt, {relu(squares - einsum("...id,...jd->...ij", {a, b}) * 2)});
}

/// Between rows i and j, for each i < j. The pairs of row i start at i * (2 * rows - 1 - i) / 2.
static Tensor pairDistances(Node &n) {
  const Tensor x = n.self();
  const int64_t rows = x.size(0), odd = 2 * rows - 1;
  const Tensor pair = n.model.arange(boundedProduct(rows, rows - 1) / 2);
  const Tensor root =
      apply(Function::Sqrt, {convert(boundedProduct(odd, odd) - pair * 8, n.model.f64())});
  const Tensor first = convert((odd - root) / 2, n.model.i64());
  const Tensor second = pair - floorDivide(first * (odd - first), 2) + first + 1;
  return vectorNorm(take(x, 0, first) - take(x, 0, second), n.real("p", 2), 1, /*keep=*/false);
}

static Tensor limitNorms(Node &n) {
  const Tensor x = n.self();
  Shape dims = x.allDims();
  llvm::erase(dims, x.axis(n.integer("dim")).value_or(0));
  const Tensor norms = vectorNorm(x, n.real("p"), dims, /*keep=*/true);
  const double most = n.real("maxnorm");
  return x * where(norms > most, most / (norms + 1e-7), 1);
}

/// `ord` is a number, unless it `isNamed`. Without one, this is Frobenius's norm.
static Tensor matrixNorm(Node &n, bool isNamed) {
  const Tensor x = n.withDType(n.self());
  const Shape dims = n.integersOr("dim", {-2, -1});
  const bool keep = n.flag("keepdim");
  if (dims.size() != 2)
    return n.fail("the norm of a matrix needs two dimensions");
  if (isNamed && n.choice("ord", {"fro", "nuc"}) == "fro")
    return vectorNorm(x, 2, dims, keep);
  const double order = isNamed ? 2 : n.real("ord");
  if (std::abs(order) != 1 && !std::isinf(order))
    return n.fail("this norm needs singular values, which are not supported",
                  "use the order 'fro', 1, -1, inf or -inf");
  const Tensor sums = vectorNorm(x, 1, dims[std::isinf(order) ? 1 : 0], /*keep=*/true);
  return (order > 0 ? amax : amin)(sums, dims, keep);
}

void addDistanceOperators(OperatorTable &table) {
  table.addWide("cdist _cdist_forward", crossDistances);
  table.addWide("pdist _pdist_forward", pairDistances);
  table.addWide("dist", [](Node &n) {
    const Tensor difference = n.self() - n.tensor("other");
    return vectorNorm(difference, n.real("p", 2), difference.allDims(), /*keep=*/false);
  });
  table.addWide("renorm", limitNorms);
  table.addWide("linalg_matrix_norm", [](Node &n) { return matrixNorm(n, /*isNamed=*/false); });
  table.addWide("linalg_matrix_norm.str_ord linalg_norm.ord_str",
                [](Node &n) { return matrixNorm(n, /*isNamed=*/true); });
  table.addWide("linalg_norm", [](Node &n) {
    const Shape dims = n.integersOr("dim", n.self().allDims());
    if (n.has("ord") && dims.size() != 1)
      return matrixNorm(n, /*isNamed=*/false);
    return vectorNorm(n.withDType(n.self()), n.real("ord", 2),
                      dims.empty() ? n.self().allDims() : dims, n.flag("keepdim"));
  });
}

} // namespace kerf::pt2
