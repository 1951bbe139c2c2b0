// StableHLO's ops that speak of devices, as ops on the batches of a manual region.

#ifndef KERF_PASSES_FOREIGN_SHARDY_COLLECTIVES_H
#define KERF_PASSES_FOREIGN_SHARDY_COLLECTIVES_H

#include "Batch.h"

namespace kerf::foreign {

constexpr StringLiteral shardingName = "sdy.sharding";

/// A collective, `partition_id` or `replica_id`.
bool speaksOfDevices(Operation *op);

/// On a `partition_id`: two numbers c and m, if all that is read of it is `id / c % m`. That is
/// JAX's `axis_index`, and tells which axes the result differs on.
constexpr StringLiteral digitAttribute = "digit";

/// The parts into which the collectives within `region` cut the axes of its mesh.
Axes partsFor(Operation *region, const DeviceMesh &mesh);

/// Combines the members' values as the region of an all_reduce or a reduce_scatter says.
Result<Batch> reduceAcross(MutableArrayRef<Region> reducer, BatchBuilder &builder, const Batch &x,
                           const Axes &axes);

/// Replaces the results of an op that speaks of devices.
Status convertCollective(Operation *op, BatchBuilder &builder, Batches &batches);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SHARDY_COLLECTIVES_H
