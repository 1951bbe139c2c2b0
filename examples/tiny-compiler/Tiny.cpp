// tiny MODEL INPUTS OUTPUTS prints one rank's program, and then runs all the ranks.

#include "kerf/Backend/Compile.h"
#include "kerf/Import/Import.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Target/CPU.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"

using namespace kerf;

static Status run(const char *path, const rt::RunRequest &request) {
  DialectRegistry registry;
  registerDialects(registry);
  mlirGetDialectPluginInfo().registerDialectRegistryCallbacks(&registry);
  MLIRContext context(registry);
  context.printOpOnDiagnostic(false);

  KERF_LET(module, importModel(path, context));
  Compiler compiler(*module, {}); // The mesh is the module's own.
  KERF_TRY(compiler.prepare());
  KERF_TRY(compiler.reshard());
  KERF_TRY(compiler.localize());
  module->print(llvm::outs());
  KERF_TRY(compiler.lower());
  KERF_TRY(runOnCpu(*module, request));
  return {};
}

int main(int argc, char **argv) {
  const Status status = argc == 4 ? run(argv[1], {.inputs = argv[2], .outputs = argv[3]})
                                  : Error{"usage: tiny MODEL INPUTS OUTPUTS"};
  if (!status.ok())
    llvm::errs() << status.error().str();
  return status.ok() ? 0 : 1;
}
