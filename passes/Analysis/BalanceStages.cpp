// Stage boundaries by cost.

#include "Blocks.h"
#include "StageBoundaries.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/Stages.h"

#include <numeric>

namespace kerf {

/// A finer set of boundaries must make the costliest stage this much cheaper, since blocks are what
/// users think in, and what FSDP and recomputation work on.
constexpr double worthwhileGain = 1.25;

/// The points that an op's rule spans over those of its largest tensor: 1 unless it is a product.
static double reuseOf(Operation *op) {
  std::optional<ShardingRule> rule = getShardingRule(op);
  if (!rule || (rule->weightUse != WeightUse::Product && kindOf(op) != OpKind::Matmul))
    return 1;
  double points = 1;
  for (const Factor &factor : rule->factors)
    points *= factor.size;
  return points / typeOf(op->getResult(0)).getNumElements();
}

SmallVector<Operation *> findStageWork(func::FuncOp model) {
  DenseSet<Value> fromInput, fromWeight;
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isInput() || tensor.isWeight())
      (tensor.isInput() ? fromInput : fromWeight).insert(tensor.value());
  SmallVector<Operation *> work;
  for (Operation &op : model.front().without_terminator()) {
    auto reads = [&](const DenseSet<Value> &set) {
      return llvm::any_of(op.getOperands(), [&](Value operand) { return set.contains(operand); });
    };
    const bool readsInput = reads(fromInput);
    if (readsInput)
      fromInput.insert_range(op.getResults());
    if (!reads(fromWeight) && !(readsInput && reuseOf(&op) > 1))
      continue;
    fromWeight.insert_range(op.getResults());
    if (readsInput)
      work.push_back(&op);
  }
  return work;
}

namespace {

class Balancer {
public:
  Balancer(func::FuncOp model, ArrayRef<Operation *> work)
      : work(work), layouts(model), blocks(model) {
    costBefore.push_back(0);
    for (Operation *op : work)
      costBefore.push_back(costBefore.back() + costOf(op));
    measureCrossings();
  }

  /// From the coarsest to the finest, the places where a stage may begin: at a block; where no more
  /// is sent than between blocks; where the module changes; anywhere.
  std::array<SmallVector<size_t>, 4> findCandidates() const {
    auto isInLoss = [&](size_t at) { return scopeOf(work[at]).phase() == StepPhase::Loss; };
    auto beginsBlock = [&](size_t at) { return blocks.of(work[at]) != blocks.of(work[at - 1]); };
    double waist = 0;
    for (size_t at = 1; at < work.size(); ++at)
      if (beginsBlock(at) && !isInLoss(at))
        waist = std::max(waist, crossing[at]);
    std::array<SmallVector<size_t>, 4> tiers;
    for (size_t at = 1; at < work.size() && !isInLoss(at); ++at) {
      const bool changes = scopeOf(work[at]) != scopeOf(work[at - 1]);
      const size_t first = beginsBlock(at) ? 0 : !changes ? 3 : crossing[at] <= waist ? 1 : 2;
      for (size_t tier = first; tier < tiers.size(); ++tier)
        tiers[tier].push_back(at);
    }
    return tiers;
  }

  /// The least cost of the costliest stage.
  double bottleneck(ArrayRef<size_t> candidates, int64_t stages) const {
    const SmallVector<double> before = costsAt(candidates);
    auto fits = [&](double limit) {
      const double *at = before.begin();
      for (int64_t stage = 0; stage < stages; ++stage)
        at = std::upper_bound(at, before.end(), *at + limit) - 1;
      return at == &before.back();
    };
    double low = 0, high = before.back();
    for (int round = 0; round < 50; ++round)
      (fits((low + high) / 2) ? high : low) = (low + high) / 2;
    return high * (1 + 1e-9);
  }

  /// Of the splits whose costliest stage is least, the most even.
  SmallVector<size_t> split(ArrayRef<size_t> candidates, int64_t stages) const {
    const SmallVector<double> before = costsAt(candidates);
    const double limit = bottleneck(candidates, stages);
    std::vector<double> squares(before.size(), INFINITY);
    std::vector<std::vector<uint32_t>> previous(stages, std::vector<uint32_t>(before.size()));
    squares[0] = 0;
    for (int64_t stage = 0; stage < stages; ++stage) {
      std::vector<double> next(before.size(), INFINITY);
      for (size_t from = 0; from < before.size(); ++from)
        for (size_t to = from + 1; std::isfinite(squares[from]) && to < before.size() &&
                                   before[to] - before[from] <= limit;
             ++to)
          if (const double cost = before[to] - before[from]; squares[from] + cost * cost < next[to])
            std::tie(next[to], previous[stage][to]) = std::pair(squares[from] + cost * cost, from);
      squares = std::move(next);
    }
    SmallVector<size_t> starts(stages - 1);
    for (size_t stage = stages - 1, at = before.size() - 1; stage > 0; --stage)
      starts[stage - 1] = candidates[(at = previous[stage][at]) - 1];
    return starts;
  }

private:
  SmallVector<int64_t> localShape(Value value) const {
    return layouts.get(value).localShape(shapeOf(value));
  }
  double localBytes(Value value) const {
    return llvm::product_of(localShape(value), 1.0) * byteWidth(elementTypeOf(value));
  }

  /// For one microbatch on one rank.
  double costOf(Operation *op) const {
    if (fusesAway(op))
      return 1;
    double bytes = localBytes(op->getResult(0));
    for (Value operand : op->getOperands())
      bytes += localBytes(operand);
    auto shapes = [&](Value value) { return localShape(value); };
    return estimateWork(reuseOf(op) > 1 ? flopsOf(op, shapes) : 0, bytes);
  }

  /// The bytes that would be sent if a stage began at each place.
  void measureCrossings() {
    DenseMap<Operation *, size_t> places;
    for (auto [place, op] : llvm::enumerate(work))
      places[op] = place;
    crossing.assign(work.size() + 1, 0);
    for (auto [place, op] : llvm::enumerate(work))
      for (Value result : op->getResults()) {
        size_t last = place;
        for (Operation *user : result.getUsers())
          last = std::max(last, places.lookup(user));
        crossing[place + 1] += bytesOf(result);
        crossing[last + 1] -= bytesOf(result);
      }
    std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());
  }

  /// The cost before the start, each candidate and the end.
  SmallVector<double> costsAt(ArrayRef<size_t> candidates) const {
    SmallVector<double> before{0};
    for (size_t at : candidates)
      before.push_back(costBefore[at]);
    before.push_back(costBefore.back());
    return before;
  }

  ArrayRef<Operation *> work;
  LayoutTable layouts;
  Blocks blocks;
  std::vector<double> costBefore, crossing;
};

} // namespace

Result<SmallVector<size_t>> balanceStages(func::FuncOp model, ArrayRef<Operation *> work,
                                          int64_t stages) {
  const Balancer balancer(model, work);
  const auto tiers = balancer.findCandidates();
  const auto *tier = llvm::find_if(
      tiers, [&](ArrayRef<size_t> candidates) { return std::ssize(candidates) + 1 >= stages; });
  if (tier == tiers.end() || work.empty())
    return Error{"the model cannot be cut into " + std::to_string(stages) + " stages: only " +
                     std::to_string(work.empty() ? 0 : tiers.back().size() + 1) +
                     " of its ops work on activations",
                 "make 'pp' or --stages-per-rank smaller"};
  if (tier == tiers.begin() && balancer.bottleneck(tiers[0], stages) >
                                   worthwhileGain * balancer.bottleneck(tiers[1], stages))
    ++tier;
  return balancer.split(*tier, stages);
}

} // namespace kerf
