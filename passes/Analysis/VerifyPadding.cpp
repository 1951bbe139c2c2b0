// Accepts a per-rank function only if no padding can reach a real element, and no term of a
// reduction can pass for the whole.
//
// Layouts and global shapes say which dimensions have padding. What the padding holds is worked out
// here: zeros in a tensor from a file, an identity after a mask, and otherwise anything.

#include "ModelPass.h"
#include "Verifiers.h"

#include "kerf/Dialect/LayoutTable.h"

namespace kerf {
#define GEN_PASS_DEF_VERIFYPADDINGPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

/// One dimension, as a piece of `size` indices.
struct Padding {
  int64_t size = 1;
  Axes axes;
  /// The reduction whose identity the padding holds, if any.
  std::optional<Reduction> fill;

  bool exists() const { return !dividesEvenly(size, axes); }
};

class PaddingVerifier {
public:
  explicit PaddingVerifier(func::FuncOp model) : model(model), layouts(model) {}

  LogicalResult run() {
    for (BlockArgument argument : model.getArguments())
      record(argument, NamedTensor::of(argument)->get(attr::shape), Reduction::Sum);
    for (Operation &op : model.front()) {
      Attribute shape = op.getDiscardableAttr(attr::shape);
      auto several = dyn_cast_or_null<ArrayAttr>(shape);
      for (OpResult result : op.getResults())
        record(result, several ? several[result.getResultNumber()] : shape, std::nullopt);
      auto mask = dyn_cast<dist::MaskOp>(op);
      if (failed(mask ? visit(mask) : visit(&op)) || failed(followPending(&op)))
        return failure();
    }
    for (NamedTensor tensor : NamedTensor::all(model))
      for (const Padding &padding : paddings.lookup(tensor.value()))
        if (tensor.get(attr::update) && padding.exists() && padding.fill != Reduction::Sum)
          return emitError(tensor.value().getLoc(),
                           "an argument's next value must have zeros for its padding");
    return success();
  }

private:
  void record(Value value, Attribute shape, std::optional<Reduction> fill) {
    if (auto sizes = cast_or_null<DenseI64ArrayAttr>(shape))
      for (auto [size, axes] : llvm::zip_equal(sizes.asArrayRef(), layouts.get(value).dims))
        paddings[value].push_back({size, axes, fill});
  }

  LogicalResult visit(dist::MaskOp mask) {
    SmallVector<Padding, 0> dims = paddings.lookup(mask.getInput());
    dims.resize(rankOf(mask));
    Padding &own = dims[mask.getDim()];
    Axes axes = layouts.fromAttr(mask.getAxes());
    if (!own.exists())
      return emitError(mask.getLoc())
             << "'dist.mask' hides elements of dimension " << mask.getDim()
             << ", which has no padding by its input's dist.layout and dist.shape";
    if (own.size != mask.getSize() || joinParts(own.size, own.axes) != joinParts(own.size, axes))
      return emitError(mask.getLoc())
             << "'dist.mask' is for " << mask.getSize() << " indices over "
             << layouts.mesh().str(axes) << ", but dimension " << mask.getDim() << " is "
             << own.size << " over " << layouts.mesh().str(own.axes);
    // Where two paddings cross, this mask wins.
    for (Padding &other : dims)
      if (other.fill != mask.getReduction())
        other.fill.reset();
    own.fill = mask.getReduction();
    paddings[mask] = std::move(dims);
    return success();
  }

  LogicalResult visit(Operation *op) {
    auto isPadded = [&](Value operand) { return paddings.contains(operand); };
    std::optional<ShardingRule> rule =
        llvm::any_of(op->getOperands(), isPadded) ? getShardingRule(op) : std::nullopt;
    for (unsigned operand : llvm::seq(rule ? rule->numOperands : 0))
      for (auto [dim, padding] : llvm::enumerate(paddings.lookup(op->getOperand(operand)))) {
        const Factor &factor = rule->factors[rule->tensors[operand][dim]];
        Reduction needed = factor.kind == FactorKind::Max ? Reduction::Max : Reduction::Sum;
        if ((factor.isReduced() || factor.readsPadding) && padding.exists() &&
            padding.fill != needed)
          return emitError(op->getLoc())
                 << "'" << op->getName() << "' reads the padding of dimension " << dim
                 << " of operand " << operand << ", which is not masked for "
                 << stringifyEnum(needed);
        if (padding.exists() && factor.kind != FactorKind::Whole)
          inherit(op, *rule, rule->tensors[operand][dim], padding);
      }
    if (auto scatter = dyn_cast<ScatterOp>(op); scatter && rule)
      keepZeros(scatter, *rule);
    return success();
  }

