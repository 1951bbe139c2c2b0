// kerf's own kernels on tensor cores, against the formulas in double precision.

#include "AttentionLayer.h"

namespace kerf {
namespace {

using rt::DType;

class TensorAttentionTest : public EmulatedTest {
protected:
  /// One sequence, and two heads that share their keys.
  static void expectRight(LayerShape shape, DType dtype = DType::BF16) {
    shape.dtype = dtype;
    shape.sequences = shape.keyHeads = 1;
    shape.group = 2;
    expectAsItIs(shape);
  }

  static void expectAsItIs(const LayerShape &shape) {
    AttentionLayer layer(shape);
    ASSERT_EQ(messageOf(layer.arena.run(layer.program())), "ok");
    layer.expectRight(4);
  }
};

TEST_F(TensorAttentionTest, DropsTheWeightsThatTheHashNames) {
  for (DType dtype : {DType::BF16, DType::F16})
    expectRight({.queries = 70, .keys = 70, .dropout = 0.3}, dtype);
  expectRight({.queries = 20, .keys = 133, .headSize = 72, .causal = false, .dropout = 0.1});
  expectRight({.queries = 35, .keys = 35, .valueSize = 136, .dropout = 0.5});
}

TEST_F(TensorAttentionTest, DropsNothingOrEverything) {
  expectRight({.dropout = 1e-9});
  expectRight({.dropout = 1});
}

TEST_F(TensorAttentionTest, TakesMasksOfEveryTypeAndExtent) {
  for (bool adds : {false, true})
    for (const char *dims : {"bkgst", "bt", "s", "gts", "ts", ""})
      expectAsItIs({.dtype = DType::BF16, .causal = false, .mask = LayerMask{dims, adds}});
}

TEST_F(TensorAttentionTest, MasksAcrossTilesOfEverySize) {
  for (int64_t size : {8, 72, 136})
    for (const char *dims : {"st", "t"})
      expectRight({.queries = 67, .keys = 70, .headSize = size, .mask = LayerMask{dims, true}},
                  DType::F16);
}

TEST_F(TensorAttentionTest, ARowOfTheLowestNumberWeighsItsKeysEqually) {
  expectRight({.queries = 70, .keys = 70, .dropout = 0.2, .mask = LayerMask{"st", true, true}});
}

TEST_F(TensorAttentionTest, SkipsOnlyTheTilesOutsideItsWindow) {
  for (int64_t window : {1, 64, 70})
    expectRight({.queries = 200, .keys = 200, .window = window});
  expectRight({.queries = 140, .keys = 20, .headSize = 72, .window = 9});
  expectRight({.queries = 20, .keys = 140, .window = INT64_MAX});
}

TEST_F(TensorAttentionTest, ComputesAMissingLogSumExp) {
  expectRight({.queries = 70, .keys = 140, .causal = false, .keepsLogSumExp = false});
}

TEST_F(TensorAttentionTest, CountsASinkButNeverDropsIt) {
  expectRight({.queries = 70, .keys = 70, .dropout = 0.3, .sinks = true}, DType::F16);
  expectRight({.headSize = 72, .keepsLogSumExp = false, .mask = LayerMask{"s"}, .sinks = true});
}

TEST_F(TensorAttentionTest, KeepsDocumentsApart) {
  auto documents = [](int64_t, int64_t query) {
    return query < 3     ? std::pair(0L, 3L)
           : query < 200 ? std::pair(3L, 200L)
                         : std::pair(200L, 270L);
  };
  expectRight({.queries = 270, .keys = 270, .dropout = 0.2, .keyRange = documents});
  expectRight(
      {.queries = 270, .keys = 270, .headSize = 72, .causal = false, .keyRange = documents});
  expectRight({.queries = 270, .keys = 270, .window = 90, .keyRange = documents}, DType::F32);
}

TEST_F(TensorAttentionTest, TakesKeyRangesInAnyOrderAndOfAnyExtent) {
  auto ranges = [](int64_t entry, int64_t query) {
    const int64_t begin = (query / 20 * 70 + entry * 31) % 170 - 10;
    return std::pair(begin, query % 7 == 2 ? begin - 1 : begin + 50);
  };
  for (DType dtype : {DType::F16, DType::F32})
    expectRight({.queries = 75, .keys = 150, .causal = false, .keyRange = ranges}, dtype);
  expectRight({.queries = 40,
               .keys = 150,
               .valueSize = 136,
               .causal = false,
               .keepsLogSumExp = false,
               .mask = LayerMask{"t", true},
               .sinks = true,
               .keyRange = ranges});
}

TEST_F(TensorAttentionTest, CapsItsScores) {
  expectRight({.queries = 70, .keys = 70, .sharpness = 6, .softCap = 1.5}, DType::F16);
  expectRight({.sharpness = -6, .mask = LayerMask{"st", true}, .sinks = true, .softCap = 2});
}

TEST_F(TensorAttentionTest, TakesAnyScale) {
  for (double sharpness : {0.0, -2.0, 60.0})
    expectRight({.queries = 70, .keys = 70, .sharpness = sharpness}, DType::F16);
}

TEST_F(TensorAttentionTest, TakesRowsOfAnyAlignment) {
  expectRight({.queries = 70, .keys = 70, .headSize = 7, .valueSize = 131, .skew = 3});
}

TEST_F(TensorAttentionTest, SumsOverAnyBatchDimensions) {
  for (const char *order : {"gbk", "bgk"})
    expectAsItIs({.dtype = DType::BF16, .order = order, .dropout = 0.2, .mask = LayerMask{"gst"}});
}

} // namespace
} // namespace kerf
