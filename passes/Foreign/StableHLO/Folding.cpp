// Arithmetic on constants. JAX leaves it to the compiler, so an index that the user wrote as a
// number arrives as a comparison, a sum and a select.

#include "Views.h"

#include "kerf/Import/Numbers.h"

namespace kerf::hlo {
namespace {

using enum Function;

Number reinterpret(Number number, Type from, Type to) {
  APInt bits = APInt(64, number.integer(), /*isSigned=*/true).trunc(from.getIntOrFloatBitWidth());
  if (isa<FloatType>(from))
    bits = FloatAttr::get(from, number.real()).getValue().bitcastToAPInt();
  if (auto real = dyn_cast<FloatType>(to))
    return APFloat(real.getFloatSemantics(), bits).convertToDouble();
  return bits.getSExtValue();
}

Number shift(Function function, Number number, Number count, unsigned width) {
  const APInt bits(width, number.integer(), /*isSigned=*/true);
  const unsigned by = std::min<uint64_t>(count.integer(), width);
  return (function == Shl   ? bits.shl(by)
          : function == Shr ? bits.ashr(by)
                            : bits.lshr(by))
      .getSExtValue();
}

class Folder {
public:
  explicit Folder(ModelBuilder &model) : model(model) {}

  std::optional<Number> valueOf(Value value) {
    if (auto found = known.find(value); found != known.end())
      return found->second;
    auto op = value.getDefiningOp<ElementwiseOp>();
    if (!op)
      return numberOf(model.wrap(value));
    SmallVector<Number, 3> inputs;
    for (Value input : op.getInputs()) {
      std::optional<Number> number = valueOf(input);
      if (!number)
        return std::nullopt;
      inputs.push_back(*number);
    }
    std::optional<Number> result = compute(op, inputs);
    if (!result)
      return std::nullopt;
    return known.try_emplace(value, roundTo(elementTypeOf(op), *result)).first->second;
  }

private:
  static std::optional<Number> compute(ElementwiseOp op, ArrayRef<Number> inputs) {
    const Function function = op.getFunction();
    const Type from = elementTypeOf(op.getOperand(0));
    if (function == Select)
      return inputs[inputs[0].integer() != 0 ? 1 : 2];
    if (isShift(function))
      return shift(function, inputs[0], inputs[1], from.getIntOrFloatBitWidth());
    if (function != Bitcast)
      return applyTo(function, inputs.front(), inputs.back());
    // A double does not keep every bit of a narrower NaN.
    const Number result = reinterpret(inputs[0], from, elementTypeOf(op));
    return std::isnan(result.real()) ? std::nullopt : std::optional(result);
  }

  ModelBuilder &model;
  DenseMap<Value, Number> known;
};

} // namespace

Tensor foldSplats(const Tensor &x) {
  if (x.isEmpty() || !x.value().getDefiningOp<ElementwiseOp>())
    return x;
  const std::optional<Number> number = Folder(x.builder()).valueOf(x.value());
  return number ? fullLike(x, *number) : x;
}

} // namespace kerf::hlo
