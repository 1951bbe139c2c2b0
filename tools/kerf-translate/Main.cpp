// Prints what a target makes of an exec module.

#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Target/CPU.h"
#include "kerf/Target/CUDA.h"
#include "kerf/Target/Program.h"

#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"

using namespace kerf;

static Result<std::string> printProgram(ModuleOp module) {
  KERF_LET(program, buildProgram(module));
  KERF_TRY(rt::verify(program));
  return rt::serialize(program);
}

static void addTranslation(StringRef flag, StringRef help, Result<std::string> (*print)(ModuleOp)) {
  auto translate = [print](ModuleOp module, raw_ostream &stream) {
    recordScopes(module);
    Result<std::string> text = print(module);
    if (!text.ok())
      return emitError(module.getLoc(), text.error());
    stream << *text;
    return success();
  };
  TranslateFromMLIRRegistration registered(flag, help, translate, registerDialects);
}

int main(int argc, char **argv) {
  addTranslation("kerf-to-cuda", "The CUDA C++ of the kernels and the program", printCuda);
  addTranslation("kerf-to-llvm", "The LLVM IR of the CPU kernels, for this machine",
                 printCpuKernels);
  addTranslation("kerf-to-program", "The JSON that the runtime executes", printProgram);
  return failed(mlirTranslateMain(argc, argv, "kerf's targets\n"));
}
