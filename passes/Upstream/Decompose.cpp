// The kerf ops that no upstream op resembles, in terms of those that one does.

#include "Export.h"

#include "kerf/Dialect/Dropout.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/Subscripts.h"

namespace kerf {

using enum Function;

/// Each round adds the sums that end `reach` elements earlier, and so doubles their reach.
static Value decomposeScan(TensorBuilder &b, ScanOp op) {
  int64_t dim = op.getDim(), size = shapeOf(op)[dim];
  Value sums = isa<FloatType>(elementTypeOf(op)) ? b.widen(op.getInput()) : op.getInput();
  for (int64_t reach = 1; reach < size; reach *= 2) {
    Value later = b.apply(
        Add, {b.slice(sums, dim, reach, size - reach), b.slice(sums, dim, 0, size - reach)});
    sums = b.concat({b.slice(sums, dim, 0, reach), later}, dim);
  }
  return b.cast(sums, elementTypeOf(op));
}

static SmallVector<Value> decomposeAttentionGrad(TensorBuilder &b, AttentionGradOp op) {
  std::string batch;
  while (int64_t(batch.size()) + 2 < rankOf(op.getQuery()))
    batch += *Subscripts{{batch}}.unusedLetter();
  auto spec = [&](StringRef matrices) {
    Subscripts all = Subscripts::parse(matrices);
    for (std::string &letters : all.tensors)
      letters = batch + letters;
    return all.str();
  };
  Value query = b.widen(op.getQuery()), key = b.widen(op.getKey()), value = b.widen(op.getValue());
  Value incoming = b.widen(op.getOutGrad()), mask = op.getMask();

  // The forward pass ends by multiplying its weights with the values.
  auto forward = AttentionOp::create(
      b.builder, b.location, incoming.getType(), spec(mask ? "sd,td,te,st->se" : "sd,td,te->se"),
      query, key, value, mask, Value(), op.getScale(), op.getCausal(), op.getWindow());
  Value weights = cast<EinsumOp>(forward.decompose(b.builder).getDefiningOp()).getLhs();
  forward.erase();

  ArrayRef<int64_t> shape = shapeOf(weights);
  int64_t last = shape.size() - 1;
  auto drop = [&](Value input) {
    if (!op.getRowState())
      return input;
    return dropByStates(b, input, statesAlongRows(b, b.unreduce(op.getRowState(), shape, last)),
                        op.getDropoutAttr().getValueAsDouble());
  };
  Value mean = b.reduce(Reduction::Sum, b.apply(Mul, {incoming, b.widen(op.getOut())}), last);
  Value scores = b.apply(
      Sub, {drop(b.einsum(spec("se,te->st"), incoming, value)), b.unreduce(mean, shape, last)});
  scores = b.apply(Mul, b.apply(Mul, {weights, scores}), op.getScale().convertToDouble());
  SmallVector<Value> gradients{b.einsum(spec("st,td->sd"), scores, key),
                               b.einsum(spec("st,sd->td"), scores, query),
                               b.einsum(spec("st,se->te"), drop(weights), incoming)};
  for (Value &gradient : gradients)
    gradient = b.cast(gradient, elementTypeOf(op.getQuery()));
  return gradients;
}

static SmallVector<Value> decompose(TensorBuilder &b, Operation *op) {
  if (auto gradient = dyn_cast<AttentionGradOp>(op))
    return decomposeAttentionGrad(b, gradient);
  if (auto scan = dyn_cast<ScanOp>(op))
    return {decomposeScan(b, scan)};
  if (isa<SoftmaxOp, NormOp, AttentionOp>(op))
    return {cast<CompositeOpInterface>(op).decompose(b.builder)};
  if (isa<DetachOp, DropoutOp, BarrierOp>(op))
    return {op->getOperand(0)};
  return {};
}

void decomposeForHandBack(func::FuncOp model) {
  OpBuilder builder(model.getContext());
  // Attention leaves a softmax.
  for (bool changed = true; std::exchange(changed, false);)
    for (Operation &op : llvm::make_early_inc_range(model.front())) {
      builder.setInsertionPoint(&op);
      TensorBuilder b(builder, op.getLoc());
      if (SmallVector<Value> results = decompose(b, &op); !results.empty()) {
        op.replaceAllUsesWith(results);
        op.erase();
        changed = true;
      }
    }
  eraseDeadOps(model);
}

} // namespace kerf
