#include "Arena.h"

#include <gmock/gmock.h>

#include <random>

namespace kerf {
namespace {

constexpr int64_t mebibyte = 1 << 20;

/// The first block leaves a gap that is too small for the last. Returns the fixed block's place.
int64_t leaveAGap(Arena &arena, int64_t unit) {
  const int64_t fixed = arena.allocate(unit);
  arena.fixPlaces();
  const int64_t first = arena.allocate(2 * unit);
  arena.allocate(unit);
  arena.release(first, 2 * unit);
  arena.allocate(3 * unit);
  return fixed;
}

TEST(ArenaTest, HindsightClosesALargeGap) {
  Arena arena;
  leaveAGap(arena, 100 * mebibyte);
  EXPECT_EQ(arena.size(), 700 * mebibyte);
  Arena better = arena.withHindsight().value_or(arena);
  EXPECT_EQ(leaveAGap(better, 100 * mebibyte), 0);
  EXPECT_EQ(better.size(), 500 * mebibyte);
}

TEST(ArenaTest, ASmallGapStays) {
  Arena arena;
  leaveAGap(arena, mebibyte);
  EXPECT_FALSE(arena.withHindsight());
}

void expectNoOverlap(Arena &arena, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::pair<int64_t, int64_t>> living;
  for (int call = 0; call < 200; ++call) {
    if (call == 3)
      arena.fixPlaces();
    if (call >= 3 && !living.empty() && random() % 2 == 0) {
      std::swap(living[random() % living.size()], living.back());
      arena.release(living.back().first, living.back().second);
      living.pop_back();
      continue;
    }
    const int64_t bytes = int64_t(1 + random() % 500) * mebibyte, start = arena.allocate(bytes);
    ASSERT_LE(start + bytes, arena.size());
    for (auto [other, length] : living)
      ASSERT_TRUE(start >= other + length || other >= start + bytes) << "seed " << seed;
    living.emplace_back(start, bytes);
  }
}

TEST(ArenaTest, BlocksThatLiveTogetherNeverOverlap) {
  int improved = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    Arena arena;
    expectNoOverlap(arena, seed);
    if (std::optional<Arena> better = arena.withHindsight()) {
      expectNoOverlap(*better, seed);
      EXPECT_LT(better->size(), arena.size());
      ++improved;
    }
  }
  EXPECT_GT(improved, 3);
}

} // namespace
} // namespace kerf
