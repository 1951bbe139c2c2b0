#include "Commands.h"

#include "Config.h"
#include "ConfigFit.h"
#include "Job.h"
#include "Recipe.h"
#include "UnreadWeights.h"
#include "kerf/Embed/Recipe.h"
#include "kerf/Formats/Export/Export.h"
#include "kerf/Formats/TensorFile.h"
#include "kerf/Plan/DeriveLayoutMap.h"
#include "kerf/Plan/Planning.h"
#include "kerf/Plan/Search.h"
#include "kerf/Runtime/RunFiles.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/File.h"
#include "kerf/Support/Folder.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/ReadFiles.h"
#include "kerf/Target/CUDA.h"

#include <filesystem>

namespace kerf::driver {

static bool isSameFile(const std::string &a, const std::string &b) {
  std::error_code ignored;
  if (a.empty() || b.empty() || std::filesystem::is_other(a, ignored))
    return false;
  return resolvePath(a) == resolvePath(b) && !resolvePath(a).empty();
}

Status checkNothingIsOverwritten(Job &job) {
  const Options &options = job.options;
  auto manifestIn = [](const std::string &folder) {
    return folder.empty() ? "" : folder + "/manifest.json";
  };
  const std::pair<const char *, std::string> files[] = {
      {"-o", options.output},
      {"--html", options.html},
      {"--stats", options.run.statistics.file},
      {"--outputs", options.run.outputs},
      {"--report", options.report},
      {"--save-grads", options.run.train.saveGrads},
      {"--metrics", options.run.train.metrics},
      {"the model", options.model},
      {"the model's config", options.run.train.modelConfig},
      {"--data", options.run.train.data},
      {"--eval-data", options.run.train.evalData},
      {"the manifest of --save", manifestIn(options.run.train.save)},
      {"the manifest of --resume", manifestIn(options.run.train.resume)},
      {"the weights file", job.weights()},
      {"--inputs", options.run.inputs},
      {"--config", options.config},
      {"--schedule", Schedule::isFile(options.compile.schedule) ? options.compile.schedule : ""},
      {"--cluster", Cluster::isFile(options.cluster) ? options.cluster : ""},
      {"--layout-map", options.compile.layoutMap}};
  constexpr size_t numWritten = 7;
  for (size_t written : llvm::seq(numWritten))
    for (const auto &[role, path] : ArrayRef(files).drop_front(written + 1))
      if (isSameFile(files[written].second, path))
        return Error{std::string(files[written].first) + " and " + role + " are both " +
                         quote(path),
                     "write to another file"};

  for (const auto &[role, path] : ArrayRef(files).take_front(numWritten))
    KERF_TRY(rt::checkIsOutsideCheckpoints(options.run.train, role, path));

  // The weights may be many files. If they cannot be opened, the run says so.
  std::string weights = job.weights();
  [[maybe_unused]] bool opened = !weights.empty() && rt::TensorFile::open(weights).ok();
  for (const auto &[role, path] : ArrayRef(files).take_front(numWritten))
    if (hasBeenRead(path) || (!weights.empty() && isSameFile(path, weights + "/model.safetensors")))
      return Error{std::string(role) + " is " + quote(path) +
                       ", which belongs to the model or its data",
                   "write to another file"};
  return {};
}

static Status printOrWrite(const std::string &path, const std::string &text) {
  return path.empty() || path == "-" ? print(text) : writeFile(path, text);
}

Status importCommand(const Options &options) {
  Job job(options);
  KERF_TRY(job.import());
  KERF_TRY(checkNothingIsOverwritten(job));
  std::string text;
  llvm::raw_string_ostream stream(text);
  job.module().print(stream, OpPrintingFlags().useLocalScope().assumeVerified());
  text += "\n";
  return printOrWrite(options.output, text);
}

Status planCommand(const Options &options) {
  if (options.output == "-" || options.html == "-")
    return Error{"standard output is taken by the plan", "give -o and --html the name of a file"};
  Job job(options);
  KERF_TRY(job.import());
  if (!options.output.empty() || !options.html.empty())
    KERF_TRY(checkNothingIsOverwritten(job));
  KERF_TRY(options.searches ? job.search() : job.plan());
  // A plan that is over a limit is still shown, since that is where its cause is found.
  KERF_TRY(print(options.json ? formatJson(job.report) : formatTables(job.report)));
  if (!options.html.empty())
    KERF_TRY(writeFile(options.html, formatHtml(job.report, options.model)));
  KERF_TRY(job.checkLimits());
  if (!options.output.empty())
    KERF_TRY(writeFile(options.output, formatConfig(job.options, options.output)));
  return {};
}

Status adoptBestPlan(Options &options) {
  Job job(options);
  job.printsWarnings = false;
  KERF_TRY(job.import());
  KERF_TRY(job.search());
  options.compile = job.options.compile;
  options.searches = false;
  if (!options.run.isRemote())
    llvm::errs() << "note: --auto chose " << formatFlags(options.compile) << "\n";
  return {};
}

Status layoutMapCommand(const Options &options) {
  Job job(options);
  KERF_TRY(job.import(/*atAnySize=*/true));
  KERF_TRY(checkNothingIsOverwritten(job));
  KERF_LET(map, deriveLayoutMap(job.module(), options.compile, options.roles,
                                std::bind_front(&Job::warn, &job)));
  std::string madeUp;
  for (auto [size, flag] : {std::pair(&ImportOptions::batchSize, " --batch-size "),
                            std::pair(&ImportOptions::seqLen, " --seq-len ")})
    if (job.options.import.*size != options.import.*size)
      madeUp += flag + std::to_string(*(job.options.import.*size));
  if (!madeUp.empty())
    llvm::errs() << "note: the model leaves sizes open, so this is the plan for" << madeUp << "\n";
  return printOrWrite(options.output, map);
}

Status compileCommand(const Options &options) {
  std::set<std::string> formats(options.formats.begin(), options.formats.end());
  KERF_TRY(checkProjectFormats(formats));
  Job job(options);
  KERF_TRY(job.import(/*atAnySize=*/false, /*mustSettleTies=*/options.compile.train));
  if (options.compile.train)
    recordRecipe(job, /*withIdentity=*/true);
  KERF_TRY(options.compile.train ? job.compileWithEvaluation() : job.compile());
  KERF_TRY(annotateProgram(job.module(), job.report.cluster));
  if (const std::string_view own = rt::formatOf(job.modelFile());
      own != rt::format::mlir || job.module()->hasAttr(attr::weights))
    formats.emplace(own);
  KERF_TRY(writeCudaProject(job.module(), options.output, formats));
  return print("Wrote a CUDA project to " + quote(options.output) +
               ". Its README.md says how to build and run it.\n");
}

Status runCommand(const Options &options) {
  Job job(options);
  KERF_TRY(job.import());
  KERF_TRY(checkNothingIsOverwritten(job));
  // Created first, so that a bad path is refused before there is an output.
  std::optional<PendingFile> report;
  if (!options.report.empty() && !options.run.isRemote()) {
    KERF_TRY(rt::makeFolderEarly(options.run, options.report));
    KERF_LET(file, PendingFile::create(options.report));
    report.emplace(std::move(file));
  }
  if (options.compile.train)
    recordRecipe(job, !options.run.train.save.empty() || !options.run.train.resume.empty());
  KERF_TRY(options.run.train.evalData.empty() ? job.compile() : job.compileWithEvaluation());
  KERF_TRY(job.run());
  if (!report)
    return {};
  KERF_TRY(report->append(formatJson(job.report)));
  return report->commit();
}

Status trainCommand(const Options &given) {
  Options options = given;
  options.compile.train = true;
  std::string &config = options.run.train.modelConfig;
  if (config.empty())
    config = embed::configOf(given.model);
  const Status status = runCommand(options);
  return status.ok() ? status : blameStoredOptions(options, status.error());
}

Status exportCommand(const Options &options) {
  KERF_TRY(checkGivenWithCheckpoint(options));
  std::optional<rt::TrainedModel> model;
  if (!options.run.model.empty()) {
    Options asTrained = options;
    asTrained.model = options.run.model;
    Job job(asTrained);
    const Status imported = job.import(/*atAnySize=*/true, /*mustSettleTies=*/true);
    if (!imported.ok() && imported.error().code == ErrorCode::UnsettledTie)
      return Error{imported.error().message,
                   "add the --weights that training started from; if there were none, resume the "
                   "checkpoint at its own step with that weight in --freeze, and --save it again"};
    KERF_TRY(imported);
    KERF_TRY(checkNothingIsOverwritten(job));
    model = {job.modelFile(), job.weights(), listParameters(job.model()).bindings};
  } else if (const auto manifest = rt::Manifest::read(options.model);
             !options.run.weights.empty() && (!manifest.ok() || manifest->version < 4)) {
    return Error{"--weights has the buffers and the ties of a model, but none is given",
                 "add --model"};
  }
  return rt::exportCheckpoint(
      options.model, options.output,
      {.modelConfig = options.run.train.modelConfig,
       .model = model ? &*model : nullptr,
       .weights = options.run.weights,
       .isTrainedOnly = options.trainedOnly,
       .note = [](const std::string &note) { llvm::errs() << "note: " << note << "\n"; }});
}

} // namespace kerf::driver
