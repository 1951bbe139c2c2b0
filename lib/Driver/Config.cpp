#include "Config.h"

#include "kerf/Plan/Search.h"
#include "kerf/Support/JsonFormatting.h"

#include "llvm/Support/Path.h"

#include <filesystem>

namespace kerf::driver {

constexpr int64_t configVersion = 1;

static Error unknownKey(const std::string &key, const std::string &path, const OptionTable &table) {
  std::string message = "unknown key " + quote(key) + " in " + quote(path);
  if (const Option *option = findKey(table, key))
    return {message, std::string("give it on the command line, as ") + option->flag};
  std::vector<std::string> keys{"version"};
  for (const Option &option : table)
    if (option.isConfigKey())
      keys.push_back(option.key());
  return {message, suggestName(key, keys, "keys")};
}

Status readConfig(const std::string &path, Options &options) {
  KERF_LET(config, readOrderedJson(path));
  if (!config.is_object())
    return Error{quote(path) + " does not hold a JSON object",
                 R"(a config looks like {"mesh": {"dp": 2, "tp": 4}})"};
  KERF_TRY(readVersion(config, path, "config", configVersion));
  config.erase("version");
  const std::string folder = llvm::sys::path::parent_path(path).str();
  const OptionTable table = optionRows(options);
  for (const auto &[key, value] : config.items()) {
    const Option *option = findKey(table, key);
    if (!option || !option->isConfigKey())
      return unknownKey(key, path, table);
    if (!value.is_null())
      KERF_TRY(option->field.set({value, quote(key) + " in " + quote(path), folder}));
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
