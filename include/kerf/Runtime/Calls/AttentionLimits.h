// The numbers that the compiler, the planner and the attention kernels must agree on.

#ifndef KERF_RUNTIME_CALLS_ATTENTIONLIMITS_H
#define KERF_RUNTIME_CALLS_ATTENTIONLIMITS_H

#include <cstdint>

namespace kerf::rt {

constexpr int64_t maxAttentionBatchDims = 4;
constexpr int64_t maxAttentionHeadSize = 256;

/// In a GPU's workspace, a row of the mask's copy is padded to whole tiles, or is a short run if it
/// repeats one number.
constexpr int64_t biasTileColumns = 64, biasRunColumns = 16;
/// With key ranges, the gradient notes there, in four I32s, what each tile of so many queries sees.
constexpr int64_t rangeTileQueries = 64;

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_ATTENTIONLIMITS_H
