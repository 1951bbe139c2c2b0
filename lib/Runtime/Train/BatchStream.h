// The endless stream of batches that training takes, read one batch ahead.
//
// Every pass over the examples has a shuffle of its own. A place in the stream counts the examples
// so far, so neither the mesh nor the batch size changes what comes next.

#ifndef KERF_RUNTIME_TRAIN_BATCHSTREAM_H
#define KERF_RUNTIME_TRAIN_BATCHSTREAM_H

#include "Examples.h"

#include <future>

namespace kerf::rt {

class BatchStream {
public:
  BatchStream(const Examples &examples, const Position &start)
      : examples(examples), seed(start.seed), taken(start.sequences) {}

  /// The batch at `place`. Fails if the data has been lost, even since that batch was read.
  Result<Batch> take();
  /// Moves past that batch. If the next one `isWanted`, another thread begins to read it.
  void advance(bool isWanted);
  int64_t place() const { return taken; }

private:
  Result<Batch> readAt(int64_t first) const;

  const Examples &examples;
  int64_t seed, taken;
  std::future<Result<Batch>> ahead; ///< Last, so that its thread ends first.
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_BATCHSTREAM_H
