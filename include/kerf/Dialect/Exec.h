// The exec dialect: one rank's kernels, library calls and collectives over one arena.

#ifndef KERF_DIALECT_EXEC_H
#define KERF_DIALECT_EXEC_H

#include "kerf/Dialect/Dist.h"
#include "kerf/Formats/DType.h"
#include "kerf/Runtime/Calls/AttentionLimits.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/SymbolTable.h"

namespace kerf::exec {

class InstructionBuilder;

/// How the planner turns the flops and bytes of a library call into time.
struct CostModel {
  enum class Kind { MemoryBound, Matmul, Attention };

  Kind kind;
  rt::DType dtype;       ///< Of what is multiplied. It chooses the device's peak.
  double flopsShare = 1; ///< The part of `getFlops` that is computed, where a mask hides the rest.
};

/// The bytes of the op's buffers and views. An element that a view repeats counts once.
double bytesOfOperands(Operation *op);

/// Each operand must be declared as read or as written, or nothing would order its uses.
LogicalResult verifyEffects(Operation *op);

} // namespace kerf::exec

#include "kerf/Dialect/ExecDialect.h.inc"
#include "kerf/Dialect/ExecEnums.h.inc"
#include "kerf/Dialect/ExecInterfaces.h.inc"
#define GET_TYPEDEF_CLASSES
#include "kerf/Dialect/ExecTypes.h.inc"
#define GET_OP_CLASSES
#include "kerf/Dialect/ExecOps.h.inc"

/// A name for each attribute in ExecBase.td.
namespace kerf::attr {
KERF_EXEC_ATTRIBUTE_NAMES
} // namespace kerf::attr

namespace kerf::exec {

/// Every buffer starts at a multiple of this many bytes.
constexpr int64_t bufferAlignment = 256;

/// The buffer that `value` is, or is a view of.
BufferOp bufferOf(Value value);

/// The `getFlops` of a library call. No other op multiplies matrices.
double matmulFlops(Operation *op);

/// The elements that an access with these strides reaches, each counted once.
double elementsReached(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides);

/// Whether a scalar op of a kernel does more with f16 or bf16 than to convert or select it. No
/// target compiles that.
bool computesInHalf(Operation *op);

/// Whether the programs of a pipeline's ranks send what the others expect, and all reach their ends
/// even if every exchange and collective blocks. If not, an error shows the cycle.
LogicalResult verifySchedule(ModuleOp module);

} // namespace kerf::exec

#endif // KERF_DIALECT_EXEC_H
