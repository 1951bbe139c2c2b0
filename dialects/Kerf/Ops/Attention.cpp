// Attention: a library call where the libraries take it, and otherwise a composite. Its gradient
// is the op of AttentionGrad.cpp.

#include "Attention.h"
#include "Rules.h"
#include "Verifiers.h"

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/CallEmitter.h"
#include "kerf/Dialect/Dropout.h"
#include "kerf/Dialect/Subscripts.h"
#include "kerf/Dialect/TensorBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {

using enum Function;

LogicalResult AttentionOp::verify() {
  SmallVector<Type> types = operandAndResultTypes(*this);
  if (getFirstPosition())
    types.erase(types.end() - 2);
  if (failed(verifySubscripts(*this, getSpec(), types)) ||
      failed(verifySameElements(*this, {getQuery(), getKey(), getValue()})))
    return failure();

  Subscripts subscripts = Subscripts::parse(getSpec());
  std::string batch = subscripts.letters();
  llvm::erase_if(batch, [](char letter) { return StringRef("stde").contains(letter); });
  auto verifyLetters = [&](StringRef role, StringRef letters, const std::string &required,
                           const std::string &optional) -> LogicalResult {
    if (StringRef(required).find_first_not_of(letters) != StringRef::npos ||
        letters.find_first_not_of(required + optional) != StringRef::npos)
      return emitOpError() << "needs the " << role << " to have the letters '" << required
                           << "', and at most '" << optional << "' besides";
    return success();
  };
  if (failed(verifyLetters("query", subscripts.tensors[0], batch + "sd", "")) ||
      failed(verifyLetters("key", subscripts.tensors[1], "td", batch)) ||
      failed(verifyLetters("value", subscripts.tensors[2], "te", batch)) ||
      failed(verifyLetters("result", subscripts.result(), batch + "se", "")))
    return failure();
  if (Value mask = getMask()) {
    if (failed(verifyLetters("mask", subscripts.tensors[3], "", batch + "st")) ||
        (!elementTypeOf(mask).isInteger(1) && failed(verifySameElements(*this, mask))))
      return failure();
  }
  for (auto [index, operand] : llvm::enumerate(getPerQuery()))
    if (failed(verifyLetters(operand == getSinks()      ? "sinks"
                             : operand == getRowState() ? "row state"
                                                        : "key range",
                             subscripts.tensors[(getMask() ? 4 : 3) + index], "", batch + "s")))
      return failure();
  if (getWindow() < 0 || (getWindow() > 0 && !getCausal()))
    return emitOpError("needs a window to be positive and causal");
  return verifyPerQuery(*this);
}

ShardingRule AttentionOp::getShardingRule() {
  ShardingRule rule =
      ruleFromSpec(*this, getSpec(), getNumOperands() - (getFirstPosition() ? 1 : 0));
  std::string letters = Subscripts::parse(getSpec()).letters();
  for (char letter : StringRef("stde")) {
    Factor &factor = rule.factors[letters.find(letter)];
    factor.atomic = true;
    if (factor.isReduced())
      factor.kind = FactorKind::Whole;
  }
  if (getFirstPosition())
    rule.tensors.insert(rule.tensors.begin() + rule.numOperands++, SmallVector<unsigned>());
  return rule;
}

void AttentionOp::splitFactors(const ShardingRule &, ArrayRef<unsigned> parts) {
  setSpec(Subscripts::parse(getSpec()).split(parts).str());
}

void AttentionOp::localize(OpBuilder &builder, FactorOffsets offsetOf) {
  Value offset = getCausal() ? offsetOf(Subscripts::parse(getSpec()).letters().find('s')) : Value();
  if (!offset)
    return;
  if (Value first = getFirstPosition())
    offset = TensorBuilder(builder, getLoc()).apply(Function::Add, {first, offset});
  getFirstPositionMutable().assign(offset);
}

bool AttentionOp::hasGradient(function_ref<bool(Value)> isTrained) {
  return fitsLibrary() && !getFirstPosition() && !isTrained(getMask());
}

