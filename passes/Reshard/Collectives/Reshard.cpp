// Afterwards the operands of every op are split exactly as its rule needs, and every change of
// layout is a `dist` op. Types are still global.
//
//   %p = einsum "bf,df->bd" %h, %w      with f split over tp, is [_, _] sum [tp]
//   %y = dist.all_reduce %p over [tp]   just before the first op that is not linear in it
//
// Where layouts conflict, each tensor of the op proposes a split, and the one that sends least
// wins. A broadcast, or a value that depends on no argument, is computed again in each layout that
// is asked of it, and never sent.

#include "Causes.h"
#include "ModelPass.h"
#include "OpSplit.h"
#include "ScatterSums.h"
#include "Weights.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/Roles.h"
#include "kerf/Layout/ReshardPlanner.h"
#include "kerf/Support/ErrorCode.h"

#include <deque>

namespace kerf {
#define GEN_PASS_DEF_RESHARDPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

/// Makes gathering a weight the last resort, however small it is.
constexpr double weightPenalty = 1e6;

class Resharder {
public:
  explicit Resharder(func::FuncOp model)
      : model(model), layouts(model), origins(model), builder(model.getContext()),
        constants(findConstants(model)), batchAxes(layouts.batchAxes(model)),
        stacks(findExpertStacks(model)),
        storage(nameStorage(model, findAxes(model, &RoleInfo::storesWeights))) {}

  LogicalResult run() {
    for (BlockArgument argument : model.getArguments())
      track(argument).actual = layouts.get(argument);
    for (Operation &op : model.front())
      for (Value result : op.getResults())
        track(result);
    for (Operation &op : model.front().without_terminator()) {
      builder.setInsertionPoint(&op);
      partition(&op);
      for (StringRef hint : {attr::confine, attr::fixed, attr::carry})
        op.removeDiscardableAttr(hint);
    }
    partitionResults();
    eraseDeadOps(model, isConstraint);
    scatterSlicedSums(model, layouts);
    return failure(mixesMicrobatches);
  }

private:
  struct Tensor {
    Layout propagated; ///< Where the value is brought before several users take it from there.
    Layout actual;     ///< As its op leaves it.
    bool hasOneUse = false, isRecomputed = false;
    std::optional<Cause> pendingCause;
    SmallVector<std::pair<Layout, Value>, 0> versions;

    const Layout &source() const { return hasOneUse ? actual : propagated; }
  };

  Tensor &track(Value value) {
    Tensor &tensor = tensors[value];
    tensor.propagated = layouts.get(value).completed();
    tensor.hasOneUse = value.hasOneUse();
    return tensor;
  }

  void partition(Operation *op) {
    std::optional<ShardingRule> rule = getShardingRule(op);
    if (!rule)
      return replicate(op);
    if (auto bucket = dyn_cast<dist::BucketOp>(op))
      return moveInBucket(bucket);
    if (op->getNumResults() == 1 && (rule->isExpansion() || constants.contains(op->getResult(0)))) {
      tensors[op->getResult(0)].isRecomputed = true;
      return;
    }

    OpSplit split = chooseSplit(op, *rule);
    origins.add(op, split, [&](Value value, unsigned dim, Axis axis) {
      return overlaps(tensors[value].propagated.dims[dim], axis);
    });
    SmallVector<unsigned> passing = pendingOperandsToPass(op, *rule, split);
    for (OpResult result : op->getResults()) {
      Tensor &tensor = tensors[result];
      tensor.actual = resultLayout(op, split, result.getResultNumber(), passing);
      if (!passing.empty() &&
          tensor.actual.pending == tensors[op->getOperand(passing[0])].actual.pending)
        tensor.pendingCause = tensors[op->getOperand(passing[0])].pendingCause;
      else if (!tensor.actual.pending.empty())
        tensor.pendingCause = causeOfPending(op, tensor.actual, origins);
      annotate(result, tensor.actual);
    }
    for (OpOperand &operand : op->getOpOperands())
      if (!llvm::is_contained(passing, operand.getOperandNumber()))
        operand.set(demand(operand.get(), split.layoutOf(operand.getOperandNumber()), op));
    for (const SlidingWindow &window : rule->windows)
      addHalo(op, *rule, window, split.layoutOf(window.operand));
  }

