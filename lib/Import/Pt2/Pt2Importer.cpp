// The signature of an exported program: its parameters, inputs and outputs.

#include "../Formats.h"
#include "CustomFunctions.h"
#include "Graph.h"
#include "Guards.h"
#include "NodeList.h"
#include "Ties.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Formats/Pt2/Pt2Archive.h"
#include "kerf/Import/Training.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace kerf::pt2 {
namespace {

using llvm::formatv;

/// Equal exactly when two tensors are the same elements of the same storage.
std::string storageKey(const rt::Pt2Tensor &tensor) {
  std::string key =
      formatv("{0}:{1}@{2}", tensor.pathName, rt::dtypeName(tensor.dtype), tensor.storageOffset);
  for (auto [size, stride] : llvm::zip(tensor.sizes, tensor.strides))
    key += formatv(",{0}*{1}", size, size == 1 ? 0 : stride);
  return key;
}

class SignatureImporter {
public:
  SignatureImporter(Scope &scope, ArrayRef<rt::Pt2Tensor> tensors, ArrayRef<Json> inputSpecs)
      : scope(scope), model(scope.program.model) {
    for (const rt::Pt2Tensor &tensor : tensors) {
      stored[tensor.name] = &tensor;
      if (tensor.problem)
        continue;
      if (tensor.hasData)
        ++storageUses[tensor.pathName];
      (tensor.hasData ? anyData : anyMissing) |= !llvm::is_contained(tensor.sizes, 0);
    }
    ties = findTies(scope.graph, inputSpecs, stored);
  }

  /// A model on the meta device may still hold a few real constants.
  bool hasWeights() const { return anyData && !anyMissing; }

  Status addInput(const Json &spec) {
    auto [kind, details] = Union(spec);
    if (kind == "parameter" || kind == "buffer" || kind == "tensor_constant")
      return addStored(textOf(field(field(details, "arg"), "name")),
                       textOf(field(details, (kind + "_name").str())), kind == "parameter");
    // Python scalars and Nones among the example inputs are already folded into the graph.
    StringRef name = tensorName(field(details, "arg"));
    if (kind == "constant_input" || (kind == "user_input" && name.empty()))
      return {};
    if (kind != "user_input")
      return Error{"inputs of kind " + quote(kind) + " are not supported"};
    KERF_LET(record, scope.record(name));
    return define(name, model.input(name, record.shape, record.type.element), false);
  }

  Status addOutput(const Json &spec) {
    auto [kind, details] = Union(spec);
    if (kind.ends_with("_mutation")) {
      for (StringRef key : {"buffer_name", "parameter_name"})
        if (StringRef name = textOf(field(details, key)); !name.empty()) {
          KERF_LET(next, scope.find(textOf(field(field(details, "arg"), "name"))));
          declaredUpdates[name] = next;
        }
      return {};
    }
    if (kind != "user_output")
      return Error{"outputs of kind " + quote(kind) + " are not supported"};
    StringRef name = tensorName(field(details, "arg"));
    if (name.empty())
      return {};
    KERF_LET(variable, scope.find(name));
    model.output("output_" + std::to_string(outputCount++), variable->read());
    return {};
  }

  /// One forward pass starts from the stored tensors, so it is right whatever it does to them. In
  /// training each step starts from the last one's, so the model also returns its buffers' next
  /// values. Call this after `addOutput`. The result says why the model cannot be trained.
  Status addUpdates(bool trains) {
    std::vector<std::string> parameters, buffers;
    for (const auto &[name, variable, isParameter] : storedVariables) {
      Variable *next = variable->wasWritten() ? variable : declaredUpdates.lookup(name);
      if (next && !isParameter && trains && hasWeights())
        model.output(updatePrefix + name.str(), nn::detach(next->read()));
      else if (next)
        (isParameter ? parameters : buffers).push_back(name.str());
    }
    if (!parameters.empty())
      return Error{
          "the model updates " + quoteAll(parameters) +
              " in its forward pass, but in training only the optimizer changes a parameter",
          "make it a buffer, or export the model without the update"};
    if (!buffers.empty())
      return Error{
          "the model updates " + quoteAll(buffers) + " in its forward pass, but " +
              (trains ? "the export has no values to start from" : "it was imported without that"),
          trains ? "export it with its weights" : "train from the .pt2 file itself"};
    return {};
  }

private:
  Status addStored(StringRef valueName, StringRef name, bool isParameter) {
    const rt::Pt2Tensor *tensor = stored.lookup(name);
    if (!tensor)
      return Error{"the graph needs " + quote(name) + ", which is not among the stored tensors"};
    if (tensor->problem) {
      scope.defineAsUnusable(valueName, *tensor->problem);
      return {};
    }
    KERF_LET(record, scope.record(valueName));
    if (!llvm::equal(record.shape, tensor->sizes))
      return Error{formatv("{0} is stored with shape {1}, but the graph needs {2}", quote(name),
                           formatShape(tensor->sizes), formatShape(record.shape))};
    if (record.type.dtype != tensor->dtype)
      return Error{formatv("{0} is stored as {1}, but the graph needs {2}", quote(name),
                           rt::dtypeName(tensor->dtype), rt::dtypeName(record.type.dtype))};
    std::string storage = tensor->hasData ? storageKey(*tensor) : ties.lookup(name);
    Type element = record.type.element;
    // This is `torch.tensor(0.0)` in the model's code. A mask is known only if such numbers are.
    if (!isParameter && name.contains("lifted_tensor") && record.shape.empty() && tensor->hasData &&
        element.isFloat()) {
      const auto literal = DenseElementsAttr::getFromRawBuffer(
          RankedTensorType::get({}, element), {tensor->data, element.getIntOrFloatBitWidth() / 8});
      return define(valueName,
                    model.full({}, literal.getSplatValue<APFloat>().convertToDouble(), element),
                    false);
    }
    nn::Tensor value = isParameter ? model.parameter(name, record.shape, element, storage)
                                   : model.buffer(name, record.shape, element, storage);
    const Json &metadata = field(field(scope.graph, "tensor_values"), valueName);
    if (isParameter && field(metadata, "requires_grad") == false)
      value = nn::detach(value);
    KERF_TRY(define(valueName, value, tensor->hasData && storageUses[tensor->pathName] > 1));
    storedVariables.emplace_back(name, &scope.program.variables.back(), isParameter);
    return {};
  }

