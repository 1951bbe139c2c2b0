// Afterwards `tp` splits every weight, in the way that communicates least.
//
// The rules join dimensions into classes. In `down(gelu(up(x)))` the rows of `up`, the hidden
// activations and the columns of `down` are one class. Splitting a class splits all its weights,
// and costs a collective at each op that reduces it or needs it whole: here one all-reduce after
// `down`, which is Megatron's column-then-row pair. Attention's heads and the vocabulary are
// classes too. A weight in no chosen class is split alone, and its result is put together at once.
//
// The pass seeds only parameters. Propagation then follows the same classes.

#include "CostModel.h"
#include "DimClasses.h"
#include "ModelPass.h"
#include "Weights.h"

#include "kerf/Dialect/Roles.h"

namespace kerf {
#define GEN_PASS_DEF_SOLVETPPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

/// Costs are in bytes, leaving out the ring's common factor (n - 1) / n. These two break ties.
constexpr double replicationCost = 1, idleRankCost = 0.5;

double resultBytes(Operation *op) { return bytesOf(op->getResult(0)); }

bool mayTake(NamedTensor weight, const LayoutTable &layouts, Axis tp) {
  auto confined = cast_or_null<dist::AxesAttr>(weight.get(attr::confine));
  return !weight.get(attr::fixed) && !(confined && overlaps(layouts.fromAttr(confined), tp));
}

/// The weights whose constraints say what `tp` does with them.
llvm::MapVector<Value, Weight::Use> findBoundWeights(func::FuncOp model, const LayoutTable &layouts,
                                                     Axis tp) {
  auto found = findConstrainedWeights(model);
  found.remove_if([&](const auto &entry) {
    auto constraint = cast<dist::ConstraintOp>(entry.second.op);
    return llvm::any_of(entry.second.factors,
                        [&](unsigned dim) { return layouts.mayGain(constraint, dim, tp); });
  });
  return found;
}

class Solver {
public:
  Solver(func::FuncOp model, const LayoutTable &layouts, Axis tp)
      : model(model), layouts(layouts), tp(tp), constants(findConstants(model)),
        classes(
            model, [&](const Factor &factor) { return canSplit(factor); }, constants),
        weights(findWeights(model)), constrained(findBoundWeights(model, layouts, tp)),
        facts(classes.size()), costs(classes.size()) {}

  /// Returns whether there was any weight to split.
  bool run() {
    for (const Weight &weight : weights)
      for (unsigned dim : llvm::seq(rankOf(weight.value))) {
        ClassFacts &fact = facts[classes.of(weight.value, dim)];
        fact.weights.push_back(&weight);
        fact.isBarred |= !seededDim(weight.value) && isReadWhole(weight, dim);
      }
    for (Operation &op : model.front().without_terminator())
      priceOp(&op);
    for (dist::ConstraintOp constraint : model.getOps<dist::ConstraintOp>())
      priceConstraint(constraint);
    respectInputsAndSeeds();
    for (const Weight &weight : weights)
      costs.addIfNoneChosen(classesAround(weight), splitAlone(weight).cost);
    for (auto [id, fact] : llvm::enumerate(facts))
      if (!fact.weights.empty())
        costs.addIfChosen(id, fact.isBarred ? INFINITY
                                            : fact.gathered + 2 * fact.reduced +
                                                  idleRankCost * shareOf(id).idle);
    seed(costs.minimize());
    return !weights.empty();
  }

private:
  struct ClassFacts {
    SmallVector<const Weight *, 0> weights; ///< A class without any is never chosen.
    double gathered = 0, reduced = 0;       ///< Bytes.
    SmallVector<Operation *, 0> ops, reducers;
    bool isBarred = false;
  };

  bool canSplit(const Factor &factor) const {
    // Whole experts would leave the ranks' loads to the router.
    if (factor.kind == FactorKind::Whole || factor.routed)
      return factor.decomposes;
    return !factor.even || factor.size % tp.size == 0;
  }

