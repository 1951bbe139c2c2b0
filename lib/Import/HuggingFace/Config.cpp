#include "kerf/Import/HuggingFace/Config.h"

#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::hf {

using llvm::formatv;

static std::string describe(const Json *value) {
  constexpr size_t longest = 60;
  if (!value)
    return "missing";
  std::string text = value->dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

static bool isPositive(const Json &value) { return value.is_number() && value.get<double>() > 0; }

const Json *Config::find(StringRef key) const {
  auto found = object->find(key.str());
  if (found != object->end())
    return &*found;
  // transformers ignores a key that it does not know, but one this close to a missing key may be a
  // slip.
  unsigned edits = std::min<unsigned>(key.size() / 7 + (key.size() == 6), 2);
  for (auto other = object->begin(); edits > 0 && other != object->end(); ++other)
    if (!other.key().starts_with('_') && key.edit_distance(other.key(), true, 2) <= edits &&
        slips->insert(prefix + other.key()).second)
      emitWarning(UnknownLoc::get(&builder->context()))
          << "the config has " << quote(prefix + other.key())
          << ", which transformers and kerf ignore; did you mean " << quote(prefix + key.str())
          << "?";
  return nullptr;
}

void Config::refuse(StringRef key, const Twine &reason, const Twine &remedy) const {
  if (!builder->failed())
    builder->fail(quote(prefix + key.str()) + " in the config is " + describe(find(key)) +
                      ", but " + reason,
                  remedy);
}

bool Config::has(StringRef key) const {
  const Json *value = find(key);
  return value && !value->empty();
}

bool Config::flag(StringRef key, bool fallback) const {
  const Json *value = find(key);
  if (value && value->is_boolean())
    return value->get<bool>();
  if (value)
    refuse(key, "must be true or false");
  return fallback;
}

int64_t Config::integer(StringRef key, int64_t fallback, int64_t least, int64_t most) const {
  const Json *value = find(key);
  if (!value)
    return fallback;
  if (std::optional<int64_t> number = integerOf(*value); number >= least && number <= most)
    return number.value_or(least);
  refuse(key, formatv("must be an integer from {0} to {1}", least, most));
  return least;
}

std::optional<int64_t> Config::optionalSize(StringRef key, std::optional<int64_t> fallback,
                                            int64_t most) const {
  const Json *value = find(key);
  if (!value)
    return fallback;
  return value->is_null() ? std::nullopt : std::optional(size(key, 1, most));
}

std::optional<double> Config::optionalReal(StringRef key) const {
  const Json *value = find(key);
  if (!value || value->is_null())
    return std::nullopt;
  if (value->is_number() && value->get<double>() >= 0)
    return value->get<double>();
  refuse(key, "must be a number that is not negative");
  return std::nullopt;
}

double Config::positive(StringRef key, std::optional<double> fallback) const {
  const Json *value = find(key);
  if (value && isPositive(*value))
    return value->get<double>();
  if (!fallback || (value && !value->is_null()))
    refuse(key, "must be a positive number");
  return fallback.value_or(1);
}

std::vector<double> Config::positives(StringRef key, int64_t count) const {
  const Json *list = find(key);
  if (list && list->is_array() && std::ssize(*list) == count && llvm::all_of(*list, isPositive))
    return list->get<std::vector<double>>();
  refuse(key, formatv("must be a list of {0} positive numbers", count));
  std::vector<double> ones(count, 1);
  return ones;
}

std::string Config::text(StringRef key, StringRef fallback) const {
  const Json *value = find(key);
  if (value && value->is_string())
    return value->get<std::string>();
  if (value && !value->is_null())
    refuse(key, "must be a string");
  return fallback.str();
}

std::string Config::choice(StringRef key, StringRef fallback, ArrayRef<std::string> choices) const {
  std::string chosen = text(key, fallback);
  if (llvm::is_contained(choices, chosen))
    return chosen;
  refuse(key, "that is not implemented", "the choices are " + llvm::join(choices, ", "));
  return fallback.str();
}

std::vector<std::string> Config::texts(StringRef key) const {
  const Json *list = find(key);
  if (!list || list->is_null())
    return {};
  if (list->is_array() && llvm::all_of(*list, std::mem_fn(&Json::is_string)))
    return list->get<std::vector<std::string>>();
  refuse(key, "must be a list of strings");
  return {};
}

std::vector<int64_t> Config::integers(StringRef key) const {
  const Json *list = find(key);
  if (!list || list->is_null())
    return {};
  if (list->is_array() && llvm::all_of(*list, std::mem_fn(&Json::is_number_integer)))
    return list->get<std::vector<int64_t>>();
  refuse(key, "must be a list of whole numbers");
  return {};
}

Config Config::child(StringRef key) const {
  static const Json nothing;
  const Json *value = find(key);
  if (value && !value->is_object() && !value->is_null())
    refuse(key, "must be an object");
  Config inner(value ? *value : nothing, *builder, prefix + key.str() + ".");
  inner.slips = slips;
  return inner;
}

} // namespace kerf::hf