Value AttentionOp::gradient(Backward &b, unsigned operand) {
  Subscripts spec = Subscripts::parse(getSpec());
  ShardingRule rule = getShardingRule();
  std::string all = spec.letters(), batch = spec.result();
  llvm::erase_if(batch, [](char letter) { return letter == 's' || letter == 'e'; });
  const char *const matrices[] = {"sd", "td", "te", "st"};

  if (!b.shared) {
    auto arrange = [&](Value value, StringRef own, const char *matrix) {
      std::string letters = batch + matrix;
      auto sizeOf = [&](char letter) { return rule.factors[all.find(letter)].size; };
      return b.rearrange(value, own, letters, llvm::map_to_vector(letters, sizeOf));
    };
    SmallVector<Value, 4> inputs(4);
    for (unsigned index : llvm::seq(getMask() ? 4 : 3))
      inputs[index] = arrange(b.saved(getOperand(index)), spec.tensors[index], matrices[index]);
    Value out = arrange(b.saved(getResult()), spec.result(), "se");
    SmallVector<Value, 2> perQuery;
    for (OpOperand &own : getPerQueryMutable()) {
      Value saved = b.saved(own.get());
      if (own.get() == getSinks())
        saved = b.cast(saved, b.builder.getF32Type());
      perQuery.push_back(arrange(saved, spec.tensors[own.getOperandNumber()], "s"));
    }
    auto gradient = AttentionGradOp::create(
        b.builder, b.location, inputs[0].getType(), inputs[1].getType(), inputs[2].getType(),
        getSinks() ? perQuery[0].getType() : Type(), inputs[0], inputs[1], inputs[2], out,
        arrange(b.incoming, spec.result(), "se"), inputs[3], perQuery, getScale(), getCausal(),
        getWindow(), getRowState() ? getDropoutAttr() : FloatAttr());
    gradient.inheritFrom(*this);
    b.shared = gradient;
  }

  std::string kept;
  SmallVector<int64_t> sharedDims;
  for (auto [dim, letter] : llvm::enumerate(batch + (operand < 3 ? matrices[operand] : "s"))) {
    if (spec.has(operand, letter))
      kept += letter;
    else
      sharedDims.push_back(dim);
  }
  Value sum = b.reduce(Reduction::Sum, b.shared->getResult(std::min(operand, 3U)), sharedDims);
  return b.cast(b.rearrange(sum, kept, spec.tensors[operand], shapeOf(getOperand(operand))),
                elementTypeOf(getOperand(operand)));
}

static std::string lettersOfScores(const Subscripts &spec) {
  std::string letters = spec.tensors[0];
  llvm::erase_if(letters, [](char letter) { return letter == 's' || letter == 'd'; });
  return letters + "st";
}

