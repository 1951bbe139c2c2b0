#include "Optimizer.h"

#include "kerf/Dialect/Scope.h"

namespace kerf {

using enum Function;

UpdateBuilder::UpdateBuilder(func::FuncOp model)
    : layouts(model), builder(model.front().getTerminator()),
      b(builder, locationIn(builder.getContext(), StepPhase::Optimizer)), signature(model) {}

Value UpdateBuilder::setting(StringRef name) {
  Value &known = settings[name];
  return known = known ? known : signature.addHyperparameter(name, builder.getF32Type());
}

Value UpdateBuilder::setting(StringRef name, double usual) {
  Value given = setting(name);
  return b.apply(Select, {b.apply(Eq, {given, given}), given, b.splatLike(usual, given)});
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
  return signature.addArgument(
      weight.value().getType(),
      placedLike(weight, attr::state, builder.getStringAttr(kind + "/" + weight.name())));
}

Value UpdateBuilder::replace(NamedTensor like, Value argument, Value next) {
  NamedAttrList attributes = placedLike(
      like, attr::update, builder.getI64IntegerAttr(cast<BlockArgument>(argument).getArgNumber()));
  attributes.set(attr::layout, layouts.toAttr(layouts.get(like.value())));
  signature.addResult(next, attributes);
  return next;
}

Value UpdateBuilder::average(NamedTensor weight, StringRef kind, Value sample,
                             function_ref<Value()> rate) {
  Value old = addState(weight, kind), gap = b.apply(Sub, {sample, old});
  return replace(weight, old, b.apply(Add, {old, with(Mul, gap, rate())}));
}

} // namespace kerf
