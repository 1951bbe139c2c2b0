#include "Adapter.h"

#include "kerf/Support/Formatting.h"

namespace kerf::rt {
namespace {

struct SavedName {
  std::string adapter; ///< Empty for a tensor of the model itself.
  std::string name;
};

/// The modules and parameters that peft keeps in a dictionary by adapter.
bool isKeyedByAdapter(const std::string &part) {
  return part == "lora_A" || part == "lora_B" || part == "lora_embedding_A" ||
         part == "lora_embedding_B" || part == "lora_magnitude_vector" || part == "ia3_l" ||
         part == "modules_to_save";
}

SavedName savedNameOf(const std::string &name) {
  const std::string root = "base_model.model.";
  const size_t rootAt = ("." + name).find("." + root);
  const std::string path = rootAt == std::string::npos ? name : name.substr(rootAt + root.size());
  std::vector<std::string> parts(1);
  for (const char letter : path)
    if (letter == '.')
      parts.emplace_back();
    else
      parts.back() += letter;

  SavedName saved{"", root};
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string &part = parts[i];
    if (isKeyedByAdapter(part) && i + 1 < parts.size() && parts[i + 1] != "weight")
      saved.adapter = parts[++i];
    if (part != "modules_to_save")
      saved.name += part + ".";
    // DoRA's vector is saved as if it were a parameter, with no ".weight".
    if (part == "lora_magnitude_vector")
      break;
  }
  saved.name.pop_back();
  return saved;
}

} // namespace

bool belongsToAdapter(const std::string &name) { return !savedNameOf(name).adapter.empty(); }

Result<std::vector<WholeTensor>> asAdapter(std::vector<WholeTensor> state,
                                           const std::set<std::string> &trained) {
  std::set<std::string> adapters;
  for (const std::string &name : trained)
    adapters.insert(savedNameOf(name).adapter);
  adapters.erase("");
  if (adapters.size() != 1)
    return Error{adapters.empty()
                     ? "no trained weight is named as those of peft's LoRA, DoRA or IA3 are"
                     : "the adapters " + quoteAll(std::vector(adapters.begin(), adapters.end())) +
                           " were trained, but a file of peft's holds one",
                 "export to a file of another name, which keeps the model's own names"};
  std::erase_if(state, [&](const WholeTensor &tensor) {
    return !trained.contains(tensor.name) && !adapters.contains(savedNameOf(tensor.name).adapter);
  });
  for (WholeTensor &tensor : state)
    tensor.name = savedNameOf(tensor.name).name;
  return state;
}

} // namespace kerf::rt
