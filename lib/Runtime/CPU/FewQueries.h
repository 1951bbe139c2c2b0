// Attention for a few queries against many keys, as in decoding.

#ifndef KERF_LIB_RUNTIME_CPU_FEWQUERIES_H
#define KERF_LIB_RUNTIME_CPU_FEWQUERIES_H

#include "Workers.h"
#include "kerf/Runtime/Program.h"

namespace kerf::rt {

/// Whether the queries would leave most of a `QueryTile`'s lanes idle, and nothing is dropped.
bool hasFewQueries(const Attention &op);

/// The bits do not depend on the number of workers, nor on how many keys lie outside the ranges.
Status attendWithFewQueries(const Attention &op, char *arena, Workers &workers);

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_FEWQUERIES_H
