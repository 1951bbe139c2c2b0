// Where other compilers' IR joins the pipelines.

#ifndef KERF_PASSES_FOREIGN_FOREIGN_H
#define KERF_PASSES_FOREIGN_FOREIGN_H

#include "kerf/Passes/Passes.h"

namespace kerf {

void registerForeignDialects(DialectRegistry &registry);
void registerForeignPasses();

/// From a module as JAX or torch-mlir prints it to one flat `@main` with named tensors. It changes
/// nothing in a module that has been through it.
void addForeignConversion(OpPassManager &passes);

} // namespace kerf

#endif // KERF_PASSES_FOREIGN_FOREIGN_H
