// Afterwards every value has a layout, and no rule can carry an axis any further.
//
//   %y = einsum "bd,fd->bf" %x, %w    with %x [dp, _] and %w [tp, _]    gives %y [dp, tp]
//
// Axes flow along a factor to every tensor that has it, operands and results alike. A layout only
// ever gains axes, at the minor end of a dimension, so this ends. Conflicts are left standing for
// kerf-reshard to settle. Ops that reduce nothing go first, since agreeing with them is free.
// The batch goes before all: a weight that is stored over the same axis is gathered at its use.
// A constraint's dimensions are passed on in the order of their priorities.

#include "Decomposition.h"
#include "ModelPass.h"
#include "Weights.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/Roles.h"

#include <deque>
#include <map>

namespace kerf {
#define GEN_PASS_DEF_PROPAGATEPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

bool isClosedConstraint(Operation *op) {
  auto constraint = dyn_cast<dist::ConstraintOp>(op);
  return constraint && !constraint.getOpen();
}

class Propagation {
public:
  explicit Propagation(func::FuncOp model)
      : model(model), layouts(model), time(layouts.timeAxis()),
        storage(findAxes(model, &RoleInfo::storesWeights)), ep(findRole(model, AxisRole::Expert)) {
    DenseSet<Value> constants = findConstants(model);
    const size_t count = model.front().getOperations().size() + model.getNumResults();
    links.reserve(count);
    tensors.reserve(count + count / 8 + model.getNumArguments());
    idOf.reserve(tensors.capacity());
    for (BlockArgument argument : model.getArguments())
      addTensor(argument, bool(NamedTensor::of(argument)->get(attr::fixed)));
    for (auto [stack, dim] : findExpertStacks(model))
      tensors[idOf[stack]].expertDim = dim;
    for (Operation &op : model.front().without_terminator()) {
      for (Value result : op.getResults())
        addTensor(result, /*isFixed=*/constants.contains(result) || op.hasAttr(attr::fixed) ||
                              isClosedConstraint(&op));
      if (std::optional<ShardingRule> rule = getShardingRule(&op)) {
        auto ids =
            llvm::map_to_vector(llvm::seq<unsigned>(rule->tensors.size()),
                                [&](unsigned tensor) { return idOf[tensorOf(&op, tensor)]; });
        addLink(&op, std::move(*rule), ids);
      }
    }
    for (auto [index, value] : llvm::enumerate(model.front().getTerminator()->getOperands()))
      if (std::optional<Layout> wanted = layouts.getResult(model, index)) {
        tensors.push_back({Value(), wanted->completed(), /*isFixed=*/true});
        addLink(model.front().getTerminator(), ShardingRule::pointwise(shapeOf(value), 1),
                {idOf[value], unsigned(tensors.size() - 1)});
      }
  }

  void run() {
    // What `fsdp` stores is always gathered, so parameters never pass that axis on.
    withheld = layouts.batchAxes(model);
    llvm::copy_if(storage, std::back_inserter(withheld),
                  [&](Axis axis) { return !overlaps(withheld, axis); });
    reachFixedPoint();
    if (std::exchange(withheld, storage) != storage)
      reachFixedPoint();
    for (const auto &[next, ids] : waiting) {
      priority = next;
      for (unsigned id : ids)
        for (unsigned link : tensors[id].links)
          enqueue(link);
      drainQueues();
    }

    SignatureEditor editor(model);
    for (const Tensor &tensor : tensors) {
      if (!tensor.value || !tensor.layout.isSplit())
        continue;
      if (auto argument = dyn_cast<BlockArgument>(tensor.value))
        editor.set(argument.getArgNumber(), attr::layout, layouts.toAttr(tensor.layout));
      else if (tensor.hasGained && tensor.constraint)
        dist::ConstraintOp(tensor.constraint).setUnfactoredLayout(layouts.toAttr(tensor.layout));
      else if (tensor.hasGained)
        layouts.set(tensor.value, tensor.layout);
    }
  }

  /// Decomposes the composites that need a split dimension whole. Returns whether there were any.
  FailureOr<bool> decomposeComposites() {
    bool changed = false;
    for (Link &link : links) {
      auto composite = dyn_cast<CompositeOpInterface>(link.op);
      if (!composite || !splitsDecomposingFactor(link))
        continue;
      OpBuilder builder(link.op);
      Value result = composite.decompose(builder);
      if (failed(replaceChecked(link.op, result, "decompose")))
        return failure();
      layouts.set(result, tensors[link.tensors.back()].layout);
      changed = true;
    }
    return changed;
  }

private:
  struct Tensor {
    Value value; ///< Null for the layout that a result is asked to have.
    Layout layout;
    bool isFixed;
    bool isParameter = false, hasGained = false;
    SmallVector<unsigned, 2> links;
    dist::ConstraintOp constraint; ///< If the value is its result.
    dist::AxesAttr confined;       ///< The axes that an argument does not take.
    std::optional<unsigned> expertDim;
  };
  struct Link {
    Operation *op;
    ShardingRule rule;
    SmallVector<unsigned> tensors;
    Axes confined;
    bool reduces = false, isQueued = false;
  };

  void addTensor(Value value, bool isFixed) {
    idOf[value] = tensors.size();
    std::optional<NamedTensor> named = NamedTensor::of(value);
    tensors.push_back({value, layouts.get(value), isFixed, named && named->isParameter()});
    if (named)
      tensors.back().confined = cast_or_null<dist::AxesAttr>(named->get(attr::confine));
    if (auto constraint = tensors.back().constraint = value.getDefiningOp<dist::ConstraintOp>())
      for (int64_t own : constraint.getPriorities().value_or(ArrayRef<int64_t>()))
        if (own > 0)
          waiting[own].push_back(tensors.size() - 1);
  }

