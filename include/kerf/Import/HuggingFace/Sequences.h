// Where a batch's tokens stand and which of them see each other, as `attention_mask` and
// `position_ids` say.

#ifndef KERF_IMPORT_HUGGINGFACE_SEQUENCES_H
#define KERF_IMPORT_HUGGINGFACE_SEQUENCES_H

#include "kerf/Import/HuggingFace/Model.h"

namespace kerf::hf {

/// Each is absent unless the inputs file gives a reason for it.
struct Sequences {
  /// [batch, positions]: false for padding.
  std::optional<nn::Tensor> isReal;
  /// [batch or 1, positions]
  std::optional<nn::Tensor> positions;
  /// [batch or 1, 1, queries or 1, keys]: the keys that are real and in the query's document.
  std::optional<nn::Tensor> visible;
};

/// Where a document ends. Beside an `attention_mask`, only a restart ends one.
enum class Boundary {
  Restart,       ///< The next position is not larger.
  RestartOrJump, ///< The next position is not larger by exactly 1.
};

/// Makes the two tensors inputs of the model, if the file has them. Call it at most once, and pass
/// the result to the position embedding and to every attention.
Sequences readSequences(Model &model, const nn::Tensor &ids,
                        Boundary boundary = Boundary::RestartOrJump);

} // namespace kerf::hf

#endif // KERF_IMPORT_HUGGINGFACE_SEQUENCES_H
