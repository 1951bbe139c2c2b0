// How a program's weights go into the files of Nanotron's layout.

#ifndef KERF_FORMATS_NANOTRON_WEIGHTFILES_H
#define KERF_FORMATS_NANOTRON_WEIGHTFILES_H

#include "kerf/Formats/Checkpoint/CheckpointLayout.h"

namespace kerf::rt::nanotron {

/// An error if the weight's name or its split has no place in Nanotron's layout.
Result<std::string> pathOfWeightFile(const ShardTable &layout, const WeightFile &file);

/// Takes the writer's pieces from their places in `whole`.
Status writeWeightFile(const std::string &path, const ShardTable &layout, const WeightFile &file,
                       const char *whole);

} // namespace kerf::rt::nanotron

#endif // KERF_FORMATS_NANOTRON_WEIGHTFILES_H
