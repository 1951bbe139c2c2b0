// The checksums of a checkpoint. Stored checkpoints depend on these bits.

#ifndef KERF_FORMATS_CHECKPOINT_CHECKSUM_H
#define KERF_FORMATS_CHECKPOINT_CHECKSUM_H

#include <cstdint>
#include <string>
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

/// The same in hexadecimal.
std::string checksumText(std::string_view bytes);

} // namespace kerf::rt

#endif // KERF_FORMATS_CHECKPOINT_CHECKSUM_H
