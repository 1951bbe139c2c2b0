// Afterwards the function is the program of one rank, and the same on all of them.
//
//   gather %table[%ids]   with 101 rows over tp=2   =>   gather %table[%ids - offset] on 51 rows
//
// Shards are padded to one size. Padding holds anything, so it is masked before whatever reduces
// over it, added before a collective that cuts, and trimmed after one that joins. A value
// that has padding or a pending reduction keeps its layout, for kerf-verify-padding.

#include "Halos.h"
#include "ModelPass.h"
#include "Routes.h"
#include "Verifiers.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {
#define GEN_PASS_DEF_LOCALIZEPASS
#include "kerf/Passes/Passes.h.inc"

/// Converts dimension `dim` between a block of `size` indices and the pieces that `axes` cut it
/// into, laid end to end with their padding. `pads` says which way.
static Value repack(TensorBuilder &b, Value value, int64_t dim, int64_t size, ArrayRef<Axis> axes,
                    bool pads) {
  int64_t padded = pieceSize(size, axes) * numPieces(axes);
  int64_t outer = pieceSize(size, axes.take_front());
  if (axes.size() <= 1 || dividesEvenly(outer, axes.drop_front()))
    return b.resize(value, dim, pads ? padded : size);

  // Each of the first axis's blocks ends in padding of its own.
  int64_t blocks = axes.front().size;
  if (pads)
    value = b.resize(value, dim, blocks * outer);
  SmallVector<int64_t> shape(shapeOf(value)), nested = shape;
  nested[dim] /= blocks;
  nested.insert(nested.begin() + dim, blocks);
  value = repack(b, b.reshape(value, nested), dim + 1, outer, axes.drop_front(), pads);
  shape[dim] = blocks * shapeOf(value)[dim + 1];
  value = b.reshape(value, shape);
  return pads ? value : b.resize(value, dim, size);
}

/// The layouts are verified, so a constraint's work is done. A fence has no side effect.
static void replaceConstraints(func::FuncOp model) {
  const LayoutTable layouts(model);
  for (auto constraint : llvm::make_early_inc_range(model.getOps<dist::ConstraintOp>())) {
    OpBuilder builder(constraint);
    auto fence = FenceOp::create(builder, constraint.getLoc(), constraint.getInput());
    fence->setDiscardableAttrs(constraint->getDiscardableAttrDictionary());
    layouts.set(fence, layouts.get(constraint));
    constraint->replaceAllUsesWith(fence);
    constraint.erase();
  }
}

namespace {

class Localizer {
public:
  explicit Localizer(func::FuncOp model)
      : model(model), layouts(model), builder(model.getContext()) {}

  void run() {
    SignatureEditor editor(model);
    for (NamedTensor tensor : NamedTensor::all(model))
      if (layouts.get(tensor.value()).isSplit())
        editor.set(tensor.position(), attr::shape,
                   builder.getDenseI64ArrayAttr(shapeOf(tensor.value())));

    // Rules read global types, so everything is recorded before any type changes.
    std::vector<Work> work;
    std::vector<Update> updates;
    for (NamedTensor tensor : NamedTensor::all(model))
      if (tensor.get(attr::update))
        updates.push_back({tensor, shapeOf(tensor.value()), layouts.get(tensor.value())});
    for (Operation &op : model.front().without_terminator())
      work.push_back(record(&op));
    for (BlockArgument argument : model.getArguments())
      shrink(argument);
    for (Work &item : work) {
      builder.setInsertionPoint(item.op);
      if (auto halo = dyn_cast<dist::HaloOp>(item.op)) {
        localizeHalo(halo);
        continue;
      }
      NamedAttrList padding = describePadding(item.op);
      for (Value result : item.op->getResults())
        shrink(result);
      item.op->removeDiscardableAttr(attr::layout);
      OpOperand *use =
          item.op->use_empty() || item.op->getNumResults() > 1 ? nullptr : &*item.op->use_begin();
      if (auto route = dyn_cast<dist::RouteOp>(item.op)) {
        TensorBuilder b(builder, route.getLoc());
        route->getResult(0).replaceAllUsesWith(localizeRoute(b, route, item.axesOf, layouts));
      } else if (item.rule)
        localizeRuled(item);
      else
        localizeCollective(item);
      // Localizing may have put more ops between this one and its users.
      for (NamedAttribute attribute : padding)
        (use ? use->get().getDefiningOp() : item.op)
            ->setDiscardableAttr(attribute.getName(), attribute.getValue());
    }
    for (const Work &item : work)
      if (isa<dist::HaloOp, dist::RouteOp>(item.op))
        item.op->erase();
    for (const Update &update : updates)
      keepPaddingZero(update);
    model->setAttr(attr::local, builder.getUnitAttr());
    updateSignature(model);
  }

private:
  struct Work {
    Operation *op;
    std::optional<ShardingRule> rule;
    SmallVector<Axes> axesOf; ///< For each factor.
  };