  bool isWaiting(const Tensor &tensor, unsigned dim) const {
    dist::ConstraintOp constraint = tensor.constraint;
    return !waiting.empty() && constraint && constraint.priorityOf(dim) > priority;
  }

  bool mayGain(const Tensor &tensor, unsigned dim, Axis axis) const {
    if (tensor.constraint)
      return !isWaiting(tensor, dim) && layouts.mayGain(tensor.constraint, dim, axis);
    return !tensor.confined || !overlaps(layouts.fromAttr(tensor.confined), axis);
  }

  void addLink(Operation *op, ShardingRule rule, ArrayRef<unsigned> ids) {
    Link link{op, std::move(rule), SmallVector<unsigned>(ids)};
    if (auto axes = op->getAttrOfType<dist::AxesAttr>(attr::confine))
      link.confined = layouts.fromAttr(axes);
    link.reduces = llvm::any_of(link.rule.factors, [](const Factor &f) { return f.isReduced(); });
    for (unsigned id : ids)
      tensors[id].links.push_back(links.size());
    links.push_back(std::move(link));
  }

  void reachFixedPoint() {
    for (unsigned id : llvm::seq(links.size()))
      enqueue(id);
    drainQueues();
  }

  void drainQueues() {
    while (!queues[0].empty() || !queues[1].empty()) {
      std::deque<unsigned> &queue = queues[queues[0].empty() ? 1 : 0];
      Link &link = links[queue.front()];
      queue.pop_front();
      link.isQueued = false;
      for (unsigned factor : llvm::seq(link.rule.factors.size()))
        spread(link, factor);
    }
  }

  ArrayRef<Axis> offeredBy(const Tensor &tensor, unsigned dim) const {
    if (isWaiting(tensor, dim))
      return {};
    return ArrayRef(tensor.layout.dims[dim]).take_until([&](Axis axis) {
      // Experts stay where they are, on any other axis.
      if (dim == tensor.expertDim)
        return overlaps(storage, axis) && !(ep && overlaps(*ep, axis));
      return tensor.isParameter && overlaps(withheld, axis);
    });
  }

  void enqueue(unsigned id) {
    if (!std::exchange(links[id].isQueued, true))
      queues[links[id].reduces].push_back(id);
  }

  void spread(const Link &link, unsigned factor) {
    const Factor &traits = link.rule.factors[factor];
    // A bucket is where one layout ends and another begins.
    if (traits.kind == FactorKind::Whole || isa<dist::BucketOp>(link.op))
      return;
    SmallVector<std::pair<Tensor *, unsigned>, 4> members;
    Axes longest;
    for (auto [index, id] : llvm::enumerate(link.tensors))
      if (std::optional<unsigned> dim = link.rule.dimOf(index, factor)) {
        members.emplace_back(&tensors[id], *dim);
        if (ArrayRef<Axis> axes = offeredBy(tensors[id], *dim); axes.size() > longest.size())
          longest.assign(axes);
      }

    for (auto [tensor, dim] : members) {
      Axes &axes = tensor->layout.dims[dim];
      size_t before = axes.size();
      if (tensor->isFixed || ArrayRef(longest).take_front(before) != ArrayRef(axes))
        continue;
      for (Axis axis : ArrayRef(longest).drop_front(before)) {
        // A rank holds its arguments for all the microbatches.
        if ((axis == time && isa<BlockArgument>(tensor->value)) || tensor->layout.uses(axis) ||
            overlaps(link.confined, axis) || !mayGain(*tensor, dim, axis) ||
            (traits.even && traits.size % (numPieces(axes) * axis.size) != 0))
          break;
        axes.push_back(axis);
      }
      tensor->hasGained |= axes.size() > before;
      if (axes.size() > before)
        for (unsigned id : tensor->links)
          enqueue(id);
    }
  }

  bool splitsDecomposingFactor(const Link &link) const {
    for (unsigned operand : llvm::seq(link.rule.numOperands))
      for (auto [factor, axes] :
           llvm::zip_equal(link.rule.tensors[operand], tensors[link.tensors[operand]].layout.dims))
        if (link.rule.factors[factor].decomposes && !axes.empty())
          return true;
    return false;
  }

  func::FuncOp model;
  LayoutTable layouts;
  std::optional<Axis> time;
  Axes storage;
  std::optional<Axis> ep;
  DenseMap<Value, unsigned> idOf;
  std::vector<Tensor> tensors;
  std::vector<Link> links;
  std::deque<unsigned> queues[2];
  Axes withheld; ///< Axes that parameters do not pass on.
  /// For each priority after the first, the constraints' results that have a dimension of it.
  std::map<int64_t, SmallVector<unsigned>> waiting;
  int64_t priority = 0;
};

struct Propagate : ModelPass<impl::PropagatePassBase<Propagate>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    // Each round lets axes pass the composites that the last one opened. The cap keeps a long chain
    // of them linear; those that remain gather their operand.
    constexpr unsigned maxRounds = 4;
    for (unsigned round = 1;; ++round) {
      Propagation propagation(model);
      propagation.run();
      const FailureOr<bool> changed =
          round < maxRounds ? propagation.decomposeComposites() : FailureOr<bool>(false);
      if (failed(changed))
        return failure();
      if (!*changed)
        break;
    }
    // A constraint on a value that nothing reads has had its say, and the value is not computed.
    if (!model.getOps<dist::ConstraintOp>().empty())
      eraseDeadOps(model, isConstraint);
    return success();
  }
};

} // namespace
} // namespace kerf
