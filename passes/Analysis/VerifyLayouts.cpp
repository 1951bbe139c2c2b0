// Accepts a resharded function only if running each op on each rank's shards computes the model.
//
// This is the partitioner's second opinion. It reads the ops' rules and the layouts in the IR, and
// must not call the code that chose them.

#include "ModelPass.h"
#include "Verifiers.h"

#include "kerf/Dialect/LayoutTable.h"

namespace kerf {
#define GEN_PASS_DEF_VERIFYLAYOUTSPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

class LayoutVerifier {
public:
  explicit LayoutVerifier(func::FuncOp model) : model(model), layouts(model) {}

  LogicalResult run() {
    for (BlockArgument argument : model.getArguments())
      if (!layouts.get(argument).pending.empty())
        return emitError(argument.getLoc(), "an argument cannot have a pending reduction");
    for (Operation &op : model.front())
      if (failed(verify(&op)))
        return failure();
    return success();
  }

private:
  std::string str(Value value) const { return layouts.get(value).str(layouts.mesh()); }

  static InFlightDiagnostic reject(Operation *op) {
    return emitError(op->getLoc()) << "'" << op->getName() << "' ";
  }

  static bool same(int64_t size, ArrayRef<Axis> a, ArrayRef<Axis> b) {
    return joinParts(size, a) == joinParts(size, b);
  }

  static bool same(ArrayRef<int64_t> shape, const Layout &a, const Layout &b) {
    return sortedSet(a.pending) == sortedSet(b.pending) &&
           (a.pending.empty() || a.pendingIsMax == b.pendingIsMax) &&
           llvm::all_of(llvm::seq(shape.size()),
                        [&](size_t dim) { return same(shape[dim], a.dims[dim], b.dims[dim]); });
  }

