// Who chose the sharding of an argument or a result.

#ifndef KERF_DIALECT_SEEDS_H
#define KERF_DIALECT_SEEDS_H

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Model.h"

namespace kerf {

/// Null if propagation chose. A plain string in the IR is a seed of the kind `Other`.
dist::SeedAttr seedOf(NamedTensor tensor);

/// For reports: "the tp solver", or "propagation" for null.
std::string describeSeed(dist::SeedAttr seed);

} // namespace kerf

#endif // KERF_DIALECT_SEEDS_H
