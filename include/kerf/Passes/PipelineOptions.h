// The table of CompileOptions as the options of a textual pass pipeline.

#ifndef KERF_PASSES_PIPELINEOPTIONS_H
#define KERF_PASSES_PIPELINEOPTIONS_H

#include "kerf/Passes/CompileOptions.h"

#include "mlir/Pass/PassOptions.h"
#include "mlir/Pass/PassRegistry.h"

namespace kerf {

/// Has an option for each row that passes read, named as its flag without the dashes. A pipeline
/// may derive from this, to add options of its own.
class PipelineOptions : public mlir::detail::PassOptions {
public:
  /// Only the rows that have all of `traits`.
  explicit PipelineOptions(unsigned traits = 0);

  /// Parses `text`, and gives a mistake in it to `report`.
  mlir::FailureOr<CompileOptions>
  parse(llvm::StringRef text, llvm::function_ref<mlir::LogicalResult(const llvm::Twine &)> report);

private:
  std::map<std::string, Option<bool>> switches;
  std::map<std::string, Option<std::string>> values;
};

/// Registers a pipeline. `build` gets the passes, the CompileOptions and the `Options` themselves.
template <typename Options, typename Build>
void registerCompilePipeline(llvm::StringRef name, llvm::StringRef description, Build build) {
  mlir::registerPassPipeline(
      name, description,
      [build](mlir::OpPassManager &passes, llvm::StringRef text, auto report) {
        Options given;
        const mlir::FailureOr<CompileOptions> options = given.parse(text, report);
        if (mlir::succeeded(options))
          build(passes, *options, given);
        return mlir::LogicalResult(options);
      },
      [](auto describe) { describe(Options()); });
}

} // namespace kerf

#endif // KERF_PASSES_PIPELINEOPTIONS_H
