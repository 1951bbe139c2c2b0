// Routed experts and their gradient: library calls, which Mixture.cpp describes. Where the library
// does not take them, every expert runs on every token.

#include "Experts.h"

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/ExportBuilder.h"

#include <numbers>

namespace kerf {

using enum Function;

static Value activate(TensorBuilder &b, const rt::Gating &gating, Value x) {
  auto times = [&](Value y) { return b.apply(Mul, {x, y}); };
  switch (gating.activation) {
  case rt::Activation::Swish:
    return times(b.apply(Sigmoid, b.apply(Mul, x, gating.slope)));
  case rt::Activation::Gelu:
    return times(b.apply(Mul, b.apply(Erfc, b.apply(Mul, x, -1 / std::numbers::sqrt2)), 0.5));
  case rt::Activation::GeluTanh: {
    Value cubic = b.apply(Add, b.apply(Mul, times(x), 0.044715), 1);
    return times(b.apply(Sigmoid, b.apply(Mul, times(cubic), std::sqrt(8 / std::numbers::pi))));
  }
  case rt::Activation::Relu:
    return b.apply(Select, {b.apply(Le, x, 0), b.splatLike(0, x), x});
  case rt::Activation::ReluSquared:
    return times(b.apply(Max, x, 0));
  }
  llvm_unreachable("every activation is handled");
}

Value applyGating(TensorBuilder &b, const rt::Gating &gating, Value gate, Value up) {
  auto clamp = [&](Value x) { return gating.limit > 0 ? b.apply(Min, x, gating.limit) : x; };
  Value hidden = activate(b, gating, clamp(gate));
  if (!up)
    return hidden;
  up = gating.limit > 0 ? b.apply(Max, clamp(up), -gating.limit) : up;
  return b.apply(Mul, {hidden, gating.shift == 0 ? up : b.apply(Add, up, gating.shift)});
}

/// The result, with every expert run on every token.
static Value runDensely(TensorBuilder &b, const Mixture &mixture) {
  const std::string tokens = std::string("ABCDEFGHIJKLMNOPQRST", rankOf(mixture.input) - 1);
  auto lettersOf = [&](unsigned layer) {
    std::string letters;
    for (unsigned factor : mixture.factorsOfLayer(layer))
      letters += "efd"[factor];
    return letters;
  };
  SmallVector<int64_t> shape(shapeOf(mixture.chosen));
  const int64_t choice = std::ssize(tokens);
  shape.push_back(mixture.experts());
  Value isChosen =
      b.apply(Eq, {b.unreduce(mixture.chosen, shape, choice + 1), b.iota(shape, choice + 1)});
  Value shares = b.unreduce(b.widen(mixture.shares), shape, choice + 1);
  shares =
      b.reduce(Reduction::Sum, b.apply(Select, {isChosen, shares, b.splatLike(0, shares)}), choice);

  const unsigned down = mixture.numMatrices() - 1;
  Value inner[2];
  for (unsigned layer : llvm::seq(down)) {
    Value &y = inner[layer];
    y = b.einsum(tokens + "d," + lettersOf(layer) + "->" + tokens + "ef", b.widen(mixture.input),
                 b.widen(mixture.layers[layer]));
    if (mixture.hasBiases())
      y = b.apply(Add, {y, b.rearrange(b.widen(mixture.layers[down + 1 + layer]), "ef",
                                       tokens + "ef", shapeOf(y))});
  }
  // An expert that was not chosen may overflow.
  Value hidden = applyGating(b, mixture.gating, inner[0], inner[1]);
  auto spread = [&](Value x) { return b.unreduce(x, shapeOf(hidden), choice + 1); };
  hidden = b.apply(
      Select, {spread(b.reduce(Reduction::Max, isChosen, choice)), hidden, b.splatLike(0, hidden)});
  Value out = b.einsum(tokens + "ef," + lettersOf(down) + "->" + tokens + "d",
                       b.apply(Mul, {hidden, spread(shares)}), b.widen(mixture.layers[down]));
  if (mixture.hasBiases())
    out = b.apply(Add, {out, b.einsum(tokens + "e,ed->" + tokens + "d", shares,
                                      b.widen(mixture.layers.back()))});
  return b.cast(out, elementTypeOf(mixture.input));
}

void ExpertsOp::build(OpBuilder &builder, OperationState &state, Value input, Value chosen,
                      Value shares, ValueRange layers, const rt::Gating &gating, bool transposed) {
  state.addOperands({input, chosen, shares});
  state.addOperands(layers);
  state.addTypes(input.getType());
  setGating(builder, state.getOrAddProperties<Properties>(), gating, transposed);
}

LogicalResult ExpertsOp::verify() { return Mixture(*this).verify(); }

ShardingRule ExpertsOp::getShardingRule() {
  const Mixture mixture(*this);
  ShardingRule rule = mixture.startRule(FactorKind::Parallel);
  for (unsigned layer : llvm::seq(getLayers().size()))
    rule.tensors.push_back(mixture.factorsOfLayer(layer));
  rule.tensors.push_back(SmallVector<unsigned>(rule.tensors[0]));
  rule.weightUse = WeightUse::Product;
  return rule;
}

void ExpertsOp::splitFactors(const ShardingRule &, ArrayRef<unsigned>) {}

void ExpertsOp::localize(OpBuilder &builder, FactorOffsets offsetOf) {
  TensorBuilder b(builder, getLoc());
  Mixture(*this).localize(b, offsetOf);
}

Value ExpertsOp::decompose(OpBuilder &builder) {
  TensorBuilder b(builder, getLoc());
  return runDensely(b, Mixture(*this));
}

/// In f64 the decomposition is differentiated. Sizes are checked later, when they are one rank's.
bool ExpertsOp::hasGradient(function_ref<bool(Value)>) { return !elementTypeOf(*this).isF64(); }

Value ExpertsOp::gradient(Backward &b, unsigned operand) {
  if (!b.shared) {
    auto operands = llvm::map_to_vector(getOperands(), b.saved);
    SmallVector<Type> types(getOperandTypes());
    types.erase(types.begin() + 1);
    operands.insert(operands.begin() + 3, b.incoming);
    ExpertsGradOp::Properties properties;
    setGating(b.builder, properties, gatingOf(*this), getTransposed());
    properties.total = getTotalAttr();
    // If the op is computed again, it is the copy that keeps its products.
    properties.link = DistinctAttr::create(b.builder.getUnitAttr());
    b.saved(getResult()).getDefiningOp<ExpertsOp>().setLinkAttr(properties.link);
    b.shared = ExpertsGradOp::create(b.builder, b.location, types, operands, properties);
  }
  return b.shared->getResult(operand == 0 ? 0 : operand - 1);
}

OpKind ExpertsOp::getKind() { return OpKind::Matmul; }

double ExpertsOp::getFlops(LocalShapes localShapeOf) {
  const Mixture mixture(*this);
  return double(mixture.numMatrices()) * mixture.layerFlops(localShapeOf);
}

bool ExpertsOp::fitsLibrary() { return Mixture(*this).fitsLibrary(); }

void ExpertsOp::emitCall(CallEmitter &call) { Mixture(*this).emitCall(call, {}, getResult()); }

LogicalResult ExpertsGradOp::verify() {
  if (getLayerGrads().getTypes() != getLayers().getTypes())
    return emitOpError("needs a gradient for each layer, of that layer's type");
  return Mixture(*this).verify();
}

ShardingRule ExpertsGradOp::getShardingRule() {
  const Mixture mixture(*this);
  ShardingRule rule = mixture.startRule(FactorKind::Sum);
  const SmallVector<unsigned> input = rule.tensors[0], shares = rule.tensors[2];
  auto layers = llvm::map_to_vector(llvm::seq<unsigned>(getLayers().size()),
                                    [&](unsigned layer) { return mixture.factorsOfLayer(layer); });
  rule.tensors.push_back(input);
  rule.tensors.append(layers);
  rule.tensors.append({input, shares});
  rule.tensors.append(layers);
  rule.weightUse = WeightUse::Product;
  return rule;
}

void ExpertsGradOp::localize(OpBuilder &builder, FactorOffsets offsetOf) {
  TensorBuilder b(builder, getLoc());
  Value counts = Mixture(*this).localize(b, offsetOf), biasGrad = getLayerGrads().back();
  if (!counts || biasGrad.use_empty())
    return;
  builder.setInsertionPointAfter(*this);
  Value term = b.apply(Mul, {biasGrad, counts});
  biasGrad.replaceAllUsesExcept(term, term.getDefiningOp());
}

OpKind ExpertsGradOp::getKind() { return OpKind::Matmul; }

double ExpertsGradOp::getFlops(LocalShapes localShapeOf) {
  const Mixture mixture(*this);
  return 2 * double(mixture.numMatrices()) * mixture.layerFlops(localShapeOf);
}

void ExpertsGradOp::emitCall(CallEmitter &call) {
  const bool isFrozen = llvm::all_of(getLayerGrads(), std::mem_fn(&Value::use_empty));
  Mixture(*this).emitCall(call, getOutGrad(),
                          getResults().take_front(isFrozen ? 2 : getNumResults()));
}

/// Differentiates the decomposition. A tensor that is two operands gets its whole gradient as the
/// first of them.
SmallVector<Value> ExpertsGradOp::exportUpstream(ExportBuilder &b) {
  Operation *before = (*this)->getPrevNode();
  Value out = runDensely(b, Mixture(*this));
  DenseMap<Value, Value> gradients{{out, getOutGrad()}};
  for (Operation *op = (*this)->getPrevNode(); op != before; op = op->getPrevNode()) {
    Value incoming = gradients.lookup(op->getResult(0));
    if (!incoming || op->getNumOperands() == 0)
      continue;
    auto incomingOf = [&](unsigned) { return incoming; };
    auto saved = [](Value value) { return value; };
    Backward backward(b.builder, b.location, incomingOf, saved);
    for (auto [index, operand] : llvm::enumerate(op->getOperands()))
      if (isa<FloatType>(elementTypeOf(operand)) && !splatValue(operand))
        if (Value term = cast<GradientOpInterface>(op).gradient(backward, index)) {
          Value &sum = gradients[operand];
          sum = sum ? b.apply(Add, {sum, term}) : term;
        }
  }
  SmallVector<Value> results{getInput(), getShares()};
  llvm::append_range(results, getLayers());
  for (Value &result : results) {
    Value gradient = std::exchange(gradients[result], Value());
    result = gradient ? gradient : b.splatLike(0, result);
  }
  return results;
}

} // namespace kerf
