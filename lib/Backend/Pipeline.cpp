// A backend's whole compile as one pass, for kerf-opt and mlir-opt.

#include "kerf/Backend/Compile.h"
#include "kerf/Dialect/Diagnostics.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Passes/PipelineOptions.h"

namespace kerf {
namespace {

struct BackendOptions : PipelineOptions {
  Option<std::string> name{*this, "name", llvm::cl::desc("The backend"), llvm::cl::init("default")};
  ListOption<std::string> own{*this, "options", llvm::cl::desc("The backend's, each KEY=VALUE")};
  ListOption<std::string> plugins{*this, "plugins", llvm::cl::desc("Libraries with more backends")};
  Option<bool> lower{*this, "lower", llvm::cl::desc("Go on to the exec program")};
};

class RunBackend : public PassWrapper<RunBackend, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RunBackend)

  RunBackend(CompileOptions parsed, const BackendOptions &given)
      : options(std::move(parsed)), own(given.own.begin(), given.own.end()),
        plugins(given.plugins.begin(), given.plugins.end()), lowers(given.lower) {
    options.backend = given.name;
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registerDialects(registry);
  }

  void runOnOperation() override {
    // The compiler takes the context's diagnostics while it runs, so ours wait.
    std::vector<Error> warnings;
    const Status status = compile([&](const Error &warning) { warnings.push_back(warning); });
    for (const Error &warning : warnings)
      (void)reportAs(emitWarning(getOperation().getLoc()), warning);
    if (!status.ok()) {
      (void)reportAs(emitError(getOperation().getLoc()), status.error());
      signalPassFailure();
    }
  }

private:
  Status compile(Compiler::WarningHandler warn) {
    for (const std::string &plugin : plugins)
      KERF_TRY(BackendRegistry::global().load(plugin));
    for (const std::string &entry : own)
      KERF_TRY(mapField(options.backendOptions).set({entry, "option 'options'"}));
    Compiler compiler({.module = getOperation(),
                       .options = options,
                       .warn = std::move(warn),
                       .runNested = std::bind_front(&RunBackend::runNested, this)});
    KERF_TRY(compiler.prepare());
    KERF_TRY(compiler.reshard());
    KERF_TRY(compiler.localize());
    return lowers ? compiler.lower() : Status();
  }

  LogicalResult runNested(OpPassManager &passes) {
    // A plugin's passes were not known when the outer pass manager loaded its dialects.
    DialectRegistry needed;
    passes.getDependentDialects(needed);
    getContext().appendDialectRegistry(needed);
    for (StringRef name : needed.getDialectNames())
      getContext().getOrLoadDialect(name);
    return runPipeline(passes, getOperation());
  }

  CompileOptions options;
  std::vector<std::string> own, plugins;
  bool lowers;
};

} // namespace

void registerBackendPipelines() {
  registerCompilePipeline<BackendOptions>(
      "kerf-backend", "From a model to the per-rank function, as a backend compiles it",
      [](OpPassManager &passes, const CompileOptions &options, const BackendOptions &given) {
        passes.addPass(std::make_unique<RunBackend>(options, given));
      });
}

} // namespace kerf
