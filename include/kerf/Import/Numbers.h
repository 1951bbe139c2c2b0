// Elementwise functions of numbers that are known at compile time.

#ifndef KERF_IMPORT_NUMBERS_H
#define KERF_IMPORT_NUMBERS_H

#include "kerf/Import/ModelBuilder.h"

namespace kerf::nn {

/// `number` as an element of `type` holds it.
Number roundTo(Type type, Number number);

/// A function of one operand ignores `b`. The result is not rounded yet. It is missing for a
/// function that is left to run time, and for an integer division that would trap.
std::optional<Number> applyTo(Function function, Number a, Number b);

} // namespace kerf::nn

#endif // KERF_IMPORT_NUMBERS_H
