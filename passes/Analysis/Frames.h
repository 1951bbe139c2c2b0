// Places the buffers that a pipeline keeps for each microbatch: stashed activations and messages.

#ifndef KERF_PASSES_ANALYSIS_FRAMES_H
#define KERF_PASSES_ANALYSIS_FRAMES_H

#include "kerf/Dialect/Exec.h"

namespace kerf {

/// The buffers of `op`, or of the op that it awaits.
SmallVector<exec::BufferOp> buffersUsedBy(Operation &op);

int64_t alignedBytes(exec::BufferOp buffer);
int64_t numMicrobatches(exec::ProgramOp program);

/// Whether a buffer is in a frame. An output is kept for every microbatch, and is not.
bool isInFrame(exec::BufferOp buffer);

/// A frame is the buffers that the same tasks use. Each microbatch's frame takes a slot of the pool
/// from its first use to its last, so the pool grows with the microbatches in flight, and not with
/// their number.
class Frames {
public:
  explicit Frames(exec::ProgramOp program);

  /// Of the pool.
  int64_t bytes() const { return poolBytes; }
  /// Gives each buffer its offset and its shifts.
  void placeAt(int64_t pool);

private:
  /// Places in the program.
  struct Span {
    int64_t first = INT64_MAX, last = -1;
  };
  struct Frame {
    SmallVector<exec::BufferOp> buffers;
    int64_t number = 0, bytes = 0;
    std::vector<Span> spans;     ///< For each microbatch,
    std::vector<int64_t> starts; ///< and where in the pool it is then.
  };

  void findSpans(exec::ProgramOp program);
  void assignSlots();

  std::vector<Frame> frames;
  int64_t poolBytes = 0;
};

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_FRAMES_H
