#include "kerf-c/Compiler.h"

#include "kerf/Backend/Compile.h"
#include "kerf/Dialect/Kerf.h"
#include "kerf/Embed/Executable.h"
#include "kerf/Embed/Recipe.h"
#include "kerf/Formats/TensorFile.h"
#include "kerf/Import/Import.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Plan/Entries.h"
#include "kerf/Plan/Planning.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/ReadFiles.h"
#include "kerf/Target/CPU.h"
#include "kerf/Target/CUDA.h"
#include "kerf/Target/Program.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"

#include <chrono>
#include <filesystem>

using namespace kerf;

namespace {

struct Options {
  CompileOptions compile;
  ImportOptions import;
  std::string cluster = Cluster::usual().name;
  /// By key, from the setters that cannot report one. The next compile does.
  std::map<std::string, Error> mistakes;

  Status set(const std::string &key, StringRef text) {
    const OptionTable table =
        joinTables({optionRows(compile), optionRows(import), {clusterOption(cluster)}});
    const Option *option = findKey(table, key);
    if (!option) {
      const auto keys = llvm::map_to_vector(table, std::mem_fn(&Option::key));
      return Error{"unknown option " + quote(key), suggestName(key, keys, "options")};
    }
    KERF_TRY(option->field.set({text.str(), "option " + quote(key)}));
    mistakes.erase(key);
    return {};
  }

  void setOrKeepMistake(const std::string &key, StringRef text) {
    if (const Status status = set(key, text); !status.ok())
      mistakes[key] = status.error();
  }
};

/// Passes the warnings and the error of one call on to the caller's handler.
class Reporter {
public:
  explicit Reporter(KerfHandler handler) : handler(handler) {}

  void warn(const Error &warning) const { send(MlirDiagnosticWarning, warning); }

  template <typename Outcome>
  MlirLogicalResult finish(const Outcome &outcome) const {
    if (!outcome.ok())
      send(MlirDiagnosticError, outcome.error());
    return wrap(success(outcome.ok()));
  }

private:
  void send(MlirDiagnosticSeverity severity, const Error &error) const {
    if (handler.callback)
      return handler.callback(severity, wrap(StringRef(error.message)),
                              wrap(StringRef(error.remedy)), handler.userData);
    llvm::errs() << (severity == MlirDiagnosticError ? "error: " : "warning: ") << error.message
                 << "\n"
                 << (error.remedy.empty() ? "" : "note: " + error.remedy + "\n");
  }

  KerfHandler handler;
};

/// Makes the caller's context one that kerf can work in, for the length of a call.
class BorrowedContext {
public:
  explicit BorrowedContext(MLIRContext *context)
      : context(context), printedOps(context->shouldPrintOpOnDiagnostic()) {
    DialectRegistry registry;
    registerDialects(registry);
    context->appendDialectRegistry(registry);
    // A diagnostic's first note is taken as its remedy, so it must not be the printed op.
    context->printOpOnDiagnostic(false);
  }
  BorrowedContext(const BorrowedContext &) = delete;
  ~BorrowedContext() { context->printOpOnDiagnostic(printedOps); }

private:
  MLIRContext *context;
  bool printedOps;
};

} // namespace

DEFINE_C_API_PTR_METHODS(KerfOptions, Options)
DEFINE_C_API_PTR_METHODS(KerfPlan, Report)

KerfOptions kerfOptionsCreate() { return wrap(new Options); }

void kerfOptionsDestroy(KerfOptions options) { delete unwrap(options); }

MlirLogicalResult kerfOptionsSet(KerfOptions options, MlirStringRef key, MlirStringRef value,
                                 KerfHandler handler) {
  return Reporter(handler).finish(unwrap(options)->set(unwrap(key).str(), unwrap(value)));
}

void kerfOptionsSetMesh(KerfOptions options, MlirStringRef mesh) {
  unwrap(options)->setOrKeepMistake("mesh", unwrap(mesh));
}

void kerfOptionsSetLayoutMap(KerfOptions options, MlirStringRef path) {
  unwrap(options)->compile.layoutMap = unwrap(path);
}

void kerfOptionsSetPrecision(KerfOptions options, MlirStringRef precision) {
  unwrap(options)->setOrKeepMistake("precision", precision.length ? unwrap(precision).str()
                                                                  : choiceName(Precision::Model));
}

void kerfOptionsSetSequenceParallel(KerfOptions options, bool enabled) {
  unwrap(options)->compile.sequenceParallel = enabled;
}

