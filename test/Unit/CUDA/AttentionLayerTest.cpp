#include "AttentionLayer.h"

namespace kerf {
namespace {

using rt::DType;

class AttentionLayerTest : public EmulatedTest {
protected:
  static void expectRight(const LayerShape &shape) {
    AttentionLayer layer(shape);
    ASSERT_EQ(messageOf(layer.arena.run(layer.program())), "ok");
    layer.expectRight();
  }
};

TEST_F(AttentionLayerTest, TheLogSumExpAndTheGroupsSumsAreEachOptional) {
  for (bool keepsLogSumExp : {false, true})
    for (bool sumsGroups : {false, true})
      expectRight({.keepsLogSumExp = keepsLogSumExp, .sumsGroups = sumsGroups});
}

TEST_F(AttentionLayerTest, SumsOverAnyBatchDimensions) {
  for (const char *order : {"gbk", "bgk", "kgb"})
    expectRight({.order = order});
  expectRight({.order = "hbgk", .group = 2, .outerGroup = 2});
  expectRight({.order = "g", .sequences = 1, .keyHeads = 1});
  expectRight({.order = "", .sequences = 1, .keyHeads = 1, .group = 1});
}

TEST_F(AttentionLayerTest, SumsAcrossTilesOfEverySize) {
  for (auto [length, size] : {std::pair{70, 4}, {35, 68}, {18, 132}})
    expectRight({.dtype = DType::BF16,
                 .sequences = 1,
                 .keyHeads = 1,
                 .group = 2,
                 .queries = length,
                 .keys = length,
                 .headSize = size});
}

TEST_F(AttentionLayerTest, AQueryThatSeesNoKeyHasALogSumExpOfMinusInfinity) {
  expectRight({.queries = 12, .keys = 4, .window = 3});
}

TEST_F(AttentionLayerTest, TheGradientReadsTheLogSumExp) {
  AttentionLayer layer({.order = "", .sequences = 1, .keyHeads = 1, .group = 1, .queries = 1});
  ASSERT_EQ(messageOf(layer.arena.runAlone(layer.grad.forward)), "ok");
  const int64_t offset = layer.grad.forward.logSumExp.value().offset;
  layer.arena.set(DType::F32, offset, 0, layer.arena.get(DType::F32, offset, 0) + std::log(2));
  ASSERT_EQ(messageOf(layer.arena.runAlone(layer.grad)), "ok");
  // The only key that the query sees now weighs a half.
  EXPECT_NEAR(layer.arena.get(DType::F32, layer.grad.valueGrad.offset, 0),
              layer.arena.get(DType::F32, layer.grad.outGrad.offset, 0) / 2, 1e-6);
}

TEST_F(AttentionLayerTest, ARowOfTheLowestFloatStillWeighsItsKeysEqually) {
  AttentionLayer layer(
      {.order = "", .sequences = 1, .keyHeads = 1, .group = 1, .queries = 1, .causal = false});
  const int64_t mask = layer.arena.add(DType::F32, 1);
  layer.arena.set(DType::F32, mask, 0, std::numeric_limits<float>::lowest());
  layer.grad.forward.mask = {mask, {0, 0}};
  layer.grad.forward.maskType = DType::F32;
  ASSERT_EQ(messageOf(layer.arena.run(layer.program())), "ok");
  EXPECT_NEAR(layer.arena.get(DType::F32, layer.grad.valueGrad.offset, 0),
              layer.arena.get(DType::F32, layer.grad.outGrad.offset, 0) / 9, 1e-6);
}

} // namespace
} // namespace kerf
