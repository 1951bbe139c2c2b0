#include "kerf/Passes/Optimizer.h"

#include "kerf/Support/Formatting.h"

#include <ranges>

namespace kerf {

static std::mutex registryMutex;

static std::map<std::string, OptimizerStep> &registry() {
  static std::map<std::string, OptimizerStep> steps = {
      {"adamw", stepWithAdamW}, {"muon", stepWithMuon}, {"sgd", stepWithSgd}};
  return steps;
}

bool addOptimizer(StringRef name, OptimizerStep step) {
  const std::scoped_lock lock(registryMutex);
  OptimizerStep &known = registry().try_emplace(name.str(), step).first->second;
  return (known = known == step ? step : nullptr) != nullptr;
}

Result<OptimizerStep> findOptimizer(StringRef name) {
  const std::scoped_lock lock(registryMutex);
  if (auto found = registry().find(name.str()); found != registry().end())
    return found->second ? Result<OptimizerStep>(found->second)
                         : Error{"two optimizers have the name " + quote(name),
                                 "give the plugin's another name"};
  const auto names = std::views::keys(registry());
  return Error{"unknown optimizer " + quote(name),
               "the optimizers are " + quoteAll(std::vector(names.begin(), names.end())) +
                   "; --backend-plugin FILE loads others"};
}

} // namespace kerf
