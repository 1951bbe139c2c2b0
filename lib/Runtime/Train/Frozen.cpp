#include "Frozen.h"

#include "kerf/Formats/Checkpoint/FrozenWeights.h"
#include "kerf/Formats/ModelWeights.h"

#include <algorithm>
#include <set>

namespace kerf::rt {

/// One binding of each weight that the optimizer leaves alone.
static std::vector<const Binding *> findUntrained(const Program &program) {
  std::set<std::string> passed;
  for (const Binding &binding : program.bindings)
    if (binding.role == Role::Gradient)
      passed.insert(binding.name);
  std::vector<const Binding *> untrained;
  for (const Binding &binding : program.bindings)
    if (binding.role == Role::Parameter && isCheckpointed(binding) &&
        passed.insert(binding.name).second)
      untrained.push_back(&binding);
  return untrained;
}

/// A program binds the buffers that it updates, and a router's bias, just as it does a frozen bias.
/// So all of these are stored, and only their values show whether they have changed.
static bool mayChange(const Binding &untrained) { return untrained.initial == Initial::Zeros; }

static std::string baseFor(const Program &program, const std::string &weights,
                           const std::string &folder) {
  const bool keepsAll = program.checkpointLayout != ownLayoutName || weights.empty() ||
                        isInCheckpoint(folder, weights);
  return keepsAll ? "" : pathAsBase(weights);
}

static FrozenWeights withBase(std::vector<FrozenWeights::Weight> weights, const std::string &base) {
  const bool needsBase = std::ranges::any_of(weights, &FrozenWeights::Weight::isLeftOut);
  return {needsBase ? base : "", std::move(weights)};
}

Result<FrozenWeights> recordFrozen(const Program &program, const std::string &weights,
                                   const std::string &folder) {
  const std::vector<const Binding *> untrained = findUntrained(program);
  // If the weights cannot be read, loading them says so.
  const Result<TensorFile> file =
      weights.empty() || untrained.empty() ? TensorFile() : TensorFile::open(weights);
  const std::string base = baseFor(program, weights, folder);
  const int64_t zero = 0;
  std::vector<FrozenWeights::Weight> listed;
  for (const Binding *binding : untrained) {
    const StoredTensor zeros{binding->dtype, binding->shape,
                             std::vector<int64_t>(binding->shape.size()),
                             reinterpret_cast<const char *>(&zero)};
    const Result<StoredTensor> first = weights.empty() ? zeros
                                       : file.ok()     ? findMatchingTensor(*file, *binding)
                                                       : file.error();
    if (!first.ok() && mayChange(*binding))
      continue;
    const bool isLeftOut = first.ok() && !base.empty() && !mayChange(*binding);
    KERF_LET(fingerprint, isLeftOut || mayChange(*binding)
                              ? fingerprintOf(*first, /*readsAll=*/!isLeftOut)
                              : std::string());
    listed.push_back(
        {binding->name, binding->aliases, binding->dtype, binding->shape, fingerprint, isLeftOut});
  }
  return withBase(std::move(listed), base);
}

FrozenWeights carryFrozen(const Program &program, const CheckpointReader &resumed,
                          const std::string &folder) {
  const std::string base = baseFor(program, resumed.base.path, folder);
  std::vector<FrozenWeights::Weight> listed;
  for (const Binding *binding : findUntrained(program)) {
    const FrozenWeights::Weight *was = resumed.findFrozen(binding->name);
    // The fingerprint that would show a change is missing, or is only of a sample.
    if (!was || (mayChange(*binding) && (was->isLeftOut || was->fingerprint.empty())))
      continue;
    const bool isLeftOut = was->isLeftOut && !base.empty();
    listed.push_back({binding->name, binding->aliases, binding->dtype, binding->shape,
                      isLeftOut == was->isLeftOut ? was->fingerprint : "", isLeftOut});
  }
  return withBase(std::move(listed), base);
}

std::vector<Binding> storedBindings(const Program &program, const FrozenWeights &frozen) {
  std::set<std::string> leftOut;
  for (const FrozenWeights::Weight &weight : frozen.weights)
    if (weight.isLeftOut)
      leftOut.insert(weight.name);
  std::vector<Binding> stored;
  for (const Binding &binding : program.bindings)
    if (isCheckpointed(binding) && !binding.isCopy && !leftOut.contains(binding.name))
      stored.push_back(binding);
  return stored;
}

} // namespace kerf::rt