Scores computeScores(TensorBuilder &b, AttentionOp op) {
  const Subscripts spec = Subscripts::parse(op.getSpec());
  const std::string letters = lettersOfScores(spec);
  Value scores = b.einsum(spec.tensors[0] + "," + spec.tensors[1] + "->" + letters,
                          b.widen(op.getQuery()), b.widen(op.getKey()));
  scores = b.apply(Mul, scores, op.getScale().convertToDouble());
  Value capSlope;
  if (const double cap = op.getSoftCap(); cap != 0) {
    Value squashed = b.apply(Tanh, b.apply(Div, scores, cap));
    scores = b.apply(Mul, squashed, cap);
    capSlope = b.apply(Sub, {b.splatLike(1, scores), b.apply(Mul, {squashed, squashed})});
  }
  ArrayRef<int64_t> shape = shapeOf(scores);
  int64_t keyDim = shape.size() - 1;

  auto keep = [&](Value condition) {
    scores = b.apply(Select, {condition, scores, b.splatLike(-INFINITY, scores)});
  };
  if (op.getMask()) {
    Value mask = b.rearrange(op.getMask(), spec.tensors[3], letters, shape);
    if (elementTypeOf(mask).isInteger(1))
      keep(mask);
    else
      scores = b.apply(Add, {scores, b.widen(mask)});
  }
  if (op.getCausal()) {
    Value position = b.iota(shape, keyDim - 1);
    if (op.getFirstPosition())
      position = b.apply(Add, {position, b.broadcast(op.getFirstPosition(), shape, {})});
    Value distance = b.apply(Sub, {position, b.iota(shape, keyDim)});
    keep(b.apply(Ge, distance, 0));
    if (op.getWindow() > 0)
      keep(b.apply(Lt, distance, op.getWindow()));
  }

  for (auto [side, bound] : llvm::enumerate(op.getKeyRange())) {
    Value wide = b.cast(bound, b.builder.getI64Type());
    const std::string &own = spec.tensors[op.getKeyRangePlace() + side];
    keep(b.apply(side == 0 ? Ge : Lt,
                 {b.iota(shape, keyDim), b.rearrange(wide, own, letters, shape)}));
  }

  if (Value sinks = op.getSinks()) {
    SmallVector<int64_t> column(shape);
    column.back() = 1;
    sinks = b.rearrange(b.cast(sinks, elementTypeOf(scores)), spec.tensors[op.getMask() ? 4 : 3],
                        letters, column);
    scores = b.concat({scores, sinks}, keyDim);
  }

  Value seesNothing = b.apply(Eq, b.reduce(Reduction::Max, scores, keyDim), -INFINITY);
  Value weights =
      SoftmaxOp::create(b.builder, b.location, scores.getType(), scores, ArrayRef(keyDim));
  weights = b.slice(weights, keyDim, 0, shape.back());
  return {
      b.apply(Select, {b.unreduce(seesNothing, shape, keyDim), b.splatLike(0, weights), weights}),
      capSlope};
}

Value AttentionOp::decompose(OpBuilder &builder) {
  TensorBuilder b(builder, getLoc());
  const Subscripts spec = Subscripts::parse(getSpec());
  const std::string letters = lettersOfScores(spec);
  Value weights = computeScores(b, *this).weights;
  if (getRowState()) {
    Value rowStates = b.rearrange(getRowState(), spec.tensors.end()[-2], letters, shapeOf(weights));
    weights = dropByStates(b, weights, statesAlongRows(b, rowStates),
                           getDropoutAttr().getValueAsDouble());
  }
  Value mixed = b.einsum(letters + "," + spec.tensors[2] + "->" + spec.result(), weights,
                         b.widen(getValue()));
  return b.cast(mixed, elementTypeOf(*this));
}

OpKind AttentionOp::getKind() { return OpKind::Matmul; }

double AttentionOp::getFlops(LocalShapes localShapeOf) {
  const int64_t keys = shapeOf(getKey())[Subscripts::parse(getSpec()).tensors[1].find('t')];
  return attentionFlops(llvm::product_of(localShapeOf(getQuery()), 1.0),
                        llvm::product_of(localShapeOf(getResult()), 1.0), keys);
}

bool AttentionOp::fitsLibrary() {
  Subscripts spec = Subscripts::parse(getSpec());
  int64_t headSize = shapeOf(getQuery())[spec.tensors[0].find('d')];
  int64_t valueSize = shapeOf(*this)[spec.result().find('e')];
  return !elementTypeOf(*this).isF64() && rankOf(*this) - 2 <= exec::AttentionOp::maxBatchDims &&
         std::max(headSize, valueSize) <= exec::AttentionOp::maxHeadSize;
}

/// The library writes each value vector contiguously, and reads sinks of f32.
bool AttentionOp::isLegal() {
  return fitsLibrary() && getSpec().back() == 'e' &&
         (!getSinks() || elementTypeOf(getSinks()).isF32());
}

Value AttentionOp::legalize(TensorBuilder &b) {
  if (Value sinks = getSinks())
    getPerQueryMutable()[0].set(b.cast(sinks, b.builder.getF32Type()));
  Subscripts spec = Subscripts::parse(getSpec());
  std::string wanted = spec.result();
  size_t dim = wanted.find('e');
  if (dim + 1 == wanted.size())
    return {};
  SmallVector<int64_t> shape(shapeOf(*this));
  std::rotate(shape.begin() + dim, shape.begin() + dim + 1, shape.end());
  spec.result().erase(dim, 1) += 'e';
  auto copy = cast<AttentionOp>(b.builder.clone(**this));
  copy.setSpec(spec.str());
  copy.getResult().setType(typeOf(*this).clone(shape));
  return b.rearrange(copy, spec.result(), wanted, shapeOf(*this));
}

