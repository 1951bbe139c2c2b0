// The part of an exec module that both targets share.

#ifndef KERF_TARGET_PROGRAM_H
#define KERF_TARGET_PROGRAM_H

#include "kerf/Dialect/Exec.h"
#include "kerf/Runtime/Program.h"

#include "mlir/IR/BuiltinOps.h"

#include <map>

namespace kerf {

/// Describes the exec.program of `module` to the runtime. The kernels' bodies are left to a target.
Result<rt::Program> buildProgram(ModuleOp module);

/// Those of the module, and then those of its entries. Programs number their kernels so.
SmallVector<exec::KernelOp> kernelsOf(ModuleOp module);
/// Its symbol, after the name of its entry if it is in one.
std::string nameOf(exec::KernelOp kernel);

/// Leaves on the module what `buildProgram` gives as the program's `options` and `identity`.
void attachRecipe(mlir::ModuleOp module, const std::map<std::string, std::string> &options,
                  const std::map<std::string, std::string> &identity);

} // namespace kerf

#endif // KERF_TARGET_PROGRAM_H
