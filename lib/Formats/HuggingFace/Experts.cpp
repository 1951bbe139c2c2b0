#include "kerf/Formats/HuggingFace/Experts.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>

namespace kerf::rt {
namespace {

constexpr std::string_view onDisk = ".block_sparse_moe.", inModel = ".mlp.";

/// Each stack, with the matrices that make up one expert's rows of it.
std::map<std::string, std::vector<std::string>> stacks(bool isMixtral) {
  if (isMixtral)
    return {{"gate_up_proj", {"w1", "w3"}}, {"down_proj", {"w2"}}};
  return {{"gate_up_proj", {"gate_proj", "up_proj"}}, {"down_proj", {"down_proj"}}};
}

std::string matrixName(const std::string &stem, int64_t expert, const std::string &part) {
  return stem + std::to_string(expert) + "." + part + ".weight";
}

/// [experts, parts * rows, columns]
Result<StoredTensor> stack(const TensorFile &file, const std::string &stem, int64_t experts,
                           const std::vector<std::string> &parts) {
  const StoredTensor *first = nullptr;
  std::vector<const char *> pieces;
  for (int64_t expert = 0; expert < experts; ++expert)
    for (const std::string &part : parts) {
      const std::string name = matrixName(stem, expert, part);
      if (auto found = file.unusable.find(name); found != file.unusable.end())
        return found->second;
      auto found = file.tensors.find(name);
      if (found == file.tensors.end())
        return Error{quote(file.path) + " lacks the weight " + quote(name),
                     "fetch or save the checkpoint again"};
      const StoredTensor &matrix = found->second;
      first = first ? first : &matrix;
      if (matrix.shape.size() != 2 || std::ranges::count(matrix.shape, 0) > 0 ||
          !isFloat(matrix.dtype) || matrix.shape != first->shape || matrix.dtype != first->dtype)
        return Error{"weight " + quote(name) + " in " + quote(file.path) + " is " +
                         formatShape(matrix.shape) + " " + std::string(dtypeName(matrix.dtype)),
                     "a layer's experts must be float matrices of one shape and type"};
      pieces.push_back(matrix.data);
    }
  if (!first)
    return Error{quote(file.path) + " has no experts under " + quote(stem)};
  std::vector<int64_t> shape = {experts, std::ssize(parts) * first->shape[0], first->shape[1]};
  return StoredTensor{first->dtype, shape, rowMajorStrides(shape), first->data, pieces};
}

void unstack(const WholeTensor &whole, const std::string &stem,
             const std::vector<std::string> &parts, std::vector<WholeTensor> &matrices) {
  const std::vector<int64_t> &sizes = whole.stored.shape;
  const std::vector<int64_t> shape = {sizes[1] / std::ssize(parts), sizes[2]};
  const int64_t count = sizes[0] * std::ssize(parts), bytes = *denseBytes(whole.dtype, shape);
  const auto joined = std::make_shared<std::optional<StoredTensor>>();
  for (int64_t i = 0; i < count; ++i) {
    auto cut = [=](const Bounds &, char *matrix) -> Status {
      if (!*joined) {
        KERF_LET(copy, copyOf(whole));
        *joined = std::move(copy);
      }
      std::copy_n((*joined)->data + i * bytes, bytes, matrix);
      if (i + 1 == count)
        joined->reset();
      return {};
    };
    matrices.push_back({matrixName(stem, i / std::ssize(parts), parts[i % parts.size()]),
                        StoredTensor::inShards(whole.dtype, shape, cut), whole.dtype});
  }
}

/// DeepSeek's files end with a layer that predicts a second token. The model never runs it.
void dropPredictionLayers(TensorFile &file) {
  constexpr std::string_view mark = "eh_proj.weight";
  std::vector<std::string> stems;
  for (const auto &[name, tensor] : file.tensors)
    if (name.ends_with(mark) && name.starts_with("model.layers."))
      stems.push_back(name.substr(0, name.size() - mark.size()));
  for (const std::string &stem : stems)
    std::erase_if(file.tensors, [&](const auto &entry) { return entry.first.starts_with(stem); });
}

} // namespace

void addLoadedNames(TensorFile &file) {
  dropPredictionLayers(file);
  std::map<std::string, StoredTensor> added;
  for (const auto &[name, tensor] : file.tensors) {
    std::string loaded = name;
    if (size_t at = name.find(onDisk); at != std::string::npos)
      added[loaded.replace(at, onDisk.size(), inModel)] = tensor;
    const bool isMixtral = name.ends_with(".w1.weight");
    const std::string firstExpert = isMixtral ? "0.w1.weight" : "0.gate_proj.weight";
    if (!loaded.ends_with(".mlp.experts." + firstExpert))
      continue;

    std::string stem = name.substr(0, name.size() - firstExpert.size());
    auto hasExpert = [&](int64_t expert) {
      std::string prefix = stem + std::to_string(expert) + ".";
      auto next = file.tensors.lower_bound(prefix);
      return next != file.tensors.end() && next->first.starts_with(prefix);
    };
    int64_t experts = 0;
    while (hasExpert(experts))
      ++experts;
    loaded.resize(loaded.size() - firstExpert.size());
    for (const auto &[stackName, parts] : stacks(isMixtral))
      if (Result<StoredTensor> stacked = stack(file, stem, experts, parts); stacked.ok())
        added[loaded + stackName] = *stacked;
      else
        file.unusable[loaded + stackName] = stacked.error();
  }
  file.tensors.merge(added);
  // Matrices of a type that kerf lacks, such as FP8, make their stack unusable for that reason.
  for (const auto &[name, problem] : std::map(file.unusable))
    if (constexpr std::string_view first = "0.gate_proj.weight";
        name.ends_with("." + std::string(first)))
      file.unusable.emplace(name.substr(0, name.size() - first.size()) + "gate_up_proj", problem);
}

std::vector<WholeTensor> unstackExperts(const std::vector<WholeTensor> &loaded,
                                        std::string_view modelType) {
  const bool isMixtral = modelType == "mixtral";
  if (!isMixtral && modelType != "qwen3_moe" && modelType != "deepseek_v3")
    return loaded;
  const auto partsOf = stacks(isMixtral);
  std::vector<WholeTensor> saved;
  for (WholeTensor tensor : loaded) {
    std::string &name = tensor.name;
    if (size_t at = name.find(inModel); isMixtral && at != std::string::npos)
      name.replace(at, inModel.size(), onDisk);
    const size_t last = name.rfind('.') + 1;
    const std::vector<int64_t> &shape = tensor.stored.shape;
    if (auto found = partsOf.find(name.substr(last));
        found != partsOf.end() && shape.size() == 3 && shape[1] % std::ssize(found->second) == 0)
      unstack(tensor, name.substr(0, last), found->second, saved);
    else
      saved.push_back(std::move(tensor));
  }
  return saved;
}

} // namespace kerf::rt