  /// The operand that `window` reads is in `layout`.
  void addHalo(Operation *op, const ShardingRule &rule, const SlidingWindow &window,
               const Layout &layout) {
    const int64_t dim = *rule.dimOf(window.operand, window.factor);
    const Axes &axes = layout.dims[dim];
    if (axes.empty())
      return;
    const Cause cause = causeOfHalo(op, axes, origins);
    if (std::optional<Axis> time = layouts.timeAxis(); time && overlaps(axes, *time))
      refuseMicrobatches(cause);
    OpOperand &operand = op->getOpOperand(window.operand);
    const auto &[stride, low, high, folds] = window.reach;
    operand.set(dist::HaloOp::create(builder, op->getLoc(), operand.get().getType(), operand.get(),
                                     layouts.toAttr(axes), dim, rule.factors[window.factor].size,
                                     stride, low, high, folds, builder.getStringAttr(cause.str())));
    annotate(operand.get(), layout);
  }

  void refuseMicrobatches(const Cause &cause) {
    if (!std::exchange(mixesMicrobatches, true))
      (void)emitError(cause.location,
                      Error{"the model cannot run one microbatch at a time: " + cause.why,
                            useOneMicrobatch.str(), ErrorCode::MixesExamples});
  }

  /// Brings a bucket's operand to the bucket's layout, by collectives that nothing else shares.
  void moveInBucket(dist::BucketOp bucket) {
    Tensor &result = tensors[bucket];
    const Tensor &input = tensors[bucket.getInput()];
    const Layout &to = result.actual = result.propagated,
                 &from = input.isRecomputed ? to : input.source();
    origins.addBucket(bucket);
    Value value = demand(bucket.getInput(), from, bucket);
    Operation *before = bucket->getPrevNode();
    const Cause cause = causeOfBucket(bucket, storage);
    bucket.getInputMutable().assign(convert(value, from, to, cause));
    for (Operation *op = bucket->getPrevNode(); op != before; op = op->getPrevNode())
      op->setDiscardableAttr(
          attr::bucket,
          builder.getArrayAttr({bucket.getBlockAttr(), builder.getStringAttr(cause.why)}));
    annotate(bucket, to);
  }

  void replicate(Operation *op) {
    if (layouts.mesh().numRanks() > 1 && op->getNumOperands() > 0)
      emitRemark(op->getLoc()) << "'" << op->getName()
                               << "' has no sharding rule, so every rank computes all of it";
    for (OpOperand &operand : op->getOpOperands())
      operand.set(demand(operand.get(), Layout::replicated(rankOf(operand.get())), op));
    op->removeDiscardableAttr(attr::layout);
    for (Value result : op->getResults())
      tensors[result].actual = Layout::replicated(rankOf(result));
  }

  void partitionResults() {
    Operation *terminator = model.front().getTerminator();
    builder.setInsertionPoint(terminator);
    SignatureEditor editor(model);
    for (OpOperand &operand : terminator->getOpOperands()) {
      const Tensor &tensor = tensors[operand.get()];
      // An output may stay in whatever layout it has.
      Layout own = tensor.isRecomputed || !tensor.actual.pending.empty() ? tensor.propagated
                                                                         : tensor.source();
      // But a rank's microbatches lie end to end.
      for (Axes &axes : own.dims)
        if (auto *time = llvm::find(axes, layouts.timeAxis()); time != axes.end())
          axes.erase(time + 1, axes.end());
      Layout layout =
          layouts.getResult(model, operand.getOperandNumber()).value_or(own).completed();
      operand.set(demand(operand.get(), layout, terminator));
      if (layout.isSplit())
        editor.set(model.getNumArguments() + operand.getOperandNumber(), attr::layout,
                   layouts.toAttr(layout));
    }
  }

