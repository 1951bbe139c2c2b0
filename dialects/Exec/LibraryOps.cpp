// The ops that call a target's library: products, attention and scatter-add.

#include "Footprint.h"

#include "kerf/Dialect/Exec.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf::exec {

static MemRefType memrefOf(Value value) { return cast<MemRefType>(value.getType()); }

static SmallVector<int64_t> stridesOf(Value view) {
  return memrefOf(view).getStridesAndOffset().first;
}

double matmulFlops(Operation *op) {
  return TypeSwitch<Operation *, double>(op)
      .Case<MatmulOp, AttentionOp, AttentionGradOp>([](auto product) { return product.getFlops(); })
      .Default(0.0);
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
  SmallVector<int64_t> rows(out.getShape());
  rows.back() = 1;
  if (Value sums = op.getLogSumExp(); sums && (memrefOf(sums).getShape() != ArrayRef(rows) ||
                                               !memrefOf(sums).getElementType().isF32()))
    return op.emitOpError("needs an f32 log_sum_exp of [s,1], if any");
  if (!op.getRowState() && !op.getDropout())
    return success();
  double rate = op.getDropout() ? op.getDropoutAttr().getValueAsDouble() : -1;
  Value state = op.getRowState();
  if (!state || memrefOf(state).getShape() != ArrayRef(rows) ||
      !memrefOf(state).getElementType().isInteger(64) || !(rate >= 0 && rate <= 1))
    return op.emitOpError(
        "needs both a dropout from 0 to 1 and an i64 row state of [s,1], or neither");
  return success();
}

LogicalResult AttentionOp::verify() { return verifyAttention(*this); }

double AttentionOp::getFlops() {
  ArrayRef<int64_t> key = getKey().getType().getShape();
  double keys = key[key.size() - 2];
  return attentionFlops(getQuery().getType().getNumElements(), getOut().getType().getNumElements(),
                        keys);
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
  const Value written[] = {op.getQueryGrad(), op.getKeyGrad(), op.getValueGrad(), op.getScratch()};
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
  MemRefType scratch = getScratch().getType();
  if (!scratch.getElementType().isF32() ||
      scratch.getNumElements() != 2 * llvm::product_of(getOut().getType().getShape().drop_back()))
    return emitOpError("needs two f32s of scratch for each query");
  return verifyWrites(*this);
}

/// Five products: the scores again, and the gradients of the weights and of the three operands.
double AttentionGradOp::getFlops() {
  ArrayRef<int64_t> key = getKey().getType().getShape();
  double keys = key[key.size() - 2];
  return attentionGradFlops(getQuery().getType().getNumElements(),
                            getOut().getType().getNumElements(), keys);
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

} // namespace kerf::exec
