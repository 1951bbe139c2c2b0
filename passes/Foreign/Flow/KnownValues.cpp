#include "KnownValues.h"

#include "Syntax/AttributeText.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/APSInt.h"

namespace kerf::foreign {

/// A list of integers may be what a scan runs over. Anything else is worth computing only if it
/// could be a shape or a padding.
constexpr int64_t maxListed = 4096, maxElements = 64;
/// A loop may make a list in every trip, so past this many elements in all, no more are computed.
constexpr int64_t maxRecorded = 1 << 20;

bool holdsIntegers(Type type) { return getElementTypeOrSelf(type).isIntOrIndex(); }

static bool isUnsigned(Type element) { return element.isUnsignedInteger() || element.isInteger(1); }

static ArrayRef<int64_t> sizesOf(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

static int64_t countOf(Value value) { return ShapedType::getNumElements(sizesOf(value)); }

static bool isSmall(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return value.getType().isIntOrIndex();
  const bool isList = type.getRank() == 1 && holdsIntegers(type);
  return type.hasStaticShape() && type.getElementType().isIntOrIndexOrFloat() &&
         llvm::product_of(type.getShape(), 1.0) <= double(isList ? maxListed : maxElements);
}

Sizes integersOf(Operation *op, StringRef attribute) {
  const Attribute value = op->getAttr(attribute);
  if (auto array = dyn_cast_if_present<DenseI64ArrayAttr>(value))
    return Sizes(array.asArrayRef());
  Sizes integers;
  if (auto dense = dyn_cast_if_present<DenseIntElementsAttr>(value);
      dense && dense.size() <= maxElements)
    for (const APInt &element : dense)
      integers.push_back(element.trySExtValue().value_or(0));
  return integers;
}

int64_t integerOf(Operation *op, StringRef attribute) {
  auto value = op->getAttrOfType<IntegerAttr>(attribute);
  return value ? value.getValue().trySExtValue().value_or(0) : 0;
}

static Attribute constantOf(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumOperands() > 0)
    return nullptr;
  Attribute constant;
  if (op->getName().getStringRef() == "stablehlo.constant")
    constant = op->getAttr("value");
  else if (!matchPattern(op, m_Constant(&constant)))
    return nullptr;
  return isa_and_present<IntegerAttr, DenseIntElementsAttr, DenseFPElementsAttr>(constant)
             ? constant
             : nullptr;
}

bool KnownValues::knows(Value value) const { return computed.contains(value) || constantOf(value); }

APInt KnownValues::elementOf(Value value, int64_t position) const {
  if (auto found = computed.find(value); found != computed.end())
    return found->second[position];
  const Attribute constant = constantOf(value);
  if (auto scalar = dyn_cast<IntegerAttr>(constant))
    return scalar.getValue();
  if (auto floats = dyn_cast<DenseFPElementsAttr>(constant))
    return (*(floats.begin() + position)).bitcastToAPInt();
  return *(cast<DenseIntElementsAttr>(constant).begin() + position);
}

std::optional<Sizes> KnownValues::integers(Value value) const {
  if (!holdsIntegers(value.getType()) || !isSmall(value) || !knows(value))
    return std::nullopt;
  const bool hasNoSign = isUnsigned(getElementTypeOrSelf(value));
  Sizes integers;
  for (int64_t position : llvm::seq(countOf(value))) {
    const APInt bits = elementOf(value, position);
    integers.push_back(hasNoSign ? int64_t(bits.getLimitedValue(INT64_MAX))
                                 : bits.trySExtValue().value_or(INT64_MAX));
  }
  return integers;
}

std::optional<int64_t> KnownValues::integer(Value value) const {
  const std::optional<Sizes> all = integers(value);
  return all && all->size() == 1 ? std::optional(all->front()) : std::nullopt;
}

std::optional<Sizes> KnownValues::startOf(Operation *op, ArrayRef<int64_t> window) const {
  const ArrayRef<int64_t> whole = sizesOf(op->getOperand(0));
  if (window.size() != whole.size() || op->getNumOperands() <= whole.size())
    return std::nullopt;
  Sizes start;
  for (auto [index, size, part] :
       llvm::zip_equal(op->getOperands().take_back(whole.size()), whole, window)) {
    const std::optional<int64_t> given = size == part ? 0 : integer(index);
    if (!given || part > size)
      return std::nullopt;
    start.push_back(std::clamp<int64_t>(*given, 0, size - part));
  }
  return start;
}

static std::optional<APInt> decide(StringRef direction, bool isLess, bool isEqual) {
  const std::pair<StringRef, bool> answers[] = {
      {"EQ", isEqual}, {"NE", !isEqual},          {"LT", isLess},
      {"GE", !isLess}, {"LE", isLess || isEqual}, {"GT", !isLess && !isEqual}};
  for (auto [name, holds] : answers)
    if (name == direction)
      return APInt(1, holds);
  return std::nullopt;
}

/// `name` is the op's, or a comparison's direction. What the specification leaves open is not
/// known.
static std::optional<APInt> applyToIntegers(StringRef name, ArrayRef<APInt> bits, Type operand,
                                            Type result) {
  auto at = [&](size_t index) { return llvm::APSInt(bits[index], isUnsigned(operand)); };
  const llvm::APSInt x = at(0), y = at(bits.size() > 1 ? 1 : 0);
  const unsigned width = x.getBitWidth();
  if (name == "convert") {
    if (auto real = dyn_cast<FloatType>(result)) {
      APFloat converted(real.getFloatSemantics());
      converted.convertFromAPInt(x, x.isSigned(), APFloat::rmNearestTiesToEven);
      return converted.bitcastToAPInt();
    }
    return result.isInteger(1) ? APInt(1, !x.isZero())
                               : APInt(x.extOrTrunc(result.getIntOrFloatBitWidth()));
  }
  if (name == "not")
    return ~x;
  if (name == "and" || (width == 1 && name == "multiply"))
    return x & y;
  if (name == "or" || (width == 1 && name == "add"))
    return x | y;
  if (name == "xor")
    return x ^ y;
  if (name == "add" || name == "subtract")
    return name == "add" ? x + y : x - y;
  if (name == "multiply")
    return x * y;
  if (name == "negate" || name == "abs")
    return name == "negate" || x.isNegative() ? -x : x;
  if (name == "sign")
    return x.isNegative() ? APInt::getAllOnes(width) : APInt(width, !x.isZero());
  if (name == "maximum" || name == "minimum")
    return name == "maximum" ? std::max(x, y) : std::min(x, y);
  if (name == "clamp")
    return std::min(std::max(x, y), at(2));
  if ((name == "divide" || name == "remainder") && !y.isZero())
    return name == "divide" ? x / y : x % y;
  if (name == "shift_left")
    return bits[0].shl(bits[1]);
  if (name == "shift_right_logical")
    return bits[0].lshr(bits[1]);
  if (name == "shift_right_arithmetic")
    return bits[0].ashr(bits[1]);
  return decide(name, x < y, x == y);
}

/// Enough for a counter that is a float, and for the length of a range.
static std::optional<APInt> applyToFloats(StringRef name, ArrayRef<APInt> bits, FloatType operand,
                                          Type result) {
  const APFloat x(operand.getFloatSemantics(), bits.front()),
      y(operand.getFloatSemantics(), bits.back());
  if (!x.isFinite() || !y.isFinite())
    return std::nullopt;
  if (name == "convert" && result == operand)
    return bits[0];
  if (name == "convert" && result.isInteger() && !result.isInteger(1)) {
    llvm::APSInt whole(result.getIntOrFloatBitWidth(), isUnsigned(result));
    bool isExact = false;
    if (x.convertToInteger(whole, APFloat::rmTowardZero, &isExact) == APFloat::opInvalidOp)
      return std::nullopt;
    return whole;
  }
  if (name == "ceil" || name == "floor") {
    APFloat rounded = x;
    rounded.roundToIntegral(name == "ceil" ? APFloat::rmTowardPositive : APFloat::rmTowardNegative);
    return rounded.bitcastToAPInt();
  }
  if (name == "add" || name == "subtract")
    return (name == "add" ? x + y : x - y).bitcastToAPInt();
  if (name == "multiply" || name == "divide")
    return (name == "multiply" ? x * y : x / y).bitcastToAPInt();
  // A total order tells the two zeros apart.
  if (x.isZero() && y.isZero() && !x.bitwiseIsEqual(y))
    return std::nullopt;
  return decide(name, x < y, x == y);
}

std::optional<Elements> KnownValues::rearrange(Operation *op, StringRef name) const {
  const Value result = op->getResult(0);
  const ArrayRef<int64_t> shape = sizesOf(result);
  Elements elements;
  if (name == "reshape" || (name == "concatenate" && integerOf(op, "dimension") == 0)) {
    for (Value part : op->getOperands())
      for (int64_t position : llvm::seq(countOf(part)))
        elements.push_back(elementOf(part, position));
    return elements;
  }
  // The others read at an offset, with a step for each dimension of the result.
  const ArrayRef<int64_t> from = name == "iota" ? shape : sizesOf(op->getOperand(0));
  const SmallVector<int64_t> strides = computeStrides(from);
  Sizes steps(shape.size(), 0);
  int64_t offset = 0;
  if (name == "iota" && holdsIntegers(result.getType())) {
    steps[integerOf(op, "iota_dimension")] = 1;
  } else if (name == "broadcast_in_dim") {
    for (auto [dim, size, stride] :
         llvm::zip(integersOf(op, "broadcast_dimensions"), from, strides))
      steps[dim] = size == 1 ? 0 : stride;
  } else if (name == "slice") {
    offset = linearize(integersOf(op, "start_indices"), strides);
    llvm::copy(computeElementwiseMul(integersOf(op, "strides"), strides), steps.begin());
  } else if (auto start = name == "dynamic_slice" ? startOf(op, shape) : std::nullopt) {
    offset = linearize(*start, strides);
    llvm::copy(strides, steps.begin());
  } else {
    return std::nullopt;
  }
  for (int64_t position : llvm::seq(countOf(result))) {
    int64_t source = offset;
    for (size_t dim : llvm::reverse(llvm::seq(shape.size()))) {
      source += position % shape[dim] * steps[dim];
      position /= shape[dim];
    }
    if (name != "iota" && (source < 0 || source >= countOf(op->getOperand(0))))
      return std::nullopt;
    elements.push_back(
        name == "iota"
            ? APInt(64, source).zextOrTrunc(getElementTypeOrSelf(result).getIntOrFloatBitWidth())
            : elementOf(op->getOperand(0), source));
  }
  return elements;
}

std::optional<Elements> KnownValues::evaluate(Operation *op) const {
  StringRef name = op->getName().getStringRef();
  if (op->getNumResults() != 1 || op->getNumRegions() > 0 || !name.consume_front("stablehlo.") ||
      !isSmall(op->getResult(0)) || getElementTypeOrSelf(op->getResult(0)).isIndex() ||
      !llvm::all_of(op->getOperands(), [&](Value operand) { return knows(operand); }))
    return std::nullopt;
  const int64_t count = countOf(op->getResult(0));
  if (count > maxElements && recorded > maxRecorded)
    return std::nullopt;
  if (llvm::is_contained(
          {"reshape", "concatenate", "iota", "broadcast_in_dim", "slice", "dynamic_slice"}, name)) {
    std::optional<Elements> elements = count > 0 ? rearrange(op, name) : std::nullopt;
    return elements && std::ssize(*elements) == count ? elements : std::nullopt;
  }
  if (op->getNumOperands() == 0 || !llvm::all_of(op->getOperands(), [&](Value operand) {
        return (sizesOf(operand).empty() || sizesOf(operand) == sizesOf(op->getResult(0))) &&
               (name == "select" ||
                getElementTypeOrSelf(operand) == getElementTypeOrSelf(op->getOperand(0)));
      }))
    return std::nullopt;
  Type operand = getElementTypeOrSelf(op->getOperand(0));
  if (name == "compare") {
    name = readEnum(op->getAttr("comparison_direction")).value_or("");
    if (operand.isInteger() && readEnum(op->getAttr("compare_type")) == "UNSIGNED")
      operand = IntegerType::get(op->getContext(), operand.getIntOrFloatBitWidth(),
                                 IntegerType::Unsigned);
  }
  const Type result = getElementTypeOrSelf(op->getResult(0));
  Elements elements;
  for (int64_t position : llvm::seq(count)) {
    const auto bits = llvm::map_to_vector(op->getOperands(), [&](Value each) {
      return elementOf(each, sizesOf(each).empty() ? 0 : position);
    });
    const std::optional<APInt> element =
        name == "select"          ? bits[bits[0].isZero() ? 2 : 1]
        : isa<FloatType>(operand) ? applyToFloats(name, bits, cast<FloatType>(operand), result)
                                  : applyToIntegers(name, bits, operand, result);
    if (!element)
      return std::nullopt;
    elements.push_back(*element);
  }
  return elements;
}

} // namespace kerf::foreign
