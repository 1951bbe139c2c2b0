#include "Signature.h"

#include "kerf/Backend/Backend.h"
#include "kerf/Dialect/Diagnostics.h"
#include "kerf/Dialect/ElementTypes.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Support/Formatting.h"

namespace kerf::embed {

Result<Signature> Signature::of(ModuleOp module) {
  if (!module)
    return Error{"there is no module", "give one that holds the model as its function @main"};
  DialectRegistry registry;
  registerDialects(registry);
  module.getContext()->appendDialectRegistry(registry);
  // Attributes such as kerf.input are verified only if their dialect is loaded.
  module.getContext()->loadDialect<KerfDialect>();
  KERF_TRY(CompileContext{module}.run([](OpPassManager &) {}));

  Error error{"the module is no model"};
  const ScopedDiagnosticHandler handler(
      module.getContext(), [&](Diagnostic &diagnostic) { error = toError(diagnostic); });
  func::FuncOp model = getModel(module);
  if (!model)
    return error;

  Signature signature;
  for (NamedTensor tensor : NamedTensor::all(model)) {
    if (tensor.isParameter())
      continue;
    std::vector<std::string> &names = tensor.isOutput() ? signature.outputs : signature.inputs;
    if (llvm::is_contained(names, tensor.name()))
      return Error{std::string("two ") + (tensor.isOutput() ? "outputs" : "inputs") +
                       " are named " + quote(tensor.name()),
                   "give each its own name"};
    names.push_back(tensor.name());
    if (tensor.isOutput())
      continue;
    signature.shapes[tensor.name()] = tensor.view().getShape();
    signature.dtypes[tensor.name()] = dtypeOf(tensor.value());
  }
  return signature;
}

void Signature::allowTokenInputs() {
  for (const char *name : {"attention_mask", "position_ids", "token_type_ids"})
    if (shapes.try_emplace(name, shapes.at("input_ids")).second) {
      dtypes[name] = rt::DType::I64;
      optionalInputs.emplace_back(name);
    }
}

bool Signature::hasNamesOf(Signature other) const {
  std::erase_if(other.inputs,
                [&](const std::string &name) { return llvm::is_contained(optionalInputs, name); });
  return other.inputs == inputs && other.outputs == outputs;
}

Status Signature::checkForm(const Runner::Shapes &given) const {
  for (const auto &[name, shape] : given) {
    const auto own = shapes.find(name);
    if (own == shapes.end())
      return Error{"the model has no input " + quote(name),
                   inputs.empty() ? "it takes none" : suggestName(name, inputs, "inputs")};
    const std::string subject = "input " + quote(name) + " has the shape " + formatShape(shape);
    if (const size_t rank = own->second.size(); shape.size() != rank)
      return Error{subject + ", but the model needs " + std::to_string(rank) +
                       (rank == 1 ? " dimension" : " dimensions"),
                   "it takes " + formatShape(own->second) + ", for one"};
    if (llvm::any_of(shape, [](int64_t size) { return size < 1; }))
      return Error{subject + ", which holds no elements", "every size must be at least 1"};
  }
  for (const std::string &name : inputs)
    if (!given.contains(name))
      return Error{"the call lacks the input " + quote(name),
                   "the model takes " + quoteAll(inputs)};
  return {};
}

Status Signature::checkSizes(const Runner::Shapes &given) const {
  for (const auto &[name, shape] : given)
    if (const std::vector<int64_t> &own = shapes.at(name); shape != own)
      return Error{"input " + quote(name) + " has the shape " + formatShape(shape) +
                       ", but the model fixes it at " + formatShape(own),
                   "give an input of that shape, or export or build the model with open sizes"};
  return {};
}

Result<Runner::Shapes> Signature::shapesOf(const rt::TensorViews &given) const {
  Runner::Shapes found;
  for (const auto &[name, view] : given)
    found[name] = view.shape;
  KERF_TRY(checkForm(found));
  for (const auto &[name, view] : given) {
    KERF_TRY(view.check("input " + quote(name)));
    if (const rt::DType wanted = dtypes.at(name); !isConvertible(view.dtype, wanted))
      return Error{"input " + quote(name) + " is " + std::string(dtypeName(view.dtype)) +
                       ", but the model needs " + std::string(dtypeName(wanted)),
                   "floats and integers are not converted to each other"};
  }
  return found;
}

} // namespace kerf::embed
