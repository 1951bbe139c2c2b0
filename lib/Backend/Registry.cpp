#include "BuiltIn.h"

#include "kerf/Layout/AxisRoles.h"
#include "kerf/Passes/Optimizer.h"
#include "kerf/Support/Formatting.h"

#include "kerf/Formats/Checkpoint/CheckpointLayout.h"
#include "llvm/ADT/StringExtras.h"

#include <dlfcn.h>

namespace kerf {
namespace {

struct DefaultBackend : Backend {
  StringRef name() const override { return "default"; }
};

} // namespace

BackendRegistry &BackendRegistry::global() {
  static BackendRegistry registry;
  static std::once_flag filled;
  std::call_once(filled, [] {
    registry.add(std::make_unique<DefaultBackend>());
    registry.add(createNanotronBackend());
  });
  return registry;
}

bool BackendRegistry::add(std::unique_ptr<Backend> backend) {
  const std::lock_guard lock(mutex);
  if (llvm::any_of(backends, [&](const auto &known) { return known->name() == backend->name(); })) {
    refused.push_back("a backend " + quote(backend->name()));
    return false;
  }
  if (const rt::CheckpointLayout *layout = backend->ownCheckpointLayout();
      layout && !rt::addCheckpointLayout(*layout)) {
    refused.push_back("a checkpoint layout " + quote(layout->name()));
    return false;
  }
  backends.push_back(std::move(backend));
  return true;
}

std::vector<std::string> BackendRegistry::names() const {
  const std::lock_guard lock(mutex);
  std::vector<std::string> all;
  all.reserve(backends.size());
  for (const auto &backend : backends)
    all.push_back(backend->name().str());
  return all;
}

Result<const Backend *> BackendRegistry::find(StringRef name) const {
  {
    const std::lock_guard lock(mutex);
    for (const auto &backend : backends)
      if (backend->name() == name)
        return backend.get();
  }
  return Error{"unknown backend " + quote(name),
               "the backends are " + quoteAll(names()) + "; --backend-plugin FILE loads others"};
}

Status BackendRegistry::load(const std::string &path) {
  // Without a slash, dlopen would search the system's folders and not this one.
  const std::string file = StringRef(path).contains('/') ? path : "./" + path;
  void *plugin = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!plugin)
    return Error{"cannot load the backend plugin " + quote(path) + ": " + dlerror(),
                 "give a shared library that was built against this kerf"};
  void *entry = dlsym(plugin, "kerfRegisterBackends");
  if (!entry)
    return Error{quote(path) + " is not a backend plugin: it has no kerfRegisterBackends",
                 "define that function, as kerf/Backend/Backend.h shows"};

  const std::lock_guard alone(loading);
  std::unique_lock lock(mutex);
  if (llvm::is_contained(plugins, plugin))
    return {};
  const size_t refusals = refused.size();
  lock.unlock();
  reinterpret_cast<decltype(&kerfRegisterBackends)>(entry)(*this);
  lock.lock();
  if (refused.size() > refusals)
    return Error{quote(path) + " has " + refused.back() + ", and that name is taken",
                 "give it another name"};
  plugins.push_back(plugin);
  return {};
}

static Status completeOptions(const Backend &backend, std::map<std::string, std::string> &given) {
  std::vector<std::string> keys;
  for (const BackendOption &option : backend.options()) {
    keys.push_back(option.key);
    if (option.values.empty())
      continue;
    std::string &value = given.try_emplace(option.key, option.values.front()).first->second;
    auto known =
        llvm::find_if(option.values, [&](StringRef own) { return own.equals_insensitive(value); });
    if (known == option.values.end())
      return Error{"the backend option " + quote(option.key) + " takes " +
                       llvm::join(llvm::map_range(option.values, quote), " or ") + ", not " +
                       quote(value),
                   option.help};
    value = *known;
  }
  for (const auto &[key, value] : given)
    if (!llvm::is_contained(keys, key))
      return Error{"the backend " + quote(backend.name()) + " has no option " + quote(key),
                   keys.empty() ? "it has no options: choose another with --backend"
                                : suggestName(key, keys, "options")};
  return {};
}

static Status checkDecoding(const CompileOptions &options) {
  if (options.train)
    return Error{"a program cannot both train and decode", "leave out --train or --decode"};
  if (options.microbatches > 1)
    return Error{"a decoding step has one microbatch", "leave --microbatches out"};
  const std::optional<Axis> context = options.mesh.find(nameOf(AxisRole::Context));
  if (options.sequenceParallel || (context && context->size > 1))
    return Error{"a decoding step has one token of each row, and so no sequence to split",
                 options.sequenceParallel ? "leave --sequence-parallel out"
                                          : "use tp in place of cp"};
  return {};
}

Result<CompileOptions> resolveOptions(CompileOptions options) {
  KERF_LET(backend, BackendRegistry::global().find(options.backend));
  KERF_TRY(completeOptions(*backend, options.backendOptions));
  if (options.decode)
    KERF_TRY(checkDecoding(options));
  KERF_TRY(findOptimizer(options.optimizer));
  KERF_TRY(backend->validate(options));
  return options;
}

} // namespace kerf
