// exec.scatter_add: the gradient of an embedding.

#include "kerf/Dialect/Instructions.h"

namespace kerf::exec {

LogicalResult ScatterAddOp::verify() {
  MemRefType updates = getUpdates().getType(), indices = getIndices().getType();
  MemRefType out = getOut().getType();
  Type element = out.getElementType();
  if (updates.getRank() != 3 || out.getRank() != 3 ||
      indices.getShape() != updates.getShape().drop_back() ||
      updates.getDimSize(0) != out.getDimSize(0) || updates.getDimSize(2) != out.getDimSize(2))
    return emitOpError("needs the shapes [b,i,d], [b,i] and [b,v,d]");
  if (!(element.isF32() || element.isF64()) || updates.getElementType() != element ||
      !indices.getElementType().isInteger(64))
    return emitOpError("needs f32 or f64 throughout, and i64 indices");
  if (!llvm::all_of(getOperands(), isRowMajor))
    return emitOpError("needs row-major views");
  return success();
}

double ScatterAddOp::getFlops() { return 0; }

CostModel ScatterAddOp::getCostModel() { return {CostModel::Kind::MemoryBound, dtypeOf(getOut())}; }

void ScatterAddOp::emit(InstructionBuilder &builder) {
  ArrayRef<int64_t> out = getOut().getType().getShape();
  builder.set(rt::ScatterAdd{.dtype = dtypeOf(getOut()),
                             .batch = out[0],
                             .count = getIndices().getType().getDimSize(1),
                             .rows = out[1],
                             .width = out[2],
                             .updates = offsetOf(getUpdates()),
                             .indices = offsetOf(getIndices()),
                             .out = offsetOf(getOut())});
}

} // namespace kerf::exec
