// The scalar code of the dist ops that need no communication.

#include "kerf/Dialect/KernelEmitter.h"

namespace kerf::dist {

using enum Function;

Value SliceOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  const int64_t size = shapeOf(getInput())[getDim()];
  ElementIndex inWhole(index);
  Coordinate &coordinate = inWhole[getDim()];
  k.addTo(coordinate, k.pieceOf(size, getAxes()).first, 1);
  if (!dividesEvenly(size, k.layouts.fromAttr(getAxes())))
    condition = k.b.both(condition, k.b.apply(Lt, k.valueOf(coordinate), size));
  return k.element(getInput(), inWhole, condition);
}

bool MaskOp::readsAtOwnIndex(unsigned) { return true; }

Value MaskOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  Value input = k.element(getInput(), index, condition);
  Value isReal =
      k.b.apply(Lt, {k.valueOf(index[getDim()]), k.pieceOf(getSize(), getAxes()).second});
  return k.b.apply(Select, {isReal, input, k.b.identityOf(getReduction(), input.getType())});
}

bool AccumulateOp::readsAtOwnIndex(unsigned) { return true; }

Value AccumulateOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  Value soFar = k.previous(*this, index, condition);
  return k.b.apply(getReduction() == Reduction::Max ? Max : Add,
                   {soFar, k.element(getInput(), index, condition)});
}

OpKind OffsetOp::getKind() { return OpKind::Generator; }

bool OffsetOp::isCheap() { return true; }

Value OffsetOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate>, Value) {
  return k.valueOf(k.pieceOf(getSize(), getAxes()).first);
}

} // namespace kerf::dist
