#include "Syntax/OpChecker.h"

#include "kerf/Import/Limits.h"

#include "llvm/ADT/StringExtras.h"

namespace kerf::foreign {

Sizes::Sizes(Value value) {
  if (auto tensor = dyn_cast<RankedTensorType>(value.getType()))
    llvm::append_range(*this, tensor.getShape());
}

int64_t Sizes::at(int64_t dim) const {
  return dim >= 0 && dim < rank() ? (*this)[dim] : unknownSize;
}

Sizes Sizes::without(ArrayRef<int64_t> dims) const {
  Sizes kept;
  for (int64_t dim = 0; dim < rank(); ++dim)
    if (!llvm::is_contained(dims, dim))
      kept.push_back(at(dim));
  return kept;
}

Sizes Sizes::only(ArrayRef<int64_t> dims) const {
  Sizes kept;
  for (const int64_t dim : dims)
    kept.push_back(at(dim));
  return kept;
}

bool agree(int64_t a, int64_t b) { return a == b || a == unknownSize || b == unknownSize; }

bool agree(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  return llvm::equal(a, b, [](int64_t x, int64_t y) { return agree(x, y); });
}

int64_t narrow(Wide size) {
  return static_cast<int64_t>(std::clamp<Wide>(size, -limits::elements, limits::elements + 1));
}

Integers joined(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  Integers both(a);
  llvm::append_range(both, b);
  return both;
}

unsigned kindOf(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return complex.getElementType().isF32() || complex.getElementType().isF64() ? Complex : 0;
  if (element.isIndex())
    return Int;
  if (!element.isIntOrFloat() || element.getIntOrFloatBitWidth() > 64)
    return 0;
  const unsigned width = element.getIntOrFloatBitWidth();
  if (!element.isInteger())
    return Float;
  if (element.isSignlessInteger(1))
    return Bool;
  return width > 1 && llvm::isPowerOf2_32(width) && !element.isSignedInteger() ? Int : 0;
}

static bool isModest(int64_t value) {
  return value >= -limits::elements && value <= limits::elements;
}

int64_t OpChecker::integer(StringRef name, std::optional<int64_t> fallback) {
  if (fallback && !op->getAttr(name))
    return *fallback;
  auto value = op->getAttrOfType<IntegerAttr>(name);
  const bool isRight =
      value && (value.getType().isSignlessInteger(64) || value.getType().isSignlessInteger(32));
  return require(isRight, "needs the integer '", name, "'") &&
                 require(isModest(value.getInt()), "has too large a '", name, "'")
             ? value.getInt()
             : 1;
}

int64_t OpChecker::dimension(StringRef name, int64_t rank) {
  const int64_t dim = integer(name);
  areDimensions(name, dim, rank);
  return dim;
}

Integers OpChecker::integers(StringRef name, std::optional<int64_t> count) {
  auto values = op->getAttrOfType<DenseI64ArrayAttr>(name);
  if (require(values != nullptr, "needs '", name, "', written array<i64: ...>") &&
      require(values.size() == count.value_or(values.size()), "needs ", count.value_or(0),
              " values in '", name, "', but has ", values.size()) &&
      require(llvm::all_of(values.asArrayRef(), isModest), "has too large a value in '", name, "'"))
    return Integers(values.asArrayRef());
  return Integers(count.value_or(0), 1);
}

Integers OpChecker::positives(StringRef name, int64_t count, bool needed) {
  if (needed || op->getAttr(name)) {
    Integers values = integers(name, count);
    if (require(llvm::all_of(values, [](int64_t value) { return value > 0; }),
                "needs positive values in '", name, "'"))
      return values;
  }
  return Integers(count, 1);
}

Integers OpChecker::padding(int64_t count) {
  auto pads = op->getAttrOfType<DenseIntElementsAttr>("padding");
  const auto type = RankedTensorType::get({count, 2}, IntegerType::get(op->getContext(), 64));
  if (op->getAttr("padding") &&
      require(pads && pads.getType() == type, "needs 'padding' to be a ", type) &&
      require(llvm::all_of(pads.getValues<int64_t>(), isModest), "has too large a 'padding'"))
    return Integers(pads.getValues<int64_t>());
  return Integers(2 * count, 0);
}

void OpChecker::flag(StringRef name) {
  require(!op->getAttr(name) || op->getAttrOfType<BoolAttr>(name), "needs '", name,
          "' to be true or false");
}

void OpChecker::choice(StringRef name, StringRef words, bool needed) {
  if (needed || op->getAttr(name))
    require(llvm::is_contained(llvm::split(words, ", "), readEnum(op->getAttr(name)).value_or("")),
            "needs '", name, "' to be one of ", words);
}

Fields OpChecker::fields(StringRef name, StringRef kind, ArrayRef<StringRef> names) {
  const std::optional<Fields> all = readFields(op->getAttr(name), kind);
  require(all.has_value(), "needs '", name, "', written #stablehlo.", kind, "<...>");
  if (!all)
    return {};
  for (const Fields::Field &field : all->fields) {
    const bool isList = field.text.starts_with('[');
    require(llvm::is_contained(names, field.name), "has an unknown '", field.name, "' in '", name,
            "'");
    require(field.name.ends_with("_dim") ? !isList && field.integers.size() == 1 : isList,
            "has an ill-formed '", field.name, "'");
  }
  return ok() ? *all : Fields();
}

bool OpChecker::areDimensions(StringRef what, ArrayRef<int64_t> dims, int64_t rank) {
  for (size_t i = 0; i < dims.size() && ok(); ++i) {
    require(dims[i] >= 0 && dims[i] < rank, "has ", dims[i], " in '", what, "', but there are ",
            rank, " dimensions");
    require(!llvm::is_contained(dims.take_front(i), dims[i]), "has ", dims[i], " twice in '", what,
            "'");
  }
  return ok();
}

static std::string roleOf(Value value, Operation *op) {
  if (value.getDefiningOp() == op)
    return "result " + std::to_string(cast<OpResult>(value).getResultNumber());
  return "operand " + std::to_string(llvm::find(op->getOperands(), value).getIndex());
}

void OpChecker::hasElements(Value value, unsigned kinds) {
  if (!(kindOf(element(value)) & kinds))
    require(false, "does not allow elements of type ", element(value), " in ", roleOf(value, op));
}

void OpChecker::is(Value value, ArrayRef<int64_t> sizes, Type wanted) {
  if (!ok() || (agree(Sizes(value), sizes) && (!wanted || wanted == element(value))))
    return;
  std::string type;
  llvm::raw_string_ostream text(type);
  for (const int64_t size : sizes)
    text << (size == unknownSize ? "?" : std::to_string(size)) << "x";
  text << (wanted ? wanted : element(value));
  require(false, "needs ", roleOf(value, op), " to be 'tensor<", type, ">', but it is ",
          value.getType());
}

static bool agree(Type a, Type b) {
  auto first = dyn_cast<RankedTensorType>(a), second = dyn_cast<RankedTensorType>(b);
  return a == b || (first && second && first.getElementType() == second.getElementType() &&
                    agree(first.getShape(), second.getShape()));
}

void OpChecker::match(StringRef what, TypeRange actual, TypeRange expected) {
  require(actual.size() == expected.size(), "needs ", expected.size(), " ", what, ", but has ",
          actual.size());
  for (auto [have, want] : llvm::zip(actual, expected))
    require(agree(have, want), "needs ", want, " among its ", what, ", but has ", have);
}

void OpChecker::body(unsigned region, TypeRange arguments, TypeRange results) {
  Block &block = op->getRegion(region).front();
  match("region arguments", block.getArgumentTypes(), arguments);
  match("returned values", block.back().getOperandTypes(), results);
}

static unsigned widthOf(Type element) {
  auto complex = dyn_cast<ComplexType>(element);
  const Type part = complex ? complex.getElementType() : element;
  return part.isIndex() ? 64 : part.getIntOrFloatBitWidth();
}

SmallVector<Type> OpChecker::combiner(unsigned region, ValueRange inputs) {
  Block &block = op->getRegion(region).front();
  SmallVector<Type> elements, scalars;
  for (auto [index, input] : llvm::enumerate(inputs)) {
    const Type given = element(input);
    const Type taken = index < block.getNumArguments() ? element(block.getArgument(index)) : given;
    const bool widens = kindOf(taken) == kindOf(given) && widthOf(taken) >= widthOf(given);
    elements.push_back(widens ? taken : given);
    scalars.push_back(scalar(elements.back()));
  }
  SmallVector<Type> arguments = scalars;
  arguments.append(scalars);
  body(region, arguments, scalars);
  return elements;
}

} // namespace kerf::foreign
