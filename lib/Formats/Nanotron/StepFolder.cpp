#include "StepFolder.h"

#include "Paths.h"
#include "Slices.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"

#include <algorithm>
#include <set>

#include <unistd.h>

namespace kerf::rt::nanotron {
namespace {

namespace fs = std::filesystem;

static_assert(std::string_view(modelName) == stagedWeightsName);

/// The list has the first name until publishing begins.
constexpr const char *stagedList = "staged.json", *publishedList = "published.json";
/// In the order of publishing. Nanotron loads nothing from a step that lacks the last.
constexpr const char *stepEntries[] = {modelName, configName, metadataName};

struct Published {
  fs::path shardFolder;
  int64_t step;
  std::set<fs::path> files; ///< Inside the step's folder.
};

std::optional<Published> publishedBy(const fs::path &shardFolder) {
  Result<Json> list = readJson(shardFolder / publishedList);
  if (!list.ok() || !memberOf(*list, "files").is_array())
    return std::nullopt;
  Published published{shardFolder, integerOf(memberOf(*list, "step")).value_or(-1)};
  for (const Json &file : memberOf(*list, "files"))
    if (file.is_string())
      published.files.insert(file.get<std::string>());
  return published.step < 0 ? std::nullopt : std::optional(published);
}

/// Without a manifest no list is believed: whoever removed that has made the rest their own.
std::vector<Published> allPublished(const std::string &folder, const Manifest *manifest) {
  std::vector<Published> all;
  for (const fs::path &entry : entriesOf(folder))
    if (manifest && isShardFolderName(entry.filename().native()))
      if (std::optional<Published> published = publishedBy(entry))
        all.push_back(std::move(*published));
  return all;
}

fs::path stepFolder(const fs::path &folder, int64_t step) { return folder / std::to_string(step); }

bool ownsLatest(const std::string &folder, const Manifest *manifest) {
  const Result<std::optional<int64_t>> latest = readLatest(folder);
  if (!manifest || !latest.ok() || !*latest)
    return false;
  return (isOfThisLayout(*manifest) && manifest->position.step == **latest) ||
         std::ranges::count(allPublished(folder, manifest), **latest, &Published::step) > 0;
}

/// What is in the way of publishing `step`, and is on none of the lists.
std::optional<fs::path> findObstacle(const fs::path &folder, int64_t step,
                                     const std::vector<Published> &lists) {
  fs::path root = stepFolder(folder, step);
  if (!isRealFolder(root))
    return root;
  for (const char *entry : stepEntries)
    for (const fs::path &path : treeOf(root / entry))
      if (!isRealFolder(path) && std::ranges::none_of(lists, [&](const Published &list) {
            return list.step == step && list.files.contains(path.lexically_relative(root));
          }))
        return path;
  return std::nullopt;
}

/// The fields that any version of Nanotron asks for, and the weights' names, by which a copy of the
/// step's folder shows that it is whole.
Json metadataOf(const Manifest &manifest) {
  std::set<std::string> weights;
  for (const Binding &binding : manifest.layout.bindings)
    if (binding.role == Role::Parameter)
      weights.insert(binding.name);
  Json custom = {{"kerf_weights", weights}};
  if (!manifest.extrasChecksum.empty())
    custom["kerf_extras"] = true;
  const Position &position = manifest.position;
  const Json stage = {
      {"name", "kerf"}, {"start_training_step", 1}, {"consumed_train_samples", position.sequences}};
  return {{"version", writtenVersion},
          {"tp", manifest.layout.axis("tp").size},
          {"dp", manifest.layout.axis("dp").size},
          {"custom_metas", custom},
          {"metas",
           {{"last_train_step", position.step},
            {"consumed_train_samples", position.sequences},
            {"last_stage_idx", 0},
            {"data_stages", Json::array({stage})}}}};
}

Status moveEntry(const fs::path &from, const fs::path &to) {
  return std::rename(from.c_str(), to.c_str()) == 0 ? Status() : cannotWrite(to);
}

/// Goes by what is there, so that neither a link nor a damaged list can lead out of the folder.
void removeListed(const Published &published) {
  const fs::path root = stepFolder(published.shardFolder.parent_path(), published.step);
  if (!isRealFolder(root))
    return;
  for (size_t i = std::size(stepEntries); i-- > 0;)
    for (const fs::path &path : treeOf(root / stepEntries[i]))
      if (published.files.contains(path.lexically_relative(root)))
        unlink(path.c_str());
      else
        rmdir(path.c_str());
  rmdir(root.c_str());
}

/// Clears the folder of a step that is being saved again. Its weights leave it all at once.
Status withdraw(const Published &published) {
  const fs::path model =
      stepFolder(published.shardFolder.parent_path(), published.step) / modelName;
  if (isPresent(model) && !isPresent(published.shardFolder / modelName))
    KERF_TRY(moveEntry(model, published.shardFolder / modelName));
  removeListed(published);
  unlink((published.shardFolder / publishedList).c_str());
  return syncToDisk(published.shardFolder);
}

} // namespace

std::string modelFolderOf(const std::string &folder, const Manifest &manifest) {
  const fs::path staged = fs::path(manifest.shardFolder(folder)) / modelName;
  return isPresent(staged) ? staged : stepFolder(folder, manifest.position.step) / modelName;
}

std::optional<std::string> findForeignStep(const std::string &folder, const Manifest *manifest) {
  if (!isPresent(fs::path(folder) / latestName) || ownsLatest(folder, manifest))
    return std::nullopt;
  Result<std::string> step = findStepFolder(folder);
  return step.ok() ? std::optional(*step) : std::nullopt;
}

Status checkRoomToPublish(const std::string &folder, const Manifest *old,
                          const std::function<bool(int64_t)> &isSaved) {
  auto inTheWay = [](const fs::path &path) {
    return Error{"a save in Nanotron's layout would replace " + quote(path.native()) +
                     ", which is no part of a checkpoint of kerf's",
                 "move it, or save to another folder"};
  };
  const std::vector<Published> lists = allPublished(folder, old);
  for (const fs::path &entry : entriesOf(folder)) {
    if (entry.filename() == latestName && !ownsLatest(folder, old))
      return inTheWay(entry);
    const std::optional<int64_t> step = parseCount(entry.filename().native());
    if (step && entry.filename() == std::to_string(*step) && isSaved(*step))
      if (std::optional<fs::path> obstacle = findObstacle(folder, *step, lists))
        return inTheWay(*obstacle);
  }
  return {};
}

Status stage(const std::string &folder, const Manifest &manifest,
             std::span<const WeightFile> files) {
  const fs::path staged = manifest.shardFolder(folder);
  std::map<std::string, std::string> texts = {{metadataName, metadataOf(manifest).dump(2) + "\n"}};
  if (!manifest.modelConfig.empty())
    texts[configName] = manifest.modelConfig + "\n";
  Json list = {{"step", manifest.position.step}, {"files", Json::array()}};
  for (const auto &[name, text] : texts)
    list["files"].push_back(name);
  for (const WeightFile &file : files)
    list["files"].push_back(std::string(modelName) + "/" + file.path);
  texts[stagedList] = list.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
  texts[latestName] = std::to_string(manifest.position.step);

  for (const auto &[name, text] : texts) {
    KERF_TRY(writeFile(staged / name, text));
    KERF_TRY(syncToDisk(staged / name));
  }
  return {};
}

Status publish(const std::string &folder, const Manifest &manifest) {
  const fs::path staged = manifest.shardFolder(folder), latest = fs::path(folder) / latestName;
  if (!isOfThisLayout(manifest)) {
    if (!ownsLatest(folder, &manifest))
      return {};
    return unlink(latest.c_str()) == 0 ? syncToDisk(folder) : cannotWrite(latest);
  }
  if (!isPresent(staged / latestName))
    return {};

  const int64_t step = manifest.position.step;
  if (isPresent(staged / stagedList)) {
    KERF_TRY(checkRoomToPublish(folder, &manifest, [&](int64_t other) { return other == step; }));
    for (const Published &published : allPublished(folder, &manifest))
      if (published.step == step)
        KERF_TRY(withdraw(published));
    removeListed({staged, step}); // Empty folders would stop a rename.
    KERF_TRY(moveEntry(staged / stagedList, staged / publishedList));
    KERF_TRY(syncToDisk(staged));
  }
  const fs::path root = stepFolder(folder, step);
  KERF_TRY(makeFolder(root));
  KERF_TRY(syncToDisk(folder));
  for (const char *entry : stepEntries)
    if (isPresent(staged / entry))
      KERF_TRY(moveEntry(staged / entry, root / entry));
  KERF_TRY(syncToDisk(root));
  KERF_TRY(moveEntry(staged / latestName, latest));
  return syncToDisk(folder);
}

void unpublish(const fs::path &shardFolder, const Manifest &current) {
  std::optional<Published> published = publishedBy(shardFolder);
  if (published && (!isOfThisLayout(current) || published->step != current.position.step))
    removeListed(*published);
}

void unstage(const fs::path &shardFolder) {
  for (const char *name : {configName, metadataName, latestName, stagedList, publishedList})
    unlink((shardFolder / name).c_str());
}

} // namespace kerf::rt::nanotron
