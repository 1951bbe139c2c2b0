// Elementwise arithmetic, with NumPy's broadcasting and PyTorch's type promotion.

#ifndef KERF_IMPORT_ARITHMETIC_H
#define KERF_IMPORT_ARITHMETIC_H

#include "kerf/Import/ModelBuilder.h"

namespace kerf::nn {

/// A tensor, or a number that takes its type from the other operands.
struct Operand {
  Operand(Tensor tensor) : tensor(std::move(tensor)) {}
  template <std::convertible_to<Number> Scalar>
  Operand(Scalar number) : number(number) {}

  Tensor tensor;
  std::optional<Number> number;
};

/// The narrowest type that holds both.
Type promoteTypes(Type a, Type b);
/// PyTorch's `result_type`: tensors with dimensions outrank those without, which outrank numbers,
/// unless the lower rank is of a higher kind (boolean, integer, float). Null if no operand is a
/// tensor, or one is invalid.
Type resultType(ArrayRef<Operand> operands);

Tensor convert(const Tensor &x, Type element);
/// A conversion that the model itself asks for. From f32 to f32 it is still a cast, which tells
/// `--precision bf16` what to keep wide.
Tensor convertAsStated(const Tensor &x, Type element);
/// The same bits as another type of that width.
Tensor bitcast(const Tensor &x, Type element);
/// `x` as f32, unless it is already a float.
Tensor toFloat(const Tensor &x);
/// `x` as f32, unless it is f64.
Tensor widen(const Tensor &x);

/// Any function but `cast` and `bitcast`, of operands of which at least one is a tensor. `Div` on
/// integers truncates.
Tensor apply(Function function, ArrayRef<Operand> operands);
Tensor where(const Tensor &condition, const Operand &ifTrue, const Operand &ifFalse);
Tensor maximum(const Operand &a, const Operand &b);
Tensor minimum(const Operand &a, const Operand &b);
Tensor clamp(const Tensor &x, const Operand &low, const Operand &high);
Tensor equal(const Operand &a, const Operand &b);
Tensor notEqual(const Operand &a, const Operand &b);

/// A small integer exponent gives multiplications.
Tensor power(const Operand &base, const Operand &exponent);
/// Python's `//` and `%`.
Tensor floorDivide(const Operand &a, const Operand &b);
Tensor modulo(const Operand &a, const Operand &b);
/// Rounds towards zero.
Tensor truncate(const Tensor &x);

Tensor operator+(const Operand &a, const Operand &b);
Tensor operator-(const Operand &a, const Operand &b);
Tensor operator*(const Operand &a, const Operand &b);
/// Always a float.
Tensor operator/(const Operand &a, const Operand &b);
Tensor operator&(const Operand &a, const Operand &b);
Tensor operator|(const Operand &a, const Operand &b);
Tensor operator<(const Operand &a, const Operand &b);
Tensor operator<=(const Operand &a, const Operand &b);
Tensor operator>(const Operand &a, const Operand &b);
Tensor operator>=(const Operand &a, const Operand &b);
Tensor operator-(const Tensor &x);
Tensor operator~(const Tensor &x);

Tensor hyperbolicSine(const Tensor &x);
Tensor hyperbolicCosine(const Tensor &x);
Tensor relu(const Tensor &x);
Tensor silu(const Tensor &x);
Tensor gelu(const Tensor &x);
Tensor geluTanh(const Tensor &x);

} // namespace kerf::nn

#endif // KERF_IMPORT_ARITHMETIC_H
