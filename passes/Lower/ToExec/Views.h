// Views as strides over stored values, and the copies where strides are not enough.

#ifndef KERF_PASSES_LOWER_TOEXEC_VIEWS_H
#define KERF_PASSES_LOWER_TOEXEC_VIEWS_H

#include "InPlace.h"

#include "kerf/Dialect/CallEmitter.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// Whether `op` is a reshape that does more than add or drop dimensions of size 1. Kernels read
/// such a reshape from memory, since a linear index cannot follow it.
bool regroups(Operation *op);

/// The ops that use `value`, or any view of it, and are not views themselves.
SmallVector<Operation *> readersOf(Value value);

class Views {
public:
  /// Inserts a copy wherever a reshape, a library call or a result cannot take its operand as it
  /// lies.
  explicit Views(func::FuncOp model);

  View of(Value value) const;
  /// Whether `value` is computed into the buffer of another.
  bool isPart(Value value) const { return homes.ofParts.contains(value); }
  ArrayRef<ConcatOp> adjoined() const { return homes.adjoined; }

private:
  void follow(Operation *op);
  bool suits(OpOperand &operand);
  void copy(OpOperand &operand);

  Homes homes;
  DenseMap<Value, View> views;
  DenseMap<Value, Value> copies;
  DenseSet<Value> outputs;
  Operation *lastSection = nullptr;
};

} // namespace kerf

#endif // KERF_PASSES_LOWER_TOEXEC_VIEWS_H
