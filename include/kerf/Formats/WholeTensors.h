// Writes tensors that one process can read whole.

#ifndef KERF_FORMATS_WHOLETENSORS_H
#define KERF_FORMATS_WHOLETENSORS_H

#include "kerf/Formats/TensorFile.h"

namespace kerf::rt {

struct WholeTensor {
  std::string name;
  StoredTensor stored;
  DType dtype; ///< To write it as.
};

/// A dense copy, which outlives the file that `tensor` lies in.
Result<StoredTensor> copyOf(const WholeTensor &tensor);

/// Writes one safetensors file, whole or not at all. It holds one tensor in memory at a time.
Status writeTensors(const std::string &path, const std::vector<WholeTensor> &tensors,
                    const std::map<std::string, std::string> &metadata);

} // namespace kerf::rt

#endif // KERF_FORMATS_WHOLETENSORS_H
