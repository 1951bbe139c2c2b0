#include "Origins.h"

#include "BackwardSlice.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/Roles.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/Statistics.h"

namespace kerf {

static bool usesAny(const Layout &layout, ArrayRef<Axis> axes) {
  return llvm::any_of(axes, [&](Axis axis) { return layout.uses(axis); });
}

bool Origin::operator==(const Origin &other) const {
  if (!tensor || !other.tensor)
    return !tensor && !other.tensor && constraint == other.constraint && seed == other.seed;
  return seed == other.seed && tensor->isOutput() == other.tensor->isOutput() &&
         tensor->name() == other.tensor->name();
}

Origins::Origins(func::FuncOp model)
    : layouts(model), weightValues(findWeightValues(model)), model(model),
      contextAxis(findRole(model, AxisRole::Context)) {
  DenseMap<std::pair<Attribute, Attribute>, Value> weights;
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isWeight())
      weights[{tensor.get(attr::param), tensor.view()}] = tensor.value();
    else if (Attribute name = tensor.get(attr::gradient))
      weightOf[tensor.value()] = weights.lookup({name, tensor.view()});
  if (weightOf.empty())
    return;
  const DenseSet<Value> forward = findForwardValues(model, /*trains=*/true);
  for (Operation &op : llvm::reverse(model.front().without_terminator())) {
    if (!givesAnyOf(op, forward))
      later.insert(&op);
    if (op.getNumResults() != 1 ||
        !(isa<dist::TransferOp>(op) || definedBy(op.getResult(0), Function::Add)))
      continue;
    if (Value weight = weightOf.lookup(op.getResult(0)))
      for (Value term : op.getOperands())
        weightOf.try_emplace(term, weight);
  }
}

bool Origins::isContext(ArrayRef<Axis> axes) const {
  return contextAxis && !axes.empty() &&
         llvm::all_of(axes, [&](Axis axis) { return axis.index == contextAxis->index; });
}

StringRef Origins::phaseOf(Operation *op) const {
  switch (scopeOf(op).phase()) {
  case StepPhase::Optimizer:
    return "for the gradients' norm, ";
  case StepPhase::Statistics:
    return "for the statistics, ";
  case StepPhase::Model:
  case StepPhase::Loss:
    return later.contains(op) ? "in the backward pass, " : "";
  }
  llvm_unreachable("the switch has every phase");
}

Origin Origins::ofTensor(NamedTensor tensor, ArrayRef<Axis> axes) const {
  const dist::SeedAttr seed = seedOf(tensor);
  const std::optional<Axis> ep = findRole(model, AxisRole::Expert);
  if (!seed ||
      !(seed.getWithFsdp() || (seed.getKind() == SeedKind::TpSolver && ep && overlaps(axes, *ep))))
    return {tensor, seed};
  // Two choices made this layout, and the axes say which one is meant.
  const std::string storage = nameStorage(model, axes);
  return {tensor, !storage.empty()
                      ? dist::SeedAttr::get(seed.getContext(), SeedKind::Axis, storage)
                      : dist::SeedAttr::get(seed.getContext(), seed.getKind(), seed.getName())};
}

std::optional<Origin> Origins::find(const Known &known, ArrayRef<Axis> axes) {
  for (Axis axis : llvm::reverse(axes))
    for (const auto &[index, origin] : known)
      if (index == axis.index)
        return origin;
  return std::nullopt;
}

void Origins::add(Operation *op, const OpSplit &split, IsSplit isSplit) {
  Known known;
  // The tokens that a mixture gathers go back to where they were, for the reason that they had.
  for (Axis axis : split.axesOfExperts())
    if (std::optional<Origin> origin = findUpstream(op->getOperand(0), axis))
      known.emplace_back(axis.index, *origin);
  // A dense layer's weight comes last, and says more than its input does.
  for (OpOperand &operand : llvm::reverse(op->getOpOperands())) {
    const Layout needed = split.layoutOf(operand.getOperandNumber());
    for (auto [dim, axes] : llvm::enumerate(needed.dims))
      for (Axis axis : axes)
        if (!find(known, axis) && isSplit(operand.get(), dim, axis))
          if (std::optional<Origin> origin = findUpstream(operand.get(), axis))
            known.emplace_back(axis.index, *origin);
  }
  if (!known.empty())
    ops[op] = std::move(known);
  noteSequence(op, split);
}

/// Sequence parallelism confines `tp` at each row-parallel layer, whose sum it wants split. The
/// backward pass mirrors that.
void Origins::noteSequence(Operation *op, const OpSplit &split) {
  auto confined = op->getAttrOfType<dist::AxesAttr>(attr::confine);
  const std::optional<Axis> axis = confined ? layouts.fromAttr(confined).back() : sequenceAxis;
  if (!axis || op->getNumResults() != 1 || !split.uses(*axis))
    return;
  const Layout own = split.layoutOf(op->getNumOperands()), wanted = layouts.get(op->getResult(0));
  for (auto [dim, has, wants] : llvm::enumerate(own.dims, wanted.dims))
    if (!overlaps(has, *axis) && overlaps(wants, *axis) &&
        (confined || overlaps(own.pending, *axis))) {
      sequenceAxis = axis;
      onSequence[op->getResult(0)] = dim;
    }
}

