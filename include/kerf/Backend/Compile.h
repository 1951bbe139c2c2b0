// From an imported model to an exec program: the passes, strung together.

#ifndef KERF_BACKEND_COMPILE_H
#define KERF_BACKEND_COMPILE_H

#include "kerf/Backend/Backend.h"

namespace kerf {

/// Takes one module through the stages, which must be called in order. Each leaves verified IR.
class Compiler {
public:
  using WarningHandler = CompileContext::WarningHandler;

  Compiler(ModuleOp module, CompileOptions options, WarningHandler warn = {}, bool verifies = true)
      : context{module, std::move(options), std::move(warn), verifies} {}
  explicit Compiler(CompileContext context) : context(std::move(context)) {}

  /// Has the backend check the options, tidies the model, and seeds its layouts.
  Status prepare();
  /// Gives every value a layout, and makes the collectives explicit.
  Status reshard();
  /// Leaves the per-rank function.
  Status localize();
  /// Leaves the exec program.
  Status lower();
  /// All four.
  Status compile();

private:
  Status findBackend();
  Status run(CompileStage stage);

  CompileContext context;
  const Backend *backend = nullptr;
};

/// Registers the pass pipeline kerf-backend, which runs a `Compiler`.
void registerBackendPipelines();

} // namespace kerf

#endif // KERF_BACKEND_COMPILE_H
