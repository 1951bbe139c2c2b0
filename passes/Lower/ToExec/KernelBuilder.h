// Turns a fusion group into an exec.kernel.

#ifndef KERF_PASSES_LOWER_TOEXEC_KERNELBUILDER_H
#define KERF_PASSES_LOWER_TOEXEC_KERNELBUILDER_H

#include "Fusion.h"

#include "kerf/Dialect/Exec.h"
#include "kerf/Dialect/LayoutTable.h"

namespace kerf {

/// A kernel that is in no module yet, and what its arguments stand for, in order.
struct BuiltKernel {
  OwningOpRef<exec::KernelOp> kernel;
  SmallVector<Value> inputs; ///< Stored values. Null is the rank's number.
  SmallVector<Value> outputs;
  /// The kernel has one more output for each: an element of operand 0 that is outside the range.
  struct Check {
    Operation *op;
    int64_t low, high;
  };
  SmallVector<Check> checks;
};

FailureOr<BuiltKernel> buildKernel(const FusionGroup &group, const Fusion &fusion,
                                   const Views &views, const LayoutTable &layouts);

/// A kernel that sets a buffer to the identity of `reduction`, or to another of integers plus
/// `number`.
OwningOpRef<exec::KernelOp> buildFill(MemRefType type, bool hasSource, int64_t number,
                                      Reduction reduction);

/// The flat buffer that holds `tensor`.
MemRefType bufferTypeOf(Value tensor);

} // namespace kerf

#endif // KERF_PASSES_LOWER_TOEXEC_KERNELBUILDER_H
