#include "kerf/Import/ModelBuilder.h"

#include "kerf/Dialect/ElementTypes.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Support/Formatting.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf::nn {

using llvm::formatv;

ModelBuilder::ModelBuilder(MLIRContext &context)
    : ops(&context), location(UnknownLoc::get(&context)), module(ModuleOp::create(location)) {
  context.loadDialect<KerfDialect, func::FuncDialect>();
  module.get()->setAttr(attr::version, ops.getI64IntegerAttr(irVersion));
  ops.setInsertionPointToEnd(module->getBody());
  main = func::FuncOp::create(ops, location, "main", ops.getFunctionType({}, {}));
  ops.setInsertionPointToEnd(main.addEntryBlock());
}

ModelBuilder::ModelBuilder(Operation *op) : ops(op), location(op->getLoc()) {}

void ModelBuilder::moveTo(Operation *op) {
  ops.setInsertionPoint(op);
  location = op->getLoc();
}

Tensor ModelBuilder::wrap(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !type.hasStaticShape())
    return fail(formatv("{0} is not a tensor of fixed sizes", value.getType()));
  return emit(type.getShape(), type.getElementType(), [&](TensorBuilder &) { return value; });
}

Tensor ModelBuilder::input(StringRef name, ArrayRef<int64_t> shape, Type element) {
  return argument(attr::input, name, shape, element, "", /*isBuffer=*/false);
}

Tensor ModelBuilder::parameter(StringRef name, ArrayRef<int64_t> shape, Type element,
                               StringRef storage) {
  return argument(attr::param, name, shape, element, storage, /*isBuffer=*/false);
}

Tensor ModelBuilder::buffer(StringRef name, ArrayRef<int64_t> shape, Type element,
                            StringRef storage) {
  return argument(attr::param, name, shape, element, storage, /*isBuffer=*/true);
}

Tensor ModelBuilder::argument(StringRef role, StringRef name, ArrayRef<int64_t> shape, Type element,
                              StringRef storage, bool isBuffer) {
  StringAttr key = ops.getStringAttr(role), value = ops.getStringAttr(name);
  if (name.empty())
    return fail("a tensor has no name");
  if (!names.insert({key, value}).second)
    return fail("two tensors are named " + quote(name));
  return emit(shape, element, [&](TensorBuilder &) {
    NamedAttrList attributes;
    attributes.set(key, value);
    if (isBuffer)
      attributes.set(attr::buffer, ops.getUnitAttr());
    if (!storage.empty())
      attributes.set(attr::storage, ops.getStringAttr(storage));
    argumentAttrs.push_back(attributes.getDictionary(ops.getContext()));
    return main.front().addArgument(RankedTensorType::get(shape, element), ops.getUnknownLoc());
  });
}

void ModelBuilder::output(StringRef name, const Tensor &tensor) {
  StringAttr key = ops.getStringAttr(attr::output), value = ops.getStringAttr(name);
  if (!tensor)
    fail("output " + quote(name) + " has no value");
  else if (tensor.isEmpty())
    fail("output " + quote(name) + " has no elements (" + tensor.str() + ")",
         "leave it out of what the model returns");
  else if (!names.insert({key, value}).second)
    fail("two outputs are named " + quote(name));
  results.push_back(tensor.value());
  resultAttrs.push_back(ops.getDictionaryAttr({NamedAttribute(key, value)}));
}

void ModelBuilder::setWeightsFile(StringRef path) {
  module.get()->setAttr(attr::weights, ops.getStringAttr(path));
}

void ModelBuilder::setModulePath(StringRef path) { location = locationIn(ops.getContext(), path); }

Tensor ModelBuilder::full(ArrayRef<int64_t> shape, Number number, Type element) {
  return emit(shape, element, [&](TensorBuilder &tensors) {
    if (isa<FloatType>(element))
      return tensors.splat(number.real(), shape, element);
    unsigned width = element.getIntOrFloatBitWidth();
    int64_t value = width == 1 ? number.real() != 0 : llvm::SignExtend64(number.integer(), width);
    return tensors.integerSplat(value, shape, element);
  });
}

Tensor ModelBuilder::iota(ArrayRef<int64_t> shape, int64_t dim) {
  if (dim < 0 || dim >= std::ssize(shape))
    return fail(formatv("dimension {0} is out of range for shape {1}", dim, formatShape(shape)));
  return emit(shape, i64(), [&](TensorBuilder &tensors) { return tensors.iota(shape, dim); });
}

Tensor ModelBuilder::emit(ArrayRef<int64_t> shape, Type element,
                          function_ref<Value(TensorBuilder &)> create) {
  if (failed())
    return {};
  if (++emitted > limits::ops)
    return fail(formatv("the model needs more than the limit of {0} ops", limits::ops));
  if (!isElementType(element))
    return fail("the element type is not one of i1, i8, i16, i32, i64, f16, bf16, f32 and f64");
  if (std::ssize(shape) > limits::rank)
    return fail(
        formatv("a tensor has {0} dimensions, and the limit is {1}", shape.size(), limits::rank));
  // A zero must not hide sizes that later arithmetic would overflow on.
  int64_t extent = 1;
  for (int64_t size : shape) {
    if (size < 0)
      return fail("shape " + formatShape(shape) + " has a negative size");
    extent = boundedProduct(extent, std::max<int64_t>(size, 1));
  }
  if (extent > limits::elements)
    return fail(formatv("a tensor of shape {0} is past the limit of 2^{1} elements",
                        formatShape(shape), llvm::Log2_64(limits::elements)));

  Tensor tensor;
  tensor.owner = this;
  tensor.sizes.assign(shape.begin(), shape.end());
  tensor.type = element;
  if (!llvm::is_contained(shape, 0)) {
    TensorBuilder tensors(ops, location);
    tensor.definition = create(tensors);
  }
  return tensor;
}

Tensor ModelBuilder::fail(const Twine &message, const Twine &remedy, ErrorCode code) {
  if (!problem)
    problem = Error{message.str(), remedy.str(), code};
  return {};
}

Result<OwningOpRef<ModuleOp>> ModelBuilder::finish() {
  if (results.empty())
    fail("the model returns no tensor");
  if (failed())
    return error();

  func::ReturnOp::create(ops, ops.getUnknownLoc(), results);
  main.setFunctionType(
      ops.getFunctionType(main.front().getArgumentTypes(), ValueRange(results).getTypes()));
  main.setAllArgAttrs(argumentAttrs);
  main.setAllResultAttrs(resultAttrs);
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(main.front())))
    if (op.use_empty() && !isa<func::ReturnOp>(op))
      op.erase();
  recordScopes(*module);

  ScopedDiagnosticHandler handler(ops.getContext(), [&](Diagnostic &diagnostic) {
    fail("the imported model is not valid: " + diagnostic.str());
  });
  if (mlir::failed(verify(*module)))
    return error();
  return std::move(module);
}

} // namespace kerf::nn
