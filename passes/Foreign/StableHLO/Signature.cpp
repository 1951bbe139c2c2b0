// A function's arguments and results. Each part that has elements becomes a tensor of its own, and
// keeps the name that its value had.

#include "Conversion.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::hlo {

using llvm::formatv;

/// `role` and `number` give the name of a value that has none. It is written down only where
/// counting would no longer find it.
static DictionaryAttr attributesOf(ModelBuilder &model, const PartType &part, DictionaryAttr whole,
                                   StringRef role, size_t number, size_t newNumber) {
  Builder builder(&model.context());
  NamedAttrList attributes(whole);
  if (attributes.get(attr::param))
    role = attr::param;
  auto given = dyn_cast_if_present<StringAttr>(attributes.get(role));
  const std::string name =
      given ? given.str() : (role == attr::output ? "output_" : "input_") + std::to_string(number);
  if (number != newNumber || !part.suffix.empty())
    attributes.set(role, builder.getStringAttr(name + part.suffix));
  if (isNarrow(part.declared))
    model.fail(
        formatv("'{0}' has the type {1}, which kerf's files do not hold", name, part.declared),
        "pass a wider type, and convert it inside the function");
  if (part.declared.isUnsignedInteger())
    attributes.set(attr::isUnsigned, builder.getUnitAttr());
  return attributes.getDictionary(&model.context());
}

SmallVector<DictionaryAttr> Conversion::convertArguments() {
  SmallVector<DictionaryAttr> attributes;
  Block &block = function.front();
  for (unsigned number : llvm::seq(block.getNumArguments())) {
    const BlockArgument argument = block.getArgument(number);
    Tensors parts;
    for (const PartType &part : typesOf(argument.getType())) {
      parts.push_back(
          model.emit(part.carried.getShape(), part.carried.getElementType(), [&](TensorBuilder &) {
            attributes.push_back(attributesOf(model, part, function.getArgAttrDict(number),
                                              attr::input, number, attributes.size()));
            return block.addArgument(part.carried, argument.getLoc());
          }));
    }
    converted[argument] = parts;
  }
  return attributes;
}

void Conversion::convertResults() {
  Operation *terminator = function.front().getTerminator();
  SmallVector<DictionaryAttr> attributes;
  SmallVector<Value> values;
  for (auto [number, value] : llvm::enumerate(terminator->getOperands())) {
    const SmallVector<PartType, 2> types = typesOf(declaredType(value));
    const Tensors parts = partsOf(value);
    for (auto [type, part] : llvm::zip(types, parts))
      if (!type.isEmpty()) {
        attributes.push_back(attributesOf(model, type, function.getResultAttrDict(number),
                                          attr::output, number, values.size()));
        values.push_back(part ? part.value() : model.fail("a result is not a real tensor").value());
      }
  }
  if (model.failed())
    return;
  terminator->setOperands(values);
  function.setType(FunctionType::get(function.getContext(), function.getArgumentTypes(),
                                     terminator->getOperandTypes()));
  function.setAllResultAttrs(attributes);
}

LogicalResult Conversion::replaceArguments(unsigned count, ArrayRef<DictionaryAttr> attributes) {
  Block &block = function.front();
  for (BlockArgument argument : block.getArguments().take_front(count))
    if (!argument.use_empty())
      return argument.user_begin()->emitError(
          "a collective's body may read only its own arguments");
  block.eraseArguments(0, count);
  function.setType(FunctionType::get(function.getContext(), block.getArgumentTypes(),
                                     function.getResultTypes()));
  function.setAllArgAttrs(attributes);
  return success();
}

} // namespace kerf::hlo
