#include "Paths.h"

#include "Slices.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <array>
#include <climits>

namespace kerf::rt::nanotron {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "model_", extension = ".safetensors";
constexpr std::array<std::string_view, 3> rankMarks = {"_pp-rank-", "_tp-rank-", "_exp-rank-"};

/// Takes "MARK1-of-2" off the front of `text`.
std::optional<RankOf> takeRank(std::string_view &text, std::string_view mark) {
  constexpr std::string_view of = "-of-";
  const size_t middle = text.find(of), end = std::min(text.find('_', 1), text.size());
  if (!text.starts_with(mark) || middle < mark.size() || middle >= end)
    return std::nullopt;
  const auto rank = parseCount(text.substr(mark.size(), middle - mark.size()));
  const auto size = parseCount(text.substr(middle + of.size(), end - middle - of.size()));
  if (!rank || !size)
    return std::nullopt;
  text.remove_prefix(end);
  return RankOf{*rank, *size};
}

} // namespace

std::optional<WeightPath> WeightPath::parse(const std::string &path) {
  const size_t leaf = path.rfind('/') + 1;
  std::string_view name = std::string_view(path).substr(leaf);
  if (!name.starts_with(prefix) || !name.ends_with(extension) ||
      path.find('.') != path.size() - extension.size())
    return std::nullopt;
  name = name.substr(prefix.size(), name.size() - prefix.size() - extension.size());

  const size_t stem = std::min(name.find(rankMarks.front()), name.size());
  WeightPath parsed{path.substr(0, leaf).append(name.substr(0, stem))};
  std::ranges::replace(parsed.weight, '/', '.');
  name.remove_prefix(stem);
  for (std::string_view mark : rankMarks)
    if (std::optional<RankOf> rank = takeRank(name, mark))
      parsed.ranks.push_back(*rank);
    else
      break;
  if (!name.empty() || parsed.ranks.size() == 1)
    return std::nullopt;
  return parsed;
}

Result<std::string> WeightPath::text() const {
  std::string path = weight;
  std::ranges::replace(path, '.', '/');
  const bool hasEmptyPart = ("/" + path + "/").find("//") != std::string::npos;
  path.insert(path.rfind('/') + 1, prefix);
  for (size_t i = 0; i < ranks.size(); ++i)
    path.append(rankMarks[i])
        .append(std::to_string(ranks[i].rank) + "-of-" + std::to_string(ranks[i].size));
  path += extension;

  auto isTooLong = [](const fs::path &part) { return part.native().size() > NAME_MAX; };
  const char *fault = weight.find_first_of(std::string_view("/\0", 2)) != std::string::npos
                          ? "has a '/' or a zero byte"
                      : hasEmptyPart ? "has a dot at an end, or two in a row"
                      : std::ranges::any_of(fs::path(path), isTooLong) ? "is too long for one"
                      : parse(path) != *this ? "reads as the name of a shard"
                                             : nullptr;
  if (fault)
    return Error{"Nanotron's layout makes a path of each weight's name, but " + quote(weight) +
                     " " + fault,
                 "rename the weight, or save with --backend default"};
  return path;
}

Result<std::optional<int64_t>> readLatest(const std::string &folder) {
  const std::string path = fs::path(folder) / latestName;
  if (std::error_code ignored; !fs::exists(fs::symlink_status(path, ignored)))
    return std::nullopt;
  KERF_LET(file, MappedFile::open(path));
  const std::string_view text = file->bytes();
  if (auto step = parseCount(text.substr(0, text.find_last_not_of(" \t\r\n") + 1)))
    return step;
  return Error{quote(path) + " does not hold the number of a step",
               "name the folder of a step in its place"};
}

Result<std::string> findStepFolder(const std::string &folder) {
  KERF_LET(latest, readLatest(folder));
  std::string step = latest ? (fs::path(folder) / std::to_string(*latest)).string() : folder;
  if (!isStepFolder(step))
    return Error{quote(step) + (latest ? ", which latest.txt names," : "") +
                     " is not a step of Nanotron's: that has the folder 'model', and " +
                     metadataName + " or " + configName,
                 "copy the whole checkpoint, or name the folder of another step"};
  return step;
}

bool isPartOfStep(const fs::path &path) {
  constexpr std::array parts = {modelName,   metadataName,   configName, yamlName,
                                "optimizer", "lr_scheduler", "random"};
  return !path.empty() && std::ranges::count(parts, path.begin()->native()) > 0;
}

bool isPartOfCheckpoint(const fs::path &path) {
  if (path.empty() || !parseCount(path.begin()->native()))
    return path == latestName;
  const fs::path inside = path.lexically_relative(*path.begin());
  return inside == "." || isPartOfStep(inside);
}

} // namespace kerf::rt::nanotron
