#include "FlowBuilder.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace kerf::foreign {

static bool isTensor(Value condition) { return isa<TensorType>(condition.getType()); }

Operation *FlowBuilder::place(Operation *op) const {
  op->setLoc(location);
  // Scalar code has no scopes. A manual region holds a part of the model.
  Operation *parent = op->getParentOp();
  if (!parent || isa<func::FuncOp>(parent) || parent->getName().getDialectNamespace() == "sdy") {
    if (scope != OpScope(op->getDiscardableAttr(attr::scope)))
      setScope(op, scope);
  } else {
    op->removeDiscardableAttr(attr::scope);
  }
  return op;
}

template <typename Op, typename... Arguments>
Value FlowBuilder::upstream(Arguments... arguments) {
  return place(Op::create(*this, location, arguments...))->getResult(0);
}

Operation *FlowBuilder::hlo(StringRef name, ValueRange operands, TypeRange results,
                            ArrayRef<NamedAttribute> attributes, unsigned regions) {
  OperationState state(location, ("stablehlo." + name).str(), operands, results, attributes);
  while (state.regions.size() < regions)
    state.addRegion();
  return place(create(state));
}

Value FlowBuilder::constant(TypedAttr value, bool inStableHlo) {
  Operation *&op = constants[{getBlock(), inStableHlo ? "stablehlo" : "arith", value}];
  if (!op)
    op = inStableHlo ? hlo("constant", {}, value.getType(), getNamedAttr("value", value))
                     : upstream<arith::ConstantOp>(value).getDefiningOp();
  return op->getResult(0);
}

Operation *FlowBuilder::firstLike(Operation *op, Attribute value) {
  return constants.try_emplace({getBlock(), op->getName().getDialectNamespace(), value}, op)
      .first->second;
}

Value FlowBuilder::equals(Value value, int64_t number) {
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  if (!tensor)
    return upstream<arith::CmpIOp>(arith::CmpIPredicate::eq, value,
                                   constant(getIntegerAttr(value.getType(), number), false));
  const Attribute element = getIntegerAttr(tensor.getElementType(), number);
  const Attribute equal = parseAttribute("#stablehlo<comparison_direction EQ>", getContext());
  return hlo("compare", {value, constant(DenseElementsAttr::get(tensor, element), true)},
             tensor.clone(getI1Type()), getNamedAttr("comparison_direction", equal))
      ->getResult(0);
}

Value FlowBuilder::scalar(Value condition) {
  return isTensor(condition) ? upstream<tensor::ExtractOp>(condition, ValueRange()) : condition;
}

Value FlowBuilder::both(Value first, Value second) {
  if (isTensor(first) && isTensor(second))
    return hlo("and", {first, second}, first.getType())->getResult(0);
  first = scalar(first);
  return upstream<arith::AndIOp>(first, scalar(second));
}

Value FlowBuilder::negate(Value condition) {
  if (isTensor(condition))
    return hlo("not", condition, condition.getType())->getResult(0);
  return upstream<arith::XOrIOp>(condition, constant(getBoolAttr(true), false));
}

Value FlowBuilder::select(Value condition, Value ifTrue, Value ifFalse) {
  if (ifTrue == ifFalse)
    return ifTrue;
  if (auto tuple = dyn_cast<TupleType>(ifTrue.getType())) {
    SmallVector<Value> members;
    for (auto [index, type] : llvm::enumerate(tuple.getTypes())) {
      auto memberOf = [&](Value whole) {
        return hlo("get_tuple_element", whole, type, {{"index", getI32IntegerAttr(index)}})
            ->getResult(0);
      };
      const Value first = memberOf(ifTrue);
      members.push_back(select(condition, first, memberOf(ifFalse)));
    }
    return hlo("tuple", members, tuple)->getResult(0);
  }
  if (isTensor(condition) && isTensor(ifTrue))
    return hlo("select", {condition, ifTrue, ifFalse}, ifTrue.getType())->getResult(0);
  return upstream<arith::SelectOp>(scalar(condition), ifTrue, ifFalse);
}

Value FlowBuilder::keepOrZero(Value condition, Value value) {
  return select(condition, value,
                constant(getZeroAttr(value.getType()), isTensor(condition) && isTensor(value)));
}

Value FlowBuilder::slice(Value whole, int64_t dim, int64_t start, int64_t size, bool inStableHlo) {
  SmallVector<int64_t> shape(shapeOf(whole)), starts(shape.size(), 0), steps(shape.size(), 1);
  starts[dim] = start;
  shape[dim] = size;
  const RankedTensorType type = typeOf(whole).clone(shape);
  if (!inStableHlo)
    return upstream<tensor::ExtractSliceOp>(type, whole, ValueRange(), ValueRange(), ValueRange(),
                                            ArrayRef(starts), ArrayRef(shape), ArrayRef(steps));
  shape[dim] += start;
  return hlo("slice", whole, type,
             {getNamedAttr("start_indices", getDenseI64ArrayAttr(starts)),
              getNamedAttr("limit_indices", getDenseI64ArrayAttr(shape)),
              getNamedAttr("strides", getDenseI64ArrayAttr(steps))})
      ->getResult(0);
}

Value FlowBuilder::concat(ValueRange parts, int64_t dim, bool inStableHlo) {
  if (parts.size() == 1)
    return parts[0];
  if (!inStableHlo)
    return upstream<tensor::ConcatOp>(dim, parts);
  SmallVector<int64_t> shape(shapeOf(parts[0]));
  for (Value part : parts.drop_front())
    shape[dim] += shapeOf(part)[dim];
  return hlo("concatenate", parts, typeOf(parts[0]).clone(shape),
             getNamedAttr("dimension", getI64IntegerAttr(dim)))
      ->getResult(0);
}

} // namespace kerf::foreign
