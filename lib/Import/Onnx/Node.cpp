#include "Node.h"

#include "kerf/Support/Formatting.h"

#include "llvm/Support/FormatVariadic.h"

#include <onnx/onnx_pb.h>

namespace kerf::onnx {

using llvm::formatv;

Node::Node(Program &program, ArrayRef<Datum> inputs, const Attributes &attributes,
           size_t outputCount, Inliner inliner)
    : program(program), model(program.model), outputCount(outputCount), inputs(inputs),
      attributes(attributes), inliner(inliner), readInputs(inputs.size()) {}

Datum Node::datum(size_t input) {
  if (!has(input))
    return fail(formatv("input {0} is missing", input));
  readInputs[input] = true;
  return inputs[input];
}

SmallVector<Datum> Node::rest(size_t first) {
  SmallVector<Datum> data;
  for (size_t input = first; input < inputs.size(); ++input)
    data.push_back(datum(input));
  return data;
}

Tensor Node::tensor(size_t input) { return program.tensorOf(datum(input)); }

Tensor Node::factor(size_t input) { return program.tensorOf(datum(input), /*isFactor=*/true); }

SmallVector<Tensor> Node::tensors() {
  SmallVector<Tensor> all{tensor(0)};
  for (size_t input = 1; input < inputs.size(); ++input)
    all.push_back(tensor(input));
  return all;
}

const Sequence &Node::sequence(size_t input) {
  static const Sequence none;
  Datum given = datum(input);
  if (const auto *sequence = std::get_if<std::shared_ptr<const Sequence>>(&given))
    return **sequence;
  fail(formatv("input {0} is not a sequence", input));
  return none;
}

Elements Node::numbers(size_t input) {
  Datum given = datum(input);
  // Read directly, a stored list does not become an argument of the model.
  if (const auto *stored = std::get_if<const rt::OnnxTensor *>(&given)) {
    const rt::OnnxTensor &list = **stored;
    int64_t count = nn::boundedProduct(list.shape);
    if (!list.data.ok()) {
      fail(list.data.error().message, list.data.error().remedy);
    } else if (count <= Evaluator::maxElements) {
      program.charge(count * sizeof(int64_t));
      Elements elements;
      for (int64_t index : llvm::seq(count))
        elements.push_back(elementOf(list, index));
      return elements;
    }
  }
  if (const Elements *elements = program.evaluator.evaluate(program.tensorOf(given)))
    return *elements;
  fail(formatv("input {0} must be known at import, but depends on data or is too large", input),
       "kerf compiles for fixed shapes, which may depend only on constants and on other shapes");
  return {};
}

Shape Node::integers(size_t input) {
  Shape values;
  for (nn::Number number : numbers(input)) {
    if (number.kind() == nn::Number::Kind::Real)
      fail(formatv("input {0} must hold integers", input));
    values.push_back(number.integer());
  }
  return values;
}

nn::Number Node::scalar(size_t input) {
  Elements elements = numbers(input);
  if (elements.size() == 1)
    return elements.front();
  fail(formatv("input {0} must have one element, but has {1}", input, elements.size()));
  return 1;
}

const AttributeProto *Node::find(StringRef attribute, int type, bool isRequired) {
  readAttributes.insert(attribute);
  const AttributeProto *found = attributes.lookup(attribute);
  if (found && found->type() == type)
    return found;
  if (found)
    fail("attribute " + quote(attribute) + " must be of type " +
         AttributeProto::AttributeType_Name(static_cast<AttributeProto::AttributeType>(type)));
  else if (isRequired)
    fail("attribute " + quote(attribute) + " is missing");
  return nullptr;
}

int64_t Node::integer(StringRef attribute, std::optional<int64_t> fallback) {
  const AttributeProto *found = find(attribute, AttributeProto::INT, !fallback);
  return found ? found->i() : fallback.value_or(1);
}

double Node::real(StringRef attribute, std::optional<double> fallback) {
  const AttributeProto *found = find(attribute, AttributeProto::FLOAT, !fallback);
  return found ? found->f() : fallback.value_or(1);
}

Shape Node::integers(StringRef attribute, const Shape &fallback) {
  const AttributeProto *found = find(attribute, AttributeProto::INTS, /*isRequired=*/false);
  return found ? Shape(found->ints().begin(), found->ints().end()) : fallback;
}

Elements Node::reals(StringRef attribute) {
  const AttributeProto *found = find(attribute, AttributeProto::FLOATS, /*isRequired=*/true);
  return found ? Elements(found->floats().begin(), found->floats().end()) : Elements();
}

StringRef Node::text(StringRef attribute) {
  const AttributeProto *found = find(attribute, AttributeProto::STRING, /*isRequired=*/true);
  return found ? StringRef(found->s()) : StringRef();
}

StringRef Node::choice(StringRef attribute, ArrayRef<StringRef> choices) {
  StringRef chosen = has(attribute) ? text(attribute) : choices.front();
  if (llvm::is_contained(choices, chosen))
    return chosen;
  fail(formatv("{0} = {1} is not supported", attribute, quote(chosen)),
       "kerf supports " + quoteAll(std::vector<std::string>(choices.begin(), choices.end())));
  return choices.front();
}

const rt::OnnxTensor *Node::stored(StringRef attribute) {
  const AttributeProto *found = find(attribute, AttributeProto::TENSOR, /*isRequired=*/true);
  const rt::OnnxTensor *tensor = found ? program.outline.tensor(found->t()) : nullptr;
  if (!tensor)
    fail("attribute " + quote(attribute) + " does not hold one tensor");
  return tensor;
}

Results Node::inlineGraph(StringRef attribute, ArrayRef<Datum> arguments) {
  const AttributeProto *found = find(attribute, AttributeProto::GRAPH, /*isRequired=*/true);
  return found && !failed() ? inliner(found->g(), arguments) : Results();
}

void Node::requireOpset(int64_t first) {
  if (program.outline.opset() < first)
    fail(formatv("it is an operator of opset {0}, but the model uses opset {1}", first,
                 program.outline.opset()),
         formatv("export the model with opset_version={0}", first));
}

void Node::rejectUnread() {
  for (StringRef attribute : attributes.keys())
    if (!readAttributes.contains(attribute))
      fail("attribute " + quote(attribute) + " is not supported");
  for (size_t input = 0; input < inputs.size(); ++input)
    if (has(input) && !readInputs[input])
      fail(formatv("input {0} is not supported", input));
}

} // namespace kerf::onnx
