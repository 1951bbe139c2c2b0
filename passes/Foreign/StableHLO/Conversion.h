// The walk over a function, and what each of its values has become.

#ifndef KERF_PASSES_FOREIGN_STABLEHLO_CONVERSION_H
#define KERF_PASSES_FOREIGN_STABLEHLO_CONVERSION_H

#include "Node.h"

namespace kerf::hlo {

/// Whether the op is StableHLO's or chlo's, and neither one that Shardy's conversion takes nor
/// one with a sharding rule of its own.
bool isConverted(Operation *op);

class Conversion {
public:
  explicit Conversion(func::FuncOp function) : model(function), function(function) {}

  LogicalResult run();

  Tensors partsOf(Value value);
  /// The type that `value` had before the conversion.
  Type declaredType(Value value) const { return retyped.lookup_or(value, value.getType()); }
  /// Gives as many tensors as the body's results have parts, even after a failure.
  Tensors evaluate(Block &body, ArrayRef<Tensor> arguments);

  ModelBuilder model;

private:
  SmallVector<PartType, 2> typesOf(TypeRange types);
  void define(ValueRange values, ArrayRef<Tensor> parts);
  void retype(Value value);
  void convertBlock(Block &block);
  void convert(Operation *op);
  void keep(Operation *op);

  // In Signature.cpp.
  /// Appends an argument for each part, and gives their attributes.
  SmallVector<DictionaryAttr> convertArguments();
  /// Erases the first `count` arguments, which the appended ones have replaced.
  LogicalResult replaceArguments(unsigned count, ArrayRef<DictionaryAttr> attributes);
  void convertResults();

  func::FuncOp function;
  DenseMap<Value, Tensors> converted;
  DenseMap<Value, Type> retyped;
  /// The op at which the builder failed.
  Operation *culprit = nullptr;
};

} // namespace kerf::hlo

#endif // KERF_PASSES_FOREIGN_STABLEHLO_CONVERSION_H
