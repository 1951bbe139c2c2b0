#include "BatchStream.h"

#include "Random.h"

namespace kerf::rt {

Result<Batch> BatchStream::readAt(int64_t first) const {
  std::vector<int64_t> indices(examples.batchSize);
  for (int64_t row = 0; row < examples.batchSize; ++row)
    indices[row] = examples.isOneBatch() ? row : exampleAt(seed, first + row, examples.count);
  return examples.read(indices);
}

Result<Batch> BatchStream::take() {
  // Only the state of the data between two steps counts, so a read that failed is tried again.
  if (ahead.valid())
    if (Result<Batch> batch = ahead.get(); batch.ok()) {
      KERF_TRY(examples.checkUnchanged());
      return batch;
    }
  return readAt(taken);
}

void BatchStream::advance(bool isWanted) {
  if (examples.isOneBatch())
    return;
  taken += examples.batchSize;
  if (isWanted)
    ahead = std::async(std::launch::async, &BatchStream::readAt, this, taken);
}

} // namespace kerf::rt
