// The names under which peft saves an adapter's tensors.
//
//   net.base_model.model.fc.lora_A.default.weight    in the model, here inside a module `net`
//   base_model.model.fc.lora_A.weight                in adapter_model.safetensors

#ifndef KERF_FORMATS_EXPORT_ADAPTER_H
#define KERF_FORMATS_EXPORT_ADAPTER_H

#include "kerf/Formats/WholeTensors.h"

#include <set>

namespace kerf::rt {

constexpr const char *adapterWeightsName = "adapter_model.safetensors";

/// Whether this is a tensor that peft has added to a model.
bool belongsToAdapter(const std::string &name);

/// Those of `state` that are `trained`, and the rest of their adapter, which peft would otherwise
/// draw at random.
Result<std::vector<WholeTensor>> asAdapter(std::vector<WholeTensor> state,
                                           const std::set<std::string> &trained);

} // namespace kerf::rt

#endif // KERF_FORMATS_EXPORT_ADAPTER_H
