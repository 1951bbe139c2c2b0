// Diagonals, and the products of linear algebra that are not one contraction.

#include "DiagonalViews.h"
#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

namespace kerf::pt2 {

using namespace nn;

static View diagonalOf(Node &n, int64_t rowDim, int64_t columnDim) {
  return diagonalView(n.integer("dim1", rowDim), n.integer("dim2", columnDim),
                      n.integer("offset", 0));
}

static Tensor withDiagonal(const Tensor &base, const View &view, const Tensor &part) {
  const Tensor old = view.read(base);
  if (!old || old.shape() != part.shape())
    return old.fail(part.str() + " does not fit the diagonal " + old.str());
  return view.write(base, convert(part, base.element()));
}

/// Square matrices of zeros, with the last dimension of `x` on a diagonal.
static Tensor embedDiagonal(const Tensor &x, int64_t offset, int64_t rowDim = -2,
                            int64_t columnDim = -1) {
  std::optional<int64_t> row = x.axis(rowDim, 1), column = x.axis(columnDim, 1);
  if (!row || !column || !x.axis(-1) || row == column)
    return x.fail("a diagonal needs two different dimensions");
  Shape shape(ArrayRef(x.shape()).drop_back());
  for (int64_t dim : {std::min(*row, *column), std::max(*row, *column)})
    shape.insert(shape.begin() + dim, x.size(-1) + std::abs(offset));
  return withDiagonal(x.builder().full(shape, 0, x.element()), diagonalView(*row, *column, offset),
                      x);
}

static Tensor kronecker(Node &n) {
  const Tensor a = n.self(), b = n.tensor("other");
  Shape outer, inner, joined;
  for (int64_t dim = -std::max(a.rank(), b.rank()); dim < 0; ++dim) {
    outer.append({a.size(dim), 1});
    inner.append({1, b.size(dim)});
    joined.push_back(boundedProduct(a.size(dim), b.size(dim)));
  }
  return reshape(reshape(a, outer) * reshape(b, inner), joined);
}

static Tensor crossProduct(Node &n, int64_t defaultDim) {
  const Tensor a = n.self(), b = n.tensor("other");
  const int64_t dim = n.integer("dim", defaultDim);
  if (a.rank() != b.rank() || a.size(dim) != 3 || b.size(dim) != 3)
    return n.fail(a.str() + " and " + b.str() + " do not hold vectors of three elements");
  auto ahead = [&](const Tensor &x, int64_t steps) {
    return take(x, dim, modulo(n.model.arange(3) + steps, 3));
  };
  return ahead(a, 1) * ahead(b, 2) - ahead(a, 2) * ahead(b, 1);
}

static Tensor matrixPower(Node &n) {
  Tensor square = n.self();
  int64_t exponent = n.integer("n");
  if (exponent < 0)
    return n.fail("a negative power needs the inverse, which is not supported",
                  "invert the matrix outside, and pass the result as an input");
  std::optional<Tensor> product;
  for (; exponent > 0; exponent /= 2, square = matmul(square, square))
    if (exponent % 2 != 0)
      product = product ? matmul(*product, square) : square;
  if (product)
    return *product;
  const Shape &shape = square.shape();
  return convert(
      equal(n.model.iota(shape, square.rank() - 2), n.model.iota(shape, square.rank() - 1)),
      square.element());
}

static Tensor chainProduct(Node &n) {
  const SmallVector<Tensor> factors = n.tensors("tensors");
  Tensor product = factors.front();
  for (const Tensor &factor : llvm::drop_begin(factors))
    product = matmul(product, factor);
  return product;
}

void addMatrixOperators(OperatorTable &table) {
  table.add("diagonal", [](Node &n) { return n.view(diagonalOf(n, 0, 1)); });
  table.add("linalg_diagonal", [](Node &n) { return n.view(diagonalOf(n, -2, -1), "A"); });
  table.add("diagonal_scatter",
            [](Node &n) { return withDiagonal(n.self(), diagonalOf(n, 0, 1), n.tensor("src")); });
  table.add("diag_embed", [](Node &n) {
    return embedDiagonal(n.self(), n.integer("offset", 0), n.integer("dim1", -2),
                         n.integer("dim2", -1));
  });
  table.add("diagflat", [](Node &n) {
    return embedDiagonal(flatten(n.self(), 0, -1), n.integer("offset", 0));
  });
  table.add("diag", [](Node &n) {
    const int64_t offset = n.integer("diagonal", 0);
    return n.self().rank() == 1 ? embedDiagonal(n.self(), offset)
                                : diagonal(n.self(), 0, 1, offset);
  });
  table.add("trace", [](Node &n) {
    return sum(convert(diagonal(n.self(), 0, 1), n.recorded().type.element), 0);
  });

  table.add("kron", kronecker);
  table.addWide("linalg_cross", [](Node &n) { return crossProduct(n, -1); });
  table.addWide("cross", [](Node &n) {
    const Shape shape = n.self().shape();
    return crossProduct(n, llvm::find(shape, 3) - shape.begin());
  });
  table.addAutocast("linalg_matrix_power", matrixPower);
  table.addAutocast("linalg_multi_dot", chainProduct);
  table.addWide("linalg_vecdot",
                [](Node &n) { return sum(n.tensor("x") * n.tensor("y"), n.integer("dim", -1)); });
}

} // namespace kerf::pt2
