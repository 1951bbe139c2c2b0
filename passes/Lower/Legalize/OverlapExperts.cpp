// A collective is awaited only when its result is read. So each one of a mixture starts as soon as
// its operand exists, ahead of the router and of a shared expert. Many tokens also go in halves:
//
//   g0 = all_gather(x0)   g1 = all_gather(x1)   reduce_scatter(experts(g0))
//   reduce_scatter(experts(g1))
//
// The second gather then runs under the first half's matmuls, and the first scatter under the
// second's.

#include "OverlapExperts.h"

#include "Pieces.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Model.h"

namespace kerf {

/// A smaller gather is mostly latency, of which two have twice as much.
constexpr int64_t leastGatheredBytes = 8 << 20;
/// Each half reads the weights and writes their gradients. Memory is about this much faster than a
/// link between GPUs.
constexpr int64_t weightsPerGathered = 8;

/// The scatter that is the only reader of `value`, if any.
static dist::ReduceScatterOp scatterOf(Value value) {
  auto scatter = value.hasOneUse() ? dyn_cast<dist::ReduceScatterOp>(*value.user_begin()) : nullptr;
  return scatter && !scatter->hasAttr(attr::bucket) ? scatter : dist::ReduceScatterOp();
}

static dist::AllGatherOp gatherOf(Value value) {
  auto gather = value.getDefiningOp<dist::AllGatherOp>();
  return gather && !gather->hasAttr(attr::bucket) ? gather : dist::AllGatherOp();
}

namespace {

/// A `kerf.experts` or its gradient.
struct Call {
  explicit Call(Operation *op) : op(op), isGradient(isa<ExpertsGradOp>(op)) {}

  /// These have a row for each token, and the layers and their gradients follow.
  OperandRange tokenOperands() const { return op->getOperands().take_front(isGradient ? 4 : 3); }
  ResultRange tokenResults() const { return op->getResults().take_front(isGradient ? 2 : 1); }

  Operation *op;
  bool isGradient;
};

class Overlapper {
public:
  explicit Overlapper(func::FuncOp model) : layouts(model) {}

  /// No gather passes `previous`, so that only one layer's tokens wait in memory.
  static void startEarly(Call call, Operation *previous) {
    for (Value operand : llvm::reverse(call.tokenOperands()))
      if (dist::AllGatherOp gather = gatherOf(operand)) {
        Operation *ready = gather.getInput().getDefiningOp();
        if (!ready || (previous && ready->isBeforeInBlock(previous)))
          ready = previous;
        if (ready && ready->isBeforeInBlock(gather))
          gather->moveAfter(ready);
      }
    // The shares' gradient is small, and the router's backward pass waits for it.
    for (Value result : call.tokenResults())
      if (dist::ReduceScatterOp scatter = scatterOf(result))
        scatter->moveAfter(call.op);
  }

  void halve(Call call) {
    dist::AllGatherOp gather = gatherOf(call.op->getOperand(0));
    int64_t weights = 0;
    for (Value layer : call.op->getOperands().drop_front(call.tokenOperands().size()))
      weights += bytesOf(layer);
    if (!gather || bytesOf(gather) < std::max(leastGatheredBytes, weights / weightsPerGathered))
      return;
    const ArrayRef<int64_t> own = shapeOf(gather.getInput()).drop_back();
    dim = llvm::find_if(own, [](int64_t size) { return size > 1; }) - own.begin();
    if (dim == std::ssize(own))
      return;
    pieces = cut(membersOf(gather), own[dim], 2);

    OpBuilder builder(call.op);
    TensorBuilder b(builder, call.op->getLoc());
    auto operands =
        llvm::map_to_vector(call.tokenOperands(), [&](Value x) { return piecesOf(b, x); });
    dist::ReduceScatterOp scatter = scatterOf(call.op->getResult(0));
    if (scatter && membersOf(scatter) != pieces[0].members)
      scatter = {};
    SmallVector<SmallVector<Value, 2>> results(call.op->getNumResults());
    for (auto [index, piece] : llvm::enumerate(pieces)) {
      Operation *part = builder.clone(*call.op);
      for (auto [number, halves] : llvm::enumerate(operands))
        part->setOperand(number, halves[index]);
      for (auto [number, result] : llvm::enumerate(Call(part).tokenResults()))
        result.setType(operands[2 * number][index].getType());
      if (Attribute link = part->getAttr("link"))
        part->setAttr("link", builder.getArrayAttr({link, builder.getDenseI64ArrayAttr(
                                                              {dim, piece.members, piece.first})}));
      for (auto [halves, result] : llvm::zip_equal(results, part->getResults()))
        halves.push_back(result);
      if (scatter)
        results[0].back() = resized(b, scatter, part->getResult(0), dim, piece.size);
    }
    for (auto [old, halves] : llvm::zip_equal(call.op->getResults(), results))
      if (old.getResultNumber() == 0 && scatter)
        replaceLate(scatter, [&](TensorBuilder &late) { return late.concat(halves, dim); });
      else if (old.getResultNumber() < call.tokenResults().size())
        replaceLate(
            old, [&](TensorBuilder &late) { return join(late, halves, dim, pieces[0].members); });
      else
        replaceLate(old, [&](TensorBuilder &late) { return late.apply(Function::Add, halves); });
  }

private:
  template <typename Collective>
  int64_t membersOf(Collective op) const {
    return op.getDim() == dim ? numPieces(layouts.fromAttr(op.getAxes())) : 1;
  }

  /// The gradient reads the same halves as the forward pass, if it reads the same gather.
  SmallVector<Value, 2> piecesOf(TensorBuilder &b, Value operand) {
    dist::AllGatherOp gather = gatherOf(operand);
    if (!gather || bytesOf(gather) < leastGatheredBytes || membersOf(gather) != pieces[0].members)
      return llvm::map_to_vector<2>(pieces,
                                    [&](Chunk piece) { return take(b, operand, dim, piece); });
    SmallVector<Value, 2> &halves = gathered[{operand, dim}];
    if (halves.empty()) {
      OpBuilder builder(gather);
      TensorBuilder there(builder, gather.getLoc());
      for (Chunk piece : pieces)
        halves.push_back(resized(there, gather,
                                 there.slice(gather.getInput(), dim, piece.first, piece.size), dim,
                                 piece.members * piece.size));
    }
    return halves;
  }

  /// Builds the replacement just before its first reader, since building it awaits the halves.
  static void replaceLate(Value old, function_ref<Value(TensorBuilder &)> build) {
    if (old.use_empty())
      return;
    OpBuilder builder(*llvm::min_element(old.getUsers(), std::mem_fn(&Operation::isBeforeInBlock)));
    TensorBuilder b(builder, old.getLoc());
    old.replaceAllUsesWith(build(b));
  }

  LayoutTable layouts;
  int64_t dim = 0; ///< Of the call that is being halved.
  SmallVector<Chunk> pieces;
  DenseMap<std::pair<Value, int64_t>, SmallVector<Value, 2>> gathered;
};

} // namespace

void overlapExperts(func::FuncOp model) {
  const auto calls = llvm::filter_to_vector(llvm::make_pointer_range(model.front()),
                                            llvm::IsaPred<ExpertsOp, ExpertsGradOp>);
  if (calls.empty())
    return;
  for (auto [index, op] : llvm::enumerate(calls))
    Overlapper::startEarly(Call(op), index > 0 ? calls[index - 1] : nullptr);
  Overlapper overlapper(model);
  for (Operation *op : calls)
    overlapper.halve(Call(op));
  eraseDeadOps(model);
}

} // namespace kerf
