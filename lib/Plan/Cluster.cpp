#include "kerf/Plan/Cluster.h"

#include "kerf/Support/JsonFormatting.h"
#include "kerf/Support/Table.h"

#include "llvm/ADT/StringRef.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

namespace kerf {
namespace {

constexpr int64_t clusterVersion = 2;

constexpr std::pair<std::string_view, std::string_view> shipped[] = {
#include "Clusters.inc"
};

struct Field {
  std::string key;
  double *value;
  double unit, least;
  bool isOptional = false;
};

} // namespace

static Error wrongValue(const std::string &key, const std::string &origin, const std::string &what,
                        const Json &value) {
  return wrongValue(quote(key) + " in " + quote(origin), what, value);
}

/// Sets the figures that `json` has. Unless `isBased`, it must have all.
static Status readFigures(const Json &json, const std::string &origin, int64_t version,
                          bool isBased, Cluster &cluster) {
  constexpr double gib = 1 << 30, giga = 1e9, tera = 1e12, micro = 1e-6, tiny = 1e-6, most = 1e6;
  double devices = cluster.devicesPerNode;
  const bool isFirstVersion = version == 1;
  const Field fields[] = {{"memory_gib", &cluster.memoryBytes, gib, tiny},
                          {"reserved_gib", &cluster.reservedBytes, gib, 0},
                          {"communicator_gib", &cluster.communicatorBytes, gib, 0},
                          {"peer_gib", &cluster.peerBytes, gib, 0, isFirstVersion},
                          {"most_cudnn_gib", &cluster.mostCudnnBytes, gib, 0, true},
                          {"memory_gb_per_s", &cluster.memoryBandwidth, giga, tiny},
                          {"tflops_16", &cluster.flops16, tera, tiny},
                          {"tflops_32", &cluster.flops32, tera, tiny},
                          {"tflops_64", &cluster.flops64, tera, tiny},
                          {"devices_per_node", &devices, 1, 1},
                          {"node_gb_per_s", &cluster.node.bandwidth, giga, tiny},
                          {"node_latency_us", &cluster.node.latency, micro, 0},
                          {"network_gb_per_s", &cluster.network.bandwidth, giga, tiny},
                          {"network_latency_us", &cluster.network.latency, micro, 0}};
  std::vector<std::string> keys{"version", "name", "like"}, missing;
  for (const Field &field : fields)
    keys.push_back(field.key);
  for (const auto &[key, value] : json.items())
    if (std::ranges::find(keys, key) == keys.end())
      return Error{"unknown key " + quote(key) + " in " + quote(origin),
                   suggestName(key, keys, "keys")};

  for (const Field &field : fields) {
    const Json &value = memberOf(json, field.key.c_str());
    if (value.is_null()) {
      if (!field.isOptional)
        missing.push_back(field.key);
      continue;
    }
    const bool isWhole = field.value == &devices;
    const double number = value.is_number() ? value.get<double>() : -1;
    if (number < field.least || number > most || (isWhole && number != std::floor(number)))
      return wrongValue(field.key, origin,
                        isWhole            ? "a whole number from 1 to 1000000"
                        : field.least == 0 ? "a number from 0 to 1000000"
                                           : "a number from 0.000001 to 1000000",
                        value);
    *field.value = number * field.unit;
  }
  if (!isBased && !missing.empty())
    return Error{quote(origin) + " lacks " + quoteAll(missing),
                 R"(add what is missing, or "like": "h100" to take it from that cluster)"};
  if (cluster.reservedBytes >= cluster.memoryBytes)
    return Error{"in " + quote(origin) + ", " + formatBytes(cluster.reservedBytes) + " of the " +
                     formatBytes(cluster.memoryBytes) + " of memory are reserved",
                 "make 'reserved_gib' less than 'memory_gib'"};
  cluster.devicesPerNode = static_cast<int64_t>(devices);
  return {};
}

static Result<Cluster> findShipped(const std::string &name);

static Result<Cluster> toCluster(const Json &json, const std::string &origin) {
  if (!json.is_object())
    return Error{quote(origin) + " does not hold a JSON object",
                 R"(a cluster looks like {"like": "h100", "network_gb_per_s": 25})"};
  KERF_LET(version, readVersion(json, origin, "cluster", clusterVersion));
  for (const char *key : {"name", "like"})
    if (const Json &value = memberOf(json, key); !value.is_null() && !value.is_string())
      return wrongValue(key, origin, "a name", value);

  Cluster cluster;
  const Json &like = memberOf(json, "like"), &name = memberOf(json, "name");
  if (like.is_string()) {
    Result<Cluster> base = findShipped(like.get<std::string>());
    if (!base.ok())
      return Error{"'like' in " + quote(origin) + ": " + base.error().message, base.error().remedy};
    cluster = *base;
  }
  cluster.name = name.is_string() ? name.get<std::string>() : "";
  if (cluster.name.empty())
    cluster.name = std::filesystem::path(origin).stem();
  cluster.name = withoutControls(cluster.name);
  KERF_TRY(readFigures(json, origin, version, like.is_string(), cluster));
  return cluster;
}

static Result<Cluster> findShipped(const std::string &name) {
  for (auto [own, text] : shipped)
    if (llvm::StringRef(name).equals_insensitive(own)) {
      KERF_LET(json, parseJson(text, name));
      return toCluster(json, name);
    }
  return Error{"there is no cluster " + quote(name),
               "kerf knows " + quoteAll(Cluster::names()) + "; describe any other in a FILE.json"};
}

std::vector<std::string> Cluster::names() {
  std::vector<std::string> all;
  for (auto [name, text] : shipped)
    all.emplace_back(name);
  return all;
}

bool Cluster::isFile(std::string_view given) {
  return llvm::StringRef(given).ends_with_insensitive(".json") ||
         given.find('/') != std::string_view::npos;
}

Result<Cluster> Cluster::find(const std::string &given) {
  if (!isFile(given))
    return findShipped(given);
  KERF_LET(json, readJson(given));
  return toCluster(json, given);
}

const Cluster &Cluster::usual() {
  static const Cluster cluster = *findShipped("h100");
  return cluster;
}

Option clusterOption(std::string &field) {
  return {"--cluster", "NAME", "What to estimate for: a100, h100, h200, or a FILE.json (h100)",
          nameOrPathField(
              field, "the name of a cluster",
              [](const std::string &text) { return Cluster::isFile(text); },
              [](const std::string &name) -> Status {
                KERF_TRY(Cluster::find(name));
                return {};
              })};
}

} // namespace kerf