void kerfOptionsSetBackend(KerfOptions options, MlirStringRef name) {
  unwrap(options)->compile.backend = unwrap(name);
}

void kerfOptionsSetBackendOption(KerfOptions options, MlirStringRef key, MlirStringRef value) {
  unwrap(options)->compile.backendOptions[unwrap(key).str()] = unwrap(value);
}

void kerfOptionsSetSchedule(KerfOptions options, MlirStringRef schedule) {
  unwrap(options)->compile.schedule = unwrap(schedule);
}

void kerfOptionsAddSplitPoint(KerfOptions options, MlirStringRef modulePath) {
  unwrap(options)->compile.splitPoints.push_back(unwrap(modulePath).str());
}

void kerfOptionsSetStagesPerRank(KerfOptions options, int64_t count) {
  unwrap(options)->compile.stagesPerRank = count;
}

void kerfOptionsSetMicrobatches(KerfOptions options, int64_t count) {
  unwrap(options)->compile.microbatches = count;
}

void kerfOptionsSetTrain(KerfOptions options, bool enabled) {
  unwrap(options)->compile.train = enabled;
}

void kerfOptionsSetRecompute(KerfOptions options, MlirStringRef mode) {
  unwrap(options)->setOrKeepMistake("recompute", unwrap(mode));
}

void kerfOptionsSetReshardAfterForward(KerfOptions options, MlirStringRef when) {
  unwrap(options)->setOrKeepMistake("reshard_after_forward", unwrap(when));
}

void kerfOptionsSetFreeze(KerfOptions options, MlirStringRef pattern) {
  unwrap(options)->compile.freeze = unwrap(pattern);
}

void kerfOptionsSetNoDecay(KerfOptions options, MlirStringRef pattern) {
  unwrap(options)->compile.noDecay = unwrap(pattern);
}

void kerfOptionsSetDropout(KerfOptions options, bool enabled) {
  unwrap(options)->import.dropout = enabled;
}

void kerfOptionsSetBatchSize(KerfOptions options, int64_t size) {
  unwrap(options)->import.batchSize = size;
}

void kerfOptionsSetSeqLen(KerfOptions options, int64_t size) {
  unwrap(options)->import.seqLen = size;
}

void kerfOptionsSetInputShape(KerfOptions options, MlirStringRef name, intptr_t rank,
                              const int64_t *shape) {
  unwrap(options)->import.inputShapes[unwrap(name).str()].assign(
      shape, shape + std::max<intptr_t>(rank, 0));
}

MlirLogicalResult kerfLoadBackendPlugin(MlirStringRef path, KerfHandler handler) {
  return Reporter(handler).finish(BackendRegistry::global().load(unwrap(path).str()));
}

static Result<OwningOpRef<ModuleOp>> import(MLIRContext *context, const std::string &path,
                                            const Options &given, const Reporter &reporter) {
  const ImportOptions options = embed::importFor(given.compile, given.import);
  if (options.batchSize.value_or(1) < 1 || options.seqLen.value_or(1) < 1)
    return Error{"the batch size and the sequence length must be positive"};
  const BorrowedContext borrowed(context);
  const ScopedDiagnosticHandler warnings(context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Warning)
      return failure();
    reporter.warn({diagnostic.str()});
    return success();
  });
  return importModel(path, *context, options);
}

MlirModule kerfImportModel(MlirContext context, MlirStringRef path, KerfOptions options,
                           KerfHandler handler) {
  const Reporter reporter(handler);
  auto module = import(unwrap(context), unwrap(path).str(), *unwrap(options), reporter);
  reporter.finish(module);
  return wrap(module.ok() ? module->release() : ModuleOp());
}

static Status checkIsThere(ModuleOp module) {
  if (!module)
    return Error{"the module is null", "check the result of the call that was to make it"};
  return {};
}

