// Attention for a few queries, against the formulas in double precision. Each layer's gradient runs
// too, and reads the logSumExp that these kernels wrote.

#include "AttentionLayer.h"
#include "KeySplit.h"

#include "kerf/Runtime/AttentionCalls.h"

namespace kerf {
namespace {

using rt::DType;
using namespace rt::attention;

class SplitAttentionTest : public EmulatedTest {
protected:
  static LayerShape decoding(LayerShape shape) {
    shape.queries = shape.queries > KeySplit::mostQueries ? 1 : shape.queries;
    shape.causal = shape.window > 0;
    shape.keyHeads = 1;
    return shape;
  }

  /// The second step replays a graph.
  static void expectRight(const LayerShape &shape, int parts) {
    AttentionLayer layer(decoding(shape));
    ASSERT_TRUE(splitsKeys({layer.grad.forward}));
    EXPECT_EQ(keySplitOf({layer.grad.forward}).parts, parts);
    ASSERT_EQ(messageOf(layer.arena.run(layer.program(), 2)), "ok");
    layer.expectRight(4);
  }
};

TEST_F(SplitAttentionTest, TakesEveryTypeAndHeadSize) {
  for (auto [dtype, size] : {std::pair{DType::F32, 72}, {DType::BF16, 64}, {DType::F16, 256}})
    expectRight({.dtype = dtype, .sequences = 1, .keys = 70, .headSize = size, .valueSize = size},
                2);
}

TEST_F(SplitAttentionTest, TakesRowsOfAnyAlignment) {
  expectRight({.dtype = DType::F16, .keys = 70, .headSize = 7, .valueSize = 67, .skew = 3}, 2);
}

TEST_F(SplitAttentionTest, FinishesInOneKernelIfThereIsOnePart) {
  expectRight({.keys = 64, .valueSize = 70, .sinks = true}, 1);
}

TEST_F(SplitAttentionTest, KeepsToRangesOfAnyExtent) {
  auto ranges = [](int64_t entry, int64_t query) {
    const std::pair<int64_t, int64_t> all[] = {{0, 1}, {7, 590}, {90, 90}, {-5, 999}, {300, 20}};
    return std::pair(all[entry / 2].first + query, all[entry / 2].second + query);
  };
  expectRight({.sequences = 5, .group = 2, .queries = 2, .keys = 600, .keyRange = ranges}, 10);
}

TEST_F(SplitAttentionTest, AppliesMasksSinksAndTheSoftCap) {
  for (const LayerMask &mask : {LayerMask{"bst"}, {"gt", true}, {"s"}})
    expectRight({.queries = 4, .keys = 140, .mask = mask, .sinks = true, .softCap = 1.5}, 3);
  expectRight({.queries = 4, .keys = 140, .mask = LayerMask{"s"}}, 3);
  expectRight({.queries = 4, .keys = 140, .window = 2}, 3);
}

TEST_F(SplitAttentionTest, TakesGroupsOfAnySizeAndOrder) {
  expectRight({.order = "gbk", .group = 7, .queries = 3, .keys = 70}, 2);
}

TEST_F(SplitAttentionTest, GivesAPartSeveralTilesAndReadsNoKeyOutsideTheRange) {
  constexpr int64_t keys = 8400, begin = 3, end = 8390;
  HostArena arena;
  rt::Attention op = {DType::F32, {}, 1, keys, 1, 1};
  for (auto [view, rows] : {std::pair{&op.query, 1L}, {&op.key, keys}, {&op.value, keys}})
    *view = {arena.addRandom(DType::F32, rows), {1, 1}};
  op.out = {arena.add(DType::F32, 1), {1, 1}};
  op.scale = 5;
  for (auto [bound, key] : {std::pair{&op.keyBegins, begin}, {&op.keyEnds, end}}) {
    *bound = {arena.add(DType::I32, 1), {1, 1}};
    arena.set(DType::I32, (*bound)->offset, 0, key);
  }
  for (int64_t key : {begin - 1, end})
    arena.set(DType::F32, op.value.offset, key, NAN);
  ASSERT_EQ(keySplitOf({op}).parts, 128);
  ASSERT_EQ(messageOf(arena.runAlone(op)), "ok");

  auto at = [&](const rt::Strided &view, int64_t row) {
    return arena.get(DType::F32, view.offset, row);
  };
  double sum = 0, total = 0;
  for (int64_t key = begin; key < end; ++key) {
    const double weight = std::exp(op.scale * at(op.query, 0) * at(op.key, key));
    total += weight;
    sum += weight * at(op.value, key);
  }
  EXPECT_NEAR(at(op.out, 0), sum / total, 1e-6);
}

TEST_F(SplitAttentionTest, NeedsASmallWorkspaceWhateverTheShape) {
  for (int64_t sequences : {1, 4, 100, 256, 257, 100'000}) {
    rt::Attention op = {DType::F32, {sequences, 4}, 4, 1 << 20, 256, 256};
    op.key = op.value = {0, {1 << 28, 0, 256, 1}};
    const int64_t bytes = workspaceBytes({op}, 0);
    EXPECT_LT(bytes, 9'000'000);
    EXPECT_EQ(bytes > 0, sequences <= 256);
  }
}

} // namespace
} // namespace kerf