  /// Whether a split would only gather the weight again, as for the taps of a convolution.
  bool isReadWhole(const Weight &weight, unsigned dim) const {
    return llvm::any_of(weight.uses, [&](const Weight::Use &use) {
      return !canSplit(use.rule.factors[use.factors[dim]]);
    });
  }

  bool isCandidate(unsigned id) const { return !facts[id].weights.empty(); }

  /// For each factor, its class, if that is a candidate and the factor can be split.
  SmallVector<std::optional<unsigned>> classesOf(Operation *op, const ShardingRule &rule) const {
    SmallVector<std::optional<unsigned>> ids(rule.factors.size());
    for (auto [tensor, factors] : llvm::enumerate(rule.tensors))
      for (auto [dim, factor] : llvm::enumerate(factors))
        if (unsigned id = classes.of(tensorOf(op, tensor), dim);
            isCandidate(id) && canSplit(rule.factors[factor]))
          ids[factor] = id;
    return ids;
  }

  void priceOp(Operation *op) {
    std::optional<ShardingRule> rule = getShardingRule(op);
    for (auto [index, operand] : llvm::enumerate(op->getOperands()))
      for (unsigned dim : llvm::seq(rankOf(operand)))
        if (!rule || !canSplit(rule->factors[rule->tensors[index][dim]]))
          facts[classes.of(operand, dim)].gathered += bytesOf(operand);
    if (!rule)
      return;

    SmallVector<std::optional<unsigned>> ids = classesOf(op, *rule);
    for (auto [index, id] : llvm::enumerate(ids)) {
      if (!id)
        continue;
      ClassFacts &fact = facts[*id];
      const Factor &factor = rule->factors[index];
      fact.ops.push_back(op);
      if (factor.isReduced() || factor.decomposes) {
        // A composite that decomposes sends two statistics for each of its rows.
        fact.reduced += resultBytes(op) * (factor.decomposes ? 2.0 / factor.size : 1);
        fact.reducers.push_back(op);
      }
      for (std::optional<unsigned> other : ArrayRef(ids).take_front(index))
        if (other)
          costs.forbidTogether(*id, *other);
    }
  }

  /// The value is moved unless tp splits it where the constraint does, and nowhere else.
  void priceConstraint(dist::ConstraintOp result) {
    const Layout layout = layouts.get(result);
    for (auto [dim, axes] : llvm::enumerate(layout.dims))
      if (const unsigned id = classes.of(result, dim); !overlaps(axes, tp))
        facts[id].gathered += layouts.mayGain(result, dim, tp) ? 0 : bytesOf(result);
      else if (isCandidate(id))
        costs.addIfNoneChosen(id, bytesOf(result));
  }

  /// Whether the user has chosen the layout of `weight`.
  bool isSettled(Value weight) const {
    return !mayTake(*NamedTensor::of(weight), layouts, tp) || constrained.contains(weight);
  }

  /// The dimension that a seed splits over tp, if any.
  std::optional<unsigned> seededDim(Value value) const {
    for (auto [dim, axes] : llvm::enumerate(layouts.get(value).dims))
      if (overlaps(axes, tp))
        return dim;
    return std::nullopt;
  }

  /// tp splits no batch, and gathers no weight that was split before.
  void respectInputsAndSeeds() {
    for (BlockArgument argument : model.getArguments()) {
      NamedTensor tensor = *NamedTensor::of(argument);
      std::optional<unsigned> seeded = tensor.isWeight() ? seededDim(argument) : std::nullopt;
      for (auto [dim, source] : llvm::enumerate(tensor.view().getDims())) {
        bool isBatch = tensor.isInput() && source == 0 && tensor.view().getShape().size() > 1;
        bool isElsewhere = seeded && source != tensor.view().getDims()[*seeded];
        facts[classes.of(argument, dim)].isBarred |= isBatch || isElsewhere;
      }
    }
  }

