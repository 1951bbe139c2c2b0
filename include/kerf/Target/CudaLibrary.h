// An exec module as the library of an emitted project, loaded into this process.

#ifndef KERF_TARGET_CUDALIBRARY_H
#define KERF_TARGET_CUDALIBRARY_H

#include "kerf/Runtime/InstanceHandle.h"
#include "kerf/Support/MLIR.h"

#include "mlir/IR/BuiltinOps.h"

namespace kerf {

/// The library stays loaded until the process ends, as CUDA's own do.
struct CudaLibrary {
  /// Builds it in the cache, for this machine's GPUs or for the emulator. With `isOneRank`, this
  /// process will run only one of the ranks.
  static Result<CudaLibrary> load(ModuleOp module, bool isEmulated, bool isOneRank);
  Result<rt::InstanceHandle> create(const KerfPlacement &placement) const;

  const KerfProgram *program;
  decltype(&kerfInstanceCreate) createInstance;
};

} // namespace kerf

#endif // KERF_TARGET_CUDALIBRARY_H
