#include "kerf/Formats/Checkpoint/Manifest.h"

#include "kerf/Formats/JsonFields.h"
#include "kerf/Support/JsonFormatting.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace kerf::rt {

void fields(auto &f, Is<FrozenWeights::Weight> auto &x) {
  f("name", x.name)("aliases", x.aliases)("dtype", x.dtype)("shape", x.shape);
  f("fingerprint", x.fingerprint)("left_out", x.isLeftOut);
}
void fields(auto &f, Is<FrozenWeights> auto &x) { f("base", x.base)("weights", x.weights); }

namespace {

/// Version 2 adds Nanotron's layout, which the table under "layout" names. Version 3, of either
/// layout, adds the options, the model's identity, the data's checksum and the extras. Version 4
/// adds the frozen weights and the loss scale, and samples a data set for its checksum.
constexpr int64_t formatVersion = 4;
/// Leaves room to count on without overflow.
constexpr int64_t maxCount = int64_t{1} << 60;

/// A tensor that the listed shards are too few or too small to hold.
std::optional<std::string> findUnstored(const Manifest &manifest) {
  std::vector<Manifest::Shard> room = manifest.shards;
  for (const Binding &binding : manifest.layout.bindings) {
    int64_t stored = 0;
    for (Manifest::Shard &shard : room)
      if (auto shape = pieceShape(binding, shard.rank)) {
        stored += *denseBytes(DType::U8, *shape);
        shard.bytes -= manifest.isInShards(binding) ? *denseBytes(binding.dtype, *shape) : 0;
        if (shard.bytes < 0)
          return binding.name;
      }
    if (stored != numBound(binding) || !isCheckpointed(binding))
      return binding.name;
  }
  return manifest.layout.findUntiled();
}

/// Of all but the config, whose floats another version of the JSON library may spell otherwise.
std::string checksumOfFields(Json root) {
  root.erase("checksum");
  root.erase("model_config");
  return checksumText(root.dump());
}

/// A pattern or a name may hold bytes that are not UTF-8, which JSON cannot.
OrderedJson asValidText(const Json &texts) {
  return OrderedJson::parse(texts.dump(-1, ' ', false, Json::error_handler_t::replace), nullptr,
                            /*allow_exceptions=*/false);
}

/// Each frozen weight is either in the shards or in the base.
bool readFrozen(const Json &object, Manifest &manifest) {
  const char *culprit = nullptr;
  if (!object.is_null() && !FieldReader{object, culprit}.read(object, manifest.frozen))
    return false;
  std::set<std::string> stored;
  for (const Binding &binding : manifest.layout.bindings)
    stored.insert(binding.name);
  return std::ranges::all_of(manifest.frozen.weights, [&](const FrozenWeights::Weight &weight) {
    return weight.isLeftOut != stored.contains(weight.name) &&
           !(weight.isLeftOut && manifest.frozen.base.empty()) &&
           denseBytes(weight.dtype, weight.shape);
  });
}

/// Returns the part that is wrong, if there is one.
std::optional<std::string> readFields(const Json &root, Manifest &manifest) {
  std::optional<std::string> wrong;
  auto count = [&](const Json &object, const char *key, int64_t most = maxCount) {
    int64_t value = integerOf(memberOf(object, key)).value_or(-1);
    if (value < 0 || value > most)
      wrong = key;
    return value;
  };
  const Json &data = memberOf(root, "data"), &shards = memberOf(root, "shards");
  manifest.generation = count(root, "generation");
  manifest.position = {count(root, "step"), count(root, "seed", INT64_MAX),
                       count(data, "sequences"), count(data, "sequence_length"),
                       count(data, "tokens")};
  if (const Json &sum = memberOf(data, "checksum"); sum.is_string())
    manifest.position.dataChecksum = sum.get<std::string>();
  if (const Json &scale = memberOf(root, "loss_scale"); scale.is_number() && scale >= 0)
    manifest.position.lossScale = scale.get<double>();
  else if (!scale.is_null())
    wrong = "loss_scale";
  for (auto [key, texts] :
       {std::pair("options", &manifest.options), {"identity", &manifest.identity}})
    for (const auto &entry : memberOf(root, key).items())
      if (entry.value().is_string())
        (*texts)[entry.key()] = entry.value().get<std::string>();
      else
        wrong = key;
  if (const Json &sum = memberOf(root, "extras"); sum.is_string())
    manifest.extrasChecksum = sum.get<std::string>();
  if (const Json &config = memberOf(root, "model_config"); config.is_object())
    manifest.modelConfig = config.dump();

  std::optional<ShardTable> layout = ShardTable::parse(memberOf(root, "layout").dump());
  if (!layout)
    return "layout";
  manifest.layout = std::move(*layout);
  if (!readFrozen(memberOf(root, "frozen"), manifest))
    return "frozen";
  if (!shards.is_array())
    return "shards";
  for (const Json &shard : shards) {
    const Json &sum = memberOf(shard, "checksum");
    int64_t rank = count(shard, "rank", manifest.layout.numRanks() - 1);
    if (!sum.is_string() || (!manifest.shards.empty() && rank <= manifest.shards.back().rank))
      return "shards";
    manifest.shards.push_back({rank, count(shard, "bytes"), sum.get<std::string>()});
  }
  if (!wrong)
    wrong = findUnstored(manifest);
  if (!wrong && memberOf(root, "checksum") != checksumOfFields(root))
    wrong = "checksum";
  return wrong;
}

} // namespace

