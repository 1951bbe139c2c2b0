// Matrix products and attention.

#include "DiagonalViews.h"
#include "OperatorTable.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Training.h"

namespace kerf::pt2 {

using namespace nn;

/// beta * self + alpha * multiply(a, b)
static Tensor addProduct(Node &n, StringRef a, StringRef b,
                         Tensor (*multiply)(const Tensor &, const Tensor &) = matmul) {
  Number alpha = n.number("alpha", 1), beta = n.number("beta", 1);
  Tensor self = n.self(), left = n.tensor(a), right = n.tensor(b);
  const Type type = left.element();
  // PyTorch scales the sum before it is rounded. Only f16 may lack the range for the bare sum.
  const bool widens = type && type.isF16() && alpha.real() != 1;
  Tensor product = widens ? multiply(widen(left), widen(right)) : multiply(left, right);
  if (alpha.real() != 1)
    product = product * alpha;
  // With a beta of 0, even a NaN in `self` is ignored.
  if (beta.real() != 0)
    product = product + (beta.real() == 1 ? self : self * beta);
  return widens ? convert(product, type) : product;
}

static Tensor outer(const Tensor &a, const Tensor &b) { return einsum("i,j->ij", {a, b}); }

static Tensor sumOfProducts(const Tensor &a, const Tensor &b) {
  return einsum("bij,bjk->ik", {a, b});
}

static Tensor bilinear(Node &n) {
  const Tensor product =
      einsum("...i,oij,...j->...o", {n.tensor("input1"), n.tensor("weight"), n.tensor("input2")});
  return n.has("bias") ? product + n.tensor("bias") : product;
}

/// What `bilinear` decomposes to: an einsum, given as the dimensions that each operand lacks.
static Tensor trilinear(Node &n) {
  n.ignore("unroll_dim");
  const int64_t rank = n.tensor("i1").rank() + std::ssize(n.integers("expand1"));
  auto lettersWithout = [&](StringRef name) {
    const Shape dims = n.integers(name);
    std::string letters;
    for (int64_t dim : llvm::seq(std::min(rank, limits::rank)))
      if (!llvm::is_contained(dims, dim) && !llvm::is_contained(dims, dim - rank))
        letters += static_cast<char>('a' + dim);
    return letters;
  };
  return einsum(lettersWithout("expand1") + "," + lettersWithout("expand2") + "," +
                    lettersWithout("expand3") + "->" + lettersWithout("sumdim"),
                {n.tensor("i1"), n.tensor("i2"), n.tensor("i3")});
}

static Results einsumOf(Node &n) {
  n.ignore("path");
  StringRef equation = n.text("equation");
  SmallVector<Tensor> operands = n.tensors("tensors");
  Tensor result = einsum(equation, operands);
  if (n.failed() || operands.size() > 1)
    return result;
  SmallVector<View> views = einsumViews(equation, operands[0].rank(), result.rank());
  // Like `sum`, it accumulates integers in i64.
  if (views.empty())
    return result.isFloat() ? result : einsum(equation, convert(operands[0], n.model.i64()));
  SmallVector<Variable *> bases = n.variables("tensors");
  if (n.failed())
    return result;
  Variable *view = bases.front();
  for (View &step : views)
    view = n.viewOf(view, std::move(step));
  return view;
}

static Tensor tensordot(Node &n, const Shape &dimsOfA, const Shape &dimsOfB) {
  Tensor a = n.self(), b = n.tensor("other");
  std::optional<Shape> summedOfA = a.axes(dimsOfA), summedOfB = b.axes(dimsOfB);
  if (!summedOfA || !summedOfB || summedOfA->size() != dimsOfA.size() ||
      summedOfB->size() != dimsOfA.size())
    return n.fail("the dimensions to contract do not pair up");
  std::string left, right;
  for (int64_t dim : llvm::seq(a.rank()))
    left += static_cast<char>('A' + dim);
  for (int64_t dim : llvm::seq(b.rank()))
    right += static_cast<char>('a' + dim);
  for (auto [dimOfA, dimOfB] : llvm::zip(dimsOfA, dimsOfB))
    right[*b.axis(dimOfB)] = left[*a.axis(dimOfA)];
  // An implicit result has the letters that occur once, in alphabetical order.
  return einsum(left + "," + right, {a, b});
}

/// Consecutive runs of rows, which end at `offs`, each have their own matrix. The runs depend on
/// the data, so every matrix multiplies all the rows, with those of the other runs set to zero.
static Tensor groupedProduct(Node &n, StringRef rowsName, StringRef matricesName) {
  Tensor rows = n.tensor(rowsName), matrices = n.tensor(matricesName), ends = n.tensor("offs");
  if (rows.rank() != 2 || matrices.rank() != 3 || ends.shape() != Shape{matrices.size(0)})
    return n.fail("only a matrix times a stack of matrices, with one offset each, is supported");
  Tensor row = n.model.iota({rows.size(0), 1}, 0);
  Tensor isMember = (row >= pad(ends, 0, 1, -1)) & (row < ends);
  return einsum("mgk,gkn->mn", {where(unsqueeze(isMember, 2), unsqueeze(rows, 1), 0), matrices});
}

static Tensor scaledDotProductAttention(Node &n) {
  AttentionOptions options{.mask = n.optionalTensor("attn_mask"),
                           .causal = n.flag("is_causal"),
                           .groupedHeads = n.flag("enable_gqa")};
  if (n.has("scale"))
    options.scale = n.real("scale");
  // The scores are f32, and get all the bits of an f32 mask. The op has one type for its operands.
  Tensor query = n.tensor("query");
  if (options.mask && options.mask->isFloat() && options.mask->element() != query.element())
    n.widenOperands();
  Tensor mixed = attention(n.tensor("query"), n.tensor("key"), n.tensor("value"), options);
  return convert(withAttentionDropout(mixed, n.real("dropout_p", 0), Drops::Always),
                 query.element());
}

void addProductOperators(OperatorTable &table) {
  table.addAutocast("linear", [](Node &n) {
    return linear(n.tensor("input"), n.tensor("weight"), n.optionalTensor("bias"));
  });
  table.addAutocast("matmul", [](Node &n) { return matmul(n.self(), n.tensor("other")); });
  table.addAutocast("mm bmm", [](Node &n) { return matmul(n.self(), n.tensor("mat2")); });
  table.addAutocast("mv", [](Node &n) { return matmul(n.self(), n.tensor("vec")); });
  table.addAutocast("dot", [](Node &n) { return matmul(n.self(), n.tensor("tensor")); });
  table.add("outer", [](Node &n) { return outer(n.self(), n.tensor("vec2")); });
  table.addWide("addr", [](Node &n) { return addProduct(n, "vec1", "vec2", outer); });
  table.addAutocast("addmv", [](Node &n) { return addProduct(n, "mat", "vec"); });
  table.addAutocast("addbmm",
                    [](Node &n) { return addProduct(n, "batch1", "batch2", sumOfProducts); });
  table.addAutocast("addmm", [](Node &n) { return addProduct(n, "mat1", "mat2"); });
  table.addAutocast("baddbmm", [](Node &n) { return addProduct(n, "batch1", "batch2"); });
  table.addAutocast("tensordot", [](Node &n) {
    return tensordot(n, n.integers("dims_self"), n.integers("dims_other"));
  });
  table.addAutocast("inner", [](Node &n) {
    const Tensor a = n.self(), b = n.tensor("other");
    return a.rank() == 0 || b.rank() == 0 ? a * b : tensordot(n, {-1}, {-1});
  });
  table.addAutocast("bilinear", bilinear);
  table.addAutocast("_trilinear", trilinear);
  table.addAutocast("_grouped_mm", [](Node &n) { return groupedProduct(n, "self", "mat2"); });
  table.addTarget("transformers.grouped_mm_fallback.default",
                  [](Node &n) { return groupedProduct(n, "input", "weight"); });
  table.addAutocast("einsum", einsumOf);
  table.addAutocast("scaled_dot_product_attention", scaledDotProductAttention);
}

} // namespace kerf::pt2
