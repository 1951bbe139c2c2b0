// The distinct kernels of a module.

#ifndef KERF_PASSES_LOWER_TOEXEC_KERNELLIBRARY_H
#define KERF_PASSES_LOWER_TOEXEC_KERNELLIBRARY_H

#include "kerf/Dialect/Exec.h"

#include <unordered_map>

namespace kerf {

void eraseDeadOps(exec::KernelOp kernel);

/// Keeps one kernel for each structure, so that 126 layers have no more kernels than 2.
class KernelLibrary {
public:
  /// New kernels go just before `anchor`.
  explicit KernelLibrary(Operation *anchor) : anchor(anchor) {}

  /// Tidies `kernel`, and returns its name or that of its twin.
  FlatSymbolRefAttr add(OwningOpRef<exec::KernelOp> kernel);

private:
  Operation *anchor;
  std::unordered_multimap<size_t, exec::KernelOp> kernels;
};

} // namespace kerf

#endif // KERF_PASSES_LOWER_TOEXEC_KERNELLIBRARY_H
