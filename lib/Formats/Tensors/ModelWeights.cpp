#include "kerf/Formats/ModelWeights.h"

#include "kerf/Formats/CheckpointSource.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cstring>

namespace kerf::rt {
namespace {

/// "layers.12.fc1.weight" gives "layers..fc1.weight".
std::string withoutLayerNumbers(const std::string &name) {
  std::string kind;
  for (size_t first = 0; first < name.size();) {
    const size_t end = std::min(name.find('.', first), name.size());
    if (name.find_first_not_of("0123456789", first) < end)
      kind.append(name, first, end - first);
    kind += '.';
    first = end + 1;
  }
  return kind;
}

} // namespace

Status checkNoLayerIsLeftOver(const std::set<std::string> &names, const TensorFile &file) {
  std::set<const StoredTensor *> used;
  for (const std::string &name : names)
    used.insert(file.find(name));
  std::set<std::string> kinds;
  for (const auto &[name, tensor] : file.tensors)
    if (used.contains(&tensor))
      kinds.insert(withoutLayerNumbers(name));
  for (const auto &[name, tensor] : file.tensors)
    if (!used.contains(&tensor) && kinds.contains(withoutLayerNumbers(name)))
      return Error{quote(file.path) + " has more layers than the model, which lacks " + quote(name),
                   "check that the model or its config belongs to these weights; to run fewer "
                   "layers, save weights without the others"};
  return {};
}

Result<TensorFile> completeWeights(TensorFile weights, std::span<const Binding> bindings,
                                   const std::string &model) {
  if (!model.empty() && weights.path == model)
    return std::move(weights);
  // An archive that is given alone is the model, and may have layers that its graph never reads.
  const ModelTensors own = ModelTensors::open(model.empty() ? weights.path : model);
  std::set<std::string> names;
  for (const auto &[name, entry] : own.entries)
    names.insert(name);
  for (const Binding &binding : bindings) {
    if (binding.role != Role::Parameter)
      continue;
    names.insert(binding.name);
    names.insert(binding.aliases.begin(), binding.aliases.end());
    auto isGiven = [&](const std::string &name) {
      return weights.find(name) || weights.unusable.contains(name);
    };
    auto isConstant = [&](const std::string &name) { return own.isConstant(name); };
    if (!isConstant(binding.name) || !std::ranges::all_of(binding.aliases, isConstant) ||
        isGiven(binding.name) || std::ranges::any_of(binding.aliases, isGiven))
      continue;
    if (const StoredTensor *constant = own.file.find(binding.name))
      weights.tensors[binding.name] = *constant;
    else if (!weights.path.empty())
      weights.unusable[binding.name] = {
          "neither " + quote(weights.path) + " nor the model has the values of " +
              quote(binding.name) + ", which state_dict leaves out",
          "add named_buffers() to the weights, or export the model with its buffers loaded"};
  }
  weights.mappings.insert(weights.mappings.end(), own.file.mappings.begin(),
                          own.file.mappings.end());
  KERF_TRY(checkNoLayerIsLeftOver(names, weights));
  return std::move(weights);
}

Result<TensorFile> openWeights(const std::string &weights, std::span<const Binding> bindings,
                               const std::string &model, bool trains) {
  if (!weights.empty()) {
    KERF_LET(file, openWeightsOf(weights, model));
    return completeWeights(std::move(file), bindings, model);
  }
  KERF_LET(constants, completeWeights({}, bindings, model));
  for (const Binding &binding : bindings)
    if (binding.role == Role::Parameter && !constants.find(binding.name))
      constants.unusable[binding.name] = {
          "the model needs the " + (trains ? "buffer " + quote(binding.name) : describe(binding)) +
              ", but no file was given",
          "pass --weights FILE"};
  return std::move(constants);
}

Result<bool> areSameTensors(const StoredTensor &a, const StoredTensor &b) {
  if (a.dtype != b.dtype || a.shape != b.shape || a.strides != b.strides || a.pieces != b.pieces)
    return false;
  KERF_LET(one, a.assembled());
  KERF_LET(other, b.assembled());
  return one.data == other.data ||
         std::memcmp(one.data, other.data, *viewBytes(a.dtype, a.shape, a.strides)) == 0;
}

} // namespace kerf::rt