  /// The candidates that split the work of an op that uses `weight`.
  SmallVector<unsigned> classesAround(const Weight &weight) const {
    llvm::SmallSetVector<unsigned, 8> ids;
    for (unsigned dim : llvm::seq(rankOf(weight.value)))
      ids.insert(classes.of(weight.value, dim));
    for (const Weight::Use &use : weight.uses)
      for (std::optional<unsigned> id : classesOf(use.op, use.rule))
        if (id)
          ids.insert(*id);
    return llvm::to_vector(ids);
  }

  struct LoneSplit {
    std::optional<unsigned> dim;
    double cost;
  };

  LoneSplit splitAlone(const Weight &weight) const {
    std::optional<unsigned> seeded = seededDim(weight.value);
    if (!seeded && (weight.isMinor || isSettled(weight.value)))
      return {std::nullopt, replicationCost};
    LoneSplit best{std::nullopt, INFINITY};
    for (auto [dim, size] : llvm::enumerate(shapeOf(weight.value))) {
      if (!seeded && isReadWhole(weight, dim))
        continue;
      double bytes = 0;
      for (const Weight::Use &use : weight.uses)
        bytes += resultBytes(use.op) * (use.rule.factors[use.factors[dim]].isReduced() ? 2 : 1);
      // Padding is sent too. A lone split must also lose a tie with a class.
      double cost = bytes * pieceSize(size, tp) * tp.size / size + replicationCost;
      if (cost < best.cost && seeded.value_or(dim) == dim)
        best = {dim, cost};
    }
    return best.dim ? best : LoneSplit{std::nullopt, replicationCost};
  }

  /// How a class uses tp. With fewer key heads than ranks, it takes the major part of the axis,
  /// and the query groups, which go wherever it goes, take the minor part.
  struct Share {
    Axis major;
    std::optional<unsigned> companion;
    double idle; ///< The part of the ranks' work on its weights that is padding or repetition.
  };

