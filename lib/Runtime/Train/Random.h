// Random numbers that are functions of a key and a counter, so that any rank can draw any of them.
// Stored checkpoints depend on these bits, through checksums and the order of the data.

#ifndef KERF_RUNTIME_TRAIN_RANDOM_H
#define KERF_RUNTIME_TRAIN_RANDOM_H

#include <cstdint>
#include <span>
#include <string_view>

namespace kerf::rt {

/// Output number `counter` of the SplitMix64 generator that starts from `key`.
inline uint64_t randomBits(uint64_t key, uint64_t counter) {
  uint64_t bits = key + (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// Changes if any one word does. It finds accidents, and is no defence against forgery.
uint64_t checksum(std::string_view bytes);

/// The key of one use of a run's seed, such as a weight's name.
inline uint64_t randomKey(int64_t seed, std::string_view use) {
  return randomBits(checksum(use), seed);
}

/// From the standard normal distribution. Value i depends on `key` and `counter` + i * `stride`.
void randomNormals(uint64_t key, uint64_t counter, uint64_t stride, std::span<float> values);

/// Entry `index` of a shuffle of 0 to `count` - 1, which takes no memory.
int64_t shuffled(uint64_t key, int64_t index, int64_t count);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_RANDOM_H
