// The part of an exec module that both targets share.

#ifndef KERF_TARGET_PROGRAM_H
#define KERF_TARGET_PROGRAM_H

#include "kerf/Runtime/Program.h"
#include "kerf/Support/MLIR.h"

#include "mlir/IR/BuiltinOps.h"

#include <map>

namespace kerf {

/// Describes the exec.program of `module` to the runtime. The kernels' bodies are left to a target.
Result<rt::Program> buildProgram(ModuleOp module);

/// Leaves on the module what `buildProgram` gives as the program's `options` and `identity`.
void attachRecipe(mlir::ModuleOp module, const std::map<std::string, std::string> &options,
                  const std::map<std::string, std::string> &identity);

} // namespace kerf

#endif // KERF_TARGET_PROGRAM_H
