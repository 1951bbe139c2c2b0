// What a checkpoint records of how it was trained, so that a resumed run goes on as the same run.
//
// The *options* are the rows that are `Option::Recorded`, by flag. The runtime restores those that
// the host writes before each step, and `kerf train` restores those that are compiled in.
//
// The *identity* tells a model from another whose weights have the same names and shapes. It is a
// set of traits, each of which counts only if both models have it.

#ifndef KERF_RUNTIME_TRAIN_RECIPE_H
#define KERF_RUNTIME_TRAIN_RECIPE_H

#include "kerf/Formats/Checkpoint/Manifest.h"
#include "kerf/Runtime/Run.h"

namespace kerf::rt {

/// Any trait but these is a phrase such as "the size of an attention head".
namespace trait {
/// A Hugging Face config, as JSON. Two of them decide alone.
constexpr const char *config = "config";
/// A hash of the imported operations, and all else that the hash depends on: the model's format,
/// the sizes of its inputs and kerf's version.
constexpr const char *graph = "graph", *graphContext = "graph_context";
/// A hash of the functions and the heads that follow each weight, which no size of the inputs
/// changes, and what it does depend on: the model's format and kerf's version.
constexpr const char *layers = "layers", *layersContext = "layers_context";
/// A fingerprint of the model's file. With the same one, only the buffers are compared, so that no
/// change to an importer can turn a model into another.
constexpr const char *file = "file";
/// Followed by a buffer's name, shape and type: a hash of its values.
constexpr std::string_view buffer = "buffer ";
} // namespace trait

/// Turns --resume-if-present into --resume if it can. Refuses a --save folder that cannot be made,
/// or whose checkpoint would be lost. Writes nothing, and does not need the model.
/// A run that has already finished keeps the gradients that it wrote.
Status settleCheckpointFolders(TrainRequest &request);

/// The options of the checkpoint in `folder`. There are none before version 3, and none if the
/// folder cannot be read, which the run reports.
NamedTexts readStoredOptions(const std::string &folder);

/// The identity of the checkpoint in `folder`, with the config that it carries. Empty as above.
NamedTexts readStoredIdentity(const std::string &folder);

/// What keeps the weights of the model `origin` from being those of `current`, or "". A new run may
/// change more than a resumed one, such as the rotary frequencies and the context's length.
std::string describeContradictions(const NamedTexts &origin, const NamedTexts &current);

/// The remedy for an error that names `flag`, which was not given.
std::string explainStoredOption(const std::string &flag, const std::string &value,
                                const std::string &folder);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_RECIPE_H
