// What an export needs besides the weights, and training never changes. A checkpoint keeps it in
// one file beside the shards, so that it does not depend on the model's files:
//
//   buffer/NAME     a tensor of `state_dict` that is no weight
//   constant/NAME   a tensor that `state_dict` leaves out, and that --weights gave
//   file/NAME       the bytes of a companion file
//
// The metadata "type/NAME" is the model's type for a weight that the shards hold in another.
// "transient/NAME" marks a buffer that training changes, and that `state_dict` leaves out.

#ifndef KERF_FORMATS_CHECKPOINT_EXTRAS_H
#define KERF_FORMATS_CHECKPOINT_EXTRAS_H

#include "kerf/Formats/Checkpoint/Companions.h"
#include "kerf/Formats/Checkpoint/Manifest.h"
#include "kerf/Formats/TensorFile.h"
#include "kerf/Formats/TorchFloats.h"

#include <set>
#include <span>

namespace kerf::rt {

class CheckpointReader;

/// What a run starts from. Any of the texts may be empty.
struct RunOrigins {
  std::string model, weights;     ///< As --model and --weights.
  std::string config, configFile; ///< A Hugging Face config as JSON, and --model-config.
  bool trains = false, allowsModelChange = false;
  bool isInF32 = false; ///< --precision is f32.
};

/// Its tensors own their bytes, so the model's files may change while a run goes on.
struct Extras {
  /// Those of the checkpoint in `folder`, verified. Empty if its manifest lists none.
  static Result<Extras> read(const std::string &folder, const Manifest &manifest);
  /// The same, with the weights of a matched checkpoint that have become buffers.
  static Result<Extras> read(const std::string &folder, const CheckpointReader &reader);
  /// Adds what the run's model and weights give. What a resumed checkpoint has given stays.
  Status gather(std::span<const Binding> bindings, const RunOrigins &request);
  /// Writes and syncs the file, unless there is nothing to keep, and lists it in the manifest.
  Status write(const std::string &folder, Manifest &manifest) const;

  /// The buffer or the constant that a binding asks for, or null.
  const StoredTensor *find(const Binding &binding) const;
  /// The type in which an export has a tensor that is stored as `stored`.
  DType exportedType(const std::string &name, DType stored) const;

  std::map<std::string, StoredTensor> buffers, constants;
  std::map<std::string, DType> types;
  std::set<std::string> transient;
  /// A model of 16 bits is trained in f32, which is what `model.float()` does in PyTorch.
  bool isWidened = false;
  Companions companions;
};

constexpr const char *extrasName = "extras.safetensors";

} // namespace kerf::rt

#endif // KERF_FORMATS_CHECKPOINT_EXTRAS_H
