// Matrix products and convolutions.

#include "Bits.h"
#include "Node.h"

#include "kerf/Import/Convolution.h"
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

static Tensor convolve(Node &n) {
  const std::optional<foreign::ConvolutionDimensions> dims =
      foreign::readConvolution(n.op->getAttr("dimension_numbers"));
  if (!dims)
    return n.fail("the attribute 'dimension_numbers' must hold a #stablehlo.conv");
  ConvolutionSpec spec;
  spec.input = {dims->inputBatch, dims->inputFeature, Shape(ArrayRef(dims->inputSpatial))};
  spec.kernel = {dims->kernelOutputFeature, dims->kernelInputFeature,
                 Shape(ArrayRef(dims->kernelSpatial))};
  spec.output = {dims->outputBatch, dims->outputFeature, Shape(ArrayRef(dims->outputSpatial))};
  spec.featureGroups = n.integer("feature_group_count", 1);
  spec.batchGroups = n.integer("batch_group_count", 1);

  const int64_t count = dims->inputSpatial.size();
  const Shape strides = n.integers("window_strides", count, 1),
              padding = n.integers("padding", 2 * count, 0);
  const Shape inputDilations = n.integers("lhs_dilation", count, 1);
  const Shape kernelDilations = n.integers("rhs_dilation", count, 1);
  const Shape reversals = n.integers("window_reversal", count, 0);
  for (int64_t dim : llvm::seq(count))
    spec.windows.push_back({strides[dim], padding[2 * dim], padding[2 * dim + 1],
                            inputDilations[dim], kernelDilations[dim], reversals[dim] != 0});
  return inCommonType(
      n, [&](const Tensor &a, const Tensor &b) { return generalConvolution(a, b, spec); });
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
  table.add("convolution", convolve, Halves::Bilinear);
}

} // namespace kerf::hlo