Result<Manifest> Manifest::read(const std::string &folder) {
  const std::string path = pathIn(folder);
  if (std::error_code code; !std::filesystem::exists(path, code) && !code)
    return Error{quote(folder) + " is not a checkpoint: " +
                     (std::filesystem::exists(folder, code) ? "it has no manifest.json"
                                                            : "there is no such folder"),
                 "name a folder that 'kerf train --save' wrote"};
  KERF_LET(root, readJson(path));
  std::optional<int64_t> version = integerOf(memberOf(root, "kerf_checkpoint"));
  if (!version || *version < 1)
    return Error{quote(path) + " is not the manifest of a kerf checkpoint",
                 "name a folder that 'kerf train --save' wrote"};
  if (*version > formatVersion)
    return tooNew(folder, "checkpoint", std::to_string(*version), formatVersion);
  Manifest manifest;
  manifest.version = *version;
  if (std::optional<std::string> wrong = readFields(root, manifest))
    return Error{quote(path) + " is damaged at " + quote(*wrong),
                 "restore it from a copy, or use another checkpoint"};
  return manifest;
}

std::string Manifest::text() const {
  OrderedJson root = {{"kerf_checkpoint", formatVersion},
                      {"generation", generation},
                      {"step", position.step},
                      {"seed", position.seed},
                      {"data",
                       {{"sequences", position.sequences},
                        {"sequence_length", position.sequenceLength},
                        {"tokens", position.tokens},
                        {"checksum", position.dataChecksum}}},
                      {"options", asValidText(options)},
                      {"identity", asValidText(identity)},
                      {"shards", OrderedJson::array()}};
  for (const Shard &shard : shards)
    root["shards"].push_back(
        {{"rank", shard.rank}, {"bytes", shard.bytes}, {"checksum", shard.checksum}});
  if (!extrasChecksum.empty())
    root["extras"] = extrasChecksum;
  if (position.lossScale != 0)
    root["loss_scale"] = position.lossScale;
  if (!frozen.weights.empty())
    root["frozen"] = asValidText(FieldWriter::write(frozen));
  const std::string table = layout.text();
  Json fields(root);
  fields["layout"] = Json::parse(table, nullptr, /*allow_exceptions=*/false);
  root["checksum"] = checksumOfFields(std::move(fields));

  std::string text;
  for (const auto &[key, value] : root.items())
    text += (text.empty() ? "{\"" : " \"") + key + "\": " + value.dump() + ",\n";
  if (!modelConfig.empty())
    text += " \"model_config\": " + modelConfig + ",\n";
  return text + " \"layout\": " + table + "}\n";
}

bool isShardFolderName(std::string_view name) {
  return name.starts_with(shardFolderPrefix) && name.size() > shardFolderPrefix.size() &&
         name.find_first_not_of("0123456789", shardFolderPrefix.size()) == std::string_view::npos;
}

std::string Manifest::shardFolder(const std::string &folder) const {
  return std::filesystem::path(folder) /
         (std::string(shardFolderPrefix) + std::to_string(generation));
}

std::string Manifest::shardPath(const std::string &folder, int64_t rank) const {
  return shardFolder(folder) + "/rank-" + std::to_string(rank) + ".safetensors";
}

std::string Manifest::pieceName(size_t binding) const {
  return layout.bindings[binding].name + ":" + std::to_string(binding);
}

} // namespace kerf::rt
