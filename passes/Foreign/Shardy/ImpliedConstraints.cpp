// A forward walk finds the layouts that follow from fixed arguments and closed constraints, through
// ops whose operands agree. Propagation also runs backwards, so a second walk finds the values that
// a reader could give more axes. The last constraint before such a reader stays.

#include "ImpliedConstraints.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Model.h"

namespace kerf::foreign {
namespace {

struct Known {
  /// Nothing for a dimension that a constant or a broadcast gives, in whatever layout is asked.
  SmallVector<std::optional<Axes>, 4> dims;
  bool isConstant = false, isBroadcast = false;

  static Known exactly(const Layout &layout) { return {{layout.dims.begin(), layout.dims.end()}}; }

  bool isExact() const { return !llvm::is_contained(dims, std::nullopt); }
  bool allows(const Layout &layout) const {
    return llvm::all_of(llvm::seq(dims.size()),
                        [&](size_t dim) { return !dims[dim] || *dims[dim] == layout.dims[dim]; });
  }
};

class Implications {
public:
  explicit Implications(func::FuncOp model) : model(model), layouts(model) {}

  void run() {
    for (BlockArgument argument : model.getArguments())
      if (NamedTensor::of(argument)->get(attr::fixed))
        known[argument] = Known::exactly(layouts.get(argument));
    for (Operation &op : model.front().without_terminator())
      if (auto constraint = dyn_cast<dist::ConstraintOp>(op))
        visit(constraint);
      else
        visit(&op);

    DenseSet<Value> unsettled;
    for (OpOperand &result : model.front().getTerminator()->getOpOperands()) {
      const std::optional<Layout> wanted = layouts.getResult(model, result.getOperandNumber());
      if (auto own = known.find(result.get());
          own == known.end() || (wanted ? !own->second.allows(*wanted) : !own->second.isExact()))
        unsettled.insert(result.get());
    }
    auto isUnsettled = [&](Value value) { return unsettled.contains(value); };
    for (Operation &op :
         llvm::make_early_inc_range(llvm::drop_begin(llvm::reverse(model.front())))) {
      const bool isSettled = llvm::none_of(op.getResults(), isUnsettled);
      if (!agreeing.contains(&op) || !(isSettled || isa<dist::ConstraintOp>(op)))
        unsettled.insert_range(op.getOperands());
      if (isSettled && implied.contains(&op)) {
        op.replaceAllUsesWith(op.getOperands());
        op.erase();
      }
    }
  }

private:
  void visit(dist::ConstraintOp constraint) {
    if (constraint.getOpen() || constraint.getPriorities())
      return;
    const Layout layout = layouts.get(constraint);
    Known result = Known::exactly(layout);
    Value input = constraint.getInput();
    if (auto own = known.find(input); own != known.end() && own->second.allows(layout)) {
      agreeing.insert(constraint);
      // Another reader of the input might give it more axes, unless it cannot take any.
      const bool isAlone = input.hasOneUse() || isa<BlockArgument>(input);
      const bool isCheap = own->second.isConstant || own->second.isBroadcast;
      if (!constraint.getSeed() && (isCheap || (isAlone && own->second.isExact()))) {
        implied.insert(constraint);
        result = own->second;
      }
    }
    known[constraint] = result;
  }

  void visit(Operation *op) {
    if (!llvm::all_of(op->getOperands(), [&](Value operand) { return known.contains(operand); }))
      return;
    if (llvm::all_of(op->getOperands(), [&](Value operand) { return known[operand].isConstant; })) {
      agreeing.insert(op);
      for (Value result : op->getResults())
        if (auto type = dyn_cast<RankedTensorType>(result.getType()))
          known[result] = {SmallVector<std::optional<Axes>, 4>(type.getRank()), true};
      return;
    }
    const std::optional<ShardingRule> rule = getShardingRule(op);
    if (!rule || rule->numOperands != op->getNumOperands())
      return;
    SmallVector<std::optional<Axes>> axesOf(rule->factors.size());
    for (auto [operand, factors] : llvm::zip(op->getOperands(), rule->tensors))
      for (auto [axes, factor] : llvm::zip_equal(known[operand].dims, factors)) {
        if (axes && axesOf[factor].value_or(*axes) != *axes)
          return;
        if (axes)
          axesOf[factor] = axes;
      }
    Axes used;
    for (auto [factor, axes] : llvm::zip_equal(rule->factors, axesOf)) {
      if ((factor.kind == FactorKind::Whole || factor.size == 1) && !axes)
        axes.emplace();
      for (Axis axis : axes.value_or(Axes())) {
        if (factor.kind == FactorKind::Whole || overlaps(used, axis) ||
            (factor.even && !dividesEvenly(factor.size, *axes)))
          return;
        used.push_back(axis);
      }
    }
    agreeing.insert(op);
    for (auto [result, factors] :
         llvm::zip_equal(op->getResults(), ArrayRef(rule->tensors).drop_front(rule->numOperands)))
      known[result] = {llvm::map_to_vector<4>(factors, [&](unsigned at) { return axesOf[at]; }),
                       false, rule->isExpansion()};
  }

  func::FuncOp model;
  LayoutTable layouts;
  DenseMap<Value, Known> known;
  /// The ops that need no operand moved, and the constraints among them that add nothing.
  DenseSet<Operation *> agreeing, implied;
};

} // namespace

void dropImpliedConstraints(func::FuncOp model) { Implications(model).run(); }

} // namespace kerf::foreign
