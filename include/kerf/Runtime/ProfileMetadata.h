// What a program says of itself for those who watch it run. None of this changes a step.

#ifndef KERF_RUNTIME_PROFILEMETADATA_H
#define KERF_RUNTIME_PROFILEMETADATA_H

#include <cstdint>
#include <string>
#include <vector>

namespace kerf::rt {

/// An instruction's use of one of `PlanMetadata::buffers`.
struct Touch {
  int64_t buffer = 0;
  bool writes = false;
  int64_t microbatch = -1; ///< Of a message. Otherwise it is the instruction's.
};

struct InstructionMetadata {
  double flops = 0, bytes = 0;            ///< The bytes that go through memory.
  double seconds = 0, exposedSeconds = 0; ///< The plan's estimates.
  std::vector<Touch> touches;
};

struct BufferMetadata {
  std::string owner;    ///< The tensor's name, or the module that makes it.
  std::string category; ///< Such as "activations".
  int64_t bytes = 0;
  bool isLoaded = false, isResult = false; ///< It is there from the start, or until the end.
  bool isPerMicrobatch = false;
};

/// Of one rank of `pp`.
struct PlanMetadata {
  std::string cluster; ///< That the estimates are for.
  double stepSeconds = 0, exposedSeconds = 0;
  std::vector<BufferMetadata> buffers;
};

/// A tensor that each step describes, over all ranks and all microbatches.
struct WatchedTensor {
  /// Over the finite elements, but for the first two.
  enum Statistic { Nans, Infs, Sum, Squares, NegatedLeast, Greatest, NumStatistics };

  std::string module, role;
  std::string name;  ///< Of a weight.
  int64_t index = 0; ///< Of an activation, among the module's of that role.
  std::string dtype;
  std::vector<int64_t> shape;
  std::vector<std::vector<std::string>> layout;
  int64_t count = 0;          ///< Of the elements that are described.
  std::vector<int64_t> slots; ///< Each `Statistic` in turn, for each part of a fused weight.
};

struct NanCheck {
  std::string subject; ///< Such as "the sqrt in 'h.0.mlp'".
  int64_t slot = 0;    ///< Of the number of NaNs.
  bool isResult = false;
};

/// `count` F64s at `offset`, which a step leaves the same on every rank. A slot is a place there.
struct Statistics {
  int64_t offset = 0, count = 0;
  std::vector<WatchedTensor> tensors;
  std::vector<NanCheck> nanChecks; ///< In the order in which the values are made.
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_PROFILEMETADATA_H
