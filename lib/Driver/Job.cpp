#include "Job.h"

#include "ConfigFit.h"
#include "PackedDocuments.h"
#include "UnreadWeights.h"
#include "kerf/Dialect/Conventions.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Embed/LengthCheck.h"
#include "kerf/Embed/Recipe.h"
#include "kerf/Formats/Signatures.h"
#include "kerf/Import/AnySize.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Plan/Entries.h"
#include "kerf/Plan/Planning.h"
#include "kerf/Plan/Search.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Runtime/SequenceInputs.h"
#include "kerf/Runtime/Train/Data.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Target/CPU.h"
#include "kerf/Target/CUDA.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"

#include <re2/re2.h>

#include <cstring>

namespace kerf::driver {

Job::Job(Options options) : options(std::move(options)) { context.printOpOnDiagnostic(false); }

double Job::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::string Job::inputsFile() const {
  // Prompts are cut to the program, and not the program to them.
  if (options.compile.decode)
    return "";
  const rt::TrainRequest &train = options.run.train;
  return !train.data.empty() && !rt::holdsTokens(train) ? train.data : options.run.inputs;
}

Result<rt::TensorFile> Job::sampleInputs() const {
  const std::string path = inputsFile();
  return path == options.run.inputs ? rt::TensorFile::open(path) : rt::sampleTokenTensors(path);
}

/// The weights that training would update although they may be buffers.
static std::vector<std::string> findDoubtfulWeights(ModuleOp module,
                                                    const CompileOptions &options) {
  auto noted = dyn_cast_or_null<ArrayAttr>(findTrainingNote(module, note::mayBeBuffers));
  if (!noted || !options.train)
    return {};
  const RE2 frozen(options.freeze, RE2::Quiet);
  std::vector<std::string> names;
  for (Attribute entry : noted)
    if (auto name = dyn_cast<StringAttr>(entry); name && !RE2::FullMatch(name.str(), frozen))
      names.push_back(name.str());
  return names;
}

/// All go into one registry, so that a plugin's dialect takes the place of kerf's stand-in for it.
static Status addDialects(MLIRContext &context, ArrayRef<std::string> plugins) {
  DialectRegistry registry;
  registerDialects(registry);
  for (const std::string &path : plugins) {
    // Without a slash, the system's folders would be searched and not this one.
    auto plugin = DialectPlugin::load(StringRef(path).contains('/') ? path : "./" + path);
    if (!plugin)
      return Error{"cannot load the dialect plugin " + quote(path) + ": " +
                       llvm::toString(plugin.takeError()),
                   "give a shared library that defines mlirGetDialectPluginInfo, as for mlir-opt"};
    plugin->registerDialectRegistryCallbacks(registry);
  }
  context.appendDialectRegistry(registry);
  return {};
}

Status Job::import(bool atAnySize, bool mustSettleTies) {
  KERF_TRY(addDialects(context, options.dialectPlugins));
  options.import = embed::importFor(options.compile, options.import);
  options.import.packed |= options.run.train.eosToken.has_value();
  // So that a refusal does not wait for a large model. A search has no mesh yet.
  if (Result<CompileOptions> resolved = resolveOptions(options.compile);
      !resolved.ok() && !options.searches)
    return resolved.error();
  KERF_LET(cluster, Cluster::find(options.cluster));
  report.cluster = cluster;
  if (const std::string path = inputsFile(); !path.empty() && path == options.run.inputs) {
    KERF_LET(inputs, rt::TensorFile::open(path));
    for (const auto &[name, tensor] : inputs.tensors)
      options.import.inputShapes[name] = tensor.shape;
  } else if (!path.empty()) {
    KERF_LET(data, rt::readDataShapes(path));
    for (const auto &[name, whole] : data.shapes)
      if (auto &shape = options.import.inputShapes[name] = whole;
          !shape.empty() && shape[0] == data.rows)
        shape[0] = std::min(data.rows, options.import.batchSize.value_or(data.rows));
  }
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Warning)
      warn({diagnostic.str()});
    return success(diagnostic.getSeverity() == DiagnosticSeverity::Warning);
  });
  // Enough for each rank and each microbatch to have an example.
  const int64_t batchSize =
      options.compile.mesh.numRanks() * std::max<int64_t>(options.compile.microbatches, 1);
  KERF_LET(model, atAnySize ? importAtAnySize(options.model, context, options.import, batchSize)
                            : importModel(options.model, context, options.import));
  imported = std::move(model);
  KERF_TRY(
      tieUnreadWeights(this->model(), options, mustSettleTies || !options.run.train.save.empty()));
  const std::vector<std::string> names = findDoubtfulWeights(module(), options.compile);
  if (!names.empty() && rt::formatOf(modelFile()) == rt::format::mlir)
    warn({"training updates " + quoteAll(names) +
              ", but an MLIR file does not record which of its tensors are buffers",
          "name any buffer in --freeze"});
  else if (!names.empty())
    warn({"training updates " + quoteAll(names) +
              ", but the TorchScript exporter does not record which tensors are buffers",
          "name any buffer in --freeze, or export with dynamo=True and optimize=False"});
  report.importSeconds = seconds();
  if (llvm::none_of(NamedTensor::all(this->model()), std::mem_fn(&NamedTensor::isParameter))) {
    const char *remedy = "if some arguments are weights, name them with --parameters";
    if (!options.run.weights.empty() && rt::formatOf(modelFile()) == rt::format::mlir &&
        options.run.weights != inputsFile())
      return Error{"the model has no weights, so --weights would not be read", remedy};
    if (options.compile.train)
      return Error{"the model has no weights to train", remedy};
    if (!options.searches && sizeOf(options.compile.mesh, &RoleInfo::storesWeights) > 1)
      warn({"the model has no weights, so 'fsdp' splits only the batch", remedy});
  }
  if (!options.run.generation.prompt.empty() && this->model().getNumResults() > 0)
    if (ArrayRef<int64_t> logits = NamedTensor::result(this->model(), 0).view().getShape();
        !logits.empty() && logits.back() > 256)
      return Error{"--prompt is for a model whose tokens are bytes, but this one has " +
                       std::to_string(logits.back()),
                   "tokenize the text, and give its 'input_ids' in --inputs"};
  KERF_TRY(checkGivenWithModel(*this));
  KERF_TRY(checkDocumentsAreApart(*this));
  KERF_TRY(notePackedDocuments(*this, inputsFile()));
  return checkInputs();
}

