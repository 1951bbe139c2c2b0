// Keeps images in the libraries' order between two convolutions.

#ifndef KERF_PASSES_LOWER_LEGALIZE_CHANNELSLAST_H
#define KERF_PASSES_LOWER_LEGALIZE_CHANNELSLAST_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// Moves the transpose after each legal convolution past the ops that follow it.
void keepChannelsLast(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_LOWER_LEGALIZE_CHANNELSLAST_H
