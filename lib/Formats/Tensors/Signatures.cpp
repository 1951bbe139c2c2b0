#include "kerf/Formats/Signatures.h"

#include "kerf/Support/Disk.h"
#include "kerf/Support/File.h"
#include "kerf/Support/Json.h"

#include <strings.h>

namespace kerf::rt {

namespace fs = std::filesystem;

bool isOnnxPath(const std::string &path) {
  return strcasecmp(fs::path(path).extension().c_str(), ".onnx") == 0;
}

bool nanotron::isStepFolder(const std::string &folder) {
  const fs::path root(folder);
  std::error_code ignored;
  return fs::is_directory(root / modelName, ignored) &&
         (fs::exists(root / metadataName, ignored) || fs::exists(root / configName, ignored));
}

bool nanotron::isCheckpoint(const std::string &folder) {
  std::error_code ignored;
  return fs::exists(fs::path(folder) / latestName, ignored) || isStepFolder(folder);
}

std::string checkpointMarker(const std::string &folder) {
  // Other tools write files of that name too.
  if (const std::string path = fs::path(folder) / manifestName; isPresent(path))
    if (const Result<Json> root = readJson(path); root.ok() && root->contains("kerf_checkpoint"))
      return manifestName;
  if (!nanotron::isCheckpoint(folder))
    return "";
  return nanotron::isStepFolder(folder) ? nanotron::modelName : nanotron::latestName;
}

bool hasPretrainedWeights(const std::string &folder) {
  return isPresent(fs::path(folder) / singleWeightsName) ||
         isPresent(fs::path(folder) / weightsIndexName);
}

static std::string_view formatOfFolder(const fs::path &folder) {
  if (hasPretrainedWeights(folder) || isPresent(folder / adapterConfigName))
    return format::huggingFace;
  if (nanotron::isCheckpoint(folder))
    return format::nanotron;
  return isPresent(folder / manifestName) ? format::checkpoint : format::huggingFace;
}

std::string_view formatOf(const std::string &path) {
  if (std::error_code ignored; fs::is_directory(path, ignored))
    return formatOfFolder(path);
  if (path.ends_with(".safetensors"))
    return format::safetensors;
  if (const auto file = MappedFile::open(path);
      path.ends_with(".pt2") || (file.ok() && (*file)->bytes().starts_with("PK\3\4")))
    return format::pt2;
  return isOnnxPath(path) ? format::onnx : format::safetensors;
}

} // namespace kerf::rt
