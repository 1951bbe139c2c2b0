// To shed a tensor is to compute it again from those that are kept, or that are computed again
// anyway. So each choice changes the price of others, and a price is checked again before it is
// paid.

#include "Shedding.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Stages.h"

#include <queue>

namespace kerf {
namespace {

/// Memory is about this much faster than a link between GPUs.
constexpr double bytesPerSentByte = 8;

class Shedder {
public:
  Shedder(func::FuncOp model, const Blocks &blocks, function_ref<bool(Operation *)> mayCopy,
          const DenseSet<Operation *> &copied)
      : layouts(model), blocks(blocks), mayCopy(mayCopy), copied(copied),
        fromWeights(findWeightValues(model)) {}

  /// The backward pass of `block` needs `value`.
  void need(Value value, int64_t block) {
    for (SmallVector<Value> next{value}; !next.empty();) {
      Operation *op = (value = next.pop_back_val()).getDefiningOp();
      if (isFree(value))
        continue;
      const bool isOwn = blocks.of(op) == block && mayCopy(op);
      if (!isOwn || !(copied.contains(op) || sharesMemory(op)))
        kept.try_emplace(value, true).first->second &= isOwn;
      else if (repeated.insert(op))
        llvm::append_range(next, op->getOperands());
    }
  }

  /// A step sheds so many bytes, once so many of `repeated` are computed again.
  struct Step {
    double bytes;
    size_t ops;
  };

  /// Sheds all that can be, the cheapest first. Of equals the earliest goes, which is kept longest.
  std::vector<Step> run() {
    using Offer = std::pair<double, size_t>; // The price of a byte, and the place in `kept`.
    std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
    for (auto [place, entry] : llvm::enumerate(kept))
      if (entry.second)
        offers.emplace(plan(entry.first).price(), place);
    std::vector<Step> steps{{0, repeated.size()}};
    while (!offers.empty()) {
      const auto [price, place] = offers.top();
      offers.pop();
      const Value value = kept.begin()[place].first;
      const Move move = plan(value);
      if (move.price() > price) {
        offers.emplace(move.price(), place);
      } else if (move.bytes > 0) {
        repeated.insert_range(move.ops);
        for (Value input : move.inputs)
          kept.try_emplace(input, false);
        steps.push_back({move.bytes, repeated.size()});
      }
    }
    return steps;
  }

  SetVector<Operation *> repeated;

private:
  struct Move {
    SetVector<Operation *> ops;
    SetVector<Value> inputs; ///< Of the block, which have to be kept from now on.
    double bytes = 0, work = 0;

    double price() const { return bytes > 0 ? work / bytes : INFINITY; }
  };

  Move plan(Value value) const {
    Move move{.bytes = localBytes(value), .work = estimateWork(0, 2 * localBytes(value))};
    move.ops.insert(value.getDefiningOp());
    for (size_t next = 0; next < move.ops.size(); ++next) {
      move.work += workOf(move.ops[next]);
      for (Value operand : move.ops[next]->getOperands()) {
        Operation *op = operand.getDefiningOp();
        if (isFree(operand) || kept.contains(operand) || repeated.contains(op))
          continue;
        if (blocks.of(op) == blocks.of(move.ops[0]) && mayCopy(op))
          move.ops.insert(op);
        else if (move.inputs.insert(operand))
          move.bytes -= localBytes(operand);
      }
    }
    return move;
  }

  bool isFree(Value value) const {
    return !value.getDefiningOp() || value.getDefiningOp()->getNumOperands() == 0 ||
           fromWeights.contains(value);
  }

  bool moves(Operation *op) const {
    return isConstraint(op) && layouts.get(op->getOperand(0)) != layouts.get(op->getResult(0));
  }
  bool sharesMemory(Operation *op) const { return isView(op) || (isBarrier(op) && !moves(op)); }

  SmallVector<int64_t> localShape(Value value) const {
    return layouts.get(value).localShape(shapeOf(value));
  }
  double localBytes(Value value) const {
    return llvm::product_of(localShape(value), double(byteWidth(elementTypeOf(value))));
  }

  /// A matmul whose operands have an axis that its result lacks ends in an all-reduce.
  double sentBy(Operation *op) const {
    const Layout result = layouts.get(op->getResult(0));
    auto losesAxis = [&](Value operand) {
      return llvm::any_of(layouts.get(operand).dims, [&](const Axes &axes) {
        return llvm::any_of(axes, [&](Axis axis) { return !result.uses(axis); });
      });
    };
    const bool sums = kindOf(op) == OpKind::Matmul && llvm::any_of(op->getOperands(), losesAxis);
    return localBytes(op->getResult(0)) * (sums ? 2 : moves(op));
  }

  double workOf(Operation *op) const {
    if (fusesAway(op) || sharesMemory(op))
      return 0;
    const double flops = flopsOf(op, [&](Value value) { return localShape(value); });
    return estimateWork(flops, localBytes(op->getResult(0)) + bytesPerSentByte * sentBy(op));
  }

  LayoutTable layouts;
  const Blocks &blocks;
  function_ref<bool(Operation *)> mayCopy;
  const DenseSet<Operation *> &copied;
  DenseSet<Value> fromWeights;
  llvm::MapVector<Value, bool> kept; ///< With whether only its own block needs it.
};

} // namespace

void shedTensors(func::FuncOp model, const Blocks &blocks, ArrayRef<BackwardRead> reads,
                 double share, function_ref<bool(Operation *)> mayCopy,
                 DenseSet<Operation *> &copied) {
  Shedder shedder(model, blocks, mayCopy, copied);
  for (auto [value, block] : reads)
    shedder.need(value, block);
  const std::vector<Shedder::Step> steps = shedder.run();
  double wanted = 0;
  for (const Shedder::Step &step : steps)
    wanted += share * step.bytes;
  auto step = steps.begin();
  while (wanted > 0 && step + 1 != steps.end())
    wanted -= (++step)->bytes;
  copied.insert_range(shedder.repeated.getArrayRef().take_front(step->ops));
}

} // namespace kerf
