#include "kerf/Formats/Signatures.h"

#include "kerf/Support/Disk.h"
#include "kerf/Support/File.h"
#include "kerf/Support/Json.h"

#include <algorithm>
#include <array>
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

/// A safetensors file starts with a length, whose last bytes are zeros.
static bool isMlir(const std::string &path, std::string_view bytes) {
  auto opens = [&](std::string_view opening) { return bytes.starts_with(opening); };
  return path.ends_with(".mlir") || opens(mlirBytecodeSignature) ||
         (bytes.substr(0, 8).find('\0') == std::string::npos &&
          std::ranges::any_of(std::array{"module", "#", "//", "func.", "\"builtin."}, opens));
}

std::string_view formatOf(const std::string &path) {
  if (std::error_code ignored; fs::is_directory(path, ignored))
    return formatOfFolder(path);
  if (path.ends_with(".safetensors"))
    return format::safetensors;
  const auto file = MappedFile::open(path);
  const std::string_view bytes = file.ok() ? (*file)->bytes() : "";
  if (path.ends_with(".pt2") || bytes.starts_with("PK\3\4"))
    return format::pt2;
  if (isMlir(path, bytes))
    return format::mlir;
  return isOnnxPath(path) ? format::onnx : format::safetensors;
}

} // namespace kerf::rt
