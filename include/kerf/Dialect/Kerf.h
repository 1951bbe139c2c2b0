// The kerf dialect: a model as mathematics on whole tensors.

#ifndef KERF_DIALECT_KERF_H
#define KERF_DIALECT_KERF_H

#include "kerf/Dialect/OpKind.h"
#include "kerf/Dialect/ShardingRule.h"
#include "kerf/Dialect/Strides.h"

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

#include "kerf/Dialect/KerfDialect.h.inc"
#include "kerf/Dialect/KerfEnums.h.inc"
#include "kerf/Dialect/KerfInterfaces.h.inc"
#define GET_ATTRDEF_CLASSES
#include "kerf/Dialect/KerfAttrs.h.inc"
#define GET_OP_CLASSES
#include "kerf/Dialect/KerfOps.h.inc"

namespace kerf {

/// The version of the textual form that this build writes, and the newest that it reads.
constexpr int64_t irVersion = 1;

/// See the dialect's description.
namespace attr {
constexpr StringLiteral version = "kerf.version";
constexpr StringLiteral weights = "kerf.weights";
constexpr StringLiteral input = "kerf.input";
constexpr StringLiteral output = "kerf.output";
constexpr StringLiteral param = "kerf.param";
constexpr StringLiteral buffer = "kerf.buffer";
constexpr StringLiteral storage = "kerf.storage";
constexpr StringLiteral aliases = "kerf.aliases";
constexpr StringLiteral view = "kerf.view";
constexpr StringLiteral state = "kerf.state";
constexpr StringLiteral setting = "kerf.setting";
constexpr StringLiteral initial = "kerf.initial";
constexpr StringLiteral gradient = "kerf.gradient";
constexpr StringLiteral update = "kerf.update";
constexpr StringLiteral inPlace = "kerf.in_place";
constexpr StringLiteral parametersApart = "kerf.parameters_apart";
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

/// The module path in a location, or "" if it has none.
StringRef modulePath(Location location);

/// The number in every element of `value`, if it is a splat.
std::optional<double> splatValue(Value value);

/// The one einsum that is left after kerf-legalize.
constexpr StringLiteral matmulSpec = "bmk,bkn->bmn";

/// The op that defines `value`, if it is this elementwise function.
ElementwiseOp definedBy(Value value, Function function);

} // namespace kerf

#endif // KERF_DIALECT_KERF_H
