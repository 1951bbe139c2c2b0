// The names in a checkpoint of Nanotron's layout:
//
//   latest.txt                                     7
//   7/checkpoint_metadata.json
//   7/model_config.json
//   7/model/norm/model_weight.safetensors          norm.weight, whole
//   7/model/fc/model_bias_pp-rank-0-of-1_tp-rank-1-of-2.safetensors     a shard of fc.bias

#ifndef KERF_FORMATS_NANOTRON_PATHS_H
#define KERF_FORMATS_NANOTRON_PATHS_H

#include "kerf/Formats/Signatures.h"
#include "kerf/Support/Result.h"

#include <cstdint>
#include <filesystem>
#include <vector>

namespace kerf::rt::nanotron {

constexpr const char *yamlName = "config.yaml";

struct RankOf {
  int64_t rank, size;
  bool operator==(const RankOf &) const = default;
};

/// A weight's file, by its path inside `model`.
struct WeightPath {
  /// Nothing for a path that is not a weight's.
  static std::optional<WeightPath> parse(const std::string &path);
  /// An error if the name would leave the folder, or could not be read back.
  Result<std::string> text() const;
  bool operator==(const WeightPath &) const = default;

  std::string weight;
  std::vector<RankOf> ranks; ///< None for a whole weight; or pp and tp, and perhaps the experts'.
};

/// The step in latest.txt, unless there is no such file.
Result<std::optional<int64_t>> readLatest(const std::string &folder);

/// `folder` itself, or the step folder that its latest.txt names.
Result<std::string> findStepFolder(const std::string &folder);

/// Whether Nanotron keeps something at or above this path inside a step folder,
bool isPartOfStep(const std::filesystem::path &path);
/// or inside the folder that has latest.txt.
bool isPartOfCheckpoint(const std::filesystem::path &path);

} // namespace kerf::rt::nanotron

#endif // KERF_FORMATS_NANOTRON_PATHS_H
