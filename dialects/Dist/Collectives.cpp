// How each collective is legalized, and its exec op.

#include "kerf/Dialect/Exec.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf::dist {

/// Moves dimension `from` to position `to`.
static Value moveDim(TensorBuilder &b, Value value, int64_t from, int64_t to) {
  auto order = llvm::to_vector(llvm::seq(rankOf(value)));
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return b.transpose(value, order);
}

/// Rewrites a collective so that the members' pieces are contiguous, as the libraries want them.
static Value onLeadingDim(TensorBuilder &b, Operation *op, AxesAttr axes,
                          std::optional<int64_t> joinDim, std::optional<int64_t> splitDim,
                          function_ref<void(Operation *)> renumber) {
  int64_t members = numPieces(LayoutTable(op).fromAttr(axes));
  Value input = op->getOperand(0);
  SmallVector<int64_t> piece(shapeOf(input));
  if (splitDim) {
    piece[*splitDim] /= members;
    SmallVector<int64_t> cut = piece;
    cut.insert(cut.begin() + *splitDim, members);
    input = moveDim(b, b.reshape(input, cut), *splitDim, 0);
  }
  // Dimension 0 is joined, and dimension 1 is split.
  auto framed = [&](int64_t joined, int64_t split) {
    SmallVector<int64_t> shape{joined, split};
    llvm::append_range(shape, piece);
    return shape;
  };
  input = b.reshape(input, framed(1, splitDim ? members : 1));
  Operation *copy = b.builder.clone(*op);
  copy->setOperand(0, input);
  copy->getResult(0).setType(typeOf(input).clone(framed(joinDim ? members : 1, 1)));
  renumber(copy);
  Value result = copy->getResult(0);
  if (joinDim)
    result = moveDim(b, result, 0, *joinDim + 1);
  return b.reshape(result, shapeOf(op->getResult(0)));
}

/// Whether the pieces of dimension `dim` are contiguous.
static bool leads(Value tensor, int64_t dim) {
  return llvm::product_of(shapeOf(tensor).take_front(dim)) == 1;
}

template <typename Op>
static Value start(OpBuilder &builder, Op op, exec::CollectiveKind kind, Value input, Value output,
                   Reduction reduction = Reduction::Sum, AxesAttr target = {}) {
  return exec::CollectiveOp::create(builder, op.getLoc(), builder.getType<exec::EventType>(), kind,
                                    input, output, op.getAxes(), target, reduction,
                                    op.getWhyAttr());
}

/// One over the microbatches is gradient accumulation.
bool AllReduceOp::isLegal() {
  LayoutTable layouts(*this);
  return !layouts.timeAxis() || layouts.fromAttr(getAxes()) != Axes{*layouts.timeAxis()};
}

Value AllReduceOp::legalize(TensorBuilder &b) {
  if (isLegal())
    return {};
  return AccumulateOp::create(b.builder, b.location, getType(), getInput(), getReduction());
}

Value AllReduceOp::emitCollective(OpBuilder &builder, Value input, Value output) {
  return start(builder, *this, exec::CollectiveKind::AllReduce, input, output, getReduction());
}

bool AllGatherOp::isLegal() { return leads(*this, getDim()); }

Value AllGatherOp::legalize(TensorBuilder &b) {
  return onLeadingDim(b, *this, getAxes(), getDim(), {},
                      [](Operation *copy) { cast<AllGatherOp>(copy).setDim(0); });
}

Value AllGatherOp::emitCollective(OpBuilder &builder, Value input, Value output) {
  return start(builder, *this, exec::CollectiveKind::AllGather, input, output);
}

bool ReduceScatterOp::isLegal() { return leads(getInput(), getDim()); }

Value ReduceScatterOp::legalize(TensorBuilder &b) {
  return onLeadingDim(b, *this, getAxes(), {}, getDim(),
                      [](Operation *copy) { cast<ReduceScatterOp>(copy).setDim(1); });
}

Value ReduceScatterOp::emitCollective(OpBuilder &builder, Value input, Value output) {
  return start(builder, *this, exec::CollectiveKind::ReduceScatter, input, output, getReduction());
}

bool AllToAllOp::isLegal() {
  return leads(getInput(), getSplitDim()) && leads(*this, getJoinDim());
}

Value AllToAllOp::legalize(TensorBuilder &b) {
  return onLeadingDim(b, *this, getAxes(), getJoinDim(), getSplitDim(), [](Operation *copy) {
    cast<AllToAllOp>(copy).setJoinDim(0);
    cast<AllToAllOp>(copy).setSplitDim(1);
  });
}

Value AllToAllOp::emitCollective(OpBuilder &builder, Value input, Value output) {
  return start(builder, *this, exec::CollectiveKind::AllToAll, input, output);
}

Value PermuteOp::emitCollective(OpBuilder &builder, Value input, Value output) {
  Value event = start(builder, *this, exec::CollectiveKind::Permute, input, output, Reduction::Sum,
                      getTarget());
  if (Attribute sources = (*this)->getDiscardableAttr(attr::sources))
    event.getDefiningOp()->setDiscardableAttr(attr::sources, sources);
  return event;
}

} // namespace kerf::dist
