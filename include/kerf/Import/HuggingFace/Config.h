// Checked reading of a config.json.

#ifndef KERF_IMPORT_HUGGINGFACE_CONFIG_H
#define KERF_IMPORT_HUGGINGFACE_CONFIG_H

#include "kerf/Import/ModelBuilder.h"

#include <nlohmann/json_fwd.hpp>

#include <memory>
#include <set>

namespace kerf::hf {

/// The most that `Config::size` accepts, unless told otherwise.
constexpr int64_t maxSize = int64_t{1} << 24;
constexpr int64_t maxLayers = 2048;
constexpr int64_t maxPositions = int64_t{1} << 40;

/// One JSON object. A key that is absent gives the fallback. A value of the wrong type or range
/// fails the builder, and gives one that is safe to go on with.
class Config {
public:
  /// `prefix` precedes the keys in errors.
  Config(const nlohmann::json &object, nn::ModelBuilder &builder, std::string prefix = "")
      : object(&object), builder(&builder), prefix(std::move(prefix)) {}

  /// Whether the value is there, and is not null, `{}` or `[]`.
  bool has(StringRef key) const;
  /// `key` if the config has it, and `otherKey` if not.
  StringRef spelling(StringRef key, StringRef otherKey) const { return has(key) ? key : otherKey; }

  bool flag(StringRef key, bool fallback) const;
  int64_t integer(StringRef key, int64_t fallback, int64_t least, int64_t most) const;
  int64_t size(StringRef key, int64_t fallback, int64_t most = maxSize) const {
    return integer(key, fallback, 1, most);
  }
  /// Null gives nothing, whatever the fallback.
  std::optional<int64_t> optionalSize(StringRef key, std::optional<int64_t> fallback = {},
                                      int64_t most = maxSize) const;

  /// Zero or more. Null gives nothing.
  std::optional<double> optionalReal(StringRef key) const;
  /// More than zero. Null counts as absent, and without a fallback that is a failure.
  double positive(StringRef key, std::optional<double> fallback = {}) const;
  /// Exactly `count` numbers above zero.
  std::vector<double> positives(StringRef key, int64_t count) const;

  /// Null counts as absent.
  std::string text(StringRef key, StringRef fallback) const;
  std::string choice(StringRef key, StringRef fallback, ArrayRef<std::string> choices) const;
  /// Empty if absent or null.
  std::vector<std::string> texts(StringRef key) const;
  std::vector<int64_t> integers(StringRef key) const;
  Config child(StringRef key) const;

  /// Fails the builder with "'KEY' in the config is VALUE, but REASON".
  void refuse(StringRef key, const Twine &reason, const Twine &remedy = "") const;

private:
  const nlohmann::json *find(StringRef key) const;

  const nlohmann::json *object;
  nn::ModelBuilder *builder;
  std::string prefix;
  /// The keys that have been warned of. All copies and children share them.
  std::shared_ptr<std::set<std::string>> slips = std::make_shared<std::set<std::string>>();
};

} // namespace kerf::hf

#endif // KERF_IMPORT_HUGGINGFACE_CONFIG_H
