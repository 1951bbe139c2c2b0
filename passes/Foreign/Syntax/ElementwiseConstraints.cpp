// What the specification asks of ops whose result has the shape of their operands.

#include "Syntax/OpChecker.h"

namespace kerf::foreign {

constexpr int many = OpConstraints::many;
constexpr unsigned number = Int | Float | Complex, inexact = Float | Complex;
constexpr StringRef directions = "EQ, NE, GE, GT, LE, LT";

template <unsigned kinds>
static void checkSame(OpChecker &c) {
  c.hasElements(c.in(), kinds);
  for (const Value value : c.op->getOperands().drop_front())
    c.isLike(value, c.in());
  c.isLike(c.out(), c.in());
}

template <unsigned kinds>
static void checkRealPart(OpChecker &c) {
  auto complex = dyn_cast<ComplexType>(c.element(c.in()));
  c.hasElements(c.in(), kinds);
  c.is(c.out(), Sizes(c.in()), complex ? complex.getElementType() : c.element(c.in()));
}

static void checkTest(OpChecker &c) {
  c.hasElements(c.in(), Float);
  c.is(c.out(), Sizes(c.in()), c.boolean());
}

static void checkComplex(OpChecker &c) {
  c.hasElements(c.in(), Float);
  c.isLike(c.in(1), c.in());
  if (c.ok())
    c.is(c.out(), Sizes(c.in()), ComplexType::get(c.element(c.in())));
}

static void checkCompare(OpChecker &c) {
  c.choice("comparison_direction", directions);
  c.choice("compare_type", "NOTYPE, FLOAT, TOTALORDER, SIGNED, UNSIGNED", /*needed=*/false);
  c.isLike(c.in(1), c.in());
  c.is(c.out(), Sizes(c.in()), c.boolean());
}

/// A condition or a bound may be one scalar for all positions.
static void isScalarOrLike(OpChecker &c, Value value, Value model, Type element) {
  c.is(value, Sizes(value).empty() ? Sizes() : Sizes(model), element);
}

static void checkSelect(OpChecker &c) {
  isScalarOrLike(c, c.in(), c.in(1), c.boolean());
  c.isLike(c.in(2), c.in(1));
  c.isLike(c.out(), c.in(1));
}

static void checkClamp(OpChecker &c) {
  isScalarOrLike(c, c.in(0), c.in(1), c.element(c.in(1)));
  isScalarOrLike(c, c.in(2), c.in(1), c.element(c.in(1)));
  c.isLike(c.out(), c.in(1));
}

/// The wider element is a last dimension of the narrower ones.
static void checkBitcast(OpChecker &c) {
  auto bits = [&](Value value) -> int64_t {
    auto complex = dyn_cast<ComplexType>(c.element(value));
    if (complex)
      return int64_t{2} * complex.getElementType().getIntOrFloatBitWidth();
    return c.element(value).isIndex() ? 64 : c.element(value).getIntOrFloatBitWidth();
  };
  Value wide = c.in(), thin = c.out();
  if (bits(wide) < bits(thin))
    std::swap(wide, thin);
  Sizes sizes(wide);
  if (bits(wide) != bits(thin))
    sizes.push_back(bits(wide) / bits(thin));
  c.require(bits(wide) % bits(thin) == 0, "needs one element's width to divide the other's");
  c.is(thin, sizes);
}

static void checkReducePrecision(OpChecker &c) {
  checkSame<Float>(c);
  c.require(c.integer("exponent_bits") >= 1 && c.integer("mantissa_bits") >= 0,
            "needs at least one bit of exponent, and a mantissa that is not negative");
}

/// chlo's ops broadcast as NumPy does, unless `broadcast_dimensions` places the shorter operand.
static void checkBroadcasting(OpChecker &c) {
  const Sizes result(c.out());
  Sizes expected(result.size(), 1);
  bool hasWholeRank = false;
  for (const Value value : c.op->getOperands()) {
    const Sizes sizes(value);
    Integers dims = llvm::to_vector<4>(llvm::seq(result.rank() - sizes.rank(), result.rank()));
    if (sizes.rank() < result.rank() && !sizes.empty() && c.op->getAttr("broadcast_dimensions"))
      dims = c.integers("broadcast_dimensions", sizes.rank());
    if (!c.areDimensions("broadcast_dimensions", dims, result.rank()))
      return;
    hasWholeRank |= sizes.rank() == result.rank();
    for (auto [size, dim] : llvm::zip(sizes, dims)) {
      c.require(size == 1 || expected[dim] == 1 || agree(size, expected[dim]),
                "cannot broadcast the sizes ", size, " and ", expected[dim]);
      expected[dim] = size == 1 ? expected[dim] : size;
    }
  }
  const Value last = c.op->getOperands().back(), other = c.in(c.op->getNumOperands() - 2);
  const StringRef name = c.op->getName().stripDialect();
  Type element = c.element(last);
  c.require(hasWholeRank, "has a result of higher rank than its operands");
  c.is(other, Sizes(other), element);
  if (name == "broadcast_select")
    c.hasElements(c.in(), Bool);
  if (name == "broadcast_compare") {
    c.choice("comparison_direction", directions);
    element = c.boolean();
  }
  c.is(c.out(), expected, name == "broadcast_complex" ? Type() : element);
}

/// Operands and results that are not vectors over the features are like the first operand.
static void checkBatchNorm(OpChecker &c) {
  const Sizes sizes(c.in());
  const int64_t features = sizes.at(c.dimension("feature_index", sizes.rank()));
  const bool isGradient = c.op->getName().stripDialect() == "batch_norm_grad";
  c.hasElements(c.in(), Float);
  c.require(c.op->getAttrOfType<FloatAttr>("epsilon") != nullptr, "needs the number 'epsilon'");
  for (const Value value : c.op->getOperands().drop_front().drop_back(isGradient))
    c.is(value, features, c.element(c.in()));
  for (const Value value : c.op->getResults().drop_front())
    c.is(value, features, c.element(c.in()));
  if (isGradient)
    c.isLike(c.in(4), c.in());
  c.isLike(c.out(), c.in());
}

static void checkMap(OpChecker &c) {
  if (!c.require(c.op->getNumOperands() > 0, "needs an operand"))
    return;
  const Sizes sizes(c.in());
  SmallVector<Type> scalars;
  for (const Value value : c.op->getOperands()) {
    c.is(value, sizes);
    scalars.push_back(c.scalar(c.element(value)));
  }
  c.require(llvm::equal(c.integers("dimensions"), llvm::seq(sizes.rank())),
            "needs 'dimensions' to list every dimension in order");
  c.is(c.out(), sizes);
  c.body(0, scalars, c.scalar(c.element(c.out())));
}

static constexpr OpConstraints table[] = {
    {"add maximum minimum multiply", 2, 1, 0, checkSame<AnyElement>},
    {"divide power remainder subtract", 2, 1, 0, checkSame<number>},
    {"and or xor", 2, 1, 0, checkSame<Bool | Int>},
    {"shift_left shift_right_arithmetic shift_right_logical chlo.mulhi", 2, 1, 0, checkSame<Int>},
    {"atan2 chlo.next_after chlo.polygamma chlo.zeta", 2, 1, 0, checkSame<inexact>},
    {"not", 1, 1, 0, checkSame<Bool | Int>},
    {"count_leading_zeros popcnt", 1, 1, 0, checkSame<Int>},
    {"negate sign chlo.square", 1, 1, 0, checkSame<number>},
    {"ceil floor round_nearest_afz round_nearest_even chlo.bessel_i1e chlo.digamma chlo.erf "
     "chlo.erf_inv chlo.erfc chlo.lgamma",
     1, 1, 0, checkSame<Float>},
    {"cbrt cosine exponential exponential_minus_one log log_plus_one logistic rsqrt sine sqrt tan "
     "tanh chlo.acos chlo.acosh chlo.asin chlo.asinh chlo.atan chlo.atanh chlo.conj chlo.cosh "
     "chlo.sinh chlo.tan",
     1, 1, 0, checkSame<inexact>},
    {"abs", 1, 1, 0, checkRealPart<number>},
    {"imag real", 1, 1, 0, checkRealPart<inexact>},
    {"is_finite chlo.is_inf chlo.is_neg_inf chlo.is_pos_inf", 1, 1, 0, checkTest},
    {"convert uniform_dequantize uniform_quantize", 1, 1, 0,
     [](OpChecker &c) { c.is(c.out(), Sizes(c.in())); }},
    {"bitcast_convert", 1, 1, 0, checkBitcast},
    {"reduce_precision", 1, 1, 0, checkReducePrecision},
    {"complex", 2, 1, 0, checkComplex},
    {"compare", 2, 1, 0, checkCompare},
    {"select", 3, 1, 0, checkSelect},
    {"clamp", 3, 1, 0, checkClamp},
    {"map", many, 1, 1, checkMap},
    {"batch_norm_inference", 5, 1, 0, checkBatchNorm},
    {"batch_norm_training", 3, 3, 0, checkBatchNorm},
    {"batch_norm_grad", 5, 3, 0, checkBatchNorm},
    {"chlo.broadcast_add chlo.broadcast_and chlo.broadcast_atan2 chlo.broadcast_compare "
     "chlo.broadcast_complex chlo.broadcast_divide chlo.broadcast_maximum chlo.broadcast_minimum "
     "chlo.broadcast_multiply chlo.broadcast_next_after chlo.broadcast_or chlo.broadcast_polygamma "
     "chlo.broadcast_power chlo.broadcast_remainder chlo.broadcast_shift_left "
     "chlo.broadcast_shift_right_arithmetic chlo.broadcast_shift_right_logical "
     "chlo.broadcast_subtract chlo.broadcast_xor chlo.broadcast_zeta",
     2, 1, 0, checkBroadcasting},
    {"chlo.broadcast_select", 3, 1, 0, checkBroadcasting},
};

ArrayRef<OpConstraints> elementwiseConstraints() { return table; }

} // namespace kerf::foreign
