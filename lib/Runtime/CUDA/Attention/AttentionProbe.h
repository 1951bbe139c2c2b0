// The comparison with the plain f32 kernels that precedes the use of any faster attention.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONPROBE_H
#define KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONPROBE_H

#include "Check.h"

#include "kerf/Runtime/AttentionCalls.h"

#include <functional>

namespace kerf::cuda {

/// A small shape with the same type, head sizes and masks. Its strides come in the same order, and
/// leave gaps in the same places. It is never larger than `shape`.
rt::attention::Shape shrink(const rt::attention::Shape &shape);

/// A small attention, or gradient of one, on random numbers in an arena of its own.
class AttentionProbe {
public:
  using Work = std::function<Status(char *arena, char *workspace)>;

  /// `small` is a result of `shrink`.
  AttentionProbe(const rt::attention::Shape &small, bool drops);

  /// Gives the queries key ranges, of which some are empty and some span whole tiles.
  void addKeyRanges();

  /// Gives a few queries a soft cap, sinks, and key ranges that start and end within tiles.
  void addDecodingFeatures();

  /// The problem in its two forms.
  const rt::attention::Call &call() const { return asCall; }
  rt::attention::Problem problem() const {
    return {grad.forward, asCall.shape.isGrad ? &grad : nullptr};
  }

  /// Says where `work` differs from the plain kernels by more than rounding, or gives "".
  Result<std::string> findMismatch(cudaStream_t stream, int64_t workspaceBytes,
                                   const Work &work) const;

private:
  int64_t add(int64_t size, int64_t alignment);
  void addMask();
  /// `bounds` has a begin and an end for each query.
  void setKeyRanges(const std::vector<int32_t> &bounds);

  rt::attention::Call asCall;
  rt::AttentionGrad grad;
  std::vector<char> bytes;
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONPROBE_H
