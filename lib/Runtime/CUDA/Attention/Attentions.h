// Attention and its gradient: in f32 by the plain kernels, and in 16 bits on tensor cores, by cuDNN
// or by kerf's own kernels.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONS_H
#define KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONS_H

#include "Collectives.h"

#include "kerf/Runtime/AttentionCalls.h"

#include <memory>
#include <set>

namespace kerf::cuda {

/// A library that runs the 16-bit attentions, and gradients of them, that it has taken.
class FusedAttention {
public:
  virtual ~FusedAttention() = default;

  /// Plans the instruction, which outlives this object, or says why it cannot.
  virtual Status take(const rt::Instruction &instruction) = 0;
  /// Whether the last refusal holds for every instruction, even for those that it has taken.
  virtual bool isDistrusted() const = 0;
  /// These two are for an instruction that it has taken.
  virtual int64_t workspaceBytes(const rt::Instruction &instruction) const = 0;
  virtual Status run(const rt::Instruction &instruction, char *arena, char *workspace) = 0;
};

/// The kernels round differently, and replicas must not. So cuDNN runs an instruction on every rank
/// that has it, or on none.
class Attentions {
public:
  /// `program` is the whole, with every part. It outlives this object.
  Attentions(const rt::Program &program, int64_t rank) : program(program), rank(rank) {}

  /// Chooses the kernels, as KERF_CUDNN allows. Every rank calls this. Ranks that are alike would
  /// all give the same warning, so only one of them `warns`.
  Status prepare(cudaStream_t stream, Collectives &collectives, bool warns);
  /// Queues an attention, or a gradient of one, of this rank's step on that stream.
  Status run(const rt::Instruction &instruction, char *arena);

private:
  struct Refusal {
    std::string subject;
    Error reason;
  };

  std::optional<Refusal> takeWhatFits(bool usesAtomics);
  Status checkOwnKernels(const rt::attention::Problem &problem);
  Status allocateWorkspace();

  const rt::Program &program;
  int64_t rank;
  cudaStream_t stream = nullptr;
  std::unique_ptr<FusedAttention> library;
  std::set<const rt::Instruction *> fused;
  /// With whether it drops, and whether it has key ranges.
  std::set<std::tuple<rt::attention::Shape, bool, bool>> checked;
  DeviceMemory workspace;
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONS_H
