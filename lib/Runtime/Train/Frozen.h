// Decides what a run's checkpoints record of its frozen weights, and which they leave out.

#ifndef KERF_RUNTIME_TRAIN_FROZEN_H
#define KERF_RUNTIME_TRAIN_FROZEN_H

#include "kerf/Formats/Checkpoint/CheckpointReader.h"
#include "kerf/Runtime/Program.h"

namespace kerf::rt {

/// For a run that saves in `folder`, and starts from `weights` or, if that is empty, from the seed.
Result<FrozenWeights> recordFrozen(const Program &program, const std::string &weights,
                                   const std::string &folder);

/// For one that goes on from `resumed`, which is matched and has its base open.
FrozenWeights carryFrozen(const Program &program, const CheckpointReader &resumed,
                          const std::string &folder);

/// The bindings that the shards hold.
std::vector<Binding> storedBindings(const Program &program, const FrozenWeights &frozen);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_FROZEN_H
