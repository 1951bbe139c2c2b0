// The rule, the checks and the library call of the routed experts and of their gradient.
//
// The experts are a factor that is summed over, as a table's rows are in a lookup. So splitting
// them gathers the tokens (dispatch), and leaves a sum that is scattered again (combine).

#include "Experts.h"
#include "Verifiers.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/ElementTypes.h"
#include "kerf/Runtime/Calls/Experts.h"

namespace kerf {

using enum Function;

/// The decomposition needs a letter for each.
constexpr int64_t mostDims = 20;

LogicalResult Mixture::verify() const {
  if (rankOf(input) < 1 || rankOf(input) > mostDims || shapeOf(chosen) != shapeOf(shares) ||
      rankOf(chosen) != rankOf(input) || shapeOf(chosen).drop_back() != shapeOf(input).drop_back())
    return op->emitOpError() << "needs an input of [tokens..., d] with at most " << mostDims
                             << " dimensions, and choices and shares of [tokens..., k]";
  if (!llvm::is_contained({2, 3, 4, 6}, int(layers.size())) || rankOf(layers[0]) != 3)
    return op->emitOpError(
        "needs two or three stacks of matrices, and a bias for each or for none");
  const ShardingRule rule = startRule(FactorKind::Parallel);
  for (auto [index, layer] : llvm::enumerate(layers)) {
    auto shape = llvm::map_to_vector(factorsOfLayer(index),
                                     [&](unsigned factor) { return rule.factors[factor].size; });
    if (shapeOf(layer) != ArrayRef(shape))
      return op->emitOpError() << "needs layer " << index << " to be a "
                               << typeOf(layer).clone(shape) << ", not a " << layer.getType();
  }
  if (!(gating.limit >= 0) || !std::isfinite(gating.slope + gating.limit + gating.shift) ||
      total < 0)
    return op->emitOpError("needs a finite slope, shift and limit, and no negative limit or total");
  return failure(failed(verifySameElements(op, shares)) || failed(verifySameElements(op, layers)));
}

ShardingRule Mixture::startRule(FactorKind tokens) const {
  ShardingRule rule;
  rule.factors = {{.size = experts(), .kind = FactorKind::Sum, .atomic = true, .routed = true},
                  {.size = hidden(), .kind = FactorKind::Sum, .atomic = true},
                  {.size = shapeOf(input).back(), .kind = FactorKind::Whole, .atomic = true},
                  {.size = shapeOf(chosen).back(), .kind = FactorKind::Whole, .atomic = true}};
  rule.tensors.resize(3);
  // Both ops must sort the same choices, so padding is zeros for the forward one too.
  for (int64_t size : shapeOf(input).drop_back()) {
    const unsigned factor = rule.addFactor({.size = size, .kind = tokens, .readsPadding = true});
    for (SmallVector<unsigned> &tensor : rule.tensors)
      tensor.push_back(factor);
  }
  for (auto [index, tensor] : llvm::enumerate(rule.tensors))
    tensor.push_back(index == 0 ? Width : Choice);
  rule.numOperands = op->getNumOperands();
  return rule;
}

SmallVector<unsigned> Mixture::factorsOfLayer(unsigned layer) const {
  const bool isDown = (layer + 1) % numMatrices() == 0;
  if (layer >= numMatrices())
    return {Expert, isDown ? Width : Hidden};
  if (isDown == transposed)
    return {Expert, Hidden, Width};
  return {Expert, Width, Hidden};
}

Value Mixture::localize(TensorBuilder &b, FactorOffsets offsetOf) const {
  auto offsets = llvm::map_to_vector(llvm::seq<unsigned>(FirstToken + rankOf(input) - 1), offsetOf);
  // What the forward op kept is of use only to a gradient that is split in the same way.
  SmallVector<Attribute> key{link};
  for (Value offset : offsets)
    key.push_back(offset ? offset.getDefiningOp<dist::OffsetOp>().getAxes()
                         : Attribute(b.builder.getUnitAttr()));
  if (link)
    op->setAttr("link", b.builder.getArrayAttr(key));

  if (Value first = offsets[Expert]) {
    op->setOperand(1, b.apply(Sub, {chosen, b.broadcast(first, shapeOf(chosen), {})}));
    if (total == 0)
      op->setAttr("total",
                  b.builder.getI64IntegerAttr(first.getDefiningOp<dist::OffsetOp>().getSize()));
  }
  if (!offsets[Hidden] || !hasBiases())
    return {};
  Value isFirst = b.cast(b.apply(Eq, offsets[Hidden], 0), elementTypeOf(input));
  Value counts = b.broadcast(isFirst, shapeOf(layers.back()), {});
  op->setOperand(op->getNumOperands() - 1, b.apply(Mul, {layers.back(), counts}));
  return counts;
}

/// Before the tokens are gathered, a rank's own are as many as its experts will get.
double Mixture::layerFlops(LocalShapes localShapeOf) const {
  const double own = total > 0 ? double(experts()) / double(total) : 1;
  return own * llvm::product_of(localShapeOf(input), 2.0) * double(shapeOf(chosen).back()) *
         double(localShapeOf(layers[0])[transposed ? 2 : 1]);
}

/// A round has room for a quarter more rows than even routing gives a rank.
static rt::ExpertSizes sizesOf(const Mixture &mixture) {
  rt::ExpertSizes sizes{.tokens = llvm::product_of(shapeOf(mixture.input).drop_back()),
                        .choices = shapeOf(mixture.chosen).back(),
                        .experts = mixture.experts(),
                        .width = shapeOf(mixture.input).back(),
                        .hidden = mixture.hidden()};
  const double own = double(sizes.experts) / double(std::max(mixture.total, sizes.experts));
  sizes.roundRows =
      std::min(sizes.entries(), int64_t(std::ceil(1.25 * own * double(sizes.entries()))));
  return sizes;
}

bool Mixture::fitsLibrary() const {
  return !elementTypeOf(input).isF64() && rt::Experts{sizesOf(*this)}.hasSaneSizes();
}

void Mixture::emitCall(CallEmitter &call, Value outGrad, ValueRange results) const {
  const rt::ExpertSizes sizes = sizesOf(*this);
  const rt::DType dtype = dtypeOf(input);
  auto byToken = [&](Value buffer, Value tensor) {
    const int64_t columns = shapeOf(tensor).back();
    return call.view(buffer, {sizes.tokens, columns}, {columns, 1}, 0);
  };
  auto read = [&](Value tensor) { return byToken(call.read(call.viewOf(tensor).base), tensor); };
  auto write = [&](Value tensor) { return byToken(call.write(tensor), tensor); };
  auto bytes = [&](int64_t count) {
    return call.scratch(op->getLoc(), count, call.builder.getI8Type());
  };
  Value x = read(input), ids = read(chosen), weights = read(shares);
  Value incoming = outGrad ? read(outGrad) : Value();
  auto stacks = llvm::map_to_vector(layers, [&](Value layer) { return call.readWhole(layer); });
  if (link && !outGrad)
    call.keptUnder(link) = bytes(int64_t(numMatrices() - 1) * sizes.innerBytes(dtype));
  Value kept = link ? call.keptUnder(link) : Value();
  Value scratch = bytes(sizes.partsOfScratch(dtype).end), out = write(results[0]);

  auto build = [&]<typename Op>(const auto &...operands) {
    Op::create(call.builder, op->getLoc(), x, ids, weights, operands...,
               Activation(gating.activation), APFloat(gating.slope), APFloat(gating.limit),
               APFloat(gating.shift), transposed, total, sizes.roundRows);
  };
  if (!outGrad)
    return build.operator()<exec::ExpertsOp>(stacks, out, scratch, kept);
  Value sharesGrad = write(results[1]);
  auto layerGrads = llvm::map_to_vector(results.drop_front(2),
                                        [&](Value result) { return call.writeWhole(result); });
  build.operator()<exec::ExpertsGradOp>(incoming, stacks, kept, out, sharesGrad, layerGrads,
                                        scratch);
}

} // namespace kerf
