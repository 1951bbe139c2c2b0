#include "LibraryOps.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Exec.h"
#include "kerf/Dialect/Subscripts.h"

namespace kerf {

bool fitsLibrary(AttentionOp op) {
  Subscripts spec = Subscripts::parse(op.getSpec());
  int64_t headSize = shapeOf(op.getQuery())[spec.tensors[0].find('d')];
  int64_t valueSize = shapeOf(op)[spec.result().find('e')];
  return !elementTypeOf(op).isF64() && rankOf(op) - 2 <= exec::AttentionOp::maxBatchDims &&
         std::max(headSize, valueSize) <= exec::AttentionOp::maxHeadSize;
}

bool isLibraryCall(Operation *op) {
  return isa<EinsumOp, ScatterAddOp, AttentionOp, AttentionGradOp, dist::AllReduceOp,
             dist::AllGatherOp, dist::ReduceScatterOp, dist::AllToAllOp, dist::PermuteOp,
             dist::SendOp, dist::ReceiveOp>(op);
}

bool isInPlace(Operation *op) {
  return !op->getDiscardableAttrDictionary().empty() && op->getDiscardableAttr(attr::inPlace);
}

void markInPlace(Operation *op) {
  op->setDiscardableAttr(attr::inPlace, UnitAttr::get(op->getContext()));
}

} // namespace kerf