void Job::warn(const Error &warning) const {
  if (printsWarnings && !options.run.isRemote())
    llvm::errs() << "warning: " << warning.message << "\n"
                 << (warning.remedy.empty() ? "" : "note: " + warning.remedy + "\n");
}

Status Job::checkInputs() {
  auto inputs =
      llvm::filter_to_vector(NamedTensor::all(model()), std::mem_fn(&NamedTensor::isInput));
  for (auto [dim, size, flag] : {std::tuple(0U, options.import.batchSize, "--batch-size"),
                                 std::tuple(1U, options.import.seqLen, "--seq-len")}) {
    auto hasSize = [&](NamedTensor input) {
      ArrayRef<int64_t> shape = input.view().getShape();
      return dim < shape.size() && shape[dim] == size;
    };
    if (size && !inputs.empty() && llvm::none_of(inputs, hasSize))
      return Error{std::string(flag) + " is " + std::to_string(*size) + ", but the input " +
                       quote(inputs[0].name()) + " has the shape " +
                       formatShape(inputs[0].view().getShape().vec()),
                   "leave the option out: the model or the inputs file fixes that size",
                   dim == 0 ? ErrorCode::BatchSizeContradicted : ErrorCode::SeqLenContradicted};
  }

  std::map<std::string, std::vector<int64_t>> extra = options.import.inputShapes;
  extra.erase("labels");
  if (weights().empty())
    for (NamedTensor tensor : NamedTensor::all(model()))
      if (tensor.isParameter())
        extra.erase(tensor.name());
  size_t given = extra.size();
  for (NamedTensor input : inputs)
    extra.erase(input.name());
  // If an input is missing, the error for that says more.
  if (extra.empty() || given - extra.size() != inputs.size())
    return {};
  // The run checks this too, but an export need not be compiled to be refused.
  std::set<std::string> taken;
  for (NamedTensor input : inputs)
    taken.insert(input.name());
  const bool isDecoder = module()->hasAttr(attr::conventions);
  KERF_LET(file, sampleInputs());
  if (!isDecoder)
    KERF_TRY(rt::checkNothingIsLost(file, taken));
  // The flattening collator also describes its documents in the terms of other kernels.
  auto repeatsPositions = [&](StringRef name) {
    return taken.contains("position_ids") &&
           (name == "seq_idx" || name.starts_with("cu_seq_lens_") ||
            name.starts_with("max_length_"));
  };
  std::erase_if(extra, [&](const auto &entry) {
    return rt::describesTokens(entry.first) || repeatsPositions(entry.first) ||
           (entry.first == "shift_labels" && isDecoder);
  });
  if (!extra.empty())
    warn({"the model does not take " +
              quoteAll(llvm::to_vector_of<std::string>(llvm::make_first_range(extra))) + " of " +
              quote(inputsFile()),
          "it runs without; if the model needs that input, use an export that takes it"});
  return {};
}

