// exec.scatter: writing into a table at indices.

#include "kerf/Dialect/Instructions.h"

namespace kerf::exec {

static rt::Combiner toRuntime(Combiner combiner) {
  switch (combiner) {
  case Combiner::Replace:
    return rt::Combiner::Replace;
  case Combiner::Add:
    return rt::Combiner::Add;
  case Combiner::Mul:
    return rt::Combiner::Mul;
  case Combiner::Max:
    return rt::Combiner::Max;
  }
  llvm_unreachable("every combiner is handled");
}

/// The call without its offsets.
static rt::Scatter describe(ScatterOp op) {
  ArrayRef<int64_t> out = op.getOut().getType().getShape();
  return {.combiner = toRuntime(op.getCombiner()),
          .dtype = dtypeOf(op.getOut()),
          .batch = out[0],
          .count = op.getIndices().getType().getDimSize(1),
          .rows = out[1],
          .width = out[2]};
}

LogicalResult ScatterOp::verify() {
  MemRefType updates = getUpdates().getType(), indices = getIndices().getType();
  MemRefType table = getTable().getType(), out = getOut().getType();
  if (updates.getRank() != 3 || out.getRank() != 3 || table.getShape() != out.getShape() ||
      indices.getShape() != updates.getShape().drop_back() ||
      updates.getDimSize(0) != out.getDimSize(0) || updates.getDimSize(2) != out.getDimSize(2))
    return emitOpError("needs the shapes [b,i,d], [b,i], [b,v,d] and [b,v,d]");
  if (updates.getElementType() != out.getElementType() ||
      table.getElementType() != out.getElementType() || !indices.getElementType().isInteger(64) ||
      !describe(*this).isValid())
    return emitOpError("needs i64 indices, and one type throughout, of 32 or 64 bits to combine");
  if (!llvm::all_of(getOperands(), isRowMajor))
    return emitOpError("needs row-major views");
  if (llvm::is_contained({bufferOf(getUpdates()), bufferOf(getIndices())}, bufferOf(getOut())) ||
      (bufferOf(getTable()) == bufferOf(getOut()) && table != out))
    return emitOpError("may write over its table as a whole, but over nothing else that it reads");
  return verifyScratch(*this, getScratch(), describe(*this).scratchShape());
}

double ScatterOp::getFlops() { return 0; }

CostModel ScatterOp::getCostModel() { return {CostModel::Kind::MemoryBound, dtypeOf(getOut())}; }

void ScatterOp::emit(InstructionBuilder &builder) {
  rt::Scatter call = describe(*this);
  call.updates = offsetOf(getUpdates());
  call.indices = offsetOf(getIndices());
  call.table = offsetOf(getTable());
  call.out = offsetOf(getOut());
  call.scratch = getScratch() ? offsetOf(getScratch()) : 0;
  builder.set(call);
}

} // namespace kerf::exec
