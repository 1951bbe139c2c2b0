// Inverse functions of floats, in terms of those that the targets have.

#ifndef KERF_IMPORT_INVERSEFUNCTIONS_H
#define KERF_IMPORT_INVERSEFUNCTIONS_H

#include "kerf/Import/ModelBuilder.h"

namespace kerf::nn {

/// Holds for -0 too, and for a NaN with that bit.
Tensor hasSignBit(const Tensor &x);
/// Extends `function` to negative numbers. Unlike one through `abs`, this has a slope at 0.
Tensor oddly(const Tensor &x, function_ref<Tensor(const Tensor &)> function);

Tensor inverseSine(const Tensor &x);
Tensor inverseCosine(const Tensor &x);
Tensor inverseHyperbolicSine(const Tensor &x);
Tensor inverseHyperbolicCosine(const Tensor &x);
Tensor inverseHyperbolicTangent(const Tensor &x);
Tensor cubeRoot(const Tensor &x);

} // namespace kerf::nn

#endif // KERF_IMPORT_INVERSEFUNCTIONS_H