  OpSplit chooseSplit(Operation *op, const ShardingRule &rule) {
    if (isConstraint(op)) {
      OpSplit split(rule);
      split.adopt(rule.numOperands, tensors[op->getResult(0)].propagated);
      return split;
    }
    unsigned count = rule.tensors.size();
    SmallVector<OpSplit, 2> candidates;
    // Carrying a sum on comes first and then the results, which is how ties are broken.
    if (OpSplit split = splitAsOperandsAre(op, rule);
        !pendingOperandsToPass(op, rule, split).empty())
      candidates.push_back(std::move(split));
    if (!candidates.empty() && op->hasAttr(attr::carry))
      return candidates[0];
    for (unsigned leader : llvm::reverse(llvm::seq(count))) {
      OpSplit split(rule);
      for (unsigned turn : llvm::seq(count)) {
        unsigned tensor = (leader + count - turn) % count;
        split.adopt(tensor, offeredBy(tensorOf(op, tensor)));
      }
      if (!llvm::is_contained(candidates, split))
        candidates.push_back(std::move(split));
    }
    if (candidates.size() == 1)
      return candidates[0];
    auto costs = llvm::map_to_vector(
        candidates, [&](const OpSplit &split) { return costOfSplit(op, rule, split); });
    return candidates[llvm::min_element(costs) - costs.begin()];
  }

  /// The split that takes the pending operands as their ops leave them.
  OpSplit splitAsOperandsAre(Operation *op, const ShardingRule &rule) {
    OpSplit split(rule);
    for (auto [index, operand] : llvm::enumerate(op->getOperands()))
      if (const Layout &actual = tensors[operand].actual; !actual.pending.empty())
        split.adopt(index, actual);
    return split;
  }

  Layout resultLayout(Operation *op, const OpSplit &split, unsigned result,
                      ArrayRef<unsigned> passing) {
    Layout layout = split.layoutOf(op->getNumOperands() + result);
    if (!passing.empty()) {
      llvm::append_range(layout.pending, tensors[op->getOperand(passing[0])].actual.pending);
      layout.pending = sortedSet(layout.pending);
    }
    return layout;
  }

  double costOfSplit(Operation *op, const ShardingRule &rule, const OpSplit &split) {
    SmallVector<unsigned> passing = pendingOperandsToPass(op, rule, split);
    double bytes = 0;
    for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
      bool isWeight = rule.weightUse != WeightUse::None && origins.weightValues.contains(operand);
      Layout needed = split.layoutOf(index);
      if (!llvm::is_contained(passing, index))
        bytes += isWeight ? costOfWeight(operand, needed) : costOf(operand, needed);
    }
    for (auto [index, result] : llvm::enumerate(op->getResults()))
      bytes +=
          bytesSent(result, resultLayout(op, split, index, passing), tensors[result].propagated);
    return bytes;
  }

  double bytesSent(Value value, const Layout &from, const Layout &to) {
    if (from == to)
      return 0;
    return planner.plan(shapeOf(value), from, to).elementsSent * byteWidth(elementTypeOf(value));
  }

  double costOf(Value value, const Layout &layout) {
    const Tensor &tensor = tensors[value];
    if (constants.contains(value) || findVersion(tensor, layout))
      return 0;
    if (!tensor.isRecomputed)
      return bytesSent(value, tensor.source(), layout);
    ShardingRule rule = *getShardingRule(value.getDefiningOp());
    OpSplit split(rule);
    split.adopt(1, layout);
    return costOf(value.getDefiningOp()->getOperand(0), split.layoutOf(0));
  }

  /// A parameter that is split over a batch axis is only stored so, and is there to be gathered.
  /// Experts stay where they are.
  Layout offeredBy(Value value) {
    Layout layout = tensors[value].propagated;
    if (std::optional<NamedTensor> named = NamedTensor::of(value); named && named->isParameter())
      for (auto [dim, axes] : llvm::enumerate(layout.dims))
        if (!stacks.contains(value) || stacks.lookup(value) != dim)
          llvm::erase_if(axes, [&](Axis axis) { return overlaps(batchAxes, axis); });
    return layout;
  }

  double costOfWeight(Value weight, const Layout &layout) {
    return weightPenalty *
           std::min(costOf(weight, layout), bytesSent(weight, offeredBy(weight), layout));
  }

