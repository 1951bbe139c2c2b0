// exec.attention and exec.attention_grad, which share most of their operands.

#include "../Footprint.h"

#include "kerf/Dialect/Instructions.h"

namespace kerf::exec {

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
  SmallVector<int64_t> rows(out.getShape());
  rows.back() = 1;
  if (Value sums = op.getLogSumExp(); sums && (memrefOf(sums).getShape() != ArrayRef(rows) ||
                                               !memrefOf(sums).getElementType().isF32()))
    return op.emitOpError("needs an f32 log_sum_exp of [s,1], if any");
  if (Value sinks = op.getSinks();
      !op.hasOrderedPerQuery() || (sinks && (memrefOf(sinks).getShape() != ArrayRef(rows) ||
                                             !memrefOf(sinks).getElementType().isF32())))
    return op.emitOpError(
        "needs f32 sinks of [s,1], if any, before its key range and its row state");
  for (Value bound : op.getKeyRange())
    if (memrefOf(bound).getShape() != ArrayRef(rows))
      return op.emitOpError("needs each end of its key range to be [s,1]");
  if (!op.getRowState() && !op.getDropout())
    return success();
  double rate = op.getDropout() ? op.getDropoutAttr().getValueAsDouble() : -1;
  Value state = op.getRowState();
  if (!state || memrefOf(state).getShape() != ArrayRef(rows) || !(rate >= 0 && rate <= 1))
    return op.emitOpError(
        "needs both a dropout from 0 to 1 and an i64 row state of [s,1], or neither");
  return success();
}

template <typename Op>
static CostModel costModelOf(Op op) {
  const int64_t keys = op.getKey().getType().getShape().drop_back().back();
  return {CostModel::Kind::Attention, dtypeOf(op.getKey()), op.getVisibleShare(keys)};
}

template <typename Op>
static rt::Attention attentionOf(Op op) {
  ArrayRef<int64_t> out = memrefOf(op.getOut()).getShape();
  ArrayRef<int64_t> key = memrefOf(op.getKey()).getShape().take_back(2);
  Value mask = op.getMask(), rowState = op.getRowState();
  const ValueRange range = op.getKeyRange();
  return {.dtype = dtypeOf(op.getOut()),
          .batch = out.drop_back(2),
          .queries = out[out.size() - 2],
          .keys = key[0],
          .headSize = key[1],
          .valueSize = out.back(),
          .query = stridedOf(op.getQuery()),
          .key = stridedOf(op.getKey()),
          .value = stridedOf(op.getValue()),
          .out = stridedOf(op.getOut()),
          .mask = stridedIfAny(mask),
          .maskType = mask ? dtypeOf(mask) : rt::DType::Bool,
          .scale = op.getScale().convertToDouble(),
          .causal = op.getCausal(),
          .window = op.getWindow(),
          .rowState = stridedIfAny(rowState),
          .dropout = rowState ? op.getDropoutAttr().getValueAsDouble() : 0,
          .logSumExp = stridedIfAny(op.getLogSumExp()),
          .sinks = stridedIfAny(op.getSinks()),
          .softCap = op.getSoftCap(),
          .keyBegins = stridedIfAny(range.empty() ? Value() : range[0]),
          .keyEnds = stridedIfAny(range.empty() ? Value() : range[1])};
}

LogicalResult AttentionOp::verify() { return verifyAttention(*this); }

double AttentionOp::getFlops() {
  ArrayRef<int64_t> key = getKey().getType().getShape();
  double keys = key[key.size() - 2];
  return attentionFlops(getQuery().getType().getNumElements(), getOut().getType().getNumElements(),
                        keys);
}

CostModel AttentionOp::getCostModel() { return costModelOf(*this); }

void AttentionOp::emit(InstructionBuilder &builder) {
  rt::Attention attention = attentionOf(*this);
  if (Value first = getFirstPosition())
    attention.firstPosition = offsetOf(first);
  builder.set(std::move(attention));
}

/// The keys' and the values' gradients sum over the same batch dimensions, which the keys and the
/// values are the same along. Otherwise no element is written twice.
static LogicalResult verifyWrites(AttentionGradOp op) {
  for (auto [dim, size] : llvm::enumerate(op.getOut().getType().getShape().drop_back(2))) {
    auto repeats = [&](Value view) { return stridesOf(view)[dim] == 0; };
    if (size > 1 && (repeats(op.getKeyGrad()) || repeats(op.getValueGrad())) &&
        !llvm::all_of(ValueRange{op.getKey(), op.getValue(), op.getKeyGrad(), op.getValueGrad()},
                      repeats))
      return op.emitOpError("may sum only over queries that share both their key and their value");
  }
  auto footprintOf = [](Value view) {
    auto [strides, offset] = memrefOf(view).getStridesAndOffset();
    return Footprint{memrefOf(view).getShape(), strides, offset};
  };
  SmallVector<Value> written{op.getQueryGrad(), op.getKeyGrad(), op.getValueGrad()};
  llvm::append_range(written, op.getRest());
  for (auto [index, view] : llvm::enumerate(written))
    for (Value other : ArrayRef(written).take_front(index))
      if (bufferOf(view) == bufferOf(other) && !footprintOf(view).isApartFrom(footprintOf(other)))
        return op.emitOpError("writes two of its results to the same elements");
  return success();
}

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
  if (Value sinks = getSinks();
      getRest().size() != (sinks ? 2 : 1) ||
      (sinks && (memrefOf(getSinksGrad()).getShape() != memrefOf(sinks).getShape() ||
                 !memrefOf(getSinksGrad()).getElementType().isF32())))
    return emitOpError("needs a scratch buffer, and then a gradient for its sinks if it has any");
  MemRefType scratch = memrefOf(getScratch());
  if (!scratch.getElementType().isF32() || !isRowMajor(getScratch()) ||
      scratch.getNumElements() != 2 * llvm::product_of(getOut().getType().getShape().drop_back()))
    return emitOpError("needs two f32s of scratch for each query");
  return verifyWrites(*this);
}

bool AttentionGradOp::keepsOutputsApart() { return true; }

/// Five products: the scores again, and the gradients of the weights and of the three operands.
double AttentionGradOp::getFlops() {
  ArrayRef<int64_t> key = getKey().getType().getShape();
  double keys = key[key.size() - 2];
  return attentionGradFlops(getQuery().getType().getNumElements(),
                            getOut().getType().getNumElements(), keys);
}

CostModel AttentionGradOp::getCostModel() { return costModelOf(*this); }

void AttentionGradOp::emit(InstructionBuilder &builder) {
  builder.set(rt::AttentionGrad{.forward = attentionOf(*this),
                                .outGrad = stridedOf(getOutGrad()),
                                .queryGrad = stridedOf(getQueryGrad()),
                                .keyGrad = stridedOf(getKeyGrad()),
                                .valueGrad = stridedOf(getValueGrad()),
                                .scratch = offsetOf(getScratch()),
                                .sinksGrad = stridedIfAny(getSinksGrad())});
}

} // namespace kerf::exec
