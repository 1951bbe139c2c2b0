// Arithmetic on complex tensors, as pairs of real ones.

#ifndef KERF_PASSES_FOREIGN_STABLEHLO_COMPLEX_H
#define KERF_PASSES_FOREIGN_STABLEHLO_COMPLEX_H

#include "Views.h"

namespace kerf::hlo {

Complex times(const Complex &a, const Complex &b);
Complex conjugate(const Complex &z);
/// cos(angle) + i sin(angle)
Complex rotation(const Tensor &angle);

/// `function` of each half.
inline Complex onHalves(const Complex &z, function_ref<Tensor(const Tensor &)> function) {
  return {function(z.real), function(z.imaginary)};
}

} // namespace kerf::hlo

#endif // KERF_PASSES_FOREIGN_STABLEHLO_COMPLEX_H
