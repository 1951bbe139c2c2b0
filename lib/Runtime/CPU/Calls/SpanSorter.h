// How one thread orders a row, or a span of one.

#ifndef KERF_LIB_RUNTIME_CPU_CALLS_SPANSORTER_H
#define KERF_LIB_RUNTIME_CPU_CALLS_SPANSORTER_H

#include "Vectors.h"

#include "kerf/Runtime/SortedRuns.h"

#include <array>
#include <utility>

namespace kerf::rt {

/// Finds the first `count` entries of the `size` keys that start at index `first` of `row`.
template <typename Bits, typename Entry>
struct SpanSorter {
  KeyOrder<Bits> order;
  const Bits *row;
  int64_t first, size, count;

  /// How many entries each of the two areas of `sort` must hold.
  int64_t room() const { return selects() ? std::min(size, 2 * count + mostCounted) : size; }

  /// Returns the area that the entries are in.
  Entry *sort(Entry *area, Entry *spare) const {
    return withVectors([&]<int>() KERF_INLINE {
      if (selects())
        return sortEntries(area, spare, select(area, spare));
      const SpanSorter self = *this; // Stores to `area` cannot change a copy.
      for (int64_t i = 0; i < self.size; ++i)
        area[i] = Entry::of(self.order(self.row[self.first + i]), self.first + i);
      return sortEntries(area, spare, size);
    });
  }

private:
  /// Up to this many entries are sorted by counting, for each, those that come before it.
  static constexpr int64_t mostCounted = std::is_same_v<Entry, NarrowEntry> ? 128 : 64;
  /// The keys that are tested against the threshold together.
  static constexpr int64_t chunk = 32;

  bool selects() const { return size > chunk / 2 && 4 * count <= size; }

  /// The least key of each of `chunk` classes is a distinct key of the row. So the first `count`
  /// keys are no greater than the `count`th of those, which few others pass.
  KERF_INLINE Bits firstThreshold() const {
    if (count > chunk / 2 || size < chunk)
      return Bits(~Bits(0));
    constexpr int64_t sample = 1024;
    std::array<Bits, chunk> least;
    least.fill(Bits(~Bits(0)));
    for (int64_t at = 0; at + chunk <= std::min(size, sample); at += chunk)
      for (int64_t i = 0; i < chunk; ++i)
        least[i] = std::min(least[i], order(row[first + at + i]));
    std::array<Bits, chunk> before = {};
    for (const Bits other : least)
      for (int64_t i = 0; i < chunk; ++i)
        before[i] += other < least[i];
    Bits threshold = 0;
    for (int64_t i = 0; i < chunk; ++i)
      threshold = std::max(threshold, Bits(before[i] < Bits(count) ? least[i] : 0));
    return threshold;
  }

  /// Collects some entries, in the order of their indices, among which are the first `count`.
  /// Returns how many.
  KERF_INLINE int64_t select(Entry *area, Entry *spare) const {
    const SpanSorter self = *this;
    const int64_t capacity = room();
    Bits threshold = firstThreshold();
    int64_t held = 0;
    for (int64_t at = self.first, end = at + self.size; at < end; at += chunk) {
      std::array<Bits, chunk> keys;
      uint32_t passing = 0;
      const auto test = [&](uint32_t width) KERF_INLINE {
        for (uint32_t i = 0; i < width; ++i) {
          keys[i] = self.order(self.row[at + i]);
          passing |= uint32_t(keys[i] <= threshold) << i;
        }
      };
      if (at + chunk <= end)
        test(chunk);
      else
        test(end - at);
      for (; passing != 0; passing &= passing - 1) {
        const int i = __builtin_ctz(passing);
        area[held++] = Entry::of(keys[i], at + i);
      }
      if (held + chunk <= capacity || capacity == self.size)
        continue;
      const Entry last = keepFirst(area, spare, std::exchange(held, count));
      // A later key that ties with the last one comes after it.
      if (last.key() == 0)
        break;
      threshold = last.key() - 1;
    }
    if (held > std::max(mostCounted, count + count / 4))
      keepFirst(area, spare, std::exchange(held, count));
    return held;
  }

  /// Drops all but the first `count` entries, which stay in order. Returns the greatest of them.
  Entry keepFirst(Entry *area, Entry *spare, int64_t held) const {
    std::copy_n(area, held, spare);
    std::nth_element(spare, spare + count - 1, spare + held);
    const Entry last = spare[count - 1];
    for (int64_t from = 0, to = 0; from < held; ++from) {
      area[to] = area[from];
      to += !(last < area[from]);
    }
    return last;
  }

  /// The entries are in the order of their indices.
  KERF_INLINE static Entry *sortEntries(Entry *area, Entry *spare, int64_t size) {
    if (size > mostCounted)
      return sortByDigits(area, spare, size, 8 * sizeof(Bits));
    for (int64_t i = 0; i < size; ++i) {
      const Entry own = area[i];
      int64_t before = 0;
      for (int64_t other = 0; other < size; ++other)
        before += area[other] < own;
      spare[before] = own;
    }
    return spare;
  }

  /// A stable radix sort by the lowest `bits` bits of the keys. Digits that all keys share are
  /// skipped, so small integers take one pass.
  static Entry *sortByDigits(Entry *area, Entry *spare, int64_t size, int bits) {
    constexpr int digitBits = 8, digits = 1 << digitBits;
    // More entries than this are first dealt out by their highest digit, and then fit the cache.
    constexpr int64_t mostInCache = (1 << 19) / sizeof(Entry);
    uint64_t varying = 0;
    for (int64_t i = 0; i < size; ++i)
      varying |= area[i].key() ^ area[0].key();
    bits = std::min(bits, varying == 0 ? 0 : 64 - __builtin_clzll(varying));

    std::array<int64_t, digits> ends;
    const auto deal = [&](int shift) {
      const Entry *from = area;
      Entry *to = spare;
      ends.fill(0);
      for (int64_t i = 0; i < size; ++i)
        ++ends[from[i].key() >> shift & (digits - 1)];
      int64_t total = 0;
      for (int64_t &end : ends)
        total += std::exchange(end, total);
      for (int64_t i = 0, count = size; i < count; ++i) {
        const Entry entry = from[i];
        to[ends[entry.key() >> shift & (digits - 1)]++] = entry;
      }
      std::swap(area, spare);
    };

    if (size <= mostInCache || bits <= digitBits) {
      for (int shift = 0; shift < bits; shift += digitBits)
        if ((varying >> shift & (digits - 1)) != 0)
          deal(shift);
      return area;
    }
    deal(bits - digitBits);
    int64_t start = 0;
    for (const int64_t end : ends) {
      if (end - start <= mostCounted)
        std::sort(area + start, area + end);
      else if (const Entry *sorted =
                   sortByDigits(area + start, spare + start, end - start, bits - digitBits);
               sorted != area + start)
        std::copy_n(sorted, end - start, area + start);
      start = end;
    }
    return area;
  }
};

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_CALLS_SPANSORTER_H
