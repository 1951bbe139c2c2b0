// Which kernels run a 16-bit attention on a GPU, and the room that kerf's own need beside the
// arena. The runtime and the planner both ask here.

#ifndef KERF_RUNTIME_ATTENTIONCHOICE_H
#define KERF_RUNTIME_ATTENTIONCHOICE_H

#include "kerf/Runtime/Program.h"

namespace kerf::rt::attention {

/// An attention, or with `grad` its gradient.
struct Problem {
  const Attention &op;
  const AttentionGrad *grad = nullptr;
};
/// Nothing for an instruction of another kind.
std::optional<Problem> problemOf(const Instruction &instruction);

bool isEmpty(const Attention &op);
inline bool isAdditive(const Attention &op) { return op.mask && op.maskType != DType::Bool; }

/// Up to whole tiles of the largest size that any kernel has.
constexpr int64_t padded(int64_t length) { return (length + 127) / 128 * 128; }

/// Without atomics, cuDNN's gradient stores two bytes for each score. No call stores more than
/// this.
constexpr int64_t maxScoreBytes = int64_t(1) << 30;

/// Whether cuDNN is right and is the faster. Otherwise kerf's own kernels run, by design.
bool suitsCudnn(const Problem &problem, bool usesAtomics);

/// The workspace starts with a copy of the mask as 16-bit numbers to add, in rows that are padded
/// to `biasTileColumns` or `biasRunColumns`. A gradient also needs room for the transpose.
struct Biases {
  Strided view;
  int64_t bytes = 0;
};
Biases biasesOf(const Problem &problem);
/// Under an additive mask, a float for each query follows.
Strided spareFloatsOf(const Problem &problem);
/// In a gradient with key ranges, what each tile of queries sees comes last.
int64_t sightsOffsetOf(const Problem &problem);
/// Of the three together.
int64_t ownWorkspaceBytes(const Problem &problem);

} // namespace kerf::rt::attention

#endif // KERF_RUNTIME_ATTENTIONCHOICE_H
