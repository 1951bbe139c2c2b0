// What both targets sort with. A key becomes an unsigned number in the wanted order, and is joined
// to its index. No two such entries are equal, so every way of sorting them gives the stable order.
//
// nvcc reads this header, so it is C++17.

#ifndef KERF_RUNTIME_SORTEDRUNS_H
#define KERF_RUNTIME_SORTEDRUNS_H

#include "kerf/Runtime/Calls/Argsort.h"
#include "kerf/Support/HostDevice.h"

#include <type_traits>

namespace kerf::rt {

/// Turns the bits of a key into a number that is less if the key comes earlier.
template <typename Bits>
class KeyOrder {
public:
  explicit KeyOrder(const Argsort &op)
      : reversal(op.descending ? all : 0), negatives(isFloat(op.dtype) ? all : 0) {
    if (!isFloat(op.dtype) || op.totalOrder)
      return;
    negativeZero = sign;
    infinity = op.dtype == DType::F16    ? Bits(0x7c00)
               : op.dtype == DType::BF16 ? Bits(0x7f80)
               : op.dtype == DType::F32  ? Bits(0x7f800000)
                                         : Bits(0x7ff0000000000000);
  }

  KERF_HOST_DEVICE Bits operator()(Bits bits) const {
    bits = bits == negativeZero ? Bits(0) : bits;
    bits = Bits(bits & ~sign) > infinity ? Bits(all ^ sign) : bits;
    // A negative float falls as its other bits rise.
    return bits ^ (((bits & sign) != 0 ? negatives : Bits(0)) | sign) ^ reversal;
  }

private:
  static constexpr Bits all = Bits(~Bits(0)), sign = all ^ (all >> 1);
  Bits reversal, negatives, negativeZero = 0, infinity = all;
};

struct NarrowEntry {
  uint64_t bits;

  KERF_HOST_DEVICE static NarrowEntry of(uint64_t key, int64_t index) {
    return {key << 32 | uint64_t(index)};
  }
  /// It follows every real entry.
  KERF_HOST_DEVICE static NarrowEntry none() { return {~uint64_t(0)}; }
  KERF_HOST_DEVICE uint64_t key() const { return bits >> 32; }
  KERF_HOST_DEVICE int64_t index() const { return uint32_t(bits); }
  KERF_HOST_DEVICE bool operator<(NarrowEntry other) const { return bits < other.bits; }
};

struct WideEntry {
  uint64_t high, low;

  KERF_HOST_DEVICE static WideEntry of(uint64_t key, int64_t index) {
    return {key, uint64_t(index)};
  }
  KERF_HOST_DEVICE static WideEntry none() { return {~uint64_t(0), ~uint64_t(0)}; }
  KERF_HOST_DEVICE uint64_t key() const { return high; }
  KERF_HOST_DEVICE int64_t index() const { return int64_t(low); }
  KERF_HOST_DEVICE bool operator<(WideEntry other) const {
    return high == other.high ? low < other.low : high < other.high;
  }
};

/// Calls `body` with a number of the keys' width, and with an entry of the kind that `op` needs.
template <typename Body>
auto withEntries(const Argsort &op, Body body) {
  const auto withWidth = [&](auto bits) {
    return op.isWide() ? body(bits, WideEntry()) : body(bits, NarrowEntry());
  };
  switch (byteWidth(op.dtype)) {
  case 1:
    return withWidth(uint8_t());
  case 2:
    return withWidth(uint16_t());
  case 4:
    return withWidth(uint32_t());
  default:
    return body(uint64_t(), WideEntry());
  }
}

/// A row of `length` keys, cut into spans that are each sorted and then cut down to `count`. The
/// runs that this leaves lie end to end.
struct SortedRuns {
  int64_t length, count, span;

  KERF_HOST_DEVICE int64_t number() const { return (length + span - 1) / span; }
  KERF_HOST_DEVICE int64_t longest() const { return count < span ? count : span; }
  /// A run past the last is empty.
  KERF_HOST_DEVICE int64_t size(int64_t run) const {
    const int64_t left = length - run * span;
    return left < 0 ? 0 : left < longest() ? left : longest();
  }
  /// After each run has been merged with its neighbour.
  KERF_HOST_DEVICE SortedRuns merged() const { return {length, count, 2 * span}; }

  /// Calls `emit(place, entry)` for the places from `first` up to `end` of run number `run` of
  /// `merged()`, as far as it has them. `read(i)` gives entry `i` of the row's present runs.
  template <typename Read, typename Emit>
  KERF_HOST_DEVICE void merge(int64_t run, int64_t first, int64_t end, Read read, Emit emit) const {
    using Entry = decltype(read(0));
    end = end < merged().size(run) ? end : merged().size(run);
    if (first >= end)
      return;
    const int64_t leftStart = 2 * run * longest(), leftSize = size(2 * run);
    const int64_t rightStart = leftStart + longest(), rightSize = size(2 * run + 1);
    // A search finds how many of the entries before `first` come from the left.
    int64_t left = first > rightSize ? first - rightSize : 0;
    for (int64_t most = first < leftSize ? first : leftSize; left < most;) {
      const int64_t middle = (left + most) / 2;
      if (read(leftStart + middle) < read(rightStart + first - 1 - middle))
        left = middle + 1;
      else
        most = middle;
    }
    for (int64_t place = first; place < end; ++place) {
      const int64_t right = place - left;
      const Entry a = left < leftSize ? read(leftStart + left) : Entry::none();
      const Entry b = right < rightSize ? read(rightStart + right) : Entry::none();
      const bool takesLeft = a < b;
      emit(place, takesLeft ? a : b);
      left += takesLeft;
    }
  }
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_SORTEDRUNS_H
