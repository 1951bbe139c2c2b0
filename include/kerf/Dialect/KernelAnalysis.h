// What a target needs to know to turn a kernel's flat body into loops.

#ifndef KERF_DIALECT_KERNELANALYSIS_H
#define KERF_DIALECT_KERNELANALYSIS_H

#include "kerf/Dialect/Exec.h"

namespace kerf::exec {

/// A row is swept once per phase. A reduction in phase p needs only reductions of earlier phases,
/// and its result can be used from phase p + 1 on.
class KernelAnalysis {
public:
  explicit KernelAnalysis(KernelOp kernel);

  /// Whether the result of `op`, or for a store what it writes and where, can differ along `dim`.
  bool varies(Operation *op, unsigned dim) const;
  bool variesInRow(Operation *op) const;

  /// Whether more of the rows' traffic is contiguous from one row to the next than along a row.
  bool hasStridedRows() const { return bytesAcross > bytesAlong; }

  /// The first phase in which `op` can run.
  unsigned phase(Operation *op) const;
  unsigned numPhases() const { return phases; }

  /// Whether `value` is the same in each aligned run of `width` points of the last dimension.
  bool isUniform(Value value, int64_t width) const;

  /// Whether each such run reads or writes `width` adjacent elements, all or none, starting at a
  /// multiple of `width`. `access` is a load or a store. The last dimension may end in a shorter
  /// run.
  bool isAlignedRun(Operation *access, int64_t width) const;

private:
  struct Facts {
    uint64_t dims = 0;
    unsigned phase = 0;
    /// The value is constant on aligned runs of this length of the last dimension. 0 is any length.
    int64_t run = 0;
  };
  Facts factsOf(Operation *op) const { return facts.lookup(op); }

  ArrayRef<int64_t> space;
  uint64_t rowDims = 0;
  int64_t bytesAcross = 0, bytesAlong = 0;
  unsigned phases = 1;
  DenseMap<Operation *, Facts> facts;
};

} // namespace kerf::exec

#endif // KERF_DIALECT_KERNELANALYSIS_H
