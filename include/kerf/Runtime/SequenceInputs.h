// The tensors that a tokenizer or a collator writes beside the tokens: masks, positions, token
// types and labels. Unlike other extra tensors, they change what the right answer is.

#ifndef KERF_RUNTIME_SEQUENCEINPUTS_H
#define KERF_RUNTIME_SEQUENCEINPUTS_H

#include "kerf/Formats/TensorFile.h"
#include "kerf/Runtime/Program.h"

#include <set>

namespace kerf::rt {

/// The label of a token that does not count in the loss.
constexpr int64_t ignoredLabel = -100;

/// Whether this names a mask, positions or token types, perhaps with a prefix such as "decoder_".
bool describesTokens(const std::string &name);

/// Whether `position_ids` begin a second document in some row. Padding begins none.
Result<bool> positionsRestart(const TensorFile &inputs);

/// Refuses such a tensor if it is not among the `taken`, and leaving it out would change the
/// result.
Status checkNothingIsLost(const TensorFile &inputs, const std::set<std::string> &taken,
                          const std::optional<Conventions> &conventions = {});

/// Checks that for a program, and in training aligns a collator's labels with the logits. Where it
/// cannot, labels that copy an input are an error, unless they are allowed.
Status adaptInputs(TensorFile &inputs, const Program &program, bool allowCopiedLabels);

} // namespace kerf::rt

#endif // KERF_RUNTIME_SEQUENCEINPUTS_H
