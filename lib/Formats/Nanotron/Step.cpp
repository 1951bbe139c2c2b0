#include "Step.h"

#include "Llama.h"
#include "Paths.h"
#include "Slices.h"
#include "Weights.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/PythonJson.h"

#include <algorithm>

namespace kerf::rt::nanotron {

namespace {

namespace fs = std::filesystem;

Result<Json> readMetadata(const fs::path &step) {
  const std::string path = step / metadataName;
  // Nanotron's converters write the weights and the config alone.
  if (!isPresent(path))
    return Json();
  KERF_LET(metadata, readJson(path));
  const Json &version = memberOf(metadata, "version");
  const Status status = checkVersion(version.is_string() ? version.get<std::string>() : "");
  if (!status.ok())
    return Error{quote(path) + " " + status.error().message, status.error().remedy};
  return std::move(metadata);
}

/// Only a step that kerf saved lists its weights.
Status checkIsWhole(const std::string &step, const Json &metadata, const TensorFile &weights) {
  std::vector<std::string> missing;
  for (const Json &name : memberOf(memberOf(metadata, "custom_metas"), "kerf_weights"))
    if (name.is_string() && !weights.tensors.contains(name.get<std::string>()))
      missing.push_back(name.get<std::string>());
  if (missing.empty())
    return {};
  return Error{quote(step) + " lacks the files of " + quoteAll(missing),
               "copy the whole folder of the step, from every host that saved a part of it"};
}

} // namespace

Result<SavedWeights> openStep(const std::string &folder) {
  KERF_LET(step, findStepFolder(folder));
  const fs::path root(step), configPath = root / configName;
  KERF_LET(metadata, readMetadata(root));
  KERF_LET(files, listFiles(root / modelName));
  KERF_LET(weights, openWeights(root / modelName, files));
  KERF_TRY(checkIsWhole(step, metadata, weights));
  KERF_LET(config, isPresent(configPath) ? readPythonJson(configPath) : Json());

  SavedWeights saved{std::move(weights), SavedWeights::noConfig(folder)};
  saved.file.path = step;
  saved.lacksExtras = memberOf(memberOf(metadata, "custom_metas"), "kerf_extras") == true;
  saved.includes = [folder, root](const std::string &path) {
    return isAtOrUnder(folder, path, isPartOfCheckpoint) || isAtOrUnder(root, path, isPartOfStep) ||
           isAtOrUnder(root / modelName, path);
  };
  auto isNanotronsName = [](const auto &entry) {
    return entry.first.find(".pp_block.") != std::string::npos;
  };
  if (std::ranges::none_of(saved.file.tensors, isNanotronsName)) {
    if (memberOf(config, "model_type").is_string())
      saved.modelConfig = config.dump();
    return saved;
  }

  KERF_LET(refusal, translateLlama(step, config, saved.file));
  saved.file.whyNamesDiffer = refusal;
  const Result<Json> translated = refusal ? *refusal : translateLlamaConfig(step, config);
  saved.modelConfig =
      translated.ok() ? Result<std::string>(translated->dump()) : translated.error();
  return saved;
}

} // namespace kerf::rt::nanotron