  /// A result that is an argument's next value.
  struct Update {
    NamedTensor result;
    ArrayRef<int64_t> shape;
    Layout layout;
  };

  void keepPaddingZero(const Update &update) {
    Operation *terminator = model.front().getTerminator();
    OpOperand &result =
        terminator->getOpOperand(update.result.position() - model.getNumArguments());
    auto scatter = result.get().getDefiningOp<ScatterOp>();
    for (auto [dim, size, axes] : llvm::enumerate(update.shape, update.layout.dims)) {
      if (dividesEvenly(size, axes))
        continue;
      // A few rows that are written into a large table are masked in its place.
      std::optional<unsigned> own;
      if (scatter && isa<BlockArgument>(scatter.getTable())) {
        const ShardingRule rule = scatter.getShardingRule();
        own = rule.dimOf(0, rule.tensors.back()[dim]);
      }
      OpOperand &operand = own ? scatter.getUpdatesMutable() : result;
      if (own)
        builder.setInsertionPoint(scatter);
      else
        builder.setInsertionPointAfterValue(operand.get());
      operand.set(dist::MaskOp::create(builder, operand.get().getLoc(), operand.get().getType(),
                                       operand.get(), int64_t(own.value_or(dim)), size,
                                       layouts.toAttr(axes), Reduction::Sum));
    }
  }

  Work record(Operation *op) {
    Work item{op, getShardingRule(op)};
    if (!item.rule)
      return item;
    item.axesOf.resize(item.rule->factors.size());
    for (auto [tensor, factors] : llvm::enumerate(item.rule->tensors))
      for (auto [factor, axes] : llvm::zip_equal(factors, layouts.get(tensorOf(op, tensor)).dims))
        item.axesOf[factor] = axes;
    return item;
  }

  NamedAttrList describePadding(Operation *op) {
    bool isPadded = false, isPending = false;
    SmallVector<Attribute> shapes;
    for (Value result : op->getResults()) {
      for (auto [size, axes] : llvm::zip_equal(shapeOf(result), layouts.get(result).dims))
        isPadded |= !dividesEvenly(size, axes);
      isPending |= !layouts.get(result).pending.empty();
      shapes.push_back(builder.getDenseI64ArrayAttr(shapeOf(result)));
    }
    NamedAttrList attributes;
    if (isPadded || isPending)
      attributes.append(attr::layout, op->getDiscardableAttr(attr::layout));
    if (isPadded)
      attributes.append(attr::shape, shapes.size() == 1 ? shapes[0] : builder.getArrayAttr(shapes));
    return attributes;
  }

  void shrink(Value value) {
    value.setType(typeOf(value).clone(layouts.get(value).localShape(shapeOf(value))));
  }

  void localizeRuled(const Work &item) {
    Operation *op = item.op;
    const ShardingRule &rule = *item.rule;
    auto offsetOf = [&](unsigned factor) -> Value {
      if (item.axesOf[factor].empty())
        return {};
      return dist::OffsetOp::create(builder, op->getLoc(),
                                    RankedTensorType::get({}, builder.getI64Type()),
                                    rule.factors[factor].size, layouts.toAttr(item.axesOf[factor]));
    };
    if (auto ruled = dyn_cast<ShardingOpInterface>(op))
      ruled.localize(builder, offsetOf);
    builder.setInsertionPoint(op);
    // The hook may have appended operands, which the rule does not describe.
    for (OpOperand &operand : op->getOpOperands().take_front(rule.numOperands)) {
      bool isLoaded = isa<BlockArgument>(operand.get()); // Its padding is zeros.
      for (auto [dim, index] : llvm::enumerate(rule.tensors[operand.getOperandNumber()])) {
        const Factor &factor = rule.factors[index];
        Reduction reduction = factor.kind == FactorKind::Max ? Reduction::Max : Reduction::Sum;
        if ((factor.isReduced() || factor.readsPadding) &&
            !rule.windowOn(operand.getOperandNumber(), index) &&
            !dividesEvenly(factor.size, item.axesOf[index]) &&
            !(isLoaded && reduction == Reduction::Sum))
          operand.set(dist::MaskOp::create(builder, op->getLoc(), operand.get().getType(),
                                           operand.get(), int64_t(dim), factor.size,
                                           layouts.toAttr(item.axesOf[index]), reduction));
      }
    }
    for (const SlidingWindow &window : rule.windows)
      if (window.reach.folds && !item.axesOf[window.factor].empty())
        alignFold(item, window);
  }

