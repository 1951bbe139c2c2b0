// A model in MLIR: the syntax of StableHLO and Shardy, and then the whole foreign conversion.

#include "Formats.h"
#include "Target.h"
#include "kerf/Passes/Passes.h"

#include "mlir/Parser/Parser.h"

namespace kerf::fuzz {

Status parse(std::string_view input) {
  MLIRContext &context = recentContext();
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  KERF_LET(module, importMlir("input.mlir", input, context, {}));

  // Parsing verifies too.
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, OpPrintingFlags().printGenericOpForm());
  require(static_cast<bool>(parseSourceString<ModuleOp>(text, &context)),
          "the converted model is valid, and reads back");
  return {};
}

} // namespace kerf::fuzz
