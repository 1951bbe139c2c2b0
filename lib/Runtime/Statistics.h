// What the figures that a step leaves mean. `figures` has one for each slot.

#ifndef KERF_RUNTIME_STATISTICS_H
#define KERF_RUNTIME_STATISTICS_H

#include "kerf/Runtime/ProfileMetadata.h"
#include "kerf/Support/Result.h"

#include <span>

namespace kerf::rt {

/// A line of JSON for each tensor.
std::string formatStatistics(const Statistics &statistics, std::span<const double> figures,
                             int64_t step);

/// If a result has a NaN, an error that names the first value which has one.
Status checkForNans(const Statistics &statistics, std::span<const double> figures, int64_t step);

} // namespace kerf::rt

#endif // KERF_RUNTIME_STATISTICS_H
