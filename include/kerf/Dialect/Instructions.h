// From the ops of a planned exec.program to the instructions of the runtime.

#ifndef KERF_DIALECT_INSTRUCTIONS_H
#define KERF_DIALECT_INSTRUCTIONS_H

#include "kerf/Dialect/ElementTypes.h"
#include "kerf/Dialect/Exec.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Runtime/Calls.h"

namespace kerf::exec {

/// What `InstructionOpInterface::emit` writes to. Use one for the step and one for each task, since
/// each counts its collectives from 0.
class InstructionBuilder {
public:
  using KernelIds = DenseMap<StringRef, int64_t>;

  InstructionBuilder(const LayoutTable &layouts, const KernelIds &kernelIds)
      : layouts(layouts), kernelIds(kernelIds) {}

  /// An error if `op` is not an instruction.
  Result<rt::Operation> build(Operation *op);

  void set(rt::Operation operation) { built = std::move(operation); }
  /// The number of the collective that `event` ends.
  int64_t idOf(Value event) { return eventIds.try_emplace(event, eventIds.size()).first->second; }

  const LayoutTable &layouts;
  const KernelIds &kernelIds;

private:
  DenseMap<Value, int64_t> eventIds;
  std::optional<rt::Operation> built;
};

inline MemRefType memrefOf(Value view) { return cast<MemRefType>(view.getType()); }
inline SmallVector<int64_t> stridesOf(Value view) {
  return memrefOf(view).getStridesAndOffset().first;
}
bool isRowMajor(Value view);
/// Checks that an optional buffer holds an i64 array of `shape`, unless that has no elements.
LogicalResult verifyScratch(Operation *op, Value scratch, ArrayRef<int64_t> shape);

/// Where the first element of a buffer or a view lies in the arena, in bytes.
int64_t offsetOf(Value view);
rt::Strided stridedOf(Value view);
/// Empty for an optional operand that is absent.
std::optional<rt::Strided> stridedIfAny(Value view);

rt::RankAxis rankAxisOf(const LayoutTable &layouts, Axis axis);
/// Empty if `axes` is null.
rt::RankAxes rankAxesOf(const LayoutTable &layouts, dist::AxesAttr axes);
rt::CollectiveKind toRuntime(CollectiveKind kind);

} // namespace kerf::exec

#endif // KERF_DIALECT_INSTRUCTIONS_H