bool AttentionOp::takesView(OpOperand &operand, const View &view) {
  if (operand.get() == getFirstPosition())
    return fillsBuffer(operand.get(), view);
  size_t dim = Subscripts::parse(getSpec()).tensors[operand.getOperandNumber()].find_first_of("de");
  return dim == std::string::npos || shapeOf(operand.get())[dim] == 1 ||
         view.strides.steps[dim] == 1;
}

/// The op takes its dimensions in any order, so the copy may put the contiguous one last.
Value AttentionOp::copyOperand(OpBuilder &builder, OpOperand &operand) {
  Value value = operand.get();
  if (value == getFirstPosition())
    return {};
  Subscripts spec = Subscripts::parse(getSpec());
  std::string &letters = spec.tensors[operand.getOperandNumber()];
  size_t dim = letters.find_first_of("de");
  auto order = llvm::to_vector(llvm::seq(rankOf(value)));
  std::rotate(order.begin() + dim, order.begin() + dim + 1, order.end());
  std::rotate(letters.begin() + dim, letters.begin() + dim + 1, letters.end());
  setSpec(spec.str());
  Type type = typeOf(value).clone(applyPermutation(shapeOf(value), order));
  return createCopy(builder, TransposeOp::create(builder, value.getLoc(), type, value, order));
}

void AttentionOp::emitCall(CallEmitter &call) {
  Subscripts spec = Subscripts::parse(getSpec());
  ShardingRule rule = getShardingRule();
  std::string all = spec.letters(), batch = spec.result();
  llvm::erase_if(batch, [](char letter) { return letter == 's' || letter == 'e'; });
  auto arrange = [&](Value value, StringRef own, const char *matrix) -> Value {
    if (!value)
      return {};
    auto [base, strides] = call.viewOf(value);
    SmallVector<int64_t> shape, steps;
    for (char letter : batch + matrix) {
      shape.push_back(rule.factors[all.find(letter)].size);
      bool isVector = letter == 'd' || letter == 'e';
      steps.push_back(isVector ? 1 : own.contains(letter) ? strides.steps[own.find(letter)] : 0);
    }
    if (matrix == StringRef("s"))
      return columnView(call, call.read(base), shape, steps, strides.offset);
    return call.view(value == getResult() ? call.write(value) : call.read(base), shape, steps,
                     strides.offset);
  };
  Value query = arrange(getQuery(), spec.tensors[0], "sd");
  Value key = arrange(getKey(), spec.tensors[1], "td");
  Value value = arrange(getValue(), spec.tensors[2], "te");
  Value mask = arrange(getMask(), spec.tensors[3], "st");
  auto perQuery = llvm::map_to_vector(getPerQueryMutable(), [&](OpOperand &operand) {
    return arrange(operand.get(), spec.tensors[operand.getOperandNumber()], "s");
  });
  Value first = getFirstPosition() ? call.read(call.viewOf(getFirstPosition()).base) : Value();
  Value out = arrange(*this, spec.result(), "se"), logSumExp;
  if (CallEmitter::Residual *residual = call.residualOf(*this)) {
    const int64_t queries = llvm::product_of(shapeOf(*this).drop_back());
    *residual = {out.getType(), call.scratch(getLoc(), queries, call.builder.getF32Type())};
    logSumExp = perQueryView(call, residual->buffer, out);
  }
  exec::AttentionOp::create(call.builder, getLoc(), query, key, value, mask, perQuery, first, out,
                            logSumExp, getScale(), getCausal(), getWindow(),
                            getRowState() ? getDropoutAttr() : FloatAttr())
      .inheritFrom(*this);
}

} // namespace kerf
