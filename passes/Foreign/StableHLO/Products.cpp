// Matrix products and convolutions.

#include "Bits.h"
#include "Node.h"

#include "kerf/Import/Products.h"

namespace kerf::hlo {

/// Multiplies in a type that holds both operands and the result.
static Tensor inCommonType(Node &n, function_ref<Tensor(const Tensor &, const Tensor &)> multiply) {
  const Tensor lhs = n.operand(0), rhs = n.operand(1);
  if (!lhs || !rhs)
    return {};
  Type type = promoteTypes(promoteTypes(lhs.element(), rhs.element()), n.element());
  if (type.isInteger(1))
    type = IntegerType::get(type.getContext(), 32);
  const Tensor first = convertTo(lhs, n.isUnsigned(0), type);
  return convert(multiply(first, convertTo(rhs, n.isUnsigned(1), type)), n.element());
}

static Tensor dotGeneral(Node &n) {
  const foreign::Fields numbers = n.fields("dot_dimension_numbers", "dot");
  const size_t numBatch = numbers.list("lhs_batching_dimensions").size();
  // The letters of the batch and the contraction come first, and are the same on both sides.
  constexpr StringLiteral alphabet = "bcdefghijklmnopqrstuvwxyzaABCDEFGHIJKLMN";
  static_assert(alphabet.size() >= 2 * limits::rank);
  Shape sizes[2];
  std::string letters[2], result;
  size_t used = 0;
  for (int side : {0, 1}) {
    const Tensor x = n.operand(side);
    const std::string prefix = side == 0 ? "lhs" : "rhs";
    Shape shared(numbers.list(prefix + "_batching_dimensions"));
    n.require(shared.size() == numBatch, "its operands differ in their batching dimensions");
    llvm::append_range(shared, numbers.list(prefix + "_contracting_dimensions"));
    if (!n.checkDims("dot_dimension_numbers", shared, x.rank()))
      return {};
    for (int64_t dim : shared)
      sizes[side].push_back(x.size(dim));
    used = std::max(used, shared.size());
    for (int64_t dim : x.allDims()) {
      const size_t place = llvm::find(shared, dim) - shared.begin();
      letters[side] += alphabet[place < shared.size() ? place : used++];
      if (place == shared.size())
        result += letters[side].back();
    }
  }
  if (!n.require(sizes[0] == sizes[1], "the dimensions that its operands share differ in size"))
    return {};
  const std::string spec =
      letters[0] + "," + letters[1] + "->" + alphabet.take_front(numBatch).str() + result;
  return inCommonType(n, [&](const Tensor &a, const Tensor &b) { return einsum(spec, {a, b}); });
}

void addProductOperators(OperatorTable &table) {
  table.add("dot_general", dotGeneral, Halves::Bilinear);
  table.add("dot", [](Node &n) { return inCommonType(n, matmul); }, Halves::Bilinear);
  table.add(
      "einsum",
      [](Node &n) {
        const auto spec = n.op->getAttrOfType<StringAttr>("einsum_config");
        if (!spec)
          return n.fail("the attribute 'einsum_config' must hold a string");
        return inCommonType(n,
                            [&](const Tensor &a, const Tensor &b) { return einsum(spec, {a, b}); });
      },
      Halves::Bilinear);
}

} // namespace kerf::hlo
