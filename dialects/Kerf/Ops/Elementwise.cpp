// The elementwise op. Each function's scalar code is in ScalarBuilder.cpp, and its gradient in
// ElementwiseGradient.cpp.

#include "Rules.h"
#include "Verifiers.h"

#include "kerf/Dialect/KernelEmitter.h"
#include "kerf/Dialect/Pinned.h"

namespace kerf {

using enum Function;

size_t arityOf(Function function) {
  if (function == Select)
    return 3;
  return (function >= Add && function <= Ge) || function == Atan2 || isShift(function) ? 2 : 1;
}

bool isComparison(Function function) { return function >= Eq && function <= Ge; }

bool isBitwise(Function function) { return llvm::is_contained({Not, And, Or, Xor}, function); }

bool isShift(Function function) { return llvm::is_contained({Shl, Shr, Ushr}, function); }

bool needsFloats(Function function) {
  return (function >= Exp && function <= Round) || llvm::is_contained({Pow, Erfc, Atan2}, function);
}

LogicalResult ElementwiseOp::verify() {
  Function function = getFunction();
  StringRef name = stringifyFunction(function);
  size_t arity = arityOf(function);
  if (getInputs().size() != arity)
    return emitOpError() << "'" << name << "' takes " << arity << " operands";
  for (Value input : getInputs())
    if (shapeOf(input) != shapeOf(*this))
      return emitOpError("needs operands of the result's shape; use kerf.broadcast");
  if (function == Cast)
    return success();

  Type element = elementTypeOf(getInputs().back());
  if (function == Bitcast) {
    if (element.getIntOrFloatBitWidth() != elementTypeOf(*this).getIntOrFloatBitWidth())
      return emitOpError("'bitcast' needs two types of one width");
    return success();
  }
  if (function == Select) {
    if (!elementTypeOf(getInputs()[0]).isInteger(1))
      return emitOpError("'select' needs a boolean condition");
    return verifySameElements(*this, getInputs().drop_front());
  }
  if (isComparison(function)) {
    if (elementTypeOf(getInputs()[0]) != element)
      return emitOpError("compares two types; cast one of them");
    return verifyResult(*this, shapeOf(*this), IntegerType::get(getContext(), 1));
  }
  if (failed(verifySameElements(*this, getInputs())))
    return failure();
  if (isa<FloatType>(element) ? isBitwise(function) || isShift(function) : needsFloats(function))
    return emitOpError() << "'" << name << "' is not defined on " << element;
  return isBitwise(function) ? success() : verifyNumeric(*this, *this);
}

ShardingRule ElementwiseOp::getShardingRule() {
  Linearity linearity = Linearity::None;
  auto from = dyn_cast<FloatType>(elementTypeOf(getOperand(0)));
  bool widens =
      getFunction() == Cast && from && from.getWidth() == 16 && elementTypeOf(*this).isF32();
  if (widens || llvm::is_contained({Neg, Add, Sub}, getFunction()))
    linearity = Linearity::Joint;
  else if (getFunction() == Mul)
    linearity = Linearity::Separate;
  return ShardingRule::pointwise(shapeOf(*this), getNumOperands(), linearity);
}

void ElementwiseOp::splitFactors(const ShardingRule &, ArrayRef<unsigned>) {}

OpFoldResult ElementwiseOp::fold(FoldAdaptor) {
  Function function = getFunction();
  OperandRange inputs = getInputs();
  if (function == Cast)
    return isPinned(*this) ? OpFoldResult() : foldUnchangedType(*this);
  if (function == Bitcast)
    return foldUnchangedType(*this);
  if (function == Select) {
    if (std::optional<double> condition = splatValue(inputs[0]))
      return inputs[*condition != 0 ? 1 : 2];
    return {};
  }

  bool isBoolean = elementTypeOf(*this).isInteger(1);
  std::optional<double> identity;
  if (llvm::is_contained({Add, Sub, Or, Xor}, function))
    identity = 0;
  else if (llvm::is_contained({Mul, Div, Pow}, function) || (function == And && isBoolean))
    identity = 1;
  else
    return {};
  if (splatValue(inputs[1]) == identity)
    return inputs[0];
  if (!llvm::is_contained({Sub, Div, Pow}, function) && splatValue(inputs[0]) == identity)
    return inputs[1];
  return {};
}

OpKind ElementwiseOp::getKind() { return OpKind::Elementwise; }

bool ElementwiseOp::readsAtOwnIndex(unsigned) { return true; }

bool ElementwiseOp::isCheap() {
  return !isa<FloatType>(elementTypeOf(*this)) ||
         (getFunction() >= Cast && getFunction() <= Bitcast);
}

Value ElementwiseOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  // A 16-bit value is carried in f32. Where that could flip the result, it is rounded first, so
  // that `x == max(x)` holds whichever of the two is stored.
  const bool jumps =
      llvm::is_contained({Floor, Ceil, Round, Cast, Rem, Eq, Ne, Lt, Le, Gt, Ge}, getFunction());
  auto inputs = llvm::map_to_vector(getInputs(), [&](Value input) {
    Value value = k.element(input, index, condition);
    return jumps ? k.b.cast(value, elementTypeOf(input)) : value;
  });
  return k.b.compute(*this, inputs);
}

} // namespace kerf