/// Stops at the per-rank function if there is no `report` to fill in.
static Status compile(ModuleOp module, const Options &given, const Reporter &reporter,
                      Report *report) {
  const auto seconds = [start = std::chrono::steady_clock::now()] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  KERF_TRY(checkIsThere(module));
  if (!given.mistakes.empty())
    return given.mistakes.begin()->second;
  KERF_LET(cluster, Cluster::find(given.cluster));

  const BorrowedContext borrowed(module.getContext());
  // The caller may have built the module op by op, and passes rely on valid IR.
  KERF_TRY(CompileContext{module}.run([](OpPassManager &) {}));
  const bool hasEntries = report && (given.compile.train || given.compile.decode);
  if (hasEntries && given.compile.train)
    embed::recordRecipe(module, given.compile, given.import, /*identity=*/{});
  const OwningOpRef<ModuleOp> original = hasEntries ? module.clone() : nullptr;
  Compiler compiler(module, given.compile, [&](const Error &warning) { reporter.warn(warning); });
  KERF_TRY(compiler.prepare());
  const double prepared = seconds();
  KERF_TRY(compiler.reshard());
  KERF_TRY(compiler.localize());
  if (!report)
    return {};
  report->partitionSeconds = seconds() - prepared;
  reportLayouts(module, *report);
  KERF_TRY(compiler.lower());
  KERF_TRY(reportProgram(module, *report, cluster));
  KERF_TRY(addUsualEntries(module, *report, *original, given.compile,
                           [&](const Error &why) { reporter.warn(why); }));
  KERF_TRY(annotateProgram(module, cluster));
  report->totalSeconds = seconds();
  return {};
}

MlirLogicalResult kerfPartitionModule(MlirModule module, KerfOptions options, KerfHandler handler) {
  const Reporter reporter(handler);
  return reporter.finish(compile(unwrap(module), *unwrap(options), reporter, nullptr));
}

KerfPlan kerfCompileModule(MlirModule module, KerfOptions options, KerfHandler handler) {
  const Reporter reporter(handler);
  auto report = std::make_unique<Report>();
  const Status status = compile(unwrap(module), *unwrap(options), reporter, report.get());
  reporter.finish(status);
  return wrap(status.ok() ? report.release() : nullptr);
}

void kerfPlanDestroy(KerfPlan plan) { delete unwrap(plan); }

void kerfPlanPrintJson(KerfPlan plan, MlirStringCallback callback, void *userData) {
  callback(wrap(StringRef(formatJson(*unwrap(plan)))), userData);
}

void kerfPlanPrintTables(KerfPlan plan, MlirStringCallback callback, void *userData) {
  callback(wrap(StringRef(formatTables(*unwrap(plan)))), userData);
}

MlirLogicalResult kerfWriteCudaProject(MlirModule module, MlirStringRef folder,
                                       KerfHandler handler) {
  const Status there = checkIsThere(unwrap(module));
  return Reporter(handler).finish(
      there.ok() ? writeCudaProject(unwrap(module), unwrap(folder).str()) : there);
}

const KerfError *kerfInstanceCreateForModule(MlirModule module, const char *target,
                                             const KerfPlacement *placement,
                                             KerfInstance **instance) {
  return rt::createForC(instance, [&]() -> Result<rt::InstanceHandle> {
    KERF_TRY(checkIsThere(unwrap(module)));
    KERF_LET(chosen, embed::findTarget(target ? target : ""));
    const KerfPlacement where = placement ? *placement : KerfPlacement{};
    KERF_LET(executable, embed::Executable::build(unwrap(module), chosen, where, /*modelPath=*/""));
    return executable.create(where);
  });
}

static bool replacesWhatItReads(const rt::RunRequest &request) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (fs::equivalent(request.outputs, request.inputs, ignored))
    return true;
  // The weights may be some of the files in a folder. If they cannot be opened, the run says so.
  for (fs::path place = fs::canonical(request.outputs, ignored); place.has_filename();
       place = place.parent_path())
    if (fs::equivalent(place, request.weights, ignored))
      return rt::TensorFile::open(request.weights).ok() && hasBeenRead(request.outputs);
  return false;
}

static Status runForward(ModuleOp module, rt::RunRequest request) {
  KERF_TRY(checkIsThere(module));
  KERF_LET(program, buildProgram(module));
  if (program.trains)
    return Error{"the module is a training step, and kerfRunOnCpu runs a forward pass",
                 "compile it without kerfOptionsSetTrain"};
  if (auto own = module->getAttrOfType<StringAttr>(attr::weights))
    request.model = own.str();
  if (request.weights.empty())
    request.weights = request.model;
  if (replacesWhatItReads(request))
    return Error{"the outputs would replace " + quote(request.outputs) + ", which the run reads",
                 "write to another file"};
  KERF_TRY(runOnCpu(module, request));
  return {};
}

MlirLogicalResult kerfRunOnCpu(MlirModule module, MlirStringRef weights, MlirStringRef inputs,
                               MlirStringRef outputs, KerfHandler handler) {
  return Reporter(handler).finish(runForward(unwrap(module), {.weights = unwrap(weights).str(),
                                                              .inputs = unwrap(inputs).str(),
                                                              .outputs = unwrap(outputs).str()}));
}
