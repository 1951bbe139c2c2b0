// The weights with which interpolation reads the neighbours of a coordinate.

#ifndef KERF_LIB_IMPORT_BUILDER_TAPS_H
#define KERF_LIB_IMPORT_BUILDER_TAPS_H

#include "kerf/Import/ModelBuilder.h"

namespace kerf::nn {

/// One of the inputs that each output is a weighted sum of.
struct Tap {
  Tensor place;
  Tensor weight;
};

/// The two neighbours of each coordinate, or four for a cubic. The places are whole floats, and may
/// lie outside the image.
SmallVector<Tap, 4> tapsAround(const Tensor &coordinate, bool isCubic);

} // namespace kerf::nn

#endif // KERF_LIB_IMPORT_BUILDER_TAPS_H
