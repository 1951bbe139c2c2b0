// Frozen weights that a checkpoint leaves in the file or folder that training read them from: its
// *base*. The manifest has the base's path and a fingerprint of each such weight.

#ifndef KERF_FORMATS_CHECKPOINT_FROZENWEIGHTS_H
#define KERF_FORMATS_CHECKPOINT_FROZENWEIGHTS_H

#include "kerf/Formats/Checkpoint/Manifest.h"
#include "kerf/Formats/TensorFile.h"

namespace kerf::rt {

/// A checksum of the values, whatever their type and strides. Unless it `readsAll`, a large tensor
/// is sampled.
Result<std::string> fingerprintOf(const StoredTensor &tensor, bool readsAll);

/// `path` as a manifest records it. Empty if it cannot be a base, as a checkpoint cannot.
std::string pathAsBase(const std::string &path);

/// The weights that `checkpoint` leaves out, verified, from its recorded base or else from `given`.
/// The result's path is the one that had them.
Result<TensorFile> openBase(const FrozenWeights &frozen, const std::string &checkpoint,
                            const std::string &given);

/// Refuses to write what `flag` names over a file of `base`. Either path may be empty.
Status checkBaseIsKept(const std::string &base, const std::string &flag, const std::string &path);

} // namespace kerf::rt

#endif // KERF_FORMATS_CHECKPOINT_FROZENWEIGHTS_H
