#include "Node.h"

#include "Bits.h"
#include "Conversion.h"

#include "kerf/Support/Formatting.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf::hlo {

using llvm::formatv;

StringRef shortName(Operation *op) {
  StringRef name = op ? op->getName().getStringRef() : "";
  return name.consume_front("stablehlo.") || name.starts_with("chlo.") ? name : "";
}

Node::Node(Operation *op, Conversion &conversion, ArrayRef<PartType> results)
    : op(op), model(conversion.model), results(results), conversion(conversion) {
  for (Value operand : op->getOperands())
    operands.push_back(conversion.partsOf(operand));
}

bool Node::require(bool condition, const Twine &message) const {
  if (!condition)
    fail(message);
  return !model.failed();
}

Tensor Node::halfOf(const Tensors &parts, int64_t index) const {
  if (parts.size() == 2 && halves)
    return parts[(*halves)[index == 0 ? 0 : 1]];
  return parts.size() == 1 ? parts[0] : fail(formatv("operand {0} must be a real tensor", index));
}

Tensor Node::operand(int64_t index) const {
  return halfOf(index >= 0 && index < numOperands() ? operands[index] : Tensors(), index);
}

Tensor Node::tensorOf(Value value) const { return halfOf(conversion.partsOf(value), 0); }

Complex Node::complex(int64_t index) const {
  if (index < numOperands() && operands[index].size() == 2)
    return {operands[index][0], operands[index][1]};
  return {operand(index), fullLike(operand(index), 0)};
}

Tensors Node::parts(int64_t first, int64_t count) const {
  Tensors all;
  if (require(first + count <= numOperands(), "an operand is missing"))
    for (const Tensors &operand : ArrayRef(operands).slice(first, count))
      all.append(operand);
  return all;
}

Tensor Node::index(int64_t operand) const {
  return toIndex(this->operand(operand), isUnsigned(operand));
}

Tensor Node::indexOf(Value value) const {
  return toIndex(tensorOf(value),
                 getElementTypeOrSelf(conversion.declaredType(value)).isUnsignedInteger());
}

Type Node::declaredElement(int64_t operand) const {
  if (operand >= numOperands())
    return {};
  return getElementTypeOrSelf(conversion.declaredType(op->getOperand(operand)));
}

bool Node::isUnsigned(int64_t operand) const {
  return operand < numOperands() && declaredElement(operand).isUnsignedInteger();
}

ArrayRef<int64_t> Node::shape() const {
  return results.empty() ? ArrayRef<int64_t>() : results[0].carried.getShape();
}

Type Node::element() const {
  return results.empty() ? model.f32() : results[0].carried.getElementType();
}

/// The bound keeps sums of a few of these from overflowing.
static std::optional<int64_t> boundedInteger(const APInt &number) {
  if (number.getBitWidth() <= 1)
    return number.getZExtValue();
  std::optional<int64_t> value = number.trySExtValue();
  return value && *value >= -limits::elements && *value <= limits::elements ? value : std::nullopt;
}

static std::optional<Shape> integersIn(Attribute attribute) {
  SmallVector<APInt> numbers;
  if (auto array = dyn_cast<DenseI64ArrayAttr>(attribute)) {
    for (int64_t number : array.asArrayRef())
      numbers.emplace_back(64, number, /*isSigned=*/true);
  } else if (auto flags = dyn_cast<DenseBoolArrayAttr>(attribute)) {
    for (bool flag : flags.asArrayRef())
      numbers.emplace_back(1, flag);
  } else if (auto dense = dyn_cast<DenseIntElementsAttr>(attribute);
             dense && dense.size() <= 2 * limits::rank) {
    llvm::append_range(numbers, dense);
  } else {
    return std::nullopt;
  }
  Shape values;
  for (const APInt &number : numbers) {
    if (!boundedInteger(number))
      return std::nullopt;
    values.push_back(*boundedInteger(number));
  }
  return values.size() <= 2 * limits::rank ? std::optional(values) : std::nullopt;
}

static void failToRead(const Node &n, StringRef name, const Twine &kind) {
  n.fail("the attribute " + quote(name) + " must hold " + kind);
}