  /// Zeros that meet zeros stay zeros, whatever combines them.
  void keepZeros(ScatterOp op, const ShardingRule &rule) {
    auto isZero = [&](Value value, std::optional<unsigned> dim) {
      const SmallVector<Padding, 0> dims = paddings.lookup(value);
      return dim && !dims.empty() && dims[*dim].fill == Reduction::Sum;
    };
    for (auto [dim, factor] : llvm::enumerate(rule.tensors.back()))
      if (isZero(op.getTable(), dim) && isZero(op.getUpdates(), rule.dimOf(0, factor)) &&
          paddings.contains(op))
        paddings[op][dim].fill = Reduction::Sum;
  }

  /// A result has its operand's padding, whether or not it says so.
  void inherit(Operation *op, const ShardingRule &rule, unsigned factor, const Padding &padding) {
    for (OpResult result : op->getResults())
      if (auto dim = rule.dimOf(rule.numOperands + result.getResultNumber(), factor)) {
        SmallVector<Padding, 0> &dims = paddings[result];
        dims.resize(rankOf(result));
        if (!dims[*dim].exists())
          dims[*dim] = {padding.size, padding.axes};
      }
  }

  /// A pending reduction must go through linear ops to the collectives that complete it.
  LogicalResult followPending(Operation *op) {
    auto terms = llvm::filter_to_vector(op->getOperands(),
                                        [&](Value operand) { return pending.contains(operand); });
    Layout carried = terms.empty() ? Layout() : pending[terms[0]];
    bool holds = true;
    if (!terms.empty() && isa<dist::AllReduceOp, dist::ReduceScatterOp>(op)) {
      auto reduction = cast_or_null<ReductionAttr>(op->getAttr("reduction"));
      Axes rest = layouts.get(op->getResult(0)).pending, all = rest;
      all.append(layouts.fromAttr(cast<dist::AxesAttr>(op->getAttr("axes"))));
      holds = sortedSet(all) == carried.pending &&
              carried.pendingIsMax == (reduction && reduction.getValue() == Reduction::Max);
      carried.pending = rest;
    } else if (!terms.empty() &&
               (!isa<dist::DistDialect>(op->getDialect()) || isa<ShardingOpInterface>(op))) {
      std::optional<ShardingRule> rule = getShardingRule(op);
      auto agrees = [&](Value operand) {
        return splatValue(operand) == 0 || pending.lookup(operand).pending == carried.pending;
      };
      holds = rule && (rule->linearity == Linearity::Joint
                           ? llvm::all_of(op->getOperands(), agrees)
                           : rule->linearity == Linearity::Separate && terms.size() == 1);
    }
    if (!holds)
      return emitError(op->getLoc())
             << "'" << op->getName() << "' cannot take an operand whose reduction over "
             << layouts.mesh().str(pending[terms[0]].pending) << " is pending";
    for (Value result : op->getResults()) {
      Layout own = layouts.get(result);
      if (!own.pending.empty() || !carried.pending.empty())
        pending[result] = own.pending.empty() ? carried : own;
    }
    return success();
  }

  func::FuncOp model;
  LayoutTable layouts;
  DenseMap<Value, SmallVector<Padding, 0>> paddings;
  DenseMap<Value, Layout> pending;
};

struct VerifyPadding : ModelPass<impl::VerifyPaddingPassBase<VerifyPadding>, IrForm::Local> {
  LogicalResult runOnModel(func::FuncOp model) override {
    markAllAnalysesPreserved();
    return verifyPadding(model);
  }
};

} // namespace

LogicalResult verifyPadding(func::FuncOp model) { return PaddingVerifier(model).run(); }

} // namespace kerf
