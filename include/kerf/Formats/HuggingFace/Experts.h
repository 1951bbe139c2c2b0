// On disk, most mixtures have three matrices for each expert, and Mixtral has them in
// `block_sparse_moe`. In the model, a layer's experts are two stacks in `mlp`. transformers
// converts as it loads and as it saves.

#ifndef KERF_FORMATS_HUGGINGFACE_EXPERTS_H
#define KERF_FORMATS_HUGGINGFACE_EXPERTS_H

#include "kerf/Formats/WholeTensors.h"

namespace kerf::rt {

/// Also lists the file's tensors as the loaded model has them.
void addLoadedNames(TensorFile &file);

/// The tensors of a loaded model, as they are on disk. Read in order, each stack is joined once.
std::vector<WholeTensor> unstackExperts(const std::vector<WholeTensor> &loaded,
                                        std::string_view modelType);

} // namespace kerf::rt

#endif // KERF_FORMATS_HUGGINGFACE_EXPERTS_H
