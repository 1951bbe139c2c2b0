// The reductions that a collective may have as its region.

#include "Collectives.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

namespace kerf::foreign {

/// The name of the one op that the region applies to its two arguments, or "".
static StringRef combinerOf(MutableArrayRef<Region> reducer) {
  if (reducer.size() != 1 || !reducer[0].hasOneBlock())
    return "";
  Block &body = reducer[0].front();
  if (body.getNumArguments() != 2 || body.getOperations().size() != 2)
    return "";
  Operation &op = body.front();
  const bool combines =
      op.getNumOperands() == 2 && op.getOperand(0) != op.getOperand(1) &&
      llvm::all_of(op.getOperands(), [&](Value value) { return value.getParentBlock() == &body; });
  return combines && llvm::equal(body.back().getOperands(), op.getResults())
             ? op.getName().stripDialect()
             : "";
}

Result<Batch> reduceAcross(MutableArrayRef<Region> reducer, BatchBuilder &builder, const Batch &x,
                           const Axes &axes) {
  const StringRef combiner = combinerOf(reducer);
  const Type element = elementTypeOf(x.value);
  const bool isBool = element.isInteger(1), isFloat = isa<FloatType>(element);
  if (combiner == "add" || (isBool && (combiner == "or" || combiner == "maximum")))
    return builder.sum(x, axes);

  TensorBuilder &b = builder.b;
  const Axes others = without(x.axes, axes);
  Value all = builder.arrange(x, unionOf(axes, others)).value;
  const bool isMinimum =
      combiner == "minimum" || (isBool && (combiner == "and" || combiner == "multiply"));
  if (isMinimum || combiner == "maximum") {
    // Collectives take only signed maxima, so the order is changed before and after.
    const bool isUnsigned =
        !isBool && getElementTypeOrSelf(reducer[0].getArgument(0)).isUnsignedInteger();
    auto reorder = [&](Value value) {
      if (isUnsigned) {
        const APInt top = APInt::getSignMask(element.getIntOrFloatBitWidth());
        value = b.apply(Function::Xor,
                        {value, b.integerSplat(top.getSExtValue(), shapeOf(value), element)});
      }
      return isMinimum ? b.apply(isFloat ? Function::Neg : Function::Not, value) : value;
    };
    const auto dims = llvm::to_vector(llvm::seq(std::ssize(axes)));
    return axes.empty() ? x : Batch{reorder(b.reduce(Reduction::Max, reorder(all), dims)), others};
  }

  const auto function = llvm::StringSwitch<std::optional<Function>>(combiner)
                            .Case("multiply", Function::Mul)
                            .Case("and", Function::And)
                            .Case("or", Function::Or)
                            .Case("xor", Function::Xor)
                            .Default(std::nullopt);
  if (!function || (isFloat && function != Function::Mul))
    return Error{
        "the collective's region is not one add, maximum, minimum, multiply, and, or or xor",
        "gather the values, and reduce them on each device"};
  // No library has these, so each rank gathers the members' values.
  for (Axis axis : axes) {
    Value combined = b.slice(all, 0, 0, 1);
    for (int64_t member : llvm::seq<int64_t>(1, axis.size))
      combined = b.apply(*function, {combined, b.slice(all, 0, member, 1)});
    all = b.reshape(combined, shapeOf(combined).drop_front());
  }
  return Batch{all, others};
}

} // namespace kerf::foreign
