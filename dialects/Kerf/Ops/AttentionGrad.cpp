// The gradients of attention's query, key and value, as one library call.

#include "Attention.h"
#include "Verifiers.h"

#include "kerf/Dialect/CallEmitter.h"
#include "kerf/Dialect/Dropout.h"
#include "kerf/Dialect/ExportBuilder.h"
#include "kerf/Dialect/Subscripts.h"

namespace kerf {

using enum Function;

LogicalResult AttentionGradOp::verify() {
  if (failed(verifyPerQuery(*this)))
    return failure();
  if (Value sinks = getSinks(), gradient = getSinksGrad();
      sinks ? !elementTypeOf(sinks).isF32() || !gradient || gradient.getType() != sinks.getType()
            : bool(gradient))
    return emitOpError("needs both sinks of f32 and their gradient, or neither");
  if (llvm::any_of(getOperands().drop_back(getPerQuery().size()), [&](Value operand) {
        return rankOf(operand) < 2 || rankOf(operand) != rankOf(getQuery());
      }))
    return emitOpError("needs operands of one rank, which is at least 2");
  ShardingRule rule = getShardingRule();
  for (auto [tensor, factors] : llvm::enumerate(rule.tensors)) {
    Value value = tensorOf(*this, tensor);
    auto shape = llvm::map_to_vector(factors, [&](unsigned at) { return rule.factors[at].size; });
    if (shapeOf(value) != ArrayRef(shape))
      return emitOpError() << "has a " << value.getType() << " that does not fit the others";
    if (rankOf(value) == rankOf(getQuery()) &&
        !(value == getMask() && elementTypeOf(value).isInteger(1)) &&
        failed(verifySameElements(*this, value)))
      return failure();
  }
  if (getWindow() < 0 || (getWindow() > 0 && !getCausal()))
    return emitOpError("needs a window to be positive and causal");
  return success();
}

ShardingRule AttentionGradOp::getShardingRule() {
  ShardingRule rule = ShardingRule::pointwise(shapeOf(getQuery()).drop_back(2), 0);
  SmallVector<unsigned> batch = rule.tensors.pop_back_val();
  auto whole = [&](Value value, int64_t fromEnd) {
    return rule.addFactor({shapeOf(value)[rankOf(value) - fromEnd], FactorKind::Whole});
  };
  unsigned s = whole(getQuery(), 2), t = whole(getKey(), 2);
  unsigned d = whole(getQuery(), 1), e = whole(getValue(), 1);
  if (!getCausal())
    rule.factors[s].kind = FactorKind::Sum;
  SmallVector<std::pair<unsigned, unsigned>> matrices{{s, d}, {t, d}, {t, e}, {s, e}, {s, e}};
  if (getMask())
    matrices.emplace_back(s, t);
  matrices.append({{s, d}, {t, d}, {t, e}});
  for (auto [rows, columns] : matrices)
    rule.tensors.emplace_back(batch).append({rows, columns});
  batch.push_back(s);
  rule.tensors.insert(rule.tensors.end() - 3, getPerQuery().size(), batch);
  if (getSinks())
    rule.tensors.push_back(batch);
  rule.numOperands = getNumOperands();
  return rule;
}

OpKind AttentionGradOp::getKind() { return OpKind::Matmul; }

double AttentionGradOp::getFlops(LocalShapes localShapeOf) {
  return attentionGradFlops(llvm::product_of(localShapeOf(getQuery()), 1.0),
                            llvm::product_of(localShapeOf(getOut()), 1.0),
                            shapeOf(getKey()).drop_back().back());
}

bool AttentionGradOp::takesView(OpOperand &operand, const View &view) {
  Value value = operand.get();
  return value == getMask() || llvm::is_contained(getPerQuery(), value) ||
         shapeOf(value).back() == 1 || view.strides.steps.back() == 1;
}

/// Queries that share a key still do after it is copied.
Value AttentionGradOp::copyOperand(OpBuilder &builder, OpOperand &operand) {
  auto shared = operand.get().getDefiningOp<BroadcastOp>();
  if (!shared || rankOf(shared.getInput()) == 0 || shared.getDims().back() != rankOf(shared) - 1)
    return {};
  Value input = createCopy(builder, shared.getInput());
  Operation *again = builder.clone(*shared);
  again->setOperand(0, input);
  return again->getResult(0);
}

bool AttentionGradOp::writesViews() { return true; }

Value AttentionGradOp::getResidualSource() { return getOut(); }

void AttentionGradOp::emitCall(CallEmitter &call) {
  auto input = [&](Value value) -> Value {
    if (!value)
      return {};
    auto [base, strides] = call.viewOf(value);
    if (llvm::is_contained(getPerQuery(), value))
      return columnView(call, call.read(base), shapeOf(value), strides.steps, strides.offset);
    if (value != getMask())
      strides.steps.back() = 1;
    return call.view(call.read(base), shapeOf(value), strides.steps, strides.offset);
  };
  auto inputs = llvm::map_to_vector(getOperands().take_front(5), input);
  Value mask = input(getMask());
  auto perQuery = llvm::map_to_vector(getPerQuery(), input);
  auto outputs = llvm::map_to_vector(getResults(), [&](Value result) {
    auto [base, strides] = call.viewOf(result);
    if (result == getSinksGrad())
      return columnView(call, call.write(base), shapeOf(result), strides.steps, strides.offset);
    strides.steps.back() = 1;
    return call.view(call.write(base), shapeOf(result), strides.steps, strides.offset);
  });
  const CallEmitter::Residual *forward = call.residualOf(getOut());
  Value logSumExp = forward && forward->resultView == inputs[3].getType()
                        ? perQueryView(call, forward->buffer, inputs[3])
                        : Value();
  Value scratch = call.scratch(getLoc(), 2 * llvm::product_of(shapeOf(getQuery()).drop_back()),
                               call.builder.getF32Type());
  outputs.insert(outputs.begin() + 3, scratch);
  exec::AttentionGradOp::create(
      call.builder, getLoc(), inputs[0], inputs[1], inputs[2], inputs[3], inputs[4], mask, perQuery,
      logSumExp, outputs[0], outputs[1], outputs[2], ArrayRef(outputs).drop_front(3), getScale(),
      getCausal(), getWindow(), getRowState() ? getDropoutAttr() : FloatAttr())
      .inheritFrom(*this);
}

SmallVector<Value> AttentionGradOp::exportUpstream(ExportBuilder &b) {
  std::string batch;
  while (int64_t(batch.size()) + 2 < rankOf(getQuery()))
    batch += *Subscripts{{batch}}.unusedLetter();
  auto spec = [&](StringRef matrices) {
    Subscripts all = Subscripts::parse(matrices);
    for (std::string &letters : all.tensors)
      letters = batch + letters;
    return all.str();
  };
  Value query = b.widen(getQuery()), key = b.widen(getKey()), value = b.widen(getValue());
  Value incoming = b.widen(getOutGrad()), mask = getMask();

  const ValueRange perQuery = getPerQuery().drop_back(bool(getRowState()));
  std::string operands = mask ? "sd,td,te,st" : "sd,td,te";
  for (size_t count = perQuery.size(); count > 0; --count)
    operands += ",s";
  auto forward =
      AttentionOp::create(b.builder, b.location, incoming.getType(), spec(operands + "->se"), query,
                          key, value, mask, Value(), getScale(), getCausal(), getWindow());
  forward.getPerQueryMutable().assign(perQuery);
  forward.inheritFrom(*this);
  const auto [weights, capSlope] = computeScores(b, forward);
  forward.erase();

  ArrayRef<int64_t> shape = shapeOf(weights);
  int64_t last = shape.size() - 1;
  auto drop = [&](Value input) {
    if (!getRowState())
      return input;
    return dropByStates(b, input, statesAlongRows(b, b.unreduce(getRowState(), shape, last)),
                        getDropoutAttr().getValueAsDouble());
  };
  Value mean = b.reduce(Reduction::Sum, b.apply(Mul, {incoming, b.widen(getOut())}), last);
  Value scores = b.apply(
      Sub, {drop(b.einsum(spec("se,te->st"), incoming, value)), b.unreduce(mean, shape, last)});
  scores = b.apply(Mul, b.apply(Mul, {weights, scores}), getScale().convertToDouble());
  if (capSlope)
    scores = b.apply(Mul, {scores, capSlope});
  SmallVector<Value> gradients{b.einsum(spec("st,td->sd"), scores, key),
                               b.einsum(spec("st,sd->td"), scores, query),
                               b.einsum(spec("st,se->te"), drop(weights), incoming)};
  for (Value &gradient : gradients)
    gradient = b.cast(gradient, elementTypeOf(getQuery()));
  // A sink has the weight that the keys leave, and no value.
  if (getSinks())
    gradients.push_back(
        b.apply(Mul, {b.apply(Sub, b.reduce(Reduction::Sum, weights, last), 1), mean}));
  return gradients;
}

} // namespace kerf