  /// The operands whose pending sum the op can carry on, so that several sums share a collective,
  /// or one is taken of a smaller tensor.
  SmallVector<unsigned> pendingOperandsToPass(Operation *op, const ShardingRule &rule,
                                              const OpSplit &split) {
    if (rule.linearity == Linearity::None || op->getNumResults() != 1 ||
        llvm::any_of(rule.windows, [&](const SlidingWindow &w) { return split.cuts(w.factor); }))
      return {};
    SmallVector<unsigned> passing;
    int64_t bytes = 0;
    for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
      const Tensor &tensor = tensors[operand];
      const Layout &layout = tensor.actual;
      if (layout.pending.empty() || layout.pendingIsMax || !tensor.hasOneUse ||
          layout.completed() != split.layoutOf(index) ||
          llvm::any_of(layout.pending, [&](Axis axis) { return split.uses(axis); }) ||
          (!passing.empty() &&
           layout.pending != tensors[op->getOperand(passing[0])].actual.pending))
        continue;
      passing.push_back(index);
      bytes += bytesOf(operand);
      if (rule.linearity == Linearity::Separate)
        break;
    }
    bool isLinear = rule.linearity == Linearity::Separate || passing.size() == rule.numOperands;
    bool pays = bytesOf(op->getResult(0)) <= bytes || op->hasAttr(attr::carry);
    return isLinear && pays ? passing : SmallVector<unsigned>();
  }

  static Value findVersion(const Tensor &tensor, const Layout &layout) {
    for (const auto &[known, version] : tensor.versions)
      if (known == layout)
        return version;
    return {};
  }

  /// `value` in `layout`, made just before `user` unless it exists.
  Value demand(Value value, const Layout &layout, Operation *user) {
    Tensor &tensor = tensors[value];
    if (!tensor.isRecomputed && tensor.actual == layout)
      return value;
    if (Value version = findVersion(tensor, layout))
      return version;

    Value version;
    if (tensor.isRecomputed) {
      version = recompute(value.getDefiningOp(), layout, user);
    } else {
      const Layout &from = layout == tensor.propagated ? tensor.actual : tensor.source();
      bool isPending = !from.pending.empty() && tensor.pendingCause;
      Cause cause = isPending ? causeOfCompleting(*tensor.pendingCause, from, layout, user, origins)
                              : causeOfMove(value, from, layout, user, origins);
      version = convert(demand(value, from, user), from, layout, cause);
    }
    tensor.versions.emplace_back(layout, version);
    return version;
  }

  Value recompute(Operation *op, const Layout &layout, Operation *user) {
    ShardingRule rule = *getShardingRule(op);
    OpSplit split(rule);
    split.adopt(rule.numOperands, layout);
    for (const SlidingWindow &window : rule.windows)
      split.keepWhole(window.factor);
    SmallVector<Value> operands;
    for (auto [index, operand] : llvm::enumerate(op->getOperands()))
      operands.push_back(demand(operand, split.layoutOf(index), user));
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    Layout own = split.layoutOf(rule.numOperands);
    annotate(copy->getResult(0), own);
    return convert(copy->getResult(0), own, layout, {op->getLoc(), ""});
  }

  Value convert(Value value, const Layout &from, const Layout &to, const Cause &cause) {
    if (from == to)
      return value;
    Reduction reduction = from.pendingIsMax ? Reduction::Max : Reduction::Sum;
    for (const ReshardStep &step : stepsBetween(shapeOf(value), from, to, cause)) {
      // Summing a few numbers for each head is cheapest whole, and no fault of the layouts.
      const bool isSmallSum = !from.pending.empty() && bytesOf(value) < 4096;
      if (step.kind == StepKind::AllGather && !step.result.isSplit() && to.isSplit() && !isSmallSum)
        warnOfWholeGather(value, from, to, cause, layouts);
      value = emit(step, value, reduction, cause);
      annotate(value, step.result);
    }
    return value;
  }

  /// Nothing can be sent through time, so the axis of the microbatches is only sliced and reduced.
  /// That comes after the steps that shrink a tensor, and before those that need only run once.
  /// A stage that keeps its weights keeps their whole gradients too, and scatters them once.
  SmallVector<ReshardStep, 2> stepsBetween(ArrayRef<int64_t> shape, Layout from, const Layout &to,
                                           const Cause &cause) {
    std::optional<Axis> time = layouts.timeAxis();
    bool accumulates = time && llvm::is_contained(from.pending, *time);
    const bool isMax = from.pendingIsMax;
    if (accumulates)
      llvm::erase(from.pending, *time);
    from.pendingIsMax &= !from.pending.empty();
    SmallVector<ReshardStep, 2> steps = planner.plan(shape, from, to).steps;
    auto crossesTime = [&](const ReshardStep &step) {
      return (step.kind != StepKind::Slice || accumulates) && overlaps(step.axes, *time);
    };
    if (time && llvm::any_of(steps, crossesTime))
      refuseMicrobatches(cause);
    if (!accumulates || mixesMicrobatches)
      return steps;

    auto *later = steps.begin();
    const bool scattersEach = !model->getParentOp()->hasAttr(attr::keepsWeights);
    for (; later != steps.end() && (later->kind == StepKind::Slice ||
                                    (later->kind == StepKind::ReduceScatter && scattersEach));
         ++later) {
      from = later->result;
      later->result.pendingIsMax = isMax;
      later->result.pending.push_back(*time);
      later->result.pending = sortedSet(later->result.pending);
    }
    steps.insert(later, {.kind = StepKind::AllReduce, .axes = {*time}, .result = from});
    return steps;
  }

  Value emit(const ReshardStep &step, Value input, Reduction reduction, const Cause &cause) {
    auto create = [&]<typename Op>(auto... arguments) -> Value {
      return Op::create(builder, cause.location, input.getType(), input, layouts.toAttr(step.axes),
                        arguments...);
    };
    StringAttr why = builder.getStringAttr(cause.str());
    int64_t joinDim = step.joinDim, splitDim = step.splitDim;
    switch (step.kind) {
    case StepKind::Slice:
      return create.operator()<dist::SliceOp>(splitDim);
    case StepKind::AllGather:
      return create.operator()<dist::AllGatherOp>(joinDim, why);
    case StepKind::ReduceScatter:
      return create.operator()<dist::ReduceScatterOp>(splitDim, reduction, why);
    case StepKind::AllReduce:
      return create.operator()<dist::AllReduceOp>(reduction, why);
    case StepKind::AllToAll:
      return create.operator()<dist::AllToAllOp>(joinDim, splitDim, why);
    case StepKind::Permute:
      return create.operator()<dist::PermuteOp>(layouts.toAttr(step.target), why);
    }
    llvm_unreachable("every kind is handled");
  }

  void annotate(Value result, const Layout &layout) {
    Operation *op = result.getDefiningOp();
    if (layout.isSplit() || !layout.pending.empty() || op->getNumResults() > 1)
      layouts.set(result, layout);
    else
      op->removeDiscardableAttr(attr::layout);
  }

  func::FuncOp model;
  LayoutTable layouts;
  Origins origins;
  OpBuilder builder;
  DenseSet<Value> constants;
  Axes batchAxes;
  llvm::MapVector<Value, unsigned> stacks;
  std::string storage;
  /// A tensor is large, and stays in its place as others are added.
  struct {
    Tensor &operator[](Value value) {
      Tensor *&place = places[value];
      return *(place = place ? place : &all.emplace_back());
    }
    DenseMap<Value, Tensor *> places;
    std::deque<Tensor> all;
  } tensors;
  ReshardPlanner planner;
  bool mixesMicrobatches = false;
};

struct Reshard : ModelPass<impl::ReshardPassBase<Reshard>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    for (Operation &op : model.front())
      if (isa_and_nonnull<dist::DistDialect>(op.getDialect()) && !isa<ShardingOpInterface>(op))
        return emitError(op.getLoc(), Error{"the function has collectives already",
                                            "start from the model as it was before kerf-reshard"});
    return Resharder(model).run();
  }
};

} // namespace
} // namespace kerf
