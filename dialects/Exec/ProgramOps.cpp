// The ops of a program: buffers, launches and collectives.

#include "kerf/Dialect/Exec.h"
#include "kerf/Dialect/LayoutTable.h"

namespace kerf::exec {

BufferOp bufferOf(Value value) {
  if (auto view = value.getDefiningOp<ViewOp>())
    return bufferOf(view.getBuffer());
  if (auto adjoined = value.getDefiningOp<AdjoinOp>(); adjoined && !adjoined.getParts().empty())
    return bufferOf(adjoined.getParts().front());
  return value.getDefiningOp<BufferOp>();
}

int64_t BufferOp::getBytes() {
  return getType().getNumElements() * byteWidth(getType().getElementType());
}

std::optional<int64_t> BufferOp::offsetFor(int64_t microbatch) {
  std::optional<int64_t> offset = getOffset();
  return offset && getShifts() ? *offset + (*getShifts())[microbatch] : offset;
}

static LogicalResult verifyShifts(BufferOp op, std::optional<int64_t> arena) {
  std::optional<Axis> time = LayoutTable(op).timeAxis();
  ArrayRef<int64_t> shifts = op.getShifts().value_or(ArrayRef<int64_t>());
  const int64_t microbatches = time ? time->size : 1;
  if (shifts.size() != (op.getPerMicrobatch() && arena ? microbatches : 0) ||
      (!shifts.empty() && shifts[0] != 0))
    return op.emitOpError("needs a shift for each microbatch, from 0, if it is per_microbatch and "
                          "has its place, and otherwise none");
  if (op.getPerMicrobatch() &&
      !llvm::is_contained({BufferRole::Scratch, BufferRole::Output, BufferRole::Rank},
                          op.getRole()))
    return op.emitOpError("cannot be per_microbatch in this role");
  for (auto [microbatch, shift] : llvm::enumerate(shifts)) {
    if (shift % bufferAlignment != 0 || shift < -*op.getOffset() ||
        shift > *arena - op.getBytes() - *op.getOffset())
      return op.emitOpError("is shifted out of the arena, or out of alignment");
    if (op.getRole() == BufferRole::Rank && shift != microbatch * bufferAlignment)
      return op.emitOpError() << "must be shifted by " << bufferAlignment << " for each microbatch";
  }
  return success();
}

static LogicalResult verifyBinding(BufferOp op) {
  if (!op.getName())
    return op.emitOpError("needs the name of its tensor");
  SmallVector<int64_t> shape(op.getShape().value_or(op.getType().getShape()));
  if (op.getView() && op.getView()->getDims().size() != shape.size())
    return op.emitOpError("has a view of another rank than its shape");
  if (dist::LayoutAttr layout = op.getLayoutAttr()) {
    LayoutTable layouts(op);
    if (Status status = layouts.check(layout, shape.size()); !status.ok())
      return op.emitOpError() << "has a bad layout: " << status.error().message;
    shape = layouts.fromAttr(layout).localShape(shape);
  }
  if (llvm::product_of(shape) != op.getType().getNumElements())
    return op.emitOpError() << "must hold the " << llvm::product_of(shape)
                            << " elements of a shard";
  return success();
}

LogicalResult BufferOp::verify() {
  std::optional<int64_t> arena = (*this)->getParentOfType<ProgramOp>().getArena();
  if (std::optional<int64_t> offset = getOffset()) {
    if (*offset < 0 || *offset % bufferAlignment != 0 || !arena || *offset > *arena - getBytes())
      return emitOpError() << "must lie in the arena, at a multiple of " << bufferAlignment;
  } else if (arena) {
    return emitOpError("has no place in the arena");
  }
  if ((getPerMicrobatch() || getShifts()) && failed(verifyShifts(*this, arena)))
    return failure();

  bool isOneInteger = getBytes() == 8 && getType().getElementType().isInteger(64);
  switch (getRole()) {
  case BufferRole::Scratch:
    return success();
  case BufferRole::Parameter:
  case BufferRole::Input:
  case BufferRole::Output:
  case BufferRole::State:
  case BufferRole::Gradient:
  case BufferRole::Setting:
    return verifyBinding(*this);
  case BufferRole::Literal: {
    auto contents = dyn_cast_or_null<DenseElementsAttr>(getContentsAttr());
    if (!contents || contents.getNumElements() != getType().getNumElements() ||
        contents.getElementType() != getType().getElementType())
      return emitOpError("needs dense contents that fill it");
    return success();
  }
  case BufferRole::Rank:
    return isOneInteger ? success() : emitOpError("must be one i64");
  case BufferRole::Check:
    if (!isOneInteger || !getRange() || getRange()->size() != 2)
      return emitOpError("must be one i64, with a range of two numbers");
    return success();
  }
  return success();
}

LogicalResult AdjoinOp::verify() {
  int64_t bytes = 0;
  for (Value value : getParts()) {
    auto part = value.getDefiningOp<BufferOp>();
    if (!part || part.getRole() != BufferRole::Parameter ||
        part.getType().getElementType() != getType().getElementType())
      return emitOpError("takes only parameters of its own element type");
    std::optional<int64_t> start = bufferOf(*this).getOffset();
    if (bytes % bufferAlignment != 0 || (start && part.getOffset() != *start + bytes))
      return emitOpError("needs each parameter to start where the one before it ends");
    bytes += part.getBytes();
  }
  if (bytes == 0 || bytes != getType().getNumElements() * byteWidth(getType().getElementType()))
    return emitOpError("must have as many elements as its parameters");
  if (!llvm::all_of((*this)->getUsers(), llvm::IsaPred<ViewOp>))
    return emitOpError("can only be viewed");
  return success();
}

LogicalResult ViewOp::verify() {
  MemRefType type = getType(), buffer = getBuffer().getType();
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (failed(type.getStridesAndOffset(strides, offset)) || offset < 0 ||
      llvm::any_of(strides, [](int64_t stride) { return stride < 0; }))
    return emitOpError("needs static strides and an offset, none negative");
  double last = offset;
  for (auto [size, stride] : llvm::zip_equal(type.getShape(), strides))
    last += double(size - 1) * stride;
  if (last >= buffer.getNumElements() || type.getElementType() != buffer.getElementType())
    return emitOpError("must lie in its buffer, and keep its element type");
  return success();
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel = symbols.lookupNearestSymbolFrom<KernelOp>(*this, getKernelAttr());
  if (!kernel)
    return emitOpError() << "names " << getKernelAttr() << ", which is not a kernel";
  if (!llvm::equal(getOperandTypes(), kernel.getBody()->getArgumentTypes()))
    return emitOpError("passes other buffers than its kernel takes");
  for (unsigned argument = 0; argument < getNumOperands(); ++argument)
    if (kernel.writes(argument) != (argument >= getInputs().size()))
      return emitOpError() << "has argument " << argument << " on the wrong side of 'into'";
  return success();
}

LogicalResult RepeatOp::verify() {
  return getCount() > 0 ? success() : emitOpError("needs a positive count");
}

LogicalResult CollectiveOp::verify() {
  LayoutTable layouts(*this);
  for (dist::AxesAttr axes : {getAxes(), getTarget().value_or(getAxes())})
    if (Status status = layouts.check(axes); !status.ok())
      return emitOpError() << "is over bad axes: " << status.error().message;
  if (getTarget().has_value() != (getKind() == CollectiveKind::Permute))
    return emitOpError("needs a target if and only if it is a permute");

  int64_t members = numPieces(layouts.fromAttr(getAxes()));
  if (!getTarget() && !dist::sourcesOf(*this).empty())
    return emitOpError("may have sources only as a permute");
  if (failed(dist::verifySources(*this, members)))
    return failure();
  int64_t in = getInput().getType().getNumElements(), out = getOutput().getType().getNumElements();
  bool sizesFit = getKind() == CollectiveKind::AllGather       ? out == in * members
                  : getKind() == CollectiveKind::ReduceScatter ? in == out * members
                  : getKind() == CollectiveKind::AllToAll      ? in == out && in % members == 0
                                                               : in == out;
  if (!sizesFit || getInput().getType().getElementType() != getOutput().getType().getElementType())
    return emitOpError() << "has buffers that do not fit a group of " << members;
  if (!getEvent().hasOneUse())
    return emitOpError("must be awaited exactly once");
  return success();
}

} // namespace kerf::exec
