// Random numbers that are functions of a key and a counter, so that any rank can draw any of them.
// Stored checkpoints depend on these bits, through the order of the data.

#ifndef KERF_RUNTIME_TRAIN_RANDOM_H
#define KERF_RUNTIME_TRAIN_RANDOM_H

#include <cstdint>
#include <span>
#include <string_view>

#include "kerf/Formats/Checkpoint/Checksum.h"

namespace kerf::rt {

/// The key of one use of a run's seed, such as a weight's name.
inline uint64_t randomKey(int64_t seed, std::string_view use) {
  return randomBits(checksum(use), seed);
}

/// From the standard normal distribution. Value i depends on `key` and `counter` + i * `stride`.
void randomNormals(uint64_t key, uint64_t counter, uint64_t stride, std::span<float> values);

/// Entry `index` of a shuffle of 0 to `count` - 1, which takes no memory.
int64_t shuffled(uint64_t key, int64_t index, int64_t count);

/// Which of `count` examples a run takes after `position` others. Each pass has its own shuffle.
inline int64_t exampleAt(int64_t seed, int64_t position, int64_t count) {
  return shuffled(randomBits(randomKey(seed, "/data"), position / count), position % count, count);
}

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_RANDOM_H
