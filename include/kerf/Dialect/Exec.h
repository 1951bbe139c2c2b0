// The exec dialect: one rank's kernels, library calls and collectives over one arena.

#ifndef KERF_DIALECT_EXEC_H
#define KERF_DIALECT_EXEC_H

#include "kerf/Dialect/Dist.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/SymbolTable.h"

#include "kerf/Dialect/ExecDialect.h.inc"
#include "kerf/Dialect/ExecEnums.h.inc"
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

/// The flops of a matrix product, of attention or of its gradient. 0 for any other op.
double matmulFlops(Operation *op);

/// Whether the programs of a pipeline's ranks send what the others expect, and all reach their ends
/// even if every exchange and collective blocks. If not, an error shows the cycle.
LogicalResult verifySchedule(ModuleOp module);

} // namespace kerf::exec

#endif // KERF_DIALECT_EXEC_H
