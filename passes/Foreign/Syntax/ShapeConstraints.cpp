// What the specification asks of ops that make tensors or move their elements.

#include "Syntax/OpChecker.h"

namespace kerf::foreign {

constexpr int many = OpConstraints::many;

static void gives(OpChecker &c, ArrayRef<int64_t> sizes) {
  c.is(c.out(), sizes, c.element(c.in()));
}

/// The operands from `first` on have an integer for each dimension of the result.
static void takesSizes(OpChecker &c, unsigned first) {
  for (const Value value : c.op->getOperands().drop_front(first)) {
    c.hasElements(value, Int);
    c.is(value, Sizes(c.out()).rank());
  }
}

static void checkConstant(OpChecker &c) {
  auto value = c.op->getAttrOfType<ElementsAttr>("value");
  c.require(value && value.getType() == c.out().getType(), "needs a 'value' of type ",
            c.out().getType());
}

static void checkConstantLike(OpChecker &c) {
  auto value = c.op->getAttrOfType<TypedAttr>("value");
  c.require(value && value.getType() == c.element(c.out()), "needs a 'value' of type ",
            c.element(c.out()));
  c.is(c.out(), Sizes(c.in()));
}

static void checkIota(OpChecker &c) {
  c.dimension("iota_dimension", Sizes(c.out()).rank());
  c.hasElements(c.out(), Int | Float | Complex);
  takesSizes(c, 0);
}

static void checkBroadcastInDim(OpChecker &c) {
  const Sizes from(c.in()), to(c.out());
  const Integers dims = c.integers("broadcast_dimensions", from.rank());
  c.areDimensions("broadcast_dimensions", dims, to.rank());
  for (auto [size, dim] : llvm::zip(from, dims))
    c.require(size == 1 || agree(size, to.at(dim)), "cannot broadcast a size of ", size, " to ",
              to.at(dim));
  gives(c, to);
  takesSizes(c, 1);
}

static void checkReshape(OpChecker &c) {
  const auto from = cast<ShapedType>(c.in().getType()), to = cast<ShapedType>(c.out().getType());
  if (from.hasStaticShape() && to.hasStaticShape())
    c.require(from.getNumElements() == to.getNumElements(), "cannot make ", to.getNumElements(),
              " elements of ", from.getNumElements());
  gives(c, to.getShape());
  takesSizes(c, 1);
}

static void checkTranspose(OpChecker &c) {
  const Sizes from(c.in());
  const Integers order = c.integers("permutation", from.rank());
  c.areDimensions("permutation", order, from.rank());
  gives(c, from.only(order));
}

static void checkReverse(OpChecker &c) {
  c.areDimensions("dimensions", c.integers("dimensions"), Sizes(c.in()).rank());
  c.isLike(c.out(), c.in());
}

static void checkConcatenate(OpChecker &c) {
  if (!c.require(c.op->getNumOperands() > 0, "needs an operand"))
    return;
  Sizes sizes(c.in());
  const int64_t dim = c.dimension("dimension", sizes.rank());
  if (!c.ok())
    return;
  sizes[dim] = unknownSize;
  int64_t total = 0;
  for (const Value value : c.op->getOperands()) {
    c.is(value, sizes, c.element(c.in()));
    const int64_t size = Sizes(value).at(dim);
    total = total == unknownSize || size == unknownSize ? unknownSize : narrow(Wide{total} + size);
  }
  sizes[dim] = total;
  gives(c, sizes);
}

static void checkSlice(OpChecker &c) {
  Sizes sizes(c.in());
  const Integers starts = c.integers("start_indices", sizes.rank());
  const Integers ends = c.integers("limit_indices", sizes.rank());
  const Integers strides = c.positives("strides", sizes.rank(), /*needed=*/true);
  for (auto [size, start, end, stride] : llvm::zip(sizes, starts, ends, strides)) {
    c.require(start >= 0 && start <= end && (size == unknownSize || end <= size), "takes ", start,
              ":", end, ", which is not a range within ", c.in().getType());
    size = (end - start + stride - 1) / stride;
  }
  gives(c, sizes);
}

static void checkPad(OpChecker &c) {
  Sizes sizes(c.in());
  const Integers lows = c.integers("edge_padding_low", sizes.rank());
  const Integers highs = c.integers("edge_padding_high", sizes.rank());
  const Integers gaps = c.integers("interior_padding", sizes.rank());
  for (auto [size, low, high, gap] : llvm::zip(sizes, lows, highs, gaps)) {
    c.require(gap >= 0, "has a negative 'interior_padding'");
    if (size != unknownSize)
      size = narrow(Wide{std::max<int64_t>(size - 1, 0)} * gap + size + low + high);
  }
  c.is(c.in(1), {}, c.element(c.in()));
  gives(c, sizes);
}

/// The window fits, and the operands from `first` on are one index for each of its dimensions.
static void checkWindow(OpChecker &c, ArrayRef<int64_t> window, unsigned first) {
  const Sizes sizes(c.in());
  if (!c.require(c.op->getNumOperands() == first + sizes.size() && window.size() == sizes.size(),
                 "needs one index and one size for each of ", sizes.rank(), " dimensions"))
    return;
  for (auto [part, size] : llvm::zip(window, sizes))
    c.require(agree(part, size) || (part >= 0 && part <= size), "cannot fit a slice of ", part,
              " in a size of ", size);
  for (const Value index : c.op->getOperands().drop_front(first)) {
    c.hasElements(index, Int);
    c.is(index, {}, c.element(c.in(first)));
  }
}

static void checkDynamicSlice(OpChecker &c) {
  if (!c.require(c.op->getNumOperands() > 0, "needs an operand"))
    return;
  const Integers window = c.integers("slice_sizes");
  checkWindow(c, window, 1);
  gives(c, window);
}

static void checkDynamicUpdate(OpChecker &c) {
  if (!c.require(c.op->getNumOperands() > 1, "needs an operand and an update"))
    return;
  checkWindow(c, Sizes(c.in(1)), 2);
  c.is(c.in(1), Sizes(c.in(1)), c.element(c.in()));
  c.isLike(c.out(), c.in());
}

/// The last three operands give the sizes.
static void checkDynamicWindow(OpChecker &c) {
  gives(c, Sizes(Sizes(c.in()).size(), unknownSize));
  takesSizes(c, c.op->getNumOperands() - 3);
  if (c.op->getNumOperands() == 5)
    c.is(c.in(1), {}, c.element(c.in()));
}

/// The last value is the size.
static void checkDimensionSize(OpChecker &c) {
  const Sizes sizes(c.in());
  const int64_t dim = c.dimension("dimension", sizes.rank());
  const bool sets = c.op->getNumOperands() == 2;
  c.is(sets ? c.in(1) : c.out(), {}, IntegerType::get(c.op->getContext(), 32));
  if (sets && c.ok()) {
    Sizes result = sizes;
    result[dim] = unknownSize;
    gives(c, result);
  }
}

static void checkRandom(OpChecker &c) {
  c.choice("rng_distribution", "UNIFORM, NORMAL");
  c.is(c.in(0), {}, c.element(c.out()));
  c.is(c.in(1), {}, c.element(c.out()));
  takesSizes(c, 2);
}

static void checkRandomBits(OpChecker &c) {
  c.choice("rng_algorithm", "DEFAULT, THREE_FRY, PHILOX");
  c.hasElements(c.in(), Int);
  c.is(c.in(), unknownSize);
  c.isLike(c.out(), c.in());
  c.hasElements(c.out(1), Int | Float);
}

static constexpr OpConstraints table[] = {
    {"constant chlo.constant sdy.constant", 0, 1, 0, checkConstant},
    {"chlo.constant_like", 1, 1, 0, checkConstantLike},
    {"iota", 0, 1, 0, checkIota},
    {"dynamic_iota", 1, 1, 0, checkIota},
    {"broadcast", 1, 1, 0,
     [](OpChecker &c) { gives(c, joined(c.integers("broadcast_sizes"), Sizes(c.in()))); }},
    {"broadcast_in_dim", 1, 1, 0, checkBroadcastInDim},
    {"dynamic_broadcast_in_dim", 2, 1, 0, checkBroadcastInDim},
    {"reshape", 1, 1, 0, checkReshape},
    {"dynamic_reshape", 2, 1, 0, checkReshape},
    {"transpose", 1, 1, 0, checkTranspose},
    {"reverse", 1, 1, 0, checkReverse},
    {"concatenate", many, 1, 0, checkConcatenate},
    {"slice", 1, 1, 0, checkSlice},
    {"pad", 2, 1, 0, checkPad},
    {"dynamic_slice", many, 1, 0, checkDynamicSlice},
    {"dynamic_update_slice", many, 1, 0, checkDynamicUpdate},
    {"real_dynamic_slice", 4, 1, 0, checkDynamicWindow},
    {"dynamic_pad", 5, 1, 0, checkDynamicWindow},
    {"get_dimension_size", 1, 1, 0, checkDimensionSize},
    {"set_dimension_size", 2, 1, 0, checkDimensionSize},
    {"rng", 3, 1, 0, checkRandom},
    {"rng_bit_generator", 1, 2, 0, checkRandomBits},
};

ArrayRef<OpConstraints> shapeConstraints() { return table; }

} // namespace kerf::foreign
