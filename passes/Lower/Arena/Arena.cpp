#include "Arena.h"

#include <algorithm>
#include <numeric>

namespace kerf {

int64_t Arena::allocate(int64_t bytes) {
  if (replayed)
    return blocks[(*replayed)++].start;
  const int64_t start = findPlace(bytes);
  living[start] = blocks.size();
  blocks.push_back({start, bytes, blocks.size()});
  peak = std::max(peak, used += bytes);
  return start;
}

int64_t Arena::findPlace(int64_t bytes) {
  auto fit = gapsBySize.lower_bound({bytes, 0});
  if (fit == gapsBySize.end()) {
    int64_t start = takeGapEndingAt(end);
    end = start + bytes;
    return start;
  }
  auto [length, start] = *fit;
  removeGap(start);
  if (length > bytes)
    addGap(start + bytes, length - bytes);
  return start;
}

void Arena::release(int64_t start, int64_t bytes) {
  if (replayed)
    return;
  blocks[living.extract(start).mapped()].death = blocks.size();
  used -= bytes;
  int64_t stop = start + bytes;
  if (gaps.contains(stop))
    stop += removeGap(stop);
  start = takeGapEndingAt(start);
  addGap(start, stop - start);
}

void Arena::addGap(int64_t start, int64_t length) {
  gaps[start] = length;
  gapsBySize.insert({length, start});
}

int64_t Arena::removeGap(int64_t start) {
  int64_t length = gaps.extract(start).mapped();
  gapsBySize.erase({length, start});
  return length;
}

/// The start of that gap, which is removed, or `position` if there is none.
int64_t Arena::takeGapEndingAt(int64_t position) {
  auto after = gaps.lower_bound(position);
  if (after == gaps.begin())
    return position;
  auto [start, length] = *std::prev(after);
  if (start + length != position)
    return position;
  removeGap(start);
  return start;
}

/// The largest block goes first, each to the lowest place that is free for all its life. That takes
/// quadratic time, so it is tried only where it can save something worth having.
std::optional<Arena> Arena::withHindsight() const {
  constexpr int64_t leastSaving = 64 << 20;
  constexpr size_t mostBlocks = 20'000;
  if (end - peak < std::max(end / 25, leastSaving) || blocks.size() - numFixed > mostBlocks)
    return std::nullopt;
  Arena better;
  better.blocks = blocks;
  better.replayed = 0;
  for (size_t index = 0; index < numFixed; ++index)
    better.end = std::max(better.end, blocks[index].start + blocks[index].bytes);
  const int64_t floor = better.end;

  std::vector<size_t> order(blocks.size() - numFixed);
  std::iota(order.begin(), order.end(), numFixed);
  std::ranges::sort(order, {},
                    [&](size_t index) { return std::pair(-blocks[index].bytes, index); });
  std::vector<Block> placed; // By start.
  for (size_t index : order) {
    Block &block = better.blocks[index];
    block.start = floor;
    for (const Block &other : placed) {
      if (other.start >= block.start + block.bytes)
        break;
      if (other.birth < block.death && block.birth < other.death)
        block.start = std::max(block.start, other.start + other.bytes);
    }
    placed.insert(std::ranges::upper_bound(placed, block.start, {}, &Block::start), block);
    better.end = std::max(better.end, block.start + block.bytes);
  }
  return better.end < end ? std::optional(std::move(better)) : std::nullopt;
}

} // namespace kerf
