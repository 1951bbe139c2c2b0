#include "AlgorithmCache.h"

#include "kerf/Support/File.h"
#include "kerf/Support/Json.h"

#include <cstdlib>
#include <filesystem>

namespace kerf::cuda {

constexpr int64_t formatVersion = 1;

/// FNV-1a, because stored files need a hash that is the same in every build.
static uint64_t hashOf(const std::string &text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text)
    hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

/// cuBLASLt's own check passes some algorithms that then fail to run, so damage must not reach it.
static uint64_t checksumOf(uint64_t key, const cublasLtMatmulAlgo_t &algorithm) {
  std::string text = std::to_string(key);
  for (const uint64_t word : algorithm.data)
    text += " " + std::to_string(word);
  return hashOf(text);
}

static std::string findFolder() {
  for (const auto &[variable, below] :
       {std::pair{"KERF_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/kerf"}, {"HOME", "/.cache/kerf"}})
    if (const char *root = std::getenv(variable); root && *root)
      return std::string(root) + below + "/matmuls";
  return "";
}

Result<AlgorithmCache> AlgorithmCache::open(int ordinal) {
  cudaDeviceProp properties = {};
  KERF_CHECK(cudaGetDeviceProperties(&properties, ordinal));
  AlgorithmCache cache;
  cache.folder = findFolder();
  cache.gpu = properties.name;
  cache.libraryVersion = cublasLtGetVersion();
  return cache;
}

uint64_t AlgorithmCache::keyOf(const std::string &problem) const {
  return hashOf(gpu + "\n" + std::to_string(libraryVersion) + "\n" + problem);
}

std::string AlgorithmCache::pathOf(const std::string &problem) const {
  return folder + "/" + std::to_string(keyOf(problem)) + ".json";
}

std::optional<cublasLtMatmulAlgo_t> AlgorithmCache::find(const std::string &problem) const {
  if (folder.empty())
    return std::nullopt;
  const Result<Json> file = readJson(pathOf(problem));
  if (!file.ok() || memberOf(*file, "kerf_matmul") != formatVersion ||
      memberOf(*file, "problem") != problem)
    return std::nullopt;
  cublasLtMatmulAlgo_t algorithm = {};
  const Json &words = memberOf(*file, "algorithm");
  if (!words.is_array() || words.size() != std::size(algorithm.data))
    return std::nullopt;
  for (size_t i = 0; i < words.size(); ++i)
    algorithm.data[i] = words[i].is_number_unsigned() ? words[i].get<uint64_t>() : 0;
  if (memberOf(*file, "checksum") != checksumOf(keyOf(problem), algorithm))
    return std::nullopt;
  return algorithm;
}

void AlgorithmCache::keep(const std::string &problem, const cublasLtMatmulAlgo_t &algorithm) const {
  if (folder.empty())
    return;
  const Json file = {
      {"kerf_matmul", formatVersion}, {"gpu", gpu},
      {"cublaslt", libraryVersion},   {"problem", problem},
      {"algorithm", algorithm.data},  {"checksum", checksumOf(keyOf(problem), algorithm)}};
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (!failure)
    (void)writeFile(pathOf(problem),
                    file.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n");
}

} // namespace kerf::cuda
