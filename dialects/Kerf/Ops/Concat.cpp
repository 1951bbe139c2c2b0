// Concatenation, which a kernel computes by choosing among its parts.

#include "Rules.h"
#include "Verifiers.h"

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/Concatenate.h"
#include "kerf/Dialect/KernelEmitter.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

LogicalResult ConcatOp::verify() {
  if (getInputs().empty())
    return emitOpError("needs an operand");
  int64_t dim = getDim(), total = 0;
  if (failed(verifyDim(*this, dim, rankOf(*this))) ||
      failed(verifySameElements(*this, getInputs())))
    return failure();
  SmallVector<int64_t> shape(shapeOf(*this));
  for (Value input : getInputs()) {
    if (rankOf(input) == rankOf(*this))
      total += shape[dim] = shapeOf(input)[dim];
    if (shapeOf(input) != ArrayRef(shape))
      return emitOpError() << "needs shapes that differ only in dimension " << dim;
  }
  shape[dim] = total;
  return verifyResult(*this, shape, elementTypeOf(*this));
}

ShardingRule ConcatOp::getShardingRule() { return unrelatedAlong(*this, getDim()); }

void ConcatOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setDim(splitDims(rule, 0, parts, getDim())[0]);
}

OpFoldResult ConcatOp::fold(FoldAdaptor) { return foldUnchangedType(*this); }

Value ConcatOp::gradient(Backward &b, unsigned operand) {
  int64_t start = 0;
  for (Value input : getInputs().take_front(operand))
    start += shapeOf(input)[getDim()];
  return b.slice(b.incoming, getDim(), start, shapeOf(getOperand(operand))[getDim()]);
}

OpKind ConcatOp::getKind() { return OpKind::Movement; }

Value concatInGroups(TensorBuilder &b, SmallVector<Value> parts, int64_t dim) {
  while (parts.size() > 1) {
    SmallVector<Value> joined;
    for (size_t first = 0; first < parts.size(); first += maxConcatInputs)
      joined.push_back(
          b.concat(ArrayRef(parts).drop_front(first).take_front(maxConcatInputs), dim));
    parts = joined;
  }
  return parts[0];
}

/// Any number of parts can be emitted. Fewer only keep a kernel's arguments few.
bool ConcatOp::isLegal() { return true; }

Value ConcatOp::legalize(TensorBuilder &b) {
  return getNumOperands() > maxConcatInputs ? concatInGroups(b, getInputs(), getDim()) : Value();
}

Value ConcatOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  ElementIndex inPart(index);
  Coordinate &coordinate = inPart[getDim()];
  Value result;
  for (Value input : getInputs()) {
    int64_t size = shapeOf(input)[getDim()];
    Value isHere = k.isWithin(coordinate, 0, size);
    Value part = k.element(input, inPart, k.b.both(condition, isHere));
    result = result ? k.b.apply(Function::Select, {isHere, part, result}) : part;
    coordinate.linear.offset -= size;
  }
  return result;
}

} // namespace kerf
