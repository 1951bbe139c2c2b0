#include "kerf/Passes/Optimizer.h"

#include "Signature.h"

#include "kerf/Dialect/Scope.h"
#include "kerf/Runtime/Program.h"

namespace kerf {

using enum Function;

UpdateBuilder::UpdateBuilder(func::FuncOp model)
    : layouts(model), builder(model.front().getTerminator()),
      b(builder, locationIn(builder.getContext(), StepPhase::Optimizer)),
      signature(std::make_unique<SignatureExtender>(model)) {
  for (NamedTensor tensor : NamedTensor::all(model)) {
    scalesLoss |= tensor.get(attr::setting) == builder.getStringAttr(rt::setting::lossScale);
    if (tensor.get(attr::output) == builder.getStringAttr("grad_norm"))
      norm = tensor.value();
  }
}

UpdateBuilder::~UpdateBuilder() = default;

Value UpdateBuilder::setting(StringRef formula) {
  Value &known = settings[formula];
  return known = known ? known : signature->addHyperparameter(formula, builder.getF32Type());
}

Value UpdateBuilder::ifFinite(Value next, Value old) {
  return b.apply(Select, {b.broadcast(b.apply(Lt, norm, INFINITY), shapeOf(next), {}), next, old});
}

Value UpdateBuilder::with(Function function, Value input, Value scalar) {
  return b.apply(function,
                 {input, b.broadcast(b.cast(scalar, elementTypeOf(input)), shapeOf(input), {})});
}

Value UpdateBuilder::place(Value value, const Layout &layout) {
  layouts.set(value, layout);
  value.getDefiningOp()->setDiscardableAttr(attr::fixed, builder.getUnitAttr());
  return value;
}

Value UpdateBuilder::addState(NamedTensor weight, StringRef kind) {
  return signature->addArgument(
      weight.value().getType(),
      placedLike(weight, attr::state, builder.getStringAttr(kind + "/" + weight.name())));
}

Value UpdateBuilder::replace(NamedTensor like, Value argument, Value next) {
  NamedAttrList attributes = placedLike(
      like, attr::update, builder.getI64IntegerAttr(cast<BlockArgument>(argument).getArgNumber()));
  attributes.set(attr::layout, layouts.toAttr(layouts.get(like.value())));
  const bool isGuarded = !scalesLoss || (like.get(attr::buffer) && definedBy(next, Select));
  signature->addResult(isGuarded ? next : ifFinite(next, argument), attributes);
  return next;
}

Value UpdateBuilder::average(NamedTensor weight, StringRef kind, Value sample, StringRef rate) {
  Value old = addState(weight, kind), gap = b.apply(Sub, {sample, old});
  return replace(weight, old, b.apply(Add, {old, with(Mul, gap, setting(rate))}));
}

} // namespace kerf
