// Finds a model's layers by their structure alone.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_REPEATEDLAYERS_H
#define KERF_PASSES_PREPARE_SIMPLIFY_REPEATEDLAYERS_H

#include "WeightReads.h"

namespace kerf {

/// For each read, the number of its layer, or nothing if it is in none. Layers are the periods of
/// any stretch in which the same ops read weights of the same types again and again:
///
///   embed  [norm q k v o norm gate up down]  [norm q k v o norm gate up down]  norm head
///
/// Each period must build on the one before, so `q k v` are not three layers. The time is linear in
/// the number of reads.
std::vector<std::optional<int64_t>> findRepeatedLayers(const WeightReads &model);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_REPEATEDLAYERS_H
