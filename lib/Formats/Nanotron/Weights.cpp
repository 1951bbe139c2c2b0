#include "Weights.h"

#include "Paths.h"
#include "Slices.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>

namespace kerf::rt::nanotron {
namespace {

namespace fs = std::filesystem;

constexpr const char *restore = "restore it from a copy, or use another checkpoint";
constexpr const char *unmix = "the folder may mix two saves; keep the files of one";

struct Shard {
  std::string path;
  WeightPath name;
  std::function<Status(std::string_view)> verify;
  std::shared_ptr<MappedFile> mapping;
  StoredTensor data;
  ShardMap map;
};

Result<Shard> openShard(const std::string &model, const ListedFile &listed) {
  Shard shard{fs::path(model) / listed.path, *WeightPath::parse(listed.path), listed.verify};
  const std::string subject = "the shard " + quote(shard.path) + " ";
  if (std::error_code ignored; !fs::is_regular_file(shard.path, ignored))
    return Error{subject + "is missing, or is not a file", "copy the whole checkpoint"};
  Result<TensorFile> file = TensorFile::open(shard.path);
  if (!file.ok())
    return Error{subject + "is damaged: " + file.error().message, restore};
  if (const Error *why = file->whyUnusable(dataName))
    return *why;
  if (!file->find(dataName))
    return Error{subject + "has no tensor " + quote(dataName), restore};
  shard.mapping = file->mappings.front();
  shard.data = *file->find(dataName);
  if (shard.data.shape.size() > maxDims)
    return Error{subject + "has more than " + std::to_string(maxDims) + " dimensions"};

  if (shard.name.ranks.empty() && !file->metadata.contains("unsharded_shape")) {
    shard.map = ShardMap::whole(shard.data.shape);
    return shard;
  }
  Result<ShardMap> map = ShardMap::parse(file->metadata, shard.data.shape);
  if (!map.ok())
    return Error{subject + map.error().message,
                 map.error().remedy.empty() ? restore : map.error().remedy};
  shard.map = std::move(*map);
  return shard;
}

Status checkAgree(const Shard &a, const Shard &b) {
  auto differ = [&](const std::string &how) {
    return Error{"the shards " + quote(a.path) + " and " + quote(b.path) + " " + how, unmix};
  };
  if (!std::ranges::equal(a.name.ranks, b.name.ranks, {}, &RankOf::size, &RankOf::size))
    return differ("are from different meshes");
  if (a.data.dtype != b.data.dtype)
    return differ("are " + std::string(dtypeName(a.data.dtype)) + " and " +
                  std::string(dtypeName(b.data.dtype)));
  if (a.map.wholeShape != b.map.wholeShape)
    return differ("are of weights of " + formatShape(a.map.wholeShape) + " and " +
                  formatShape(b.map.wholeShape));
  return {};
}

/// ", and there is none from tp rank 1", if that is so.
std::string absentRank(const std::vector<Shard> &shards) {
  const std::vector<RankOf> &ranks = shards.front().name.ranks;
  for (int64_t tp = 0; !ranks.empty() && tp < ranks[1].size; ++tp)
    if (std::ranges::none_of(shards, [&](const Shard &s) { return s.name.ranks[1].rank == tp; }))
      return ", and there is none from tp rank " + std::to_string(tp);
  return "";
}

Status checkTiled(const std::string &model, const std::vector<Shard> &shards) {
  const Shard &first = shards.front();
  std::vector<const ShardMap *> maps;
  int64_t stored = 0;
  for (const Shard &shard : shards) {
    KERF_TRY(checkAgree(first, shard));
    maps.push_back(&shard.map);
    for (const SlicePair &pair : shard.map.pairs)
      stored += numElements(pair.global);
  }
  if (const int64_t needed = *denseBytes(DType::U8, first.map.wholeShape); stored < needed)
    return Error{"the shards of " + quote(first.name.weight) + " in " + quote(model) + " hold " +
                     std::to_string(stored) + " of its " + std::to_string(needed) + " elements" +
                     absentRank(shards),
                 "a checkpoint needs the shards of all its ranks; copy the whole folder"};
  const auto pair = findOverlap(maps);
  if (!pair)
    return {};
  const std::string one = quote(shards[pair->first].path);
  if (pair->first == pair->second)
    return Error{"the shard " + one + " has global slices that overlap", restore};
  return Error{"the shards " + one + " and " + quote(shards[pair->second].path) + " overlap",
               unmix};
}

Status assemble(const std::vector<Shard> &shards, const Bounds &wanted, char *whole) {
  auto isWanted = [&](const SlicePair &pair) { return overlap(wanted, boundsOf(pair.global)); };
  for (const Shard &shard : shards) {
    const ShardMap &map = shard.map;
    if (shard.verify && std::ranges::any_of(map.pairs, isWanted))
      KERF_TRY(shard.verify(shard.mapping->bytes()));
    for (const SlicePair &pair : map.pairs)
      if (isWanted(pair))
        copyBox(shard.data.data, map.localShape, pair.local, whole, map.wholeShape, pair.global,
                byteWidth(shard.data.dtype));
  }
  return {};
}

} // namespace

Result<std::vector<ListedFile>> listFiles(const std::string &model) {
  std::vector<ListedFile> files;
  std::error_code code, ignored;
  for (fs::recursive_directory_iterator entry(model, code), end; !code && entry != end;
       entry.increment(code)) {
    // A file may be a link, as all are in the hub's cache. A folder could lead in a circle.
    if (entry->is_symlink(ignored) && entry->is_directory(ignored))
      return Error{quote(entry->path().native()) + " is a link to a folder, which is not followed",
                   "put the folder itself there"};
    if (std::string path = entry->path().lexically_relative(model); WeightPath::parse(path))
      files.push_back({path});
  }
  if (code)
    return Error{"cannot read all of " + quote(model) + ": " + code.message()};
  if (files.empty())
    return Error{quote(model) + " has no file like model_weight.safetensors",
                 "copy the whole checkpoint"};
  std::ranges::sort(files, {}, &ListedFile::path);
  return files;
}

Result<TensorFile> openWeights(const std::string &model, const std::vector<ListedFile> &files) {
  TensorFile weights;
  weights.path = model;
  std::map<std::string, std::vector<Shard>> shardsOf;
  for (const ListedFile &listed : files) {
    KERF_LET(shard, openShard(model, listed));
    weights.mappings.push_back(shard.mapping);
    shardsOf[shard.name.weight].push_back(std::move(shard));
  }
  for (auto &[name, shards] : shardsOf) {
    KERF_TRY(checkTiled(model, shards));
    auto shared = std::make_shared<const std::vector<Shard>>(std::move(shards));
    weights.tensors[name] = StoredTensor::inShards(
        shared->front().data.dtype, shared->front().map.wholeShape,
        [shared](const Bounds &wanted, char *whole) { return assemble(*shared, wanted, whole); });
  }
  return weights;
}

} // namespace kerf::rt::nanotron
