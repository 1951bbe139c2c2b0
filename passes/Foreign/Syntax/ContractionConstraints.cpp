// What the specification asks of products, reductions, windows and linear algebra.

#include "Syntax/OpChecker.h"

namespace kerf::foreign {

constexpr int many = OpConstraints::many;

static void checkDotGeneral(OpChecker &c) {
  constexpr StringRef names[] = {"lhs_batching_dimensions", "rhs_batching_dimensions",
                                 "lhs_contracting_dimensions", "rhs_contracting_dimensions"};
  const Fields dims = c.fields("dot_dimension_numbers", "dot", names);
  const Sizes lhs(c.in(0)), rhs(c.in(1));
  const Integers left = joined(dims.list(names[0]), dims.list(names[2]));
  const Integers right = joined(dims.list(names[1]), dims.list(names[3]));
  c.areDimensions("dot_dimension_numbers", left, lhs.rank());
  c.areDimensions("dot_dimension_numbers", right, rhs.rank());
  c.require(dims.list(names[0]).size() == dims.list(names[1]).size() &&
                agree(lhs.only(left), rhs.only(right)),
            "pairs dimensions of ", c.in(0).getType(), " and ", c.in(1).getType(),
            " that differ in number or size");
  c.is(c.out(),
       joined(joined(lhs.only(dims.list(names[0])), lhs.without(left)), rhs.without(right)));
}

static void checkDot(OpChecker &c) {
  const Sizes lhs(c.in(0)), rhs(c.in(1));
  c.require(!lhs.empty() && lhs.rank() <= 2 && !rhs.empty() && rhs.rank() <= 2 &&
                agree(lhs.back(), rhs.front()),
            "cannot multiply ", c.in(0).getType(), " by ", c.in(1).getType());
  c.is(c.out(), joined(lhs.without(lhs.rank() - 1), rhs.without({0})));
}

static void checkEinsum(OpChecker &c) {
  c.require(c.op->getAttrOfType<StringAttr>("einsum_config") != nullptr,
            "needs the string 'einsum_config'");
}

/// How many windows fit along each dimension.
static Sizes countWindows(OpChecker &c, Sizes sizes, ArrayRef<int64_t> window,
                          StringRef baseDilations, StringRef windowDilations) {
  const Integers strides = c.positives("window_strides", sizes.rank());
  const Integers base = c.positives(baseDilations, sizes.rank());
  const Integers spread = c.positives(windowDilations, sizes.rank());
  const Integers pads = c.padding(sizes.rank());
  auto dilate = [](Wide size, int64_t by) { return size == 0 ? 0 : (size - 1) * by + 1; };
  for (int64_t dim = 0; dim < sizes.rank(); ++dim) {
    if (sizes[dim] == unknownSize || window[dim] == unknownSize) {
      sizes[dim] = unknownSize;
      continue;
    }
    const Wide padded = dilate(sizes[dim], base[dim]) + pads[2 * dim] + pads[2 * dim + 1];
    const Wide span = dilate(window[dim], spread[dim]);
    sizes[dim] = padded == 0 || span > padded ? 0 : narrow((padded - span) / strides[dim] + 1);
  }
  return sizes;
}

static void checkConvolution(OpChecker &c) {
  const auto dims = readConvolution(c.op->getAttr("dimension_numbers"));
  c.require(dims.has_value(), "needs 'dimension_numbers' that name each dimension once");
  if (!dims)
    return;
  const Sizes input(c.in(0)), kernel(c.in(1));
  const int64_t spatial = std::ssize(dims->inputSpatial);
  const int64_t featureGroups = c.integer("feature_group_count");
  const int64_t batchGroups = c.integer("batch_group_count");
  // Two kinds of 8-bit float may meet, but integers and floats may not.
  c.hasElements(c.in(1), kindOf(c.element(c.in())));
  auto reversal = c.op->getAttrOfType<DenseBoolArrayAttr>("window_reversal");
  c.require(!c.op->getAttr("window_reversal") || (reversal && reversal.size() == spatial), "needs ",
            spatial, " flags in 'window_reversal'");
  c.require(input.rank() == spatial + 2 && kernel.rank() == spatial + 2, "needs operands of rank ",
            spatial + 2);
  if (!c.require(std::min(featureGroups, batchGroups) == 1,
                 "needs positive counts of groups, of which one is 1"))
    return;
  auto share = [&](int64_t size, int64_t groups) {
    c.require(size == unknownSize || size % groups == 0, "cannot divide ", size, " into ", groups,
              " groups");
    return size == unknownSize ? size : size / groups;
  };
  const int64_t features = share(input[dims->inputFeature], featureGroups);
  c.require(agree(features, kernel[dims->kernelInputFeature]), "has ", features,
            " input features in each group, but a kernel for ", kernel[dims->kernelInputFeature]);
  share(kernel[dims->kernelOutputFeature], featureGroups * batchGroups);

  Sizes result(input.size(), unknownSize);
  result[dims->outputBatch] = share(input[dims->inputBatch], batchGroups);
  result[dims->outputFeature] = kernel[dims->kernelOutputFeature];
  const Sizes windows =
      countWindows(c, input.only(dims->inputSpatial), kernel.only(dims->kernelSpatial),
                   "lhs_dilation", "rhs_dilation");
  if (c.op->getNumOperands() == 3) {
    c.hasElements(c.in(2), Int);
    c.is(c.in(2), {spatial, 2});
  } else {
    for (auto [dim, size] : llvm::zip(dims->outputSpatial, windows))
      result[dim] = size;
  }
  c.is(c.out(), result);
}

/// The operands are inputs of one shape, and then an initial value for each.
static void checkReduction(OpChecker &c, function_ref<Sizes(const Sizes &)> reduced) {
  const unsigned count = c.op->getNumResults();
  if (!c.require(count > 0 && c.op->getNumOperands() == 2 * count,
                 "needs an input and an initial value for each result"))
    return;
  const Sizes result = reduced(Sizes(c.in()));
  const SmallVector<Type> elements = c.combiner(0, c.op->getOperands().take_front(count));
  for (unsigned i = 0; i < count; ++i) {
    const bool isWidened = c.element(c.in(count + i)) == elements[i];
    c.is(c.in(i), Sizes(c.in()));
    c.is(c.in(count + i), {}, isWidened ? elements[i] : c.element(c.in(i)));
    c.is(c.out(i), result, elements[i]);
  }
}

static void checkReduce(OpChecker &c) {
  checkReduction(c, [&](const Sizes &sizes) {
    const Integers dims = c.integers("dimensions");
    return c.areDimensions("dimensions", dims, sizes.rank()) ? sizes.without(dims) : sizes;
  });
}

static Sizes countPoolWindows(OpChecker &c, const Sizes &sizes) {
  return countWindows(c, sizes, c.positives("window_dimensions", sizes.rank(), /*needed=*/true),
                      "base_dilations", "window_dilations");
}

static void checkReduceWindow(OpChecker &c) {
  checkReduction(c, [&](const Sizes &sizes) { return countPoolWindows(c, sizes); });
}

static void checkSelectAndScatter(OpChecker &c) {
  const Type element = c.element(c.in());
  c.is(c.in(1), countPoolWindows(c, Sizes(c.in())), element);
  c.is(c.in(2), {}, element);
  c.body(0, {c.scalar(element), c.scalar(element)}, c.scalar(c.boolean()));
  c.is(c.out(), Sizes(c.in()), c.combiner(1, c.in()).front());
}

static bool takesSquareMatrices(OpChecker &c) {
  const Sizes sizes(c.in());
  c.hasElements(c.in(), Float | Complex);
  c.flag("lower");
  return c.require(sizes.rank() >= 2 && agree(sizes.back(), sizes.at(sizes.rank() - 2)),
                   "needs square matrices, but has ", c.in().getType());
}

static void checkCholesky(OpChecker &c) {
  takesSquareMatrices(c);
  c.isLike(c.out(), c.in());
}

static void checkTriangularSolve(OpChecker &c) {
  for (const StringRef name : {"left_side", "lower", "unit_diagonal"})
    c.require(c.op->getAttrOfType<BoolAttr>(name) != nullptr, "needs '", name,
              "' to be true or false");
  c.choice("transpose_a", "NO_TRANSPOSE, TRANSPOSE, ADJOINT");
  if (!takesSquareMatrices(c))
    return;
  Sizes sizes(c.in());
  sizes[sizes.rank() - (c.op->getAttrOfType<BoolAttr>("left_side").getValue() ? 1 : 2)] =
      unknownSize;
  c.is(c.in(1), sizes, c.element(c.in()));
  c.isLike(c.out(), c.in(1));
}

static void checkFourier(OpChecker &c) {
  c.choice("fft_type", "FFT, IFFT, RFFT, IRFFT");
  const StringRef type = readEnum(c.op->getAttr("fft_type")).value_or("");
  const Integers lengths = c.integers("fft_length");
  // The real side has the lengths, and the complex side half of the last.
  const Value whole = type == "IRFFT" ? c.out() : c.in(), half = type == "IRFFT" ? c.in() : c.out();
  Sizes sizes(whole);
  const bool isReal = type.ends_with("RFFT");
  c.hasElements(whole, isReal ? Float : Complex);
  if (!c.require(!lengths.empty() && lengths.size() <= 3 &&
                     agree(ArrayRef<int64_t>(sizes).take_back(lengths.size()), lengths),
                 "needs 'fft_length' to be the last one to three sizes of ", whole.getType()))
    return;
  if (isReal && sizes.back() > 0)
    sizes.back() = sizes.back() / 2 + 1;
  c.is(half, sizes, isReal ? ComplexType::get(c.element(whole)) : c.element(whole));
}

static constexpr OpConstraints table[] = {
    {"dot_general", 2, 1, 0, checkDotGeneral},
    {"dot", 2, 1, 0, checkDot},
    {"einsum", 2, 1, 0, checkEinsum},
    {"unary_einsum", 1, 1, 0, checkEinsum},
    {"chlo.ragged_dot", 3, 1, 0, [](OpChecker &c) { c.hasElements(c.in(2), Int); }},
    {"convolution", 2, 1, 0, checkConvolution},
    {"dynamic_conv", 3, 1, 0, checkConvolution},
    {"reduce", many, many, 1, checkReduce},
    {"reduce_window", many, many, 1, checkReduceWindow},
    {"select_and_scatter", 3, 1, 2, checkSelectAndScatter},
    {"cholesky", 1, 1, 0, checkCholesky},
    {"triangular_solve", 2, 1, 0, checkTriangularSolve},
    {"fft", 1, 1, 0, checkFourier},
};

ArrayRef<OpConstraints> contractionConstraints() { return table; }

} // namespace kerf::foreign
