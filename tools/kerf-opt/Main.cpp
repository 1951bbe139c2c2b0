// Runs kerf's passes, and MLIR's generic ones, on textual IR.

#include "kerf/Backend/Compile.h"
#include "kerf/Passes/NewerText.h"
#include "kerf/Passes/Passes.h"

#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/ToolOutputFile.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  kerf::registerDialects(registry);
  kerf::registerPasses();
  kerf::registerBackendPipelines();
  mlir::registerTransformsPasses();
  const auto [from, to] = mlir::registerAndParseCLIOptions(argc, argv, "kerf's passes\n", registry);
  const auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, from, to, registry));

  const llvm::InitLLVM crashReports(argc, argv);
  std::string problem;
  auto input = mlir::openInputFile(from, &problem);
  auto output = input ? mlir::openOutputFile(to, &problem) : nullptr;
  if (!output) {
    llvm::errs() << problem << "\n";
    return EXIT_FAILURE;
  }
  if (failed(mlir::MlirOptMain(output->os(), kerf::adaptNewerText(std::move(input)), registry,
                               config)))
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}
