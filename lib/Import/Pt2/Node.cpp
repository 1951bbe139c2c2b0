#include "Node.h"

#include "NodeList.h"
#include "kerf/Support/Formatting.h"

namespace kerf::pt2 {

Node::Node(const Json &json, Scope &scope, bool underAutocast)
    : model(scope.program.model), scope(scope), results(resultNamesOf(json)) {
  // Arguments are found by a linear search. No operator in the table takes more than nine.
  constexpr size_t mostArguments = 64;
  for (const Json &input : elementsOf(field(json, "inputs"))) {
    const Json &value = field(input, "arg");
    if (arguments.size() == mostArguments)
      fail("it has too many arguments");
    else if (Union(value).tag != "as_none")
      arguments.push_back({textOf(field(input, "name")), &value});
  }

  // Autocast converts an operator's operands to the type of its result, which the archive holds.
  if (underAutocast && !results.empty() && !results.front().empty())
    autocastType = dyn_cast_if_present<FloatType>(recorded().type.element);
}

template <typename T>
T Node::valueOr(Result<T> result, T harmless) {
  if (result.ok())
    return std::move(*result);
  fail(result.error().message, result.error().remedy);
  return harmless;
}

const Json *Node::find(StringRef name) {
  for (Argument &argument : arguments)
    if (argument.name == name) {
      argument.wasRead = true;
      return argument.value;
    }
  return nullptr;
}

const Json &Node::require(StringRef name) {
  static const Json missing;
  if (const Json *value = find(name))
    return *value;
  fail("argument " + quote(name) + " is missing");
  return missing;
}

void Node::mistyped(StringRef name, StringRef expected) {
  fail("argument " + quote(name) + " is not " + expected);
}

void Node::rejectUnread() {
  static constexpr StringLiteral placement[] = {"device", "layout", "memory_format", "non_blocking",
                                                "pin_memory"};
  for (const Argument &argument : arguments)
    if (!argument.wasRead && !llvm::is_contained(placement, argument.name))
      fail("argument " + quote(argument.name) + " is not supported");
}

Tensor Node::read(StringRef valueName) {
  Variable *found = valueOr<Variable *>(scope.find(valueName), nullptr);
  Tensor value = found ? found->read() : Tensor();
  if (!value.isFloat())
    return value;
  if (autocastType &&
      (narrows || autocastType.getIntOrFloatBitWidth() > value.element().getIntOrFloatBitWidth()))
    value = convert(value, autocastType);
  return widens ? widen(value) : value;
}

Operand Node::operand(StringRef name) {
  const Json &argument = require(name);
  if (Union(argument).tag == "as_tensor")
    return read(tensorName(argument));
  return number(name);
}

Operand Node::operandBeside(StringRef name, StringRef peer) {
  Operand value = operand(name);
  if (Union(require(peer)).tag != "as_tensor")
    return value;
  const TensorRecord other = recordedOperand(peer);
  if (!other.type.isByte())
    return value;
  if (value.number)
    return value.number->kind() == Number::Kind::Real ? value : value.number->integer() & UINT8_MAX;
  if (value.tensor.isFloat() || value.tensor.rank() > 0 || other.shape.empty())
    return value;
  return other.type.wrap(convert(value.tensor, other.type.element));
}

Tensor Node::tensor(StringRef name) {
  Operand value = operand(name);
  if (!value.number)
    return value.tensor;
  return model.full({}, *value.number,
                    nn::resultType({model.full({}, false, model.boolean()), value}));
}

std::optional<Tensor> Node::optionalTensor(StringRef name) {
  return has(name) ? std::optional(tensor(name)) : std::nullopt;
}

SmallVector<std::optional<Tensor>> Node::optionalTensors(StringRef name) {
  auto [tag, list] = Union(require(name));
  if (tag != "as_tensors" && tag != "as_optional_tensors")
    mistyped(name, "a list of tensors");
  SmallVector<std::optional<Tensor>> values;
  for (const Json &element : elementsOf(list)) {
    if (Union(element).tag == "as_none")
      values.emplace_back();
    else
      values.push_back(
          read(tag == "as_tensors" ? textOf(field(element, "name")) : tensorName(element)));
  }
  return values;
}

SmallVector<Tensor> Node::tensors(StringRef name) {
  SmallVector<Tensor> values;
  for (const std::optional<Tensor> &value : optionalTensors(name))
    values.push_back(value ? *value : fail("argument " + quote(name) + " holds a None"));
  if (values.empty())
    values.push_back(fail("argument " + quote(name) + " is an empty list"));
  return values;
}

Number Node::number(StringRef name, std::optional<Number> fallback) {
  if (fallback && !has(name))
    return *fallback;
  Result<Number> value = scope.number(require(name));
  if (value.ok())
    return *value;
  fail("argument " + quote(name) + ": " + value.error().message);
  return 1;
}

int64_t Node::checkInteger(StringRef name, Number number) {
  int64_t value = number.integer();
  if (number.kind() != Number::Kind::Real && value >= -limits::elements &&
      value <= limits::elements)
    return value;
  mistyped(name, "an integer of a plausible size");
  return 1;
}

int64_t Node::integer(StringRef name, std::optional<Number> fallback) {
  return checkInteger(name, number(name, fallback));
}

Shape Node::integers(StringRef name) {
  auto [tag, list] = Union(require(name));
  if (tag != "as_ints" && tag != "as_sym_ints")
    return {integer(name)};
  if (!list.is_array())
    mistyped(name, "a list of integers");
  Shape values;
  for (const Json &element : elementsOf(list)) {
    std::optional<int64_t> plain = integerOf(element);
    values.push_back(
        checkInteger(name, plain ? *plain : valueOr(scope.number(element), Number(1))));
  }
  return values;
}

Shape Node::integersOr(StringRef name, Shape fallback) {
  return has(name) ? integers(name) : std::move(fallback);
}

SmallVector<double> Node::reals(StringRef name) {
  SmallVector<double> values;
  for (const Json &element : elementsOf(Union(require(name)).value)) {
    if (element.is_number())
      values.push_back(element.get<double>());
    else
      mistyped(name, "a list of numbers");
  }
  return values;
}

StringRef Node::text(StringRef name) {
  const Json &value = field(require(name), "as_string");
  if (!value.is_string())
    mistyped(name, "a string");
  return textOf(value);
}

StringRef Node::choice(StringRef name, ArrayRef<StringRef> choices) {
  StringRef value = has(name) ? text(name) : choices.front();
  if (llvm::is_contained(choices, value))
    return value;
  fail(name + "=" + quote(value) + " is not supported");
  return choices.front();
}

Tensor Node::withDType(const Tensor &x) {
  const Json *dtype = find("dtype");
  if (!dtype)
    return x;
  Result<ScalarType> type = ScalarType::parse(field(*dtype, "as_scalar_type"), model.context());
  return convertAsStated(x, valueOr(std::move(type), {model.f32()}).element);
}

TensorRecord Node::recorded(size_t result) {
  return valueOr(scope.record(result < results.size() ? results[result] : ""), {{model.f32()}, {}});
}

TensorRecord Node::recordedOperand(StringRef name) {
  return valueOr(scope.record(tensorName(require(name))), {{model.f32()}, {}});
}

Shape Node::resultStrides() {
  return valueOr(scope.strides(results.empty() ? "" : results[0]), {});
}

Shape Node::strides(StringRef name) {
  return valueOr(scope.strides(tensorName(require(name))), {});
}

Variable *Node::variable(StringRef name) {
  const Json &argument = require(name);
  if (Union(argument).tag != "as_tensor")
    mistyped(name, "a tensor");
  return valueOr<Variable *>(scope.find(tensorName(argument)), nullptr);
}

SmallVector<Variable *> Node::variables(StringRef name) {
  SmallVector<Variable *> found;
  for (const Json &element : elementsOf(field(require(name), "as_tensors")))
    found.push_back(valueOr<Variable *>(scope.find(textOf(field(element, "name"))), nullptr));
  if (found.empty())
    mistyped(name, "a list of tensors");
  return found;
}

Variable *Node::view(View view, StringRef name) { return viewOf(variable(name), std::move(view)); }

Variable *Node::viewOf(Variable *base, View view) {
  return failed() ? nullptr : &scope.program.variables.emplace_back(*base, std::move(view));
}

} // namespace kerf::pt2
