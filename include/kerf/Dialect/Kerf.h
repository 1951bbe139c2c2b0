// The kerf dialect: a model as mathematics on whole tensors.

#ifndef KERF_DIALECT_KERF_H
#define KERF_DIALECT_KERF_H

#include "kerf/Dialect/Barrier.h"
#include "kerf/Dialect/OpKind.h"
#include "kerf/Dialect/ShardingRule.h"
#include "kerf/Dialect/Strides.h"
#include "kerf/Runtime/Gating.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace kerf {
class Backward;
class CallEmitter;
class ExportBuilder;
class KernelEmitter;
class TensorBuilder;
struct Coordinate;
} // namespace kerf

#include "kerf/Dialect/KerfEnums.h.inc"
#include "kerf/Dialect/KerfInterfaces.h.inc"
#define GET_ATTRDEF_CLASSES
#include "kerf/Dialect/KerfAttrs.h.inc"
#include "kerf/Dialect/KerfDialect.h.inc"
#define GET_OP_CLASSES
#include "kerf/Dialect/KerfOps.h.inc"

namespace kerf {

/// The version of the IR that this build writes, and the newest that it reads.
constexpr int64_t irVersion = 2;

/// `attr::inPlace` is "kerf.in_place", and so on for each attribute in KerfBase.td.
namespace attr {
KERF_KERF_ATTRIBUTE_NAMES
} // namespace attr

inline RankedTensorType typeOf(Value tensor) { return cast<RankedTensorType>(tensor.getType()); }
inline ArrayRef<int64_t> shapeOf(Value tensor) { return typeOf(tensor).getShape(); }
inline Type elementTypeOf(Value tensor) { return typeOf(tensor).getElementType(); }
inline int64_t rankOf(Value tensor) { return typeOf(tensor).getRank(); }

/// The bytes that one element takes in memory.
inline int64_t byteWidth(Type element) { return (element.getIntOrFloatBitWidth() + 7) / 8; }
inline int64_t bytesOf(Value tensor) {
  return typeOf(tensor).getNumElements() * byteWidth(elementTypeOf(tensor));
}

/// The number in every element of `value`, if it is a splat.
std::optional<double> splatValue(Value value);

/// Whether it is cheaper to bring all of a scatter's updates to every rank than to reduce its
/// table.
inline bool areFewUpdates(Value updates, Value table) {
  return bytesOf(updates) <= bytesOf(table) / 4;
}

/// The one einsum that is left after kerf-legalize.
constexpr StringLiteral matmulSpec = "bmk,bkn->bmn";

/// How many operands `function` takes.
size_t arityOf(Function function);
bool isComparison(Function function);
/// Whether it works bit by bit, on booleans and integers.
bool isBitwise(Function function);
bool isShift(Function function);
bool needsFloats(Function function);

/// The op that defines `value`, if it is this elementwise function.
ElementwiseOp definedBy(Value value, Function function);

} // namespace kerf

#endif // KERF_DIALECT_KERF_H
