// Which elements dropout keeps. Both targets' attention kernels call this, and the compiler writes
// the same hash as ops, from the same constants.

#ifndef KERF_SUPPORT_DROPOUTHASH_H
#define KERF_SUPPORT_DROPOUTHASH_H

#include "kerf/Support/HostDevice.h"

#include <cmath>
#include <cstdint>

namespace kerf {

/// SplitMix64, whose state grows by `increment` from one element to the next.
struct DropoutHash {
  static constexpr uint64_t increment = 0x9e3779b97f4a7c15;
  static constexpr uint64_t firstFactor = 0xbf58476d1ce4e5b9, secondFactor = 0x94d049bb133111eb;
  static constexpr int firstShift = 30, secondShift = 27, uniformBits = 24;

  static DropoutHash forRate(double rate) {
    return {static_cast<uint32_t>(std::round(std::ldexp(rate, uniformBits))),
            static_cast<float>(scaleFor(rate))};
  }
  static double scaleFor(double rate) { return rate < 1 ? 1 / (1 - rate) : 0; }

  static KERF_HOST_DEVICE uint64_t mixed(uint64_t state) {
    state = (state ^ state >> firstShift) * firstFactor;
    return (state ^ state >> secondShift) * secondFactor;
  }

  /// SplitMix64's last step is left out, since it does not change the top bits.
  KERF_HOST_DEVICE bool keeps(uint64_t rowState, uint64_t column) const {
    return mixed(rowState + column * increment) >> (64 - uniformBits) >= threshold;
  }

  uint32_t threshold = 0;
  float scale = 1; ///< Of the elements that are kept.
};

} // namespace kerf

#endif // KERF_SUPPORT_DROPOUTHASH_H
