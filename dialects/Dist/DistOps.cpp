#include "kerf/Dialect/LayoutTable.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/OpImplementation.h"

using namespace kerf;
using namespace kerf::dist;

static ParseResult parseSameOrArrowType(OpAsmParser &parser, Type &input, Type &result) {
  if (parser.parseType(input))
    return failure();
  result = input;
  return succeeded(parser.parseOptionalArrow()) ? parser.parseType(result) : success();
}

static void printSameOrArrowType(OpAsmPrinter &printer, Operation *, Type input, Type result) {
  printer << input;
  if (input != result)
    printer << " -> " << result;
}

#define GET_OP_CLASSES
#include "kerf/Dialect/DistOps.cpp.inc"

static LogicalResult verifyAxes(Operation *op, AxesAttr axes) {
  if (Status status = LayoutTable(op).check(axes); !status.ok())
    return op->emitOpError() << "is over bad axes: " << status.error().message;
  return success();
}

static bool isLocal(Operation *op) { return op->getParentOp()->hasAttr(attr::local); }

/// Checks an op that joins the members' pieces of one dimension, splits another, or neither.
static LogicalResult verifyMove(Operation *op, AxesAttr axes, std::optional<int64_t> joinDim,
                                std::optional<int64_t> splitDim) {
  if (failed(verifyAxes(op, axes)))
    return failure();
  Value input = op->getOperand(0);
  for (std::optional<int64_t> dim : {joinDim, splitDim})
    if (dim && (*dim < 0 || *dim >= rankOf(input)))
      return op->emitOpError() << "names dimension " << *dim << " of a " << input.getType();
  if (joinDim && joinDim == splitDim)
    return op->emitOpError("joins and splits the same dimension");

  SmallVector<int64_t> shape(shapeOf(input));
  if (isLocal(op)) {
    Axes group = LayoutTable(op).fromAttr(axes);
    if (joinDim)
      shape[*joinDim] *= numPieces(group);
    if (splitDim && !isa<dist::SliceOp>(op) && !dividesEvenly(shape[*splitDim], group))
      return op->emitOpError() << "needs dimension " << *splitDim << " padded to a multiple of "
                               << numPieces(group);
    if (splitDim)
      shape[*splitDim] = pieceSize(shape[*splitDim], group);
  }
  if (Type expected = typeOf(input).clone(shape); op->getResult(0).getType() != expected)
    return op->emitOpError() << "gives a " << expected << ", not a " << op->getResult(0).getType();
  return success();
}

LogicalResult AllReduceOp::verify() { return verifyMove(*this, getAxes(), {}, {}); }

LogicalResult AllGatherOp::verify() { return verifyMove(*this, getAxes(), getDim(), {}); }

LogicalResult ReduceScatterOp::verify() { return verifyMove(*this, getAxes(), {}, getDim()); }

LogicalResult AllToAllOp::verify() {
  return verifyMove(*this, getAxes(), getJoinDim(), getSplitDim());
}

LogicalResult dist::SliceOp::verify() { return verifyMove(*this, getAxes(), {}, getDim()); }

LogicalResult PermuteOp::verify() {
  if (failed(verifyMove(*this, getAxes(), {}, {})) || failed(verifyAxes(*this, getTarget())))
    return failure();
  LayoutTable layouts(*this);
  if (sortedSet(layouts.fromAttr(getAxes())) != sortedSet(layouts.fromAttr(getTarget())))
    return emitOpError("needs the same group on both sides");
  if (!sourcesOf(*this).empty() && !isLocal(*this))
    return emitOpError("may have sources only in a local function");
  return verifySources(*this, numPieces(layouts.fromAttr(getAxes())));
}

ArrayRef<int64_t> dist::sourcesOf(Operation *permute) {
  auto sources = dyn_cast_or_null<DenseI64ArrayAttr>(permute->getDiscardableAttr(attr::sources));
  return sources ? sources.asArrayRef() : ArrayRef<int64_t>();
}

LogicalResult dist::verifySources(Operation *permute, int64_t members) {
  const ArrayRef<int64_t> sources = sourcesOf(permute);
  if (!sources.empty() && (std::ssize(sources) != members || !isPermutationVector(sources)))
    return permute->emitOpError("needs its sources to name each member once");
  return success();
}

LogicalResult HaloOp::verify() {
  if (isLocal(*this))
    return emitOpError("belongs in a function that is not yet local");
  if (getDim() < 0 || getDim() >= rankOf(*this))
    return emitOpError() << "names dimension " << getDim() << " of a " << getType();
  return verifyAxes(*this, getAxes());
}

LogicalResult AccumulateOp::verify() {
  if (!isLocal(*this) || !LayoutTable(*this).timeAxis())
    return emitOpError("belongs in a local function, on a mesh with microbatches");
  return success();
}

LogicalResult MaskOp::verify() {
  if (failed(verifyAxes(*this, getAxes())))
    return failure();
  if (!isLocal(*this))
    return emitOpError("belongs in a local function");
  int64_t piece = pieceSize(getSize(), LayoutTable(*this).fromAttr(getAxes()));
  if (getDim() < 0 || getDim() >= rankOf(*this) || shapeOf(*this)[getDim()] != piece)
    return emitOpError() << "needs dimension " << getDim() << " to be a piece of size " << piece;
  return success();
}

LogicalResult OffsetOp::verify() {
  if (!isLocal(*this))
    return emitOpError("belongs in a local function");
  if (getSize() < 1)
    return emitOpError("needs a positive size");
  return verifyAxes(*this, getAxes());
}
