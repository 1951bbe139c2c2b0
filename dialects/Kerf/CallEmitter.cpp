#include "kerf/Dialect/CallEmitter.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {

Value createCopy(OpBuilder &builder, Value tensor) {
  return ElementwiseOp::create(builder, tensor.getLoc(), tensor.getType(), Function::Cast, tensor);
}

Value CallEmitter::view(Value buffer, ArrayRef<int64_t> shape, ArrayRef<int64_t> steps,
                        int64_t offset) {
  auto type = MemRefType::get(shape, cast<MemRefType>(buffer.getType()).getElementType(),
                              StridedLayoutAttr::get(builder.getContext(), offset, steps));
  return exec::ViewOp::create(builder, buffer.getLoc(), type, buffer);
}

Value CallEmitter::readWhole(Value operand) {
  return view(read(viewOf(operand).base), shapeOf(operand), computeSuffixProduct(shapeOf(operand)),
              0);
}

Value CallEmitter::writeWhole(Value result) {
  return view(write(result), shapeOf(result), computeSuffixProduct(shapeOf(result)), 0);
}

Value CallEmitter::scratch(Location location, int64_t count, Type element) {
  return exec::BufferOp::create(builder, location, MemRefType::get(count, element),
                                exec::BufferRole::Scratch);
}

Value CallEmitter::scratchIfAny(Location location, ArrayRef<int64_t> shape) {
  const int64_t count = llvm::product_of(shape);
  return count == 0 ? Value() : scratch(location, count, builder.getI64Type());
}

} // namespace kerf
