// The ops of a program: buffers, launches, library calls and collectives.

#include "kerf/Dialect/Exec.h"
#include "kerf/Dialect/LayoutTable.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf::exec {

static MemRefType memrefOf(Value value) { return cast<MemRefType>(value.getType()); }

static SmallVector<int64_t> stridesOf(Value view) {
  return memrefOf(view).getStridesAndOffset().first;
}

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

double matmulFlops(Operation *op) {
  return TypeSwitch<Operation *, double>(op)
      .Case<MatmulOp, AttentionOp, AttentionGradOp>([](auto product) { return product.getFlops(); })
      .Default(0.0);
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

LogicalResult MatmulOp::verify() {
  Type element = getLhs().getType().getElementType(), sum = getOut().getType().getElementType();
  for (Value operand : getOperands())
    if (memrefOf(operand).getRank() != 3 || getRhs().getType().getElementType() != element ||
        !isa<FloatType>(element) || (sum != element && !(sum.isF32() && byteWidth(element) == 2)))
      return emitOpError("needs three views of rank 3 and one float type");
  ArrayRef<int64_t> lhs = getLhs().getType().getShape(), rhs = getRhs().getType().getShape();
  if (lhs[0] != rhs[0] || lhs[2] != rhs[1] ||
      getOut().getType().getShape() != ArrayRef({lhs[0], lhs[1], rhs[2]}))
    return emitOpError("needs the shapes [b,m,k], [b,k,n] and [b,m,n]");
  for (Value operand : {getLhs(), getRhs()}) {
    SmallVector<int64_t> strides = stridesOf(operand);
    ArrayRef<int64_t> shape = memrefOf(operand).getShape();
    if (!(strides[2] == 1 && strides[1] >= shape[2]) &&
        !(strides[1] == 1 && strides[2] >= shape[1]))
      return emitOpError("needs each matrix in row-major or column-major order");
  }
  if (stridesOf(getOut()) != SmallVector<int64_t>{lhs[1] * rhs[2], rhs[2], 1})
    return emitOpError("needs a row-major result");
  if (Value addend = getAddend();
      addend && (getAccumulates() || memrefOf(addend).getElementType() != sum ||
                 memrefOf(addend).getShape() != getOut().getType().getShape() ||
                 (stridesOf(addend) != stridesOf(getOut()) &&
                  stridesOf(addend) != SmallVector<int64_t>{0, 0, 1})))
    return emitOpError("takes an addend like its result, or of one row, unless it accumulates");
  return success();
}

double MatmulOp::getFlops() {
  return 2.0 * getOut().getType().getNumElements() * getLhs().getType().getDimSize(2);
}

template <typename Op>
static LogicalResult verifyAttention(Op op) {
  constexpr int64_t maxBatchDims = AttentionOp::maxBatchDims,
                    maxHeadSize = AttentionOp::maxHeadSize;
  MemRefType out = op.getOut().getType();
  int64_t rank = out.getRank();
  Type element = out.getElementType();
  if (rank < 2 || rank > maxBatchDims + 2 || op.getKey().getType().getRank() != rank ||
      !isa<Float16Type, BFloat16Type, Float32Type>(element))
    return op.emitOpError() << "needs f16, bf16 or f32 views with at most " << maxBatchDims
                            << " batch dimensions";
  ArrayRef<int64_t> key = op.getKey().getType().getShape();
  if (op.getWindow() < 0 || (op.getWindow() > 0 && !op.getCausal()))
    return op.emitOpError("may have a positive window only if it is causal");
  int64_t s = out.getDimSize(rank - 2), e = out.getDimSize(rank - 1);
  int64_t t = key[rank - 2], d = key[rank - 1];
  auto fits = [&](Value view, int64_t rows, int64_t columns) {
    SmallVector<int64_t> shape(out.getShape().drop_back(2));
    shape.append({rows, columns});
    MemRefType type = memrefOf(view);
    if (type.getShape() != ArrayRef(shape))
      return false;
    if (view == op.getMask())
      return type.getElementType() == element || type.getElementType().isInteger(1);
    return type.getElementType() == element && columns <= maxHeadSize &&
           stridesOf(view).back() == 1;
  };
  if (!fits(op.getQuery(), s, d) || !fits(op.getKey(), t, d) || !fits(op.getValue(), t, e) ||
      !fits(op.getOut(), s, e) || (op.getMask() && !fits(op.getMask(), s, t)))
    return op.emitOpError()
           << "needs views of [s,d], [t,d], [t,e], [s,t] and [s,e] over one batch, "
           << "with d and e contiguous and at most " << maxHeadSize;
  if (!op.getRowState() && !op.getDropout())
    return success();
  double rate = op.getDropout() ? op.getDropoutAttr().getValueAsDouble() : -1;
  SmallVector<int64_t> rows(out.getShape());
  rows.back() = 1;
  Value state = op.getRowState();
  if (!state || memrefOf(state).getShape() != ArrayRef(rows) ||
      !memrefOf(state).getElementType().isInteger(64) || !(rate >= 0 && rate <= 1))
    return op.emitOpError(
        "needs both a dropout from 0 to 1 and an i64 row state of [s,1], or neither");
  return success();
}

LogicalResult AttentionOp::verify() { return verifyAttention(*this); }

LogicalResult AttentionGradOp::verify() {
  if (failed(verifyAttention(*this)))
    return failure();
  for (auto [primal, gradient] :
       {std::pair(getOut(), getOutGrad()), std::pair(getQuery(), getQueryGrad()),
        std::pair(getKey(), getKeyGrad()), std::pair(getValue(), getValueGrad())})
    if (gradient.getType().getShape() != primal.getType().getShape() ||
        gradient.getType().getElementType() != primal.getType().getElementType() ||
        stridesOf(gradient).back() != 1)
      return emitOpError(
          "needs each gradient in its primal's shape and type, with contiguous rows");
  MemRefType scratch = getScratch().getType();
  if (!scratch.getElementType().isF32() ||
      scratch.getNumElements() != 2 * llvm::product_of(getOut().getType().getShape().drop_back()))
    return emitOpError("needs two f32s of scratch for each query");
  return success();
}

/// Five products: the scores again, and the gradients of the weights and of the three operands.
double AttentionGradOp::getFlops() {
  ArrayRef<int64_t> key = getKey().getType().getShape();
  double keys = key[key.size() - 2];
  return 2 * keys *
         (3 * getQuery().getType().getNumElements() + 2 * getOut().getType().getNumElements());
}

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
  for (Value view : getOperands())
    if (stridesOf(view) != computeSuffixProduct(memrefOf(view).getShape()))
      return emitOpError("needs row-major views");
  return success();
}

LogicalResult RepeatOp::verify() {
  return getCount() > 0 ? success() : emitOpError("needs a positive count");
}

double AttentionOp::getFlops() {
  ArrayRef<int64_t> key = getKey().getType().getShape();
  double keys = key[key.size() - 2];
  return 2 * keys * (getQuery().getType().getNumElements() + getOut().getType().getNumElements());
}

LogicalResult CollectiveOp::verify() {
  LayoutTable layouts(*this);
  for (dist::AxesAttr axes : {getAxes(), getTarget().value_or(getAxes())})
    if (Status status = layouts.check(axes); !status.ok())
      return emitOpError() << "is over bad axes: " << status.error().message;
  if (getTarget().has_value() != (getKind() == CollectiveKind::Permute))
    return emitOpError("needs a target if and only if it is a permute");

  int64_t members = numPieces(layouts.fromAttr(getAxes()));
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