void Origins::addBucket(dist::BucketOp bucket) {
  Value weight = weightOf.lookup(bucket);
  Known known;
  for (unsigned index : llvm::seq(layouts.mesh().numAxes()))
    if (std::optional<Origin> origin =
            findUpstream(weight ? weight : bucket.getInput(), layouts.mesh().axis(index)))
      known.emplace_back(index, *origin);
  ops[bucket] = std::move(known);
}

std::optional<Origin> Origins::ofOp(Operation *op, ArrayRef<Axis> axes) const {
  if (isModelsConstraint(op))
    return Origin{.constraint = op};
  auto known = ops.find(op);
  return known == ops.end() ? std::nullopt : find(known->second, axes);
}

std::optional<Origin> Origins::findUpstream(Value value, ArrayRef<Axis> axes) const {
  if (onSequence.contains(value) && overlaps(axes, *sequenceAxis))
    return Origin{};
  if (isContext(axes) && !(NamedTensor::of(value) && NamedTensor::of(value)->isParameter()))
    return Origin{
        .seed = dist::SeedAttr::get(model.getContext(), SeedKind::Axis, nameOf(AxisRole::Context))};
  if (Operation *op = value.getDefiningOp())
    return ofOp(op, axes);
  // An argument that only follows its users is no origin.
  const NamedTensor tensor = *NamedTensor::of(value);
  return tensor.get(attr::seed) && usesAny(layouts.get(value), axes)
             ? std::optional(ofTensor(tensor, axes))
             : std::nullopt;
}

std::optional<Origin> Origins::ofResult(unsigned index, ArrayRef<Axis> axes) const {
  const NamedTensor tensor = NamedTensor::result(model, index);
  if (tensor.get(attr::seed) && (axes.empty() || usesAny(*layouts.getResult(model, index), axes)))
    return ofTensor(tensor, axes);
  return std::nullopt;
}

/// Propagation also runs backwards, from a later weight or from an output.
std::optional<Origin> Origins::findDownstream(Value value, ArrayRef<Axis> axes,
                                              bool onlyEntries) const {
  constexpr unsigned maxVisited = 32;
  SmallVector<Value> near{value};
  for (unsigned next = 0; next < std::min<size_t>(near.size(), maxVisited); ++next)
    for (OpOperand &use : near[next].getUses()) {
      Operation *user = use.getOwner();
      if (user->hasTrait<OpTrait::IsTerminator>())
        if (std::optional<Origin> origin = ofResult(use.getOperandNumber(), axes))
          return origin;
      if (isModelsConstraint(user)) {
        // Propagation carries nothing else back through it.
        if (usesAny(layouts.get(user->getResult(0)), axes))
          return ofOp(user, axes);
        continue;
      }
      for (Value other : llvm::reverse(user->getOperands())) {
        // Through the casts and the gathers that lie between a weight and its layer.
        while (other.getDefiningOp() && other.getDefiningOp()->getNumOperands() == 1 &&
               !ops.contains(other.getDefiningOp()) &&
               !(isModelsConstraint(other.getDefiningOp()) && usesAny(layouts.get(other), axes)))
          other = other.getDefiningOp()->getOperand(0);
        if (std::optional<Origin> origin = findUpstream(other, axes);
            origin && (!onlyEntries || (origin->isEntry() && isa<BlockArgument>(other))))
          return origin;
      }
      llvm::append_range(near, user->getResults());
    }
  return std::nullopt;
}

bool Origins::isOnSequence(Value value, const Layout &layout, ArrayRef<Axis> axes) const {
  auto found = onSequence.find(value);
  return found != onSequence.end() && overlaps(axes, *sequenceAxis) &&
         overlaps(layout.dims[found->second], *sequenceAxis);
}

std::optional<Origin> Origins::ofValue(Value value, const Layout &layout,
                                       ArrayRef<Axis> axes) const {
  if (isOnSequence(value, layout, axes))
    return Origin{};
  Operation *op = value.getDefiningOp();
  if (std::optional<Origin> origin = op ? ofOp(op, axes) : findUpstream(value, axes))
    return origin;
  if (std::optional<Origin> origin = findDownstream(value, axes); origin || op)
    return origin;
  return ofTensor(*NamedTensor::of(value), axes);
}

std::optional<Origin> Origins::ofNeed(Operation *user, Value value, const Layout &layout,
                                      ArrayRef<Axis> axes) const {
  if (isOnSequence(value, layout, axes))
    return Origin{};
  if (!user->hasTrait<OpTrait::IsTerminator>()) {
    // An implicit constraint moves the value before its reader has been added.
    auto isImplicit = [](Value operand) {
      auto constraint = operand.getDefiningOp<dist::ConstraintOp>();
      return constraint && constraint.getImplicit();
    };
    if (!ops.contains(user) && llvm::any_of(user->getOperands(), isImplicit))
      for (Value other : llvm::reverse(user->getOperands()))
        if (std::optional<Origin> origin = findUpstream(other, axes); origin && !isImplicit(other))
          return origin;
    // The op may only be on the way to a layer that the map has placed.
    const std::optional<Origin> own = ofOp(user, axes);
    return own || user->getNumResults() == 0
               ? own
               : findDownstream(user->getResult(0), axes, /*onlyEntries=*/true);
  }
  auto operand = llvm::find(user->getOperands(), value);
  return operand == user->operand_end() ? std::nullopt
                                        : ofResult(operand - user->operand_begin(), {});
}

} // namespace kerf
