// Afterwards no constant of `@main` is a resource. Those of one resource are one parameter.
//
//   %w = arith.constant dense_resource<fc> : tensor<8xf32>
//     =>   %w: tensor<8xf32> {kerf.param = "fc"}

#include "ForeignPasses.h"
#include "ModelPass.h"
#include "Torch/Resources.h"

#include "kerf/Dialect/TensorBuilder.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Formats/Mlir/MlirFile.h"
#include "kerf/Support/Formatting.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringSet.h"

namespace kerf {
#define GEN_PASS_DEF_LIFTWEIGHTSPASS
#include "kerf/Passes/ForeignPasses.h.inc"

DenseResourceElementsAttr foreign::resourceOf(Operation *op) {
  if (op->getNumOperands() > 0 || op->getNumResults() > 1)
    return {};
  const StringRef name = op->getName().stripDialect();
  return name == "constant" || name == "global"
             ? op->getAttrOfType<DenseResourceElementsAttr>("value")
             : nullptr;
}

namespace {

class Lifter {
public:
  Lifter(ModuleOp module, func::FuncOp model)
      : module(module), model(model), builder(OpBuilder::atBlockBegin(&model.front())),
        resources(module->getAttrOfType<DictionaryAttr>(foreign::resourcesAttr)) {
    for (const NamedAttribute entry : resources)
      if (auto resource = dyn_cast<DenseResourceElementsAttr>(entry.getValue()))
        announced.try_emplace(resource.getRawHandle().getKey(), entry);
    for (const NamedTensor tensor : NamedTensor::all(model))
      names.insert(tensor.name());
    model.getAllArgAttrs(arguments);
    if (auto noted = dyn_cast_or_null<ArrayAttr>(findTrainingNote(module, note::mayBeBuffers)))
      llvm::append_range(weights, noted);
  }

  Status lift(Operation *constant) {
    DenseResourceElementsAttr resource = foreign::resourceOf(constant);
    const StringRef key = resource.getRawHandle().getKey();
    // The printer gives this one key to all the constants that it elides.
    const bool isNameless = key.starts_with("__elided__");
    Value parameter = isNameless ? Value() : parameters.lookup(key);
    if (!parameter) {
      std::string name = key.str();
      if (isNameless) {
        name = "elided_" + std::to_string(namelessCount++);
      } else if (auto entry = announced.find(key); entry != announced.end()) {
        name = entry->second.getName().str();
        resource = cast<DenseResourceElementsAttr>(entry->second.getValue());
      } else {
        resources.append(key, resource);
      }
      if (!names.insert(name).second)
        return Error{"a resource and an argument are both named " + quote(name), "rename one"};
      parameters[key] = parameter = addParameter(name, resource.getType(), constant->getLoc());
    }
    auto stored = cast<ShapedType>(parameter.getType());
    auto wanted = dyn_cast<RankedTensorType>(constant->getResult(0).getType());
    if (!wanted || !wanted.hasStaticShape() || stored.getElementType() != wanted.getElementType() ||
        stored.getNumElements() != wanted.getNumElements())
      return Error{llvm::formatv("the resource '{0}' is read both as {1} and as {2}", key, stored,
                                 constant->getResult(0).getType()),
                   "give each type a resource of its own"};
    builder.setInsertionPoint(constant);
    if (stored != wanted)
      parameter = TensorBuilder(builder, constant->getLoc()).reshape(parameter, wanted.getShape());
    constant->getResult(0).replaceAllUsesWith(parameter);
    return {};
  }

  void finish() {
    updateSignature(model);
    model.setAllArgAttrs(arguments);
    module->setAttr(foreign::resourcesAttr, resources.getDictionary(module.getContext()));
    if (!weights.empty())
      setTrainingNote(module, note::mayBeBuffers, builder.getArrayAttr(weights));
  }

private:
  Value addParameter(StringRef name, ShapedType type, Location location) {
    NamedAttrList attributes;
    attributes.set(attr::param, builder.getStringAttr(name));
    if (isa<FloatType>(type.getElementType()) && !name.starts_with(rt::MlirFile::inlinePrefix))
      weights.push_back(builder.getStringAttr(name));
    else
      attributes.set(attr::buffer, builder.getUnitAttr());
    arguments.push_back(attributes.getDictionary(module.getContext()));
    return model.front().addArgument(type, location);
  }

  ModuleOp module;
  func::FuncOp model;
  OpBuilder builder;
  NamedAttrList resources;
  llvm::StringMap<NamedAttribute> announced;
  llvm::StringMap<Value> parameters;
  llvm::StringSet<> names;
  SmallVector<DictionaryAttr> arguments;
  SmallVector<Attribute> weights;
  int64_t namelessCount = 0;
};

struct LiftWeights : impl::LiftWeightsPassBase<LiftWeights> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto model = module.lookupSymbol<func::FuncOp>("main");
    if (!model || !model.getBody().hasOneBlock() || module->hasAttr(attr::weights))
      return;
    // In the order of their first uses, which is the model's own. torch-mlir's is the reverse.
    llvm::SetVector<Operation *> constants;
    model.walk([&](Operation *op) {
      for (Value operand : op->getOperands())
        if (Operation *source = operand.getDefiningOp(); source && foreign::resourceOf(source))
          constants.insert(source);
    });
    if (constants.empty())
      return;
    Lifter lifter(module, model);
    LogicalResult result = success();
    for (Operation *constant : constants)
      if (const Status status = lifter.lift(constant); !status.ok() && succeeded(result))
        result = emitError(constant->getLoc(), status.error());
    lifter.finish();
    if (failed(result))
      return signalPassFailure();
    model.walk([](Operation *op) {
      if (foreign::resourceOf(op))
        op->erase();
    });
  }
};

} // namespace
} // namespace kerf
