// The weights of a step that has no manifest: one that Nanotron saved, or a copy of one of kerf's.

#ifndef KERF_FORMATS_NANOTRON_STEP_H
#define KERF_FORMATS_NANOTRON_STEP_H

#include "kerf/Formats/Checkpoint/SavedWeights.h"

namespace kerf::rt::nanotron {

/// `folder` is the step's, or the one with latest.txt. Nanotron's own Llama is translated.
Result<SavedWeights> openStep(const std::string &folder);

} // namespace kerf::rt::nanotron

#endif // KERF_FORMATS_NANOTRON_STEP_H