  LogicalResult verify(Operation *op) {
    if (auto halo = dyn_cast<dist::HaloOp>(op))
      return verifyHalo(halo);
    if (isa<func::ReturnOp>(op))
      return verifyResults(op);
    if (auto permute = dyn_cast<dist::PermuteOp>(op))
      return verifyPermute(permute);
    if (isa_and_nonnull<dist::DistDialect>(op->getDialect()) && op->getInherentAttr("axes"))
      return verifyMove(op);
    if (std::optional<ShardingRule> rule = getShardingRule(op))
      return verifyRule(op, *rule);
    for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults()))
      if (layouts.get(value) != Layout::replicated(rankOf(value)))
        return reject(op) << "has no sharding rule, but one of its tensors is " << str(value);
    return success();
  }

  LogicalResult verifyResults(Operation *op) {
    for (auto [index, value] : llvm::enumerate(op->getOperands())) {
      Layout declared = layouts.getResult(model, index).value_or(Layout::replicated(rankOf(value)));
      if (!declared.pending.empty() || !same(shapeOf(value), declared, layouts.get(value)))
        return reject(op) << "gives " << str(value) << " as result " << index << ", which must be "
                          << declared.completed().str(layouts.mesh());
    }
    return success();
  }

  /// Puts the op's axes back on each side, which must then be equal.
  LogicalResult verifyMove(Operation *op) {
    Value input = op->getOperand(0), result = op->getResult(0);
    Layout before = layouts.get(input), after = layouts.get(result);
    Axes axes = layouts.fromAttr(cast<dist::AxesAttr>(*op->getInherentAttr("axes")));
    // Replicas are equal, so their maximum is the same value.
    if (auto reduce = dyn_cast<dist::AllReduceOp>(op);
        reduce && reduce.getReduction() == Reduction::Max && before.pending.empty() &&
        llvm::none_of(axes, [&](Axis axis) { return before.uses(axis); }) &&
        same(shapeOf(input), before, after))
      return success();
    auto joins = [&](int64_t dim) { llvm::append_range(after.dims[dim], axes); };
    auto splits = [&](int64_t dim) { llvm::append_range(before.dims[dim], axes); };
    bool isRightReduction = true;
    auto reduces = [&](Reduction reduction) {
      isRightReduction = before.pendingIsMax == (reduction == Reduction::Max);
      if (after.pending.empty())
        after.pendingIsMax = before.pendingIsMax;
      llvm::append_range(after.pending, axes);
    };
    TypeSwitch<Operation *>(op)
        .Case([&](dist::SliceOp slice) { splits(slice.getDim()); })
        .Case([&](dist::AllGatherOp gather) { joins(gather.getDim()); })
        .Case([&](dist::AllReduceOp reduce) { reduces(reduce.getReduction()); })
        .Case([&](dist::ReduceScatterOp scatter) {
          reduces(scatter.getReduction());
          splits(scatter.getDim());
        })
        .Case([&](dist::AllToAllOp exchange) {
          joins(exchange.getJoinDim());
          splits(exchange.getSplitDim());
        });
    if (!isRightReduction || !same(shapeOf(input), before, after))
      return reject(op) << "does not turn " << str(input) << " into " << str(result);
    return success();
  }

  /// Replays the permute for each member: the receiver must get the piece that it claims to hold.
  LogicalResult verifyPermute(dist::PermuteOp op) {
    const Mesh &mesh = layouts.mesh();
    Layout before = layouts.get(op.getInput()), after = layouts.get(op);
    Axes senders = layouts.fromAttr(op.getAxes()), receivers = layouts.fromAttr(op.getTarget());
    auto rankOfMember = [&](const Axes &group, int64_t member) {
      int64_t rank = 0;
      for (Axis axis : llvm::reverse(group)) {
        rank += member % axis.size * mesh.rankStride(axis);
        member /= axis.size;
      }
      return rank;
    };
    // Ranks outside the group add to both sides alike, if one step along each axis does.
    SmallVector<std::pair<int64_t, int64_t>> pairs;
    for (int64_t member : llvm::seq(numPieces(senders)))
      pairs.emplace_back(rankOfMember(senders, member), rankOfMember(receivers, member));
    for (const Axes &axes : llvm::concat<Axes>(before.dims, after.dims))
      for (Axis axis : axes)
        if (!overlaps(senders, axis))
          pairs.emplace_back(mesh.rankStride(axis), mesh.rankStride(axis));

    ArrayRef<int64_t> shape = shapeOf(op);
    bool holds = before.pending.empty() && after.pending.empty() &&
                 before.localShape(shape) == after.localShape(shape);
    for (auto [sender, receiver] : pairs)
      for (auto [size, from, to] : llvm::zip_equal(shape, before.dims, after.dims)) {
        Piece sent = pieceOf(size, from, mesh, sender), held = pieceOf(size, to, mesh, receiver);
        holds &= sent.first == held.first && sent.count == held.count;
      }
    if (!holds)
      return reject(op) << "does not turn " << str(op.getInput()) << " into " << str(op);
    return success();
  }

  /// A shard with a halo has another shape, so only the window that it is for may read it.
  LogicalResult verifyHalo(dist::HaloOp halo) {
    const Layout layout = layouts.get(halo);
    const ArrayRef<int64_t> shape = shapeOf(halo);
    const Axes axes = layouts.fromAttr(halo.getAxes());
    if (!layout.pending.empty() || !same(shape, layouts.get(halo.getInput()), layout) ||
        !same(shape[halo.getDim()], axes, layout.dims[halo.getDim()]))
      return reject(halo) << "does not turn " << str(halo.getInput()) << " into " << str(halo);
    OpOperand *use = halo->hasOneUse() ? &*halo->use_begin() : nullptr;
    for (dist::HaloOp next; use && (next = dyn_cast<dist::HaloOp>(use->getOwner()));)
      use = next->hasOneUse() && next.getDim() != halo.getDim() ? &*next->use_begin() : nullptr;
    const std::optional<ShardingRule> rule = use ? getShardingRule(use->getOwner()) : std::nullopt;
    const SlidingWindow *window =
        rule ? rule->windowOn(use->getOperandNumber(),
                              rule->tensors[use->getOperandNumber()][halo.getDim()])
             : nullptr;
    if (!window || window->reach != halo.getReach() ||
        rule->factors[window->factor].size != halo.getSize() ||
        !same(halo.getSize(), axes, layout.dims[halo.getDim()]))
      return reject(halo) << "must have one reader, whose window is the one that it describes";
    return success();
  }

  static bool hasHalo(Value value, int64_t dim) {
    for (dist::HaloOp halo; (halo = value.getDefiningOp<dist::HaloOp>()); value = halo.getInput())
      if (halo.getDim() == dim)
        return true;
    return false;
  }

  LogicalResult verifyRule(Operation *op, const ShardingRule &rule) {
    SmallVector<std::optional<Axes>> axesOf(rule.factors.size());
    Axes used;
    for (const SlidingWindow &window : rule.windows) {
      Value operand = op->getOperand(window.operand);
      const unsigned dim = *rule.dimOf(window.operand, window.factor);
      if (!layouts.get(operand).dims[dim].empty() && !hasHalo(operand, dim))
        return reject(op) << "slides a window along dimension " << dim << " of a tensor in "
                          << str(operand) << ", which has no halo";
    }
    for (auto [tensor, factors] : llvm::enumerate(rule.tensors)) {
      Value value = tensorOf(op, tensor);
      for (auto [index, axes] : llvm::zip_equal(factors, layouts.get(value).dims)) {
        const Factor &factor = rule.factors[index];
        if (axesOf[index]) {
          if (!same(factor.size, *axesOf[index], axes))
            return reject(op) << "has a tensor in " << str(value)
                              << ", which disagrees with an earlier operand";
          continue;
        }
        axesOf[index] = axes;
        if (axes.empty())
          continue;
        if (factor.kind == FactorKind::Whole || (factor.even && !dividesEvenly(factor.size, axes)))
          return reject(op) << "cannot work on a tensor in " << str(value);
        if (llvm::any_of(axes, [&](Axis axis) { return overlaps(used, axis); }))
          return reject(op) << "has one axis on two unrelated dimensions, with " << str(value);
        llvm::append_range(used, axes);
      }
    }

    FailureOr<Axes> carried = carriedSum(op, rule, used);
    if (failed(carried))
      return failure();
    for (OpResult result : op->getResults()) {
      Layout expected{layouts.get(result).dims, *carried};
      for (auto [index, factor, axes] : llvm::enumerate(rule.factors, axesOf))
        if (factor.isReduced() && axes && !axes->empty() &&
            !rule.dimOf(rule.numOperands + result.getResultNumber(), index)) {
          llvm::append_range(expected.pending, *axes);
          expected.pendingIsMax = factor.kind == FactorKind::Max;
        }
      expected.pending = sortedSet(expected.pending);
      if (!same(shapeOf(result), expected, layouts.get(result)))
        return reject(op) << "gives " << expected.str(layouts.mesh()) << ", not " << str(result);
    }
    return success();
  }

  /// The axes on which the operands' pending sums pass to the result.
  FailureOr<Axes> carriedSum(Operation *op, const ShardingRule &rule, Axes used) {
    Axes carried;
    for (Value operand : op->getOperands()) {
      Layout layout = layouts.get(operand);
      bool isFirst = operand == op->getOperand(0) && carried.empty();
      if (rule.linearity == Linearity::Joint && !isFirst) {
        if (layout.pending != carried || layout.pendingIsMax)
          return reject(op) << "would count an operand once for each rank: " << str(operand)
                            << " and " << str(op->getOperand(0)) << " differ in what is pending";
        continue;
      }
      if (layout.pending.empty())
        continue;
      if (rule.linearity == Linearity::None || layout.pendingIsMax ||
          llvm::any_of(layout.pending, [&](Axis axis) { return overlaps(used, axis); }))
        return reject(op) << "is not linear in an operand that is " << str(operand);
      llvm::append_range(carried, layout.pending);
      llvm::append_range(used, layout.pending);
    }
    return carried;
  }

  func::FuncOp model;
  LayoutTable layouts;
};

struct VerifyLayouts : ModelPass<impl::VerifyLayoutsPassBase<VerifyLayouts>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    markAllAnalysesPreserved();
    return verifyLayouts(model);
  }
};

} // namespace

LogicalResult verifyLayouts(func::FuncOp model) { return LayoutVerifier(model).run(); }

} // namespace kerf
