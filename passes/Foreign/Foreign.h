// Where other compilers' IR joins the pipelines.

#ifndef KERF_PASSES_FOREIGN_FOREIGN_H
#define KERF_PASSES_FOREIGN_FOREIGN_H

#include "kerf/Passes/Passes.h"

namespace kerf {

void registerForeignDialects(DialectRegistry &registry);
void registerForeignPasses();

/// What a module leaves to its user.
struct ForeignOptions {
  std::string entry, parameters; ///< As in `CompileOptions`.
  /// For sizes that the arguments leave open. 0 gives none.
  int64_t batchSize = 0, seqLen = 0;
  SmallVector<std::string> shapes = {}; ///< Each as "NAME=4x8".
};

/// From a module as JAX or torch-mlir prints it to one flat `@main` with named tensors. It changes
/// nothing in a module that has been through it.
void addForeignConversion(OpPassManager &passes, const ForeignOptions &options = {});

} // namespace kerf

#endif // KERF_PASSES_FOREIGN_FOREIGN_H
