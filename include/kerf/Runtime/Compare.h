// How far apart the tensors of two files are.

#ifndef KERF_RUNTIME_COMPARE_H
#define KERF_RUNTIME_COMPARE_H

#include "kerf/Formats/TensorFile.h"

namespace kerf::rt {

/// For each tensor of `expected`, the L2 distance of its namesake in `actual`, divided by its own
/// norm unless that is 0. A NaN or an infinity must be in both, or the distance is infinite.
/// The files are safetensors, and may differ in their element types.
Result<std::map<std::string, double>> compareFiles(const TensorFile &actual,
                                                   const TensorFile &expected);

} // namespace kerf::rt

#endif // KERF_RUNTIME_COMPARE_H
