// Creates kerf ops, working out their types and folding those that do nothing.

#ifndef KERF_DIALECT_TENSORBUILDER_H
#define KERF_DIALECT_TENSORBUILDER_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// Arguments must be valid for the op: nothing here broadcasts, promotes or checks.
class TensorBuilder {
public:
  TensorBuilder(OpBuilder &builder, Location location) : builder(builder), location(location) {}

  Value splat(double number, ArrayRef<int64_t> shape, Type element);
  Value integerSplat(int64_t number, ArrayRef<int64_t> shape, Type element);
  Value splatLike(double number, Value like);
  Value iota(ArrayRef<int64_t> shape, int64_t dim);

  /// Any function but `cast` and `bitcast`.
  Value apply(Function function, ValueRange inputs);
  /// `input` (function) `number`.
  Value apply(Function function, Value input, double number);
  Value cast(Value input, Type element);
  Value bitcast(Value input, Type element);
  /// A 16-bit float as f32, and any other as it is.
  Value widen(Value input);

  Value einsum(StringRef spec, Value lhs, Value rhs);
  Value gather(StringRef spec, Value table, ValueRange indices);
  /// Apart from `dim`, `indices` has the table's shape.
  Value takeAlong(Value table, int64_t dim, Value indices);
  Value scatter(Combiner combiner, StringRef spec, Value updates, ValueRange indices, Value table);
  Value scatterAdd(StringRef spec, Value updates, ValueRange indices, ArrayRef<int64_t> shape);
  Value argsort(Value keys, int64_t dim, int64_t count, bool descending = false,
                bool totalOrder = false);
  Value reduce(Reduction reduction, Value input, ArrayRef<int64_t> dims);

  Value broadcast(Value input, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims);
  /// Undoes the shape change of reducing `dims` of `shape`.
  Value unreduce(Value input, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims);
  Value transpose(Value input, ArrayRef<int64_t> order);
  /// Transposes and broadcasts `input`, whose dimensions are named `from`, to those named `to`.
  Value rearrange(Value input, StringRef from, StringRef to, ArrayRef<int64_t> shape);
  Value reshape(Value input, ArrayRef<int64_t> shape);
  Value slice(Value input, int64_t dim, int64_t start, int64_t count, int64_t step = 1);
  Value concat(ValueRange inputs, int64_t dim);
  /// Extends `dim` to `size` with zeros, or cuts it to `size`.
  Value resize(Value input, int64_t dim, int64_t size);

  OpBuilder &builder;
  Location location;
};

} // namespace kerf

#endif // KERF_DIALECT_TENSORBUILDER_H
