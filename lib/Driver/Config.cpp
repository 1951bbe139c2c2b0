#include "Config.h"

#include "kerf/Plan/Search.h"
#include "kerf/Support/JsonWording.h"

#include "llvm/Support/Path.h"

#include <filesystem>

namespace kerf::driver {

constexpr int64_t configVersion = 1;

static Error unknownKey(const std::string &key, const std::string &path) {
  std::string message = "unknown key " + quote(key) + " in " + quote(path);
  for (const Option &option : commandOptions())
    if (option.key() == key)
      return {message, "give it on the command line, as " + option.flag.str()};
  std::vector<std::string> keys{"version"};
  for (const Option &option : llvm::concat<const Option>(sharedOptions(), trainingOptions()))
    keys.push_back(option.key());
  return {message, suggestName(key, keys, "keys")};
}

Status readConfig(const std::string &path, Options &options) {
  KERF_LET(config, readOrderedJson(path));
  if (!config.is_object())
    return Error{quote(path) + " does not hold a JSON object",
                 R"(a config looks like {"mesh": {"dp": 2, "tp": 4}})"};
  auto given = [&](const std::string &key, const OrderedJson &value) {
    return Given{value, false, quote(key) + " in " + quote(path),
                 llvm::sys::path::parent_path(path).str()};
  };

  KERF_TRY(readVersion(config, path, "config", configVersion));
  config.erase("version");
  for (const auto &[key, value] : config.items()) {
    const Option *option = findKey(key);
    if (!option)
      return unknownKey(key, path);
    if (!value.is_null())
      KERF_TRY(option->apply(options, given(key, value)));
  }
  return {};
}

std::string formatConfig(const Options &options, const std::string &path) {
  OrderedJson config{{"version", configVersion}, {"mesh", nullptr}};
  config.update(options.given);
  addSearchedOptions(options.compile, config);
  config.erase("auto");
  config.erase("devices");
  if (config.contains("backend_option"))
    config["backend_option"] = options.compile.backendOptions;
  if (std::error_code ignored; Cluster::isFile(options.cluster)) {
    const auto folder = std::filesystem::absolute(path, ignored).parent_path();
    const std::string near = std::filesystem::proximate(options.cluster, folder, ignored);
    config["cluster"] = Cluster::isFile(near) ? near : "./" + near;
  }
  return config.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + "\n";
}

} // namespace kerf::driver
