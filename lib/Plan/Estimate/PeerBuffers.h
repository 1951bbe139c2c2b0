// NCCL gives each pair of ranks that send to each other buffers of their own, in each communicator.
// It allocates them at their first message, and keeps them.

#ifndef KERF_PLAN_ESTIMATE_PEERBUFFERS_H
#define KERF_PLAN_ESTIMATE_PEERBUFFERS_H

#include "Estimate/Costs.h"

namespace kerf {

/// Their bytes for the program's sends, permutes and all-to-alls, on the rank that has most.
int64_t peerBuffersOf(const rt::Program &program, const Costs &costs);

} // namespace kerf

#endif // KERF_PLAN_ESTIMATE_PEERBUFFERS_H
