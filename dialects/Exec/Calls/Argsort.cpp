// exec.argsort: sorting and top-k.

#include "kerf/Dialect/Instructions.h"

namespace kerf::exec {

/// The call without its offsets.
static rt::Argsort describe(ArgsortOp op) {
  MemRefType keys = op.getKeys().getType();
  return {.dtype = dtypeOf(op.getKeys()),
          .rows = keys.getDimSize(0),
          .length = keys.getDimSize(1),
          .count = op.getOut().getType().getDimSize(1),
          .descending = op.getDescending(),
          .totalOrder = op.getTotalOrder()};
}

LogicalResult ArgsortOp::verify() {
  MemRefType keys = getKeys().getType(), out = getOut().getType();
  if (keys.getRank() != 2 || out.getRank() != 2 || keys.getDimSize(0) != out.getDimSize(0) ||
      !describe(*this).isValid())
    return emitOpError("needs the shapes [r,n] and [r,k], with k from 1 to n");
  if (!out.getElementType().isInteger(64) || !isRowMajor(getKeys()) || !isRowMajor(getOut()))
    return emitOpError("needs row-major views, and i64 indices");
  return verifyScratch(*this, getScratch(), describe(*this).scratchShape());
}

double ArgsortOp::getFlops() { return 0; }

/// Each round of merges reads one half of the scratch, and writes the other. In a top-k the rounds
/// shrink, and together come to about twice the first.
double ArgsortOp::getBytes() {
  const rt::Argsort call = describe(*this);
  const double scratch = llvm::product_of(call.scratchShape(), double(sizeof(int64_t)));
  return bytesOfOperands(*this) +
         scratch * llvm::Log2_64_Ceil(llvm::divideCeil(call.count, rt::Argsort::tile));
}

CostModel ArgsortOp::getCostModel() { return {CostModel::Kind::MemoryBound, dtypeOf(getKeys())}; }

void ArgsortOp::emit(InstructionBuilder &builder) {
  rt::Argsort call = describe(*this);
  call.keys = offsetOf(getKeys());
  call.out = offsetOf(getOut());
  call.scratch = getScratch() ? offsetOf(getScratch()) : 0;
  builder.set(call);
}

} // namespace kerf::exec
