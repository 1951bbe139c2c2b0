#include "Causes.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Support/Formatting.h"

#include <set>

namespace kerf {

/// The model has no barriers but its constraints, so the user knows only what the others pass on.
static bool isHidden(Operation *op) { return isBarrier(op) && !isModelsConstraint(op); }

static std::string nameOf(Operation *op) {
  while (isHidden(op) && op->getOperand(0).getDefiningOp())
    op = op->getOperand(0).getDefiningOp();
  if (isHidden(op))
    return "the barrier";
  if (auto constraint = dyn_cast<dist::ConstraintOp>(op); constraint && constraint.getSeed())
    return describeSeed(constraint.getSeedAttr());
  if (auto place = isConstraint(op) ? op->getLoc()->findInstanceOf<FileLineColLoc>() : nullptr)
    return "the constraint on line " + std::to_string(place.getLine());
  if (op->hasTrait<OpTrait::IsTerminator>())
    return "the output";
  if (auto elementwise = dyn_cast<ElementwiseOp>(op))
    return "the " + stringifyEnum(elementwise.getFunction()).str();
  return "the " + op->getName().stripDialect().str();
}

/// " (the tp solver splits 'fc.weight')"
static std::string describe(const std::optional<Origin> &origin) {
  if (!origin)
    return "";
  if (origin->constraint)
    return " (" + nameOf(origin->constraint) + " asks for that)";
  if (!origin->tensor && origin->seed)
    return " (" + describeSeed(origin->seed) + " splits the sequence)";
  if (!origin->tensor)
    return " (sequence parallelism splits the tokens)";
  return " (" + describeSeed(origin->seed) +
         (origin->tensor->isOutput() ? " places " : " splits ") + quote(origin->tensor->name()) +
         ")";
}

/// What the user wrote is the first thing to change.
static std::string advise(ArrayRef<std::optional<Origin>> sides) {
  SetVector<std::string, std::vector<std::string>, std::set<std::string>> entries, tensors;
  bool isSequence = false, isContext = false;
  for (const std::optional<Origin> &origin : sides) {
    const bool isOnTokens = origin && !origin->tensor && !origin->constraint;
    (origin && origin->seed ? isContext : isSequence) |= isOnTokens;
    if (origin && origin->constraint)
      entries.insert(nameOf(origin->constraint));
    else if (origin && origin->isEntry())
      entries.insert(describeSeed(origin->seed));
    else if (origin && origin->tensor && !origin->tensor->isInput())
      tensors.insert(quote(origin->tensor->name()));
  }
  if (isSequence)
    return "without sequence parallelism there is no such split";
  if (!entries.empty())
    return "to avoid this, change " + llvm::join(entries, " or ");
  if (!tensors.empty())
    return "a layout map can give " + llvm::join(tensors, " or ") + " another layout";
  if (isContext)
    return "the op mixes the positions of a sequence, so only another mesh avoids this";
  return sides.front() ? "the op mixes the examples of the batch, so only another mesh avoids this"
                       : "";
}

/// The user never named the axis of the microbatches, so it is shown only if it is the matter.
static Layout withoutTime(Layout layout, const LayoutTable &layouts) {
  for (Axes &axes : layout.dims)
    llvm::erase(axes, layouts.timeAxis());
  if (layout.pending.size() > 1)
    llvm::erase(layout.pending, layouts.timeAxis());
  return layout;
}

/// Whether the rule of `user` lets nothing split a dimension of `value` that is split in `layout`.
static bool readsWhole(Operation *user, Value value, const Layout &layout) {
  const std::optional<ShardingRule> rule = getShardingRule(user);
  for (OpOperand &operand : user->getOpOperands())
    if (rule && operand.get() == value && operand.getOperandNumber() < rule->numOperands)
      for (auto [factor, axes] :
           llvm::zip_equal(rule->tensors[operand.getOperandNumber()], layout.dims))
        if (rule->factors[factor].kind == FactorKind::Whole && !axes.empty())
          return true;
  return false;
}

/// "the experts are split over ep (...)", if `op` routes tokens to experts over one of `axes`.
static std::string describeExperts(Operation *op, ArrayRef<Axis> axes, const Origins &origins) {
  const std::optional<ShardingRule> rule =
      kindOf(op) == OpKind::Matmul ? getShardingRule(op) : std::nullopt;
  for (unsigned operand : llvm::seq(rule ? rule->numOperands : 0))
    for (auto [dim, factor] : llvm::enumerate(rule->tensors[operand])) {
      if (!rule->factors[factor].routed)
        continue;
      Value stack = op->getOperand(operand);
      const Layout layout = origins.layouts.get(stack);
      const Axes &own = layout.dims[dim];
      if (llvm::none_of(own, [&](Axis axis) { return overlaps(axes, axis); }))
        continue;
      const Mesh &mesh = origins.layouts.mesh();
      const auto inner = llvm::filter_to_vector(
          axes, [&](Axis axis) { return !overlaps(own, axis) && layout.uses(axis); });
      return "the experts are split over " + mesh.str(own) +
             describe(origins.ofValue(stack, layout, own)) +
             (inner.empty() ? "" : " and each expert over " + mesh.str(inner));
    }
  return "";
}

static Cause causeOfKeyGradients(Operation *op, const Origins &origins) {
  return {op->getLoc(), origins.phaseOf(op).str() +
                            "cp splits the queries, so each rank has a term "
                            "of the gradients of its keys and values"};
}

Cause causeOfPending(Operation *op, const Layout &result, const Origins &origins) {
  if (isa_and_present<AttentionGradOp>(isa<ReduceOp>(op) ? op->getOperand(0).getDefiningOp()
                                                         : op) &&
      origins.isContext(result.pending))
    return causeOfKeyGradients(op, origins);
  if (const std::string experts = describeExperts(op, result.pending, origins); !experts.empty())
    return {op->getLoc(), origins.phaseOf(op).str() + "combine: " + experts +
                              ", so each rank has a term for each token of its group"};
  std::optional<Origin> origin = origins.ofOp(op, result.pending);
  if (!origin)
    origin = origins.ofValue(op->getResult(0), result, result.pending);
  return {op->getLoc(),
          origins.phaseOf(op).str() + nameOf(op) +
              (result.pendingIsMax ? " takes a maximum" : " sums") +
              " over a dimension that is split over " +
              origins.layouts.mesh().str(withoutTime(result, origins.layouts).pending) +
              describe(origin)};
}

Cause causeOfMove(Value value, const Layout &from, const Layout &to, Operation *user,
                  const Origins &origins) {
  const Mesh &mesh = origins.layouts.mesh();
  if (isContextConstraint(user) && isContextConstraint(value.getDefiningOp()))
    return {
        user->getLoc(),
        origins.phaseOf(user).str() +
            (cast<dist::ConstraintOp>(user).getSeed()->getKind() == SeedKind::Stripes
                 ? "cp splits the sequence, and late queries have more keys than early ones, so "
                   "the ranks deal the queries out, and take their results back"
                 : "cp splits the sequence, but attention needs all of it, so the ranks "
                   "exchange positions for heads, and back")};
  if (isa<FenceOp>(user) && scopeOf(user).phase() == StepPhase::Optimizer)
    return {user->getLoc(), "the optimizer needs whole matrices, so the ranks share them out, and "
                            "take their own parts back"};
  while (isHidden(user) && !user->use_empty())
    user = *user->user_begin();
  std::optional<NamedTensor> tensor = NamedTensor::of(value);
  const std::string subject =
      origins.phaseOf(user).str() +
      (tensor ? quote(tensor->name()) : "the result of " + nameOf(value.getDefiningOp()));
  Axes moved;
  for (auto [before, after] : llvm::zip_equal(from.dims, to.dims))
    moved.append(std::mismatch(before.begin(), before.end(), after.begin(), after.end()).first,
                 before.end());
  Location location = scopeOf(value.getDefiningOp()).isRoot() ? user->getLoc() : value.getLoc();
  if (moved.empty())
    return {location,
            subject + " is " + from.str(mesh) + ", but " + nameOf(user) + " needs " + to.str(mesh)};

  if (const std::string experts = describeExperts(user, moved, origins);
      !experts.empty() && !origins.weightValues.contains(value))
    return {user->getLoc(), origins.phaseOf(user).str() + "dispatch: " + experts +
                                ", so each rank needs all the tokens of its group"};

  if (isa<AttentionOp, AttentionGradOp>(user) && origins.isContext(moved))
    return {user->getLoc(),
            origins.phaseOf(user).str() +
                "cp splits the sequence, so each rank gathers the keys and values of "
                "its heads"};
  if (value.getDefiningOp<AttentionGradOp>() && isa<ReduceOp>(user) && origins.isContext(moved))
    return causeOfKeyGradients(user, origins);

  // The user wants an axis for something else, or another axis on this dimension.
  Axes wanted;
  for (auto [before, after] : llvm::zip_equal(from.dims, to.dims))
    wanted.append(std::mismatch(after.begin(), after.end(), before.begin(), before.end()).first,
                  after.end());
  wanted.append(moved);
  const std::optional<Origin> has = origins.ofValue(value, from, moved);
  const bool isWhole = wanted == moved && readsWhole(user, value, from);
  std::optional<Origin> needs = isWhole ? std::nullopt : origins.ofNeed(user, value, to, wanted);
  if (needs == has)
    needs.reset();
  auto show = [&](const Layout &layout) {
    const std::optional<Axis> time = origins.layouts.timeAxis();
    return (time && overlaps(wanted, *time) ? layout : withoutTime(layout, origins.layouts))
        .str(mesh);
  };
  // A constraint that the sentence names already is not named again.
  auto explain = [&](const std::optional<Origin> &origin, Operation *named) {
    return origin && named && origin->constraint == named ? "" : describe(origin);
  };
  return {location,
          subject + " is " + show(from) + explain(has, value.getDefiningOp()) + ", but " +
              nameOf(user) + " needs " + show(to) +
              (isWhole ? ", since it reads all of that dimension" : explain(needs, user)),
          advise({has, needs})};
}

Cause causeOfCompleting(Cause pending, const Layout &from, const Layout &to, Operation *user,
                        const Origins &origins) {
  if (isModelsConstraint(user) && from.completed() != to)
    pending.why += ", and " + nameOf(user) + " needs " +
                   withoutTime(to, origins.layouts).str(origins.layouts.mesh());
  else if (auto constraint = dyn_cast<dist::ConstraintOp>(user); constraint && constraint.getSeed())
    pending.why += ", and " + nameOf(user) + " needs it complete";
  return pending;
}

Cause causeOfHalo(Operation *op, const Axes &axes, const Origins &origins) {
  return {op->getLoc(), origins.phaseOf(op).str() + nameOf(op) +
                            " slides a window along a dimension that is split over " +
                            origins.layouts.mesh().str(axes) +
                            describe(origins.ofValue(op->getResult(0),
                                                     origins.layouts.get(op->getResult(0)), axes)) +
                            ", so neighbours exchange a halo"};
}

Cause causeOfBucket(dist::BucketOp bucket, const std::string &axes) {
  const std::string storage = axes.empty() ? "--shard-optimizer" : axes;
  switch (bucket.getTraffic()) {
  case Traffic::ForwardWeights:
    return {bucket.getLoc(),
            storage + " stores this block's weights in shards, and the forward pass needs them"};
  case Traffic::BackwardWeights:
    return {
        bucket.getLoc(),
        storage +
            " freed this block's weights after the forward pass, and the backward pass needs them"};
  case Traffic::Gradients:
    return {bucket.getLoc(),
            "each rank has a term of this block's gradients, from its own share of the tokens"};
  }
  llvm_unreachable("every kind is handled");
}

void warnOfWholeGather(Value value, const Layout &from, const Layout &to, const Cause &cause,
                       const LayoutTable &layouts) {
  const Mesh &mesh = layouts.mesh();
  InFlightDiagnostic warning = emitWarning(cause.location);
  warning << "going from " << from.str(mesh) << " to " << to.str(mesh) << " gathers a whole "
          << formatShape({shapeOf(value).data(), shapeOf(value).size()}) << " tensor ("
          << formatBytes(bytesOf(value)) << ") on every rank";
  warning.attachNote() << cause.why << "; give both sides the same axes, or sizes that they divide";
}

} // namespace kerf
