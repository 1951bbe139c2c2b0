// What a module says of the tensors that its step describes.

#ifndef KERF_DIALECT_STATISTICS_H
#define KERF_DIALECT_STATISTICS_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// The name of the output that holds all the figures.
constexpr StringLiteral statisticsOutput = "(statistics)";

} // namespace kerf

#endif // KERF_DIALECT_STATISTICS_H
