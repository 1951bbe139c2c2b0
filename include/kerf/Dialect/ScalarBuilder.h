// The arithmetic inside a kernel.

#ifndef KERF_DIALECT_SCALARBUILDER_H
#define KERF_DIALECT_SCALARBUILDER_H

#include "kerf/Dialect/Exec.h"

namespace kerf {

/// Builds `arith` and `math` ops on scalars. A tensor's elements are computed in `computeType`.
class ScalarBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// f32 for the 16-bit floats, and otherwise `element`.
  Type computeType(Type element);

  Value number(double value, Type type);
  Value integer(int64_t value, Type type);
  Value index(int64_t value) { return integer(value, getI64Type()); }
  Value identityOf(Reduction reduction, Type type);

  /// One element of `op`. The operands and the result are in their compute types.
  Value compute(ElementwiseOp op, ValueRange inputs);
  /// Any function but `cast` and `bitcast`.
  Value apply(Function function, ValueRange inputs);
  /// On 64-bit integers, leaving out what does nothing.
  Value apply(Function function, Value input, int64_t constant);

  /// Converts to `element`, rounding, and returns the result in its compute type.
  Value cast(Value input, Type element);
  /// Between a value's type in memory and its compute type.
  Value fromStorage(Value input);
  Value toStorage(Value input, Type element);

  /// `a and b`, where null is true.
  Value both(Value a, Value b) { return a && b ? apply(Function::And, {a, b}) : a ? a : b; }

private:
  Value applyToFloats(Function function, ValueRange inputs);
  Value applyToIntegers(Function function, ValueRange inputs);
  Value shift(Function function, Value bits, Value count);
  Value constant(TypedAttr value);

  DenseMap<Attribute, Value> constants;
};

} // namespace kerf

#endif // KERF_DIALECT_SCALARBUILDER_H