  bool accompanies(unsigned other, unsigned id) const {
    auto within = [](ArrayRef<Operation *> some, ArrayRef<Operation *> all) {
      return some.size() <= all.size() &&
             std::includes(all.begin(), all.end(), some.begin(), some.end(),
                           [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
    };
    const ClassFacts &fact = facts[other];
    return other != id && fact.gathered == 0 && !fact.isBarred &&
           within(fact.reducers, facts[id].reducers) && within(fact.ops, facts[id].ops);
  }

  Share shareOf(unsigned id) const {
    auto evaluate = [&](int64_t major, std::optional<unsigned> companion) {
      double whole = 0, local = 0;
      for (const Weight *weight : facts[id].weights) {
        double piece = 1;
        for (auto [dim, size] : llvm::enumerate(shapeOf(weight->value))) {
          unsigned own = classes.of(weight->value, dim);
          piece *= llvm::divideCeil(size, own == id          ? major
                                          : own == companion ? tp.size / major
                                                             : 1);
        }
        whole += typeOf(weight->value).getNumElements();
        local += piece;
      }
      return Share{{tp.index, major, tp.size / major}, companion, 1 - whole / (local * tp.size)};
    };
    Share best = evaluate(tp.size, std::nullopt);
    if (best.idle == 0)
      return best;
    llvm::SmallSetVector<unsigned, 4> others;
    for (const Weight *weight : facts[id].weights)
      for (unsigned dim : llvm::seq(rankOf(weight->value)))
        others.insert(classes.of(weight->value, dim));
    for (unsigned other : others)
      if (accompanies(other, id))
        for (int64_t major = tp.size - 1; major >= 1; --major)
          if (tp.size % major == 0)
            if (Share share = evaluate(major, other); share.idle < best.idle)
              best = share;
    return best;
  }

  void seed(const BitVector &chosen) {
    DenseMap<unsigned, Axis> axisOf;
    for (unsigned id : chosen.set_bits()) {
      Share share = shareOf(id);
      if (share.major.size > 1)
        axisOf[id] = share.major;
      if (share.companion)
        axisOf[*share.companion] = {tp.index, share.major.stride};
    }
    DenseMap<Value, unsigned> loneDim;
    for (const Weight &weight : weights) {
      std::optional<unsigned> dim = splitAlone(weight).dim;
      if (!dim || llvm::any_of(classesAround(weight), [&](unsigned id) { return chosen[id]; }))
        continue;
      loneDim[weight.value] = *dim;
      for (const Weight::Use &use : weight.uses)
        use.op->setDiscardableAttr(attr::confine, layouts.toAttr(ArrayRef(tp)));
    }

    SignatureEditor editor(model);
    for (BlockArgument argument : model.getArguments()) {
      NamedTensor tensor = *NamedTensor::of(argument);
      Layout layout = layouts.get(argument);
      if (!tensor.isWeight() || isSettled(argument) || layout.uses(tp))
        continue;
      for (auto [dim, axes] : llvm::enumerate(layout.dims))
        if (auto found = axisOf.find(classes.of(argument, dim));
            found != axisOf.end() && !layout.uses(found->second))
          axes.push_back(found->second);
      if (auto found = loneDim.find(argument); found != loneDim.end())
        layout.dims[found->second].push_back(tp);
      if (!layout.uses(tp))
        continue;
      editor.set(tensor.position(), attr::layout, layouts.toAttr(layout));
      editor.set(tensor.position(), attr::seed,
                 dist::SeedAttr::get(model.getContext(), SeedKind::TpSolver));
    }
  }

  func::FuncOp model;
  const LayoutTable &layouts;
  Axis tp;
  DenseSet<Value> constants;
  DimClasses classes;
  std::vector<Weight> weights;
  llvm::MapVector<Value, Weight::Use> constrained;
  std::vector<ClassFacts> facts;
  CostModel costs;
};

/// The rows are the dimension that the indices look up.
void seedTablesByRows(func::FuncOp model, const LayoutTable &layouts, Axis tp) {
  SignatureEditor editor(model);
  const auto constrained = findBoundWeights(model, layouts, tp);
  for (const Weight &weight : findWeights(model)) {
    NamedTensor tensor = *NamedTensor::of(weight.value);
    Layout layout = layouts.get(weight.value);
    for (const Weight::Use &use : weight.uses)
      for (auto [dim, factor] : llvm::enumerate(use.factors))
        if (use.rule.weightUse == WeightUse::Table && use.rule.factors[factor].isReduced() &&
            mayTake(tensor, layouts, tp) && !constrained.contains(weight.value) &&
            !layout.uses(tp)) {
          layout.dims[dim].push_back(tp);
          editor.set(tensor.position(), attr::layout, layouts.toAttr(layout));
          editor.set(tensor.position(), attr::seed,
                     dist::SeedAttr::get(model.getContext(), SeedKind::Backend));
        }
  }
}

struct SolveTp : ModelPass<impl::SolveTpPassBase<SolveTp>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    LayoutTable layouts(model);
    std::optional<Axis> tp = findRole(model, AxisRole::Tensor);
    if (tablesByRows && tp && tp->size > 1)
      seedTablesByRows(model, layouts, *tp);
    auto isSplit = [&](Value value) { return layouts.get(value).uses(*tp); };
    if (!tp || tp->size == 1 || Solver(model, layouts, *tp).run() ||
        llvm::any_of(model.getArguments(), isSplit) ||
        llvm::any_of(model.getOps<dist::ConstraintOp>(), isSplit))
      return success();
    emitWarning(UnknownLoc::get(&getContext()),
                "the model multiplies by no weight, so every rank of 'tp' repeats the same work")
            .attachNote()
        << "split an input over it with a layout map, or use 'dp'"
        << (llvm::none_of(NamedTensor::all(model), std::mem_fn(&NamedTensor::isParameter))
                ? "; if some arguments are weights, name them with --parameters"
                : "");
    return success();
  }
};

} // namespace
} // namespace kerf
