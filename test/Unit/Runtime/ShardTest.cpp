#include "kerf/Formats/Shard.h"

#include "Files.h"

#include <numeric>

#include <sys/mman.h>
#include <unistd.h>

namespace kerf::rt {
namespace {

Binding matrix(int64_t rows, int64_t columns, RankAxes down, RankAxes across) {
  return {Role::Parameter,
          "w",
          {},
          DType::I32,
          {rows, columns},
          {0, 0},
          {{rows, 0, 1, std::move(down)}, {columns, 1, 1, std::move(across)}},
          0};
}

/// `rank`'s buffer, from an I64 tensor that stores 1, 2, 3, ...
std::vector<int32_t> shardOf(const Binding &binding, int64_t rank, std::vector<int64_t> strides) {
  std::vector<int64_t> stored(*denseBytes(DType::U8, binding.shape));
  std::iota(stored.begin(), stored.end(), 1);
  std::vector<int32_t> buffer(bufferBytes(binding) / 4, -1);
  StoredTensor tensor{DType::I64, binding.shape, std::move(strides),
                      reinterpret_cast<char *>(stored.data())};
  EXPECT_EQ(errorOf(readShard(binding, rank, tensor, reinterpret_cast<char *>(buffer.data()))), "");
  return buffer;
}

TEST(ShardTest, OrdersAGroupByItsAxes) {
  const RankAxes axes = {{1, 2}, {4, 3}};
  std::vector<int64_t> members;
  for (int64_t position = 0; position < groupSize(axes); ++position) {
    members.push_back(groupMember(axes, 7, position));
    EXPECT_EQ(groupPosition(axes, members.back()), position);
  }
  EXPECT_THAT(members, ElementsAre(2, 6, 10, 3, 7, 11));
}

TEST(ShardTest, NestedAxesCutThePreviousBlock) {
  std::vector<int64_t> firsts, counts;
  for (int64_t rank = 0; rank < 6; ++rank) {
    Block block = blockOf({97, 0, 1, {{3, 2}, {1, 3}}}, rank);
    EXPECT_EQ(block.padded, 17);
    firsts.push_back(block.first);
    counts.push_back(block.count);
  }
  EXPECT_THAT(firsts, ElementsAre(0, 17, 34, 49, 66, 83));
  EXPECT_THAT(counts, ElementsAre(17, 17, 15, 17, 17, 14));
}

TEST(ShardTest, PadsWithZeros) {
  Binding binding = matrix(3, 3, {{2, 2}}, {{1, 2}});
  EXPECT_THAT(shardOf(binding, 0, {3, 1}), ElementsAre(1, 2, 4, 5));
  EXPECT_THAT(shardOf(binding, 1, {3, 1}), ElementsAre(3, 0, 6, 0));
  EXPECT_THAT(shardOf(binding, 3, {3, 1}), ElementsAre(9, 0, 0, 0));
  EXPECT_THAT(shardOf(binding, 2, {1, 3}), ElementsAre(3, 6, 0, 0));
  EXPECT_THAT(shardOf(matrix(1, 2, {{1, 4}}, {}), 3, {2, 1}), ElementsAre(0, 0));
}

TEST(ShardTest, ReadsASliceThatIsSplitIntoFactors) {
  // The middle third of a fused vector, as 3 heads of 2.
  Binding heads{Role::Parameter, "qkv", {}, DType::I32, {18}, {6}, {}, 0};
  heads.dims = {{3, 0, 2, {{1, 2}}}, {2, 0, 1, {}}};
  EXPECT_THAT(shardOf(heads, 0, {1}), ElementsAre(7, 8, 9, 10));
  EXPECT_THAT(shardOf(heads, 1, {1}), ElementsAre(11, 12, 0, 0));
}

TEST(ShardTest, FirstReplicasHoldEveryElementOnce) {
  for (int64_t rows = 1; rows < 15; ++rows) {
    for (int64_t columns = 1; columns < 6; ++columns) {
      Binding binding = matrix(rows, columns, {{1, 2}, {8, 3}}, {{4, 2}});
      std::vector<int> seen(rows * columns + 1);
      for (int64_t rank = 0; rank < 24; ++rank)
        for (int32_t value : shardOf(binding, rank, {columns, 1}))
          seen.at(value) += isFirstReplica(binding, rank);
      EXPECT_THAT(std::vector(seen.begin() + 1, seen.end()), testing::Each(1));
    }
  }
}

TEST(ShardTest, TouchesOnlyItsOwnPages) {
  // Two rows of three pages, of which only the middle ones can be read.
  const int64_t page = sysconf(_SC_PAGESIZE), width = page / 4;
  void *mapping = mmap(nullptr, 6 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(mapping, MAP_FAILED);
  auto *stored = static_cast<int32_t *>(mapping);
  for (int64_t own : {1, 4}) {
    ASSERT_EQ(mprotect(stored + own * width, page, PROT_READ | PROT_WRITE), 0);
    std::fill_n(stored + own * width, width, 7);
  }
  Binding binding = matrix(2, 3 * width, {}, {{1, 3}});
  std::vector<int32_t> buffer(2 * width);
  StoredTensor tensor{DType::I32, binding.shape, {3 * width, 1}, static_cast<char *>(mapping)};
  EXPECT_EQ(errorOf(readShard(binding, 1, tensor, reinterpret_cast<char *>(buffer.data()))), "");
  EXPECT_THAT(buffer, testing::Each(7));
  munmap(mapping, 6 * page);
}

} // namespace
} // namespace kerf::rt