  Status define(StringRef name, const nn::Tensor &value, bool sharesBytes) {
    if (model.failed())
      return Error{quote(name) + ": " + model.error().message};
    Variable &variable = scope.program.variables.emplace_back(value);
    if (sharesBytes)
      variable.freeze();
    return scope.define(name, &variable);
  }

  Scope &scope;
  nn::ModelBuilder &model;
  llvm::StringMap<const rt::Pt2Tensor *> stored;
  llvm::StringMap<int64_t> storageUses;
  /// Each with its name, and whether it is a parameter.
  SmallVector<std::tuple<StringRef, Variable *, bool>> storedVariables;
  /// A decomposed export writes to no tensor, and returns the new values of those that change.
  llvm::StringMap<Variable *> declaredUpdates;
  llvm::StringMap<std::string> ties;
  bool anyData = false, anyMissing = false;
  int64_t outputCount = 0;
};

Result<Symbols> bindSizes(const Json &exported, const Json &graph, ArrayRef<Json> inputSpecs,
                          const ImportOptions &options) {
  SmallVector<Symbols::Input> inputs;
  for (const Json &spec : inputSpecs)
    if (StringRef name = tensorName(field(field(spec, "user_input"), "arg")); !name.empty())
      inputs.push_back(
          {name, elementsOf(field(field(field(graph, "tensor_values"), name), "sizes"))});
  return Symbols::bind(inputs, field(exported, "range_constraints"), options);
}

std::string absolutePath(StringRef path) {
  SmallString<256> absolute(path);
  if (llvm::sys::fs::make_absolute(absolute))
    return path.str();
  llvm::sys::path::remove_dots(absolute);
  return std::string(absolute);
}

Result<OwningOpRef<ModuleOp>> importProgram(const Json &exported, ArrayRef<rt::Pt2Tensor> tensors,
                                            const std::string &path, MLIRContext &context,
                                            const ImportOptions &options) {
  constexpr int64_t schemaVersion = 8;
  std::optional<int64_t> version = integerOf(field(field(exported, "schema_version"), "major"));
  if (version != schemaVersion)
    return Error{formatv("the program's schema version is {0}, but only {1} is supported",
                         version ? std::to_string(*version) : "missing", schemaVersion),
                 "PyTorch 2.10 to 2.16 write that version"};
  const Json &graph = field(field(exported, "graph_module"), "graph");
  const Json &signature = field(field(exported, "graph_module"), "signature");
  ArrayRef<Json> inputSpecs = elementsOf(field(signature, "input_specs"));
  KERF_TRY(checkOperators(graph));
  KERF_LET(symbols, bindSizes(exported, graph, inputSpecs, options));
  KERF_TRY(checkGuards(exported, symbols));

  nn::ModelBuilder model(context);
  Program program{model, symbols};
  Scope scope(program, graph);
  SignatureImporter importer(scope, tensors, inputSpecs);
  if (importer.hasWeights())
    model.setWeightsFile(absolutePath(path));
  for (const Json &spec : inputSpecs)
    KERF_TRY(importer.addInput(spec));
  KERF_TRY(importNodes(scope));
  model.setModulePath("");
  for (const Json &spec : elementsOf(field(signature, "output_specs")))
    KERF_TRY(importer.addOutput(spec));
  const Status updates = importer.addUpdates(options.train);
  KERF_LET(module, model.finish());
  noteRefusal(*module, updates);
  auto isUnread = [](NamedTensor tensor) {
    return tensor.isWeight() && tensor.value().use_empty();
  };
  if (!importer.hasWeights() &&
      llvm::any_of(NamedTensor::all(module->lookupSymbol<func::FuncOp>("main")), isUnread))
    setTrainingNote(*module, note::tiesUnknown, UnitAttr::get(&context));
  NamedAttrList customGradients;
  for (const auto &[weight, place] : findCustomGradients(graph, signature))
    customGradients.append(weight, StringAttr::get(&context, place));
  if (!customGradients.empty())
    setTrainingNote(*module, note::customBackward, customGradients.getDictionary(&context));
  return std::move(module);
}

} // namespace
} // namespace kerf::pt2

namespace kerf {

Result<OwningOpRef<ModuleOp>> importPt2(const std::string &path, MLIRContext &context,
                                        const ImportOptions &options) {
  KERF_LET(archive, rt::Pt2Archive::open(path));
  KERF_LET(text, archive.entry("models/model.json"));
  KERF_LET(tensors, archive.tensors());
  KERF_LET(exported, parseJson(text, path + ":models/model.json"));
  auto module = pt2::importProgram(exported, tensors, path, context, options);
  if (!module.ok())
    return Error{path + ": " + module.error().message, module.error().remedy, module.error().code};
  return module;
}

} // namespace kerf