int64_t Node::integer(StringRef name, std::optional<int64_t> absent) const {
  if (auto number = op->getAttrOfType<IntegerAttr>(name);
      number && boundedInteger(number.getValue()))
    return *boundedInteger(number.getValue());
  if (!absent || op->hasAttr(name))
    failToRead(*this, name, "an integer");
  return absent.value_or(0);
}

int64_t Node::option(StringRef name) const {
  for (StringRef holder : {"mhlo.backend_config", "backend_config"})
    if (auto options = op->getAttrOfType<DictionaryAttr>(holder))
      if (auto number = options.getAs<IntegerAttr>(name))
        return boundedInteger(number.getValue()).value_or(-1);
  fail("it lacks the option " + quote(name));
  return 0;
}

double Node::real(StringRef name) const {
  if (auto number = op->getAttrOfType<FloatAttr>(name))
    return number.getValueAsDouble();
  failToRead(*this, name, "a float");
  return 0;
}

bool Node::flag(StringRef name) const { return integer(name, 0) != 0; }

StringRef Node::keyword(StringRef name, std::optional<StringRef> absent) const {
  if (std::optional<StringRef> word = foreign::readEnum(op->getAttr(name)))
    return *word;
  if (!absent || op->hasAttr(name))
    failToRead(*this, name, "a case of its enumeration");
  return absent.value_or("");
}

Function Node::comparison() const {
  const std::optional<Function> function =
      symbolizeFunction(keyword("comparison_direction").lower());
  return require(function && isComparison(*function), "its direction is not a comparison")
             ? *function
             : Function::Eq;
}

Shape Node::integers(StringRef name) const {
  if (Attribute attribute = op->getAttr(name))
    if (std::optional<Shape> values = integersIn(attribute))
      return *values;
  failToRead(*this, name, "a list of integers");
  return {};
}

Shape Node::integers(StringRef name, int64_t count, std::optional<int64_t> absent) const {
  if (!absent || op->hasAttr(name)) {
    if (Shape values = integers(name); std::ssize(values) == count)
      return values;
    failToRead(*this, name, Twine(count) + " integers");
  }
  return Shape(count, absent.value_or(0));
}

int64_t Node::dim(StringRef name, int64_t rank) const {
  const int64_t value = integer(name);
  return checkDims(name, value, rank) ? value : 0;
}

foreign::Fields Node::fields(StringRef name, StringRef kind) const {
  if (std::optional<foreign::Fields> found = foreign::readFields(op->getAttr(name), kind))
    return *found;
  failToRead(*this, name, "a #stablehlo." + kind);
  return {};
}

bool Node::checkDims(StringRef name, ArrayRef<int64_t> dims, int64_t rank) const {
  auto isValid = [&](int64_t dim) { return dim >= 0 && dim < rank && llvm::count(dims, dim) == 1; };
  return require(std::ssize(dims) <= rank && llvm::all_of(dims, isValid),
                 quote(name) + " must name distinct dimensions from 0 to " + Twine(rank - 1));
}

Block *Node::body(unsigned region, int64_t numArguments, int64_t numResults) const {
  Block *block = region < op->getNumRegions() && op->getRegion(region).hasOneBlock()
                     ? &op->getRegion(region).front()
                     : nullptr;
  auto isScalar = [](Type type) {
    return isa<RankedTensorType>(type) && cast<RankedTensorType>(type).getRank() == 0;
  };
  const bool fits = block && numResults > 0 && block->getNumArguments() == numArguments &&
                    !block->empty() && shortName(&block->back()) == "return" &&
                    block->back().getNumOperands() == numResults &&
                    llvm::all_of(block->getArgumentTypes(), isScalar);
  return require(fits, formatv("region {0} must take {1} scalars and return {2}", region,
                               numArguments, numResults))
             ? block
             : nullptr;
}

Tensors Node::evaluate(Block &body, ArrayRef<Tensor> arguments) const {
  return conversion.evaluate(body, arguments);
}

} // namespace kerf::hlo
