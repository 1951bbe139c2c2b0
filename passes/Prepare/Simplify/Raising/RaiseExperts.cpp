// Afterwards, a mixture that the model computes with one row for each choice of each token is one
// op. Its sort then no longer mixes the examples of the batch, and no token has a copy of a matrix.
//
//   sum over k of share * down[id](gating(gate_up[id](x)))   =>   experts %x[%ids] * %shares

#include "Entries.h"
#include "Formula.h"
#include "RaisingPass.h"

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {
#define GEN_PASS_DEF_RAISEEXPERTSPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

/// The gate or the up layer, which may be some of the columns of a layer that holds both.
struct InnerLayer {
  WrittenLayer layer;
  SliceOp columns;

  /// The same columns of a weight or a bias. Those that alternate get a dimension of their own, so
  /// that each part can be a parameter.
  Value partOf(TensorBuilder &b, Value stack) {
    if (!columns)
      return stack;
    const int64_t dim = rankOf(stack) == 3 && layer.transposed ? 2 : 1;
    const int64_t count = shapeOf(columns)[1], step = columns.getStep();
    if (step < 2 || count * step != shapeOf(stack)[dim])
      return b.slice(stack, dim, columns.getStart(), count, step);
    SmallVector<int64_t> shape(shapeOf(stack));
    shape[dim] = count;
    SmallVector<int64_t> pairs = shape;
    pairs.insert(pairs.begin() + dim + 1, step);
    return b.reshape(b.slice(b.reshape(stack, pairs), dim + 1, columns.getStart(), 1), shape);
  }
};

std::optional<InnerLayer> matchInner(Entries &entries, Value rows) {
  auto slice = rows.getDefiningOp<SliceOp>();
  if (slice && (slice.getDim() != 1 || rankOf(slice) != 2))
    return std::nullopt;
  std::optional<WrittenLayer> layer = entries.matchLayer(slice ? slice.getInput() : rows);
  return layer ? std::optional(InnerLayer{*layer, slice}) : std::nullopt;
}

/// `weighted` is `outputs` times `shares`, which has a number for each row.
bool raiseMixture(Value weighted, Value outputs, Value shares) {
  Entries entries(shapeOf(weighted)[0]);
  std::optional<WrittenLayer> down = entries.matchLayer(outputs);
  if (!down)
    return false;
  const Formula hidden(
      down->input, [&](Value rows) { return entries.bare(rows); },
      [&](Value rows) { return entries.matchLayer(rows).has_value(); });
  SmallVector<InnerLayer, 2> inner;
  for (Value leaf : hidden.leaves()) {
    std::optional<InnerLayer> own = matchInner(entries, leaf);
    if (!own || own->layer.transposed != down->transposed || !own->layer.bias != !down->bias ||
        elementTypeOf(own->layer.product) != elementTypeOf(down->product) ||
        (!inner.empty() && entries.bare(own->layer.input) != entries.bare(inner[0].layer.input)))
      return false;
    inner.push_back(*own);
  }
  const auto gating = findGating(hidden);
  if (!gating)
    return false;
  std::swap(inner[0], inner[gating->second]);

  const int64_t width = shapeOf(weighted)[1];
  const auto tokens = entries.sourceOf(inner[0].layer.input), weights = entries.sourceOf(shares);
  if (!tokens || !weights || weights->repeats != 1 ||
      typeOf(inner[0].layer.input).getNumElements() != entries.count * width)
    return false;
  const int64_t choices = tokens->repeats, length = entries.count / choices;
  Value sum = entries.findSum(weighted, choices);
  const Type element = elementTypeOf(down->product);
  // A void choice adds nothing in the op. Nor does it in sorted rows, unless it looks up a bias.
  const bool isInRange = isTopOf(entries.ids, entries.experts);
  if (!sum || entries.roundsBelow(element) ||
      (entries.order && !isInRange && (!entries.skipsVoid || down->bias)))
    return false;

  OpBuilder builder(sum.getDefiningOp());
  TensorBuilder b(builder, down->product.getLoc());
  SmallVector<Value> layers;
  for (auto member : {&WrittenLayer::weight, &WrittenLayer::bias}) {
    if (!((*down).*member))
      continue;
    for (InnerLayer &own : inner)
      layers.push_back(b.cast(own.partOf(b, own.layer.*member), element));
    layers.push_back(b.cast((*down).*member, element));
  }
  Value ids = b.reshape(entries.ids, {length, choices});
  if (!isInRange)
    ids = CheckIndexOp::create(builder, b.location, ids.getType(), ids, int64_t(0),
                               entries.experts + bool(entries.order));
  Value mixed = ExpertsOp::create(builder, b.location,
                                  b.cast(b.reshape(tokens->tensor, {length, width}), element), ids,
                                  b.cast(b.reshape(weights->tensor, {length, choices}), element),
                                  layers, gating->first, down->transposed);
  sum.replaceAllUsesWith(b.reshape(b.cast(mixed, elementTypeOf(sum)), shapeOf(sum)));
  return true;
}

struct RaiseExperts : RaisingPass<impl::RaiseExpertsPassBase<RaiseExperts>> {
  bool raise(func::FuncOp model) override {
    bool changed = false;
    for (ElementwiseOp op : model.getOps<ElementwiseOp>())
      if (op.getFunction() == Function::Mul && rankOf(op) == 2 && isa<FloatType>(elementTypeOf(op)))
        for (unsigned side : {0, 1})
          if (auto shares = op.getInputs()[side].getDefiningOp<BroadcastOp>();
              shares && shares.getDims() == ArrayRef<int64_t>(int64_t{0}))
            changed |= raiseMixture(op, op.getInputs()[1 - side], shares.getInput());
    return changed;
  }
};

} // namespace
} // namespace kerf
