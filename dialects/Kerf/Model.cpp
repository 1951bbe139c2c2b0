#include "kerf/Dialect/Model.h"

#include "kerf/Dialect/Diagnostics.h"
#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/ElementTypes.h"

namespace kerf {

/// Far above any real tensor, and low enough that no count of bytes overflows.
constexpr double maxElements = 1e15;

static LogicalResult verifyTensor(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  Type element = type ? type.getElementType() : Type();
  if (!type || !type.hasStaticShape() || type.getEncoding() || !isElementType(element))
    return emitError(value.getLoc())
           << "a model's values are statically shaped tensors of i1 to i64, f16, bf16, f32 or f64, "
           << "but this is a " << value.getType();
  double elements = llvm::product_of(type.getShape(), 1.0);
  if (elements == 0 || elements > maxElements)
    return emitError(value.getLoc())
           << "a tensor has from 1 to 10^15 elements, but this is a " << type;
  return success();
}

/// Every pass gets its model through here, so none reads a malformed rule. The rules that kerf
/// itself defines are tested, and asking for all of them in each pass would be slow, so only the
/// first op of each name is asked.
static LogicalResult verifyRule(Operation &op, llvm::SmallDenseSet<OperationName, 32> &trusted) {
  if (trusted.contains(op.getName()))
    return success();
  if (std::optional<ShardingRule> rule = getShardingRule(&op);
      rule && failed(verifyShardingRule(&op, *rule)))
    return failure();
  if (llvm::is_contained({"kerf", "dist", "arith", "math", "linalg"},
                         op.getName().getDialectNamespace()))
    trusted.insert(op.getName());
  return success();
}

static func::FuncOp checked(ModuleOp module, func::FuncOp model) {
  if (!model || !model.getBody().hasOneBlock() || !isa<func::ReturnOp>(model.front().back())) {
    emitError(module.getLoc(), "the module needs a function @main, with a body of one block");
    return nullptr;
  }
  auto areTensors = [](ValueRange values) {
    return llvm::all_of(values, [](Value value) { return succeeded(verifyTensor(value)); });
  };
  if (!areTensors(model.getArguments()))
    return nullptr;
  llvm::SmallDenseSet<OperationName, 32> trusted;
  for (Operation &op : model.front())
    if (!areTensors(op.getResults()) || failed(verifyRule(op, trusted)))
      return nullptr;
  DenseSet<Attribute> inputs;
  for (BlockArgument argument : model.getArguments())
    if (Attribute name = model.getArgAttr(argument.getArgNumber(), attr::input);
        name && !inputs.insert(name).second) {
      emitError(argument.getLoc()) << "two inputs are named " << name;
      return nullptr;
    }
  return model;
}

func::FuncOp getModel(ModuleOp module) {
  return checked(module, module.lookupSymbol<func::FuncOp>("main"));
}

SmallVector<func::FuncOp> getRankFunctions(ModuleOp module) {
  auto functions = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [](func::FuncOp own) { return own->hasAttr(attr::rank); });
  if (functions.empty())
    functions.push_back(module.lookupSymbol<func::FuncOp>("main"));
  for (func::FuncOp function : functions)
    if (!checked(module, function))
      return {};
  return functions;
}

LogicalResult emitError(Location location, const Error &error) {
  return reportAs(mlir::emitError(location), error);
}

std::vector<NamedTensor> NamedTensor::all(func::FuncOp model) {
  std::vector<NamedTensor> tensors;
  for (unsigned index : llvm::seq(model.getNumArguments()))
    tensors.push_back(argument(model, index));
  for (unsigned index : llvm::seq(model.getNumResults()))
    tensors.push_back(result(model, index));
  return tensors;
}

std::optional<NamedTensor> NamedTensor::of(Value value) {
  auto block = dyn_cast<BlockArgument>(value);
  if (!block)
    return std::nullopt;
  return argument(cast<func::FuncOp>(block.getOwner()->getParentOp()), block.getArgNumber());
}

Value NamedTensor::value() const {
  return isResult ? model.front().getTerminator()->getOperand(index) : model.getArgument(index);
}

std::string NamedTensor::name() const {
  for (StringRef role :
       {attr::param, attr::input, attr::output, attr::state, attr::setting, attr::gradient})
    if (Attribute given = get(role))
      return cast<StringAttr>(given).str();
  return (isResult ? "output_" : "input_") + std::to_string(index);
}

std::vector<std::string> NamedTensor::names() const {
  std::vector<std::string> all{name()};
  if (auto aliases = cast_or_null<ArrayAttr>(get(attr::aliases)))
    for (StringRef alias : aliases.getAsValueRange<StringAttr>())
      all.push_back(alias.str());
  return all;
}

ArrayRef<int64_t> NamedTensor::globalShape() const {
  auto shape = cast_or_null<DenseI64ArrayAttr>(get(attr::shape));
  return shape ? shape.asArrayRef() : shapeOf(value());
}

ViewAttr NamedTensor::view() const {
  auto view = cast_or_null<ViewAttr>(get(attr::view));
  return view ? view : ViewAttr::identity(model.getContext(), globalShape());
}

Attribute NamedTensor::get(StringRef attribute) const {
  return isResult ? model.getResultAttr(index, attribute) : model.getArgAttr(index, attribute);
}

void updateSignature(func::FuncOp model) {
  model.setType(FunctionType::get(model.getContext(), model.front().getArgumentTypes(),
                                  model.front().getTerminator()->getOperandTypes()));
}

void eraseDeadOps(func::FuncOp model, function_ref<bool(Operation *)> spent) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(model.front())))
    if (isOpTriviallyDead(&op) || (spent && op.use_empty() && spent(&op)))
      op.erase();
}

DenseSet<Value> findConstants(func::FuncOp model) {
  constexpr unsigned maxDepth = 256;
  DenseSet<Value> constants;
  DenseMap<Value, unsigned> depths;
  for (BlockArgument argument : model.getArguments())
    if (model.getArgAttr(argument.getArgNumber(), attr::setting))
      depths[argument] = 0;
  for (Operation &op : model.front()) {
    unsigned depth = isPure(&op) && op.getNumRegions() == 0 ? 0 : maxDepth;
    for (Value operand : op.getOperands())
      depth = std::max(depth, depths.lookup_or(operand, maxDepth) + 1);
    if (depth >= maxDepth)
      continue;
    constants.insert_range(op.getResults());
    for (Value result : op.getResults())
      depths[result] = depth;
  }
  return constants;
}

DenseSet<Value> findWeightValues(func::FuncOp model) {
  DenseSet<Value> constants = findConstants(model), found;
  for (BlockArgument argument : model.getArguments())
    if (NamedTensor::of(argument)->isWeight())
      found.insert(argument);
  for (Operation &op : model.front())
    if (llvm::any_of(op.getOperands(), [&](Value operand) { return found.contains(operand); }) &&
        llvm::all_of(op.getOperands(), [&](Value operand) {
          return found.contains(operand) || constants.contains(operand);
        }))
      found.insert_range(op.getResults());
  return found;
}

} // namespace kerf
