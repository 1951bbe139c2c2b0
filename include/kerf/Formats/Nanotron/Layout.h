// Nanotron's checkpoints.

#ifndef KERF_FORMATS_NANOTRON_LAYOUT_H
#define KERF_FORMATS_NANOTRON_LAYOUT_H

#include "kerf/Formats/Checkpoint/CheckpointLayout.h"
#include "kerf/Formats/TensorSource.h"

namespace kerf::rt {

const CheckpointLayout &nanotronLayout();
const TensorSource &nanotronSource();

} // namespace kerf::rt

#endif // KERF_FORMATS_NANOTRON_LAYOUT_H
