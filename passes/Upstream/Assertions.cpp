// `cf.assert` as a check of an index: 1 where the condition fails, which must be below 1.

#include "Raising.h"

#include "kerf/Import/Numbers.h"
#include "kerf/Support/Formatting.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace kerf {

using enum Function;

/// Whether the body of `test` reads a dimension at `index`, of which the size passes `fits`.
static bool isReadAt(Operation *test, Value index, function_ref<bool(int64_t)> fits) {
  if (auto cast = index.getDefiningOp<arith::IndexCastOp>(); cast && index.getType().isIndex())
    index = cast.getIn();
  for (auto extract : test->getBlock()->getOps<tensor::ExtractOp>())
    for (auto [at, size] : llvm::zip_equal(extract.getIndices(), shapeOf(extract.getTensor()))) {
      auto cast = at.getDefiningOp<arith::IndexCastOp>();
      if ((at == index || (cast && cast.getIn() == index)) && !extract->use_empty() && fits(size))
        return true;
    }
  return false;
}

bool isImpliedAssertion(Operation *op) {
  auto assertion = cast<cf::AssertOp>(op);
  if (auto test = assertion.getArg().getDefiningOp<arith::CmpIOp>()) {
    const std::optional<int64_t> bound = getConstantIntValue(test.getRhs());
    return bound && test->getBlock() == op->getBlock() &&
           isReadAt(test, test.getLhs(), [&](int64_t size) {
             return (test.getPredicate() == arith::CmpIPredicate::slt && size <= *bound) ||
                    (test.getPredicate() == arith::CmpIPredicate::sge && *bound <= 0);
           });
  }
  // This one is not the model's: PyTorch gives an infinity for the reciprocal of zero.
  auto test = assertion.getArg().getDefiningOp<arith::CmpFOp>();
  return test && matchPattern(test.getRhs(), m_AnyZeroFloat()) &&
         assertion.getMsg() == "unimplemented: tensor with zero element";
}

/// The number that a short computation on splats gives.
static std::optional<nn::Number> evaluate(Value value, int depth) {
  if (auto splat = value.getDefiningOp<SplatOp>()) {
    auto integer = dyn_cast<IntegerAttr>(splat.getValue());
    return !integer                         ? nn::Number(splat.getNumber())
           : integer.getType().isInteger(1) ? nn::Number(!integer.getValue().isZero())
                                            : nn::Number(integer.getInt());
  }
  auto op = value.getDefiningOp<ElementwiseOp>();
  if (!op || depth == 0 || op->getNumOperands() > 2)
    return std::nullopt;
  const std::optional<nn::Number> x = evaluate(op->getOperand(0), depth - 1);
  const auto y = x && op->getNumOperands() == 2 ? evaluate(op->getOperand(1), depth - 1) : x;
  const auto result = y ? nn::applyTo(op.getFunction(), *x, *y) : std::nullopt;
  return result ? std::optional(nn::roundTo(elementTypeOf(value), *result)) : std::nullopt;
}

Result<Value> checkAssertion(TensorBuilder &b, Operation *op, Value condition) {
  constexpr int maxDepth = 10;
  if (const std::optional<nn::Number> known = evaluate(condition, maxDepth)) {
    if (known->integer() != 0)
      return Value();
    return Error{"an assertion always fails: " + quote(cast<cf::AssertOp>(op).getMsg()),
                 "check the sizes that the model was given"};
  }
  const Value fails = b.cast(b.apply(Not, condition), b.builder.getI64Type());
  return Value(
      CheckIndexOp::create(b.builder, b.location, fails.getType(), fails, int64_t(0), int64_t(1)));
}

Value afterCheck(TensorBuilder &b, Value value, Value check) {
  return b.apply(Select, {b.apply(Eq, check, 0), value, b.splatLike(0, value)});
}

} // namespace kerf