Status Job::plan(const Hooks &hooks) {
  if (options.compile.decode)
    KERF_TRY(embed::checkIgnoresLength(module(), options.model, options.import, options.compile));
  const OwningOpRef<ModuleOp> original = options.compile.decode ? module().clone() : nullptr;
  KERF_TRY(planModel(imported, options.compile, report,
                     {hooks.prepared, hooks.resharded, std::bind_front(&Job::warn, this)},
                     report.cluster, options.maxMemory));
  if (original)
    KERF_TRY(addUsualEntries(module(), report, *original, options.compile));
  report.totalSeconds = seconds();
  return {};
}

Status Job::checkLimits() const {
  return kerf::checkLimits(report, options.maxMemory, options.maxBytesSent);
}

Status Job::compile(const Hooks &hooks) {
  KERF_TRY(plan(hooks));
  return checkLimits();
}

Status Job::compileWithEvaluation() {
  const OwningOpRef<ModuleOp> original = module().clone();
  KERF_TRY(plan());
  Compiler::WarningHandler doWithout;
  if (options.run.train.evalData.empty())
    doWithout = [&](const Error &why) {
      warn({why.message + ", so the program will refuse --eval-data", why.remedy});
    };
  KERF_TRY(addUsualEntries(module(), report, *original, options.compile, doWithout));
  return checkLimits();
}

Status Job::search() {
  std::set<std::string> given;
  for (const auto &entry : options.given.items())
    given.insert(entry.key());
  const SearchRequest request{.devices = *options.devices,
                              .options = options.compile,
                              .given = given,
                              .cluster = report.cluster,
                              .maxMemory = options.maxMemory,
                              .maxBytesSent = options.maxBytesSent};
  KERF_LET(best, searchPlans(module(), request, std::bind_front(&Job::warn, this)));
  best.importSeconds = report.importSeconds;
  report = std::move(best);
  options.compile = report.search->best.front().options;
  report.totalSeconds = seconds();
  return {};
}

std::string Job::weights() {
  auto own = module()->getAttrOfType<StringAttr>(attr::weights);
  return options.run.weights.empty() && own ? own.str() : options.run.weights;
}

std::string Job::modelFile() {
  auto own = module()->getAttrOfType<StringAttr>(attr::weights);
  return own ? own.str() : options.model;
}

Status Job::run() {
  rt::RunRequest request = options.run;
  request.weights = weights();
  request.model = modelFile();
  if (!request.profile.folder.empty())
    KERF_TRY(annotateProgram(module(), report.cluster));
  auto *runOn = options.target == TargetKind::Cpu ? runOnCpu
                : options.emulate                 ? emulateCuda
                                                  : runOnCuda;
  KERF_LET(measured, runOn(module(), request));
  report.measured = std::move(measured);
  report.totalSeconds = seconds();
  return {};
}

Status print(StringRef text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return {};
  // A reader such as `head` may leave once it has seen enough.
  if (errno == EPIPE)
    return {};
  return Error{std::string("cannot write to standard output: ") + std::strerror(errno)};
}

} // namespace kerf::driver