  /// Has the op compute the rows from a multiple of its stride, and then drops those of others.
  void alignFold(const Work &item, const SlidingWindow &window) {
    const SplitWindow split(layouts, item.axesOf[window.factor],
                            item.rule->factors[window.factor].size, window.reach);
    if (split.surplus() == 0)
      return;
    const int64_t dim = *item.rule->dimOf(item.rule->numOperands, window.factor);
    Value result = item.op->getResult(0);
    auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    SmallVector<int64_t> shape(shapeOf(result));
    shape[dim] += split.surplus();
    result.setType(typeOf(result).clone(shape));
    builder.setInsertionPointAfter(item.op);
    TensorBuilder b(builder, item.op->getLoc());
    Value own = split.dropSurplus(b, result, dim);
    for (OpOperand *use : uses)
      use->set(own);
  }

  /// The result's other dimensions keep their padding. Along the halo, it holds zeros instead.
  void localizeHalo(dist::HaloOp halo) {
    const SplitWindow split(layouts, layouts.fromAttr(halo.getAxes()), halo.getSize(),
                            halo.getReach());
    TensorBuilder b(builder, halo.getLoc());
    // The input has one rank's type by now, and the result still has the whole one.
    SmallVector<int64_t> whole(shapeOf(halo->getResult(0)));
    Value shard = halo->getOperand(0);
    Value rows = split.exchange(b, shard, halo.getDim(), whole[halo.getDim()], halo.getWhyAttr());
    const Layout layout = layouts.get(halo);
    SmallVector<int64_t, 2> dims = haloDims.lookup(halo);
    dims.push_back(halo.getDim());
    haloDims[*halo->user_begin()] = dims;
    halo->getResult(0).replaceAllUsesWith(rows);
    if (rows == shard)
      return;
    bool isPadded = false;
    for (auto [dim, size, axes] : llvm::enumerate(whole, layout.dims)) {
      if (llvm::is_contained(dims, dim))
        size = shapeOf(rows)[dim] * numPieces(axes);
      isPadded |= !dividesEvenly(size, axes);
    }
    if (!isPadded)
      return;
    layouts.set(rows, layout);
    rows.getDefiningOp()->setDiscardableAttr(attr::shape, builder.getDenseI64ArrayAttr(whole));
  }

  void localizeCollective(const Work &item) {
    TypeSwitch<Operation *>(item.op)
        .Case([&](dist::AllGatherOp op) { trimResult(op, op.getAxes(), op.getDim()); })
        .Case([&](dist::ReduceScatterOp op) { padOperand(op, op.getAxes(), op.getDim()); })
        .Case([&](dist::AllToAllOp op) {
          padOperand(op, op.getAxes(), op.getSplitDim());
          trimResult(op, op.getAxes(), op.getJoinDim());
        });
  }

  void padOperand(Operation *op, dist::AxesAttr axes, int64_t dim) {
    TensorBuilder b(builder, op->getLoc());
    Value input = op->getOperand(0);
    op->setOperand(0, repack(b, input, dim, shapeOf(input)[dim], layouts.fromAttr(axes), true));
  }

  void trimResult(Operation *op, dist::AxesAttr group, int64_t dim) {
    Axes axes = layouts.fromAttr(group);
    Value result = op->getResult(0);
    SmallVector<int64_t> shape(shapeOf(result));
    int64_t block = std::exchange(shape[dim], shapeOf(op->getOperand(0))[dim] * numPieces(axes));
    auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
    result.setType(typeOf(result).clone(shape));
    builder.setInsertionPointAfter(op);
    TensorBuilder b(builder, op->getLoc());
    Value trimmed = repack(b, result, dim, block, axes, /*pads=*/false);
    for (OpOperand *use : uses)
      use->set(trimmed);
  }

  func::FuncOp model;
  LayoutTable layouts;
  OpBuilder builder;
  /// For the reader of a halo, the dimensions along which its operand has one.
  DenseMap<Operation *, SmallVector<int64_t, 2>> haloDims;
};

struct Localize : ModelPass<impl::LocalizePassBase<Localize>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    if (failed(verifyLayouts(model)))
      return failure();
    replaceConstraints(model);
    Localizer(model).run();
    return success();
  }
};

} // namespace
} // namespace kerf
