#include "Weights.h"

#include "kerf/Dialect/Dist.h"

namespace kerf {

static int64_t elementsOf(Value value) { return typeOf(value).getNumElements(); }

/// The use of a weight that operand number `operand` of `op` is, looking through the casts, scales
/// and transposes that leave a weight's dimensions as they are.
static std::optional<std::pair<BlockArgument, Weight::Use>>
traceToWeight(Operation *op, const ShardingRule &rule, unsigned operand,
              const DenseSet<Value> &constants) {
  Value value = op->getOperand(operand);
  SmallVector<unsigned> factors = rule.tensors[operand];
  while (Operation *source = value.getDefiningOp()) {
    std::optional<ShardingRule> inner = getShardingRule(source);
    auto inputs = llvm::filter_to_vector(llvm::seq(source->getNumOperands()), [&](unsigned index) {
      return !constants.contains(source->getOperand(index));
    });
    if (!inner || inputs.size() != 1 || source->getNumResults() != 1)
      return std::nullopt;
    SmallVector<unsigned> moved;
    for (unsigned factor : inner->tensors[inputs[0]]) {
      std::optional<unsigned> dim = inner->dimOf(inner->numOperands, factor);
      if (!dim || inner->factors[factor].kind != FactorKind::Parallel ||
          inner->factors[factor].even)
        return std::nullopt;
      moved.push_back(factors[*dim]);
    }
    factors = moved;
    value = source->getOperand(inputs[0]);
  }
  if (!NamedTensor::of(value)->isWeight())
    return std::nullopt;
  return std::pair(cast<BlockArgument>(value), Weight::Use{op, rule, factors});
}

/// Whether a lookup's indices are an input's own numbers, as tokens are and positions seldom are.
static bool readsInput(const Weight::Use &use) {
  return llvm::any_of(use.op->getOperands().drop_front(), [](Value index) {
    while (index.getDefiningOp() && index.getDefiningOp()->getNumOperands() == 1 &&
           kindOf(index.getDefiningOp()) != OpKind::Scan)
      index = index.getDefiningOp()->getOperand(0);
    return isa<BlockArgument>(index);
  });
}

std::vector<Weight> findWeights(func::FuncOp model) {
  DenseSet<Value> constants = findConstants(model), fromInputs;
  for (BlockArgument argument : model.getArguments())
    if (NamedTensor::of(argument)->isInput())
      fromInputs.insert(argument);

  llvm::MapVector<BlockArgument, Weight> weights;
  DenseMap<Value, int64_t> largestReader; // For an activation: the largest weight applied to it.
  auto standing = [](const Weight::Use &use, int64_t size) {
    return std::pair(readsInput(use), size);
  };
  std::pair<bool, int64_t> largestTable;
  for (Operation &op : model.front()) {
    if (llvm::none_of(op.getOperands(),
                      [&](Value operand) { return fromInputs.contains(operand); }))
      continue;
    fromInputs.insert_range(op.getResults());
    std::optional<ShardingRule> rule = getShardingRule(&op);
    if (!rule || rule->weightUse == WeightUse::None)
      continue;
    bool isTable = rule->weightUse == WeightUse::Table;
    for (unsigned operand : llvm::seq(isTable ? 1 : rule->numOperands)) {
      auto traced = traceToWeight(&op, *rule, operand, constants);
      if (!traced)
        continue;
      auto &[value, use] = *traced;
      // A depthwise convolution sums over its taps alone, which stay whole.
      auto isReduced = [&](unsigned factor) {
        return rule->factors[factor].isReduced() ||
               (!rule->windows.empty() && !rule->dimOf(rule->numOperands, factor));
      };
      if (llvm::none_of(use.factors, isReduced) || llvm::all_of(use.factors, isReduced))
        continue;
      weights[value].value = value;
      weights[value].uses.push_back(use);
      if (isTable && rankOf(value) == 2)
        largestTable = std::max(largestTable, standing(use, elementsOf(value)));
      for (Value other : isTable ? ValueRange() : op.getOperands())
        largestReader[other] = std::max(largestReader[other], elementsOf(value));
    }
  }

  std::vector<Weight> found;
  for (auto &[value, weight] : weights) {
    int64_t size = elementsOf(value);
    auto isLookup = [](const Weight::Use &use) { return use.rule.weightUse == WeightUse::Table; };
    // Beside the vocabulary, position and token-type tables are not worth a collective.
    if (rankOf(value) == 2 && llvm::all_of(weight.uses, [&](const Weight::Use &use) {
          return isLookup(use) && standing(use, 2 * size) < largestTable;
        }))
      continue;
    weight.isMinor = llvm::all_of(weight.uses, [&](const Weight::Use &use) {
      return !isLookup(use) && llvm::any_of(use.op->getOperands(), [&](Value operand) {
        return largestReader.lookup(operand) >= 4 * size &&
               elementsOf(operand) >= 2 * elementsOf(use.op->getResult(0));
      });
    });
    found.push_back(std::move(weight));
  }
  return found;
}

SmallVector<int64_t> findStackDims(ViewAttr view) {
  SmallVector<int64_t> dims;
  for (auto [dim, size] : llvm::enumerate(view.getShape()))
    if (size > 1 && !llvm::is_contained(view.getDims(), dim))
      dims.push_back(int64_t(dim));
  return dims;
}

llvm::MapVector<Value, Weight::Use> findConstrainedWeights(func::FuncOp model) {
  llvm::MapVector<Value, Weight::Use> found;
  if (model.getOps<dist::ConstraintOp>().empty())
    return found;
  const DenseSet<Value> constants = findConstants(model);
  for (dist::ConstraintOp constraint : model.getOps<dist::ConstraintOp>())
    if (auto traced = traceToWeight(constraint, constraint.getShardingRule(), 0, constants))
      found.try_emplace(traced->first, traced->second);
  return found;
}

llvm::MapVector<Value, unsigned> findExpertStacks(func::FuncOp model) {
  SetVector<std::pair<Value, unsigned>> dims;
  auto addOperands = [&](Operation *op, const ShardingRule &rule, unsigned factor) {
    for (auto [index, operand] : llvm::enumerate(op->getOperands()))
      if (std::optional<unsigned> dim = rule.dimOf(index, factor))
        dims.insert({operand, *dim});
  };
  for (Operation &op : model.front())
    if (std::optional<ShardingRule> rule = op.getNumOperands() > 2 && kindOf(&op) == OpKind::Matmul
                                               ? getShardingRule(&op)
                                               : std::nullopt)
      for (auto [index, factor] : llvm::enumerate(rule->factors))
        if (factor.routed)
          addOperands(&op, *rule, index);

  llvm::MapVector<Value, unsigned> stacks;
  for (size_t next = 0; next < dims.size(); ++next) {
    const auto [value, dim] = dims[next];
    Operation *op = value.getDefiningOp();
    if (!op && NamedTensor::of(value)->isParameter())
      stacks.try_emplace(value, dim);
    if (std::optional<ShardingRule> rule =
            op && op->getNumResults() == 1 ? getShardingRule(op) : std::nullopt)
      if (const unsigned factor = rule->tensors.back()[dim];
          rule->factors[factor].kind == FactorKind::Parallel)
        addOperands(op, *rule, factor);
  }
  return stacks;
}

} // namespace kerf
