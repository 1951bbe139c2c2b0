// Elementwise functions of known numbers.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_FOLDING_H
#define KERF_PASSES_PREPARE_SIMPLIFY_FOLDING_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// What a kernel computes for `op` from these numbers. There is no answer for a function that
/// targets may round differently, such as `exp`, nor for integers near the limits of their type.
std::optional<double> evaluate(ElementwiseOp op, ArrayRef<double> inputs);

/// The nearest number of a float type.
double roundTo(Type element, double number);

/// The lowest finite number of a float type.
double lowestOf(Type element);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_FOLDING_H
