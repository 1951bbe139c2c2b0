#include "Arena.h"
#include "EachVectorWidth.h"
#include "Files.h"
#include "RunAlone.h"

#include <cmath>

namespace kerf::rt {
namespace {

class AttentionTest : public testing::TestWithParam<DType> {
protected:
  int64_t keyHeads = 2, group = 2, headSize = 6, valueSize = 3;

  /// Each key head serves `group` query heads, and the heads of a position lie side by side.
  void prepare(int64_t queries, int64_t keys) {
    auto perQuery = [&](int64_t size) {
      return arena.add(type, {keyHeads, group, queries, size},
                       {group * size, size, keyHeads * group * size, 1});
    };
    auto perKey = [&](int64_t size) {
      return arena.add(type, {keyHeads, group, keys, size}, {size, 0, keyHeads * size, 1});
    };
    op = {type,
          {keyHeads, group},
          queries,
          keys,
          headSize,
          valueSize,
          perQuery(headSize),
          perKey(headSize),
          perKey(valueSize),
          perQuery(valueSize)};
    op.scale = 0.4;
    op.logSumExp =
        arena.add(DType::F32, {keyHeads, group, queries, 1}, {group, 1, keyHeads * group, 1});
  }

  void addMask(DType maskType) {
    op.maskType = maskType;
    op.mask = arena.add(maskType, {keyHeads, group, op.queries, op.keys}, {0, 0, op.keys, 1});
  }

  void startAt(int64_t position) {
    op.causal = true;
    op.firstPosition = arena.add(DType::I64, 1);
    arena.set(DType::I64, *op.firstPosition, 0, position);
  }

  /// Each key head has a range, which moves on by one key from each query to the next.
  void addRanges(const std::vector<std::pair<int64_t, int64_t>> &ranges) {
    for (auto *bound : {&op.keyBegins, &op.keyEnds})
      *bound = arena.add(DType::I32, {keyHeads, group, op.queries, 1}, {op.queries, 0, 1, 1});
    for (int64_t at = 0; at < keyHeads * op.queries; ++at) {
      const auto [begin, end] = ranges[at / op.queries];
      arena.set(DType::I32, op.keyBegins->offset, at, begin + at % op.queries);
      arena.set(DType::I32, op.keyEnds->offset, at, end + at % op.queries);
    }
  }

  /// The output, and then the sum of the exponentials.
  std::vector<double> reference(int64_t head, int64_t member, int64_t query) const {
    double position = query + (op.firstPosition ? arena.get(DType::I64, *op.firstPosition, 0) : 0);
    std::vector<double> sums(valueSize);
    auto ofQuery = [&](DType dtype, const std::optional<Strided> &view, double otherwise) {
      return view ? arena.get(dtype, *view, {head, member, query, 0}) : otherwise;
    };
    double total = std::exp(ofQuery(DType::F32, op.sinks, -INFINITY));
    for (int64_t key = 0; key < op.keys; ++key) {
      double score = op.mask ? arena.get(op.maskType, *op.mask, {head, member, query, key}) : 0;
      if (op.mask && op.maskType == DType::Bool)
        score = std::log(score);
      if (score == -INFINITY || (op.causal && key > position) ||
          (op.window != 0 && position - key >= op.window) ||
          key < ofQuery(DType::I32, op.keyBegins, 0) ||
          key >= ofQuery(DType::I32, op.keyEnds, op.keys))
        continue;
      double product = 0;
      for (int64_t d = 0; d < headSize; ++d)
        product += op.scale * arena.get(type, op.query, {head, member, query, d}) *
                   arena.get(type, op.key, {head, member, key, d});
      score += op.softCap > 0 ? op.softCap * std::tanh(product / op.softCap) : product;
      total += std::exp(score);
      for (int64_t e = 0; e < valueSize; ++e)
        sums[e] += std::exp(score) * arena.get(type, op.value, {head, member, key, e});
    }
    for (double &sum : sums)
      sum = total == 0 ? 0 : sum / total;
    sums.push_back(total);
    return sums;
  }

  void expectReference() {
    ASSERT_EQ(errorOf(runAlone({op}, arena)), "");
    const double rounding = type == DType::BF16 ? 0x1p-8 : type == DType::F16 ? 0x1p-11 : 0;
    for (int64_t at = 0; at < keyHeads * group * op.queries; ++at) {
      int64_t head = at % keyHeads, member = at / keyHeads % group, query = at / keyHeads / group;
      std::vector<double> expected = reference(head, member, query);
      for (int64_t e = 0; e < valueSize; ++e)
        ASSERT_NEAR(arena.get(type, op.out, {head, member, query, e}), expected[e],
                    2e-5 + rounding * std::abs(expected[e]))
            << "query " << query << " of " << op.queries << ", window " << op.window;
      const double log = arena.get(DType::F32, *op.logSumExp, {head, member, query, 0});
      if (expected.back() == 0)
        ASSERT_EQ(log, -INFINITY);
      else
        ASSERT_NEAR(log, std::log(expected.back()), 1e-4);
    }
  }

  const DType type = GetParam();
  Arena arena;
  Attention op{};
};

TEST_P(AttentionTest, CrossesTilesOfQueriesAndKeys) {
  for (auto [queries, keys] : {std::pair{1, 1}, {3, 9}, {66, 20}, {2, 515}, {9, 515}}) {
    prepare(queries, keys);
    expectReference();
    op.causal = true;
    expectReference();
  }
}

TEST_P(AttentionTest, SlidesAWindowFromTheFirstPosition) {
  for (int64_t window : {0, 1, 5, 260}) {
    prepare(66, 300);
    startAt(234);
    op.window = window;
    expectReference();
  }
}

TEST_P(AttentionTest, AppliesBothKindsOfMask) {
  for (auto [maskType, queries] :
       {std::pair{DType::Bool, 5}, {type, 5}, {DType::Bool, 9}, {type, 9}}) {
    prepare(queries, 270);
    addMask(maskType);
    expectReference();
    op.mask->strides = {op.keys, 0, 0, 1};
    expectReference();
    op.mask->strides = {0, 1, 2, 4};
    startAt(100);
    expectReference();
  }
}

TEST_P(AttentionTest, GivesZerosWhereAQuerySeesNoKey) {
  for (auto [maskType, queries] :
       {std::pair{DType::Bool, 2}, {type, 2}, {DType::Bool, 9}, {type, 9}}) {
    prepare(queries, 270);
    addMask(maskType);
    // The second query sees nothing in its first tile of keys.
    for (int64_t i = 0; i < 270 + 260; ++i)
      arena.set(maskType, op.mask->offset, i, maskType == DType::Bool ? 0 : -INFINITY);
    expectReference();
    EXPECT_EQ(arena.get(type, op.out, {1, 1, 0, 2}), 0);
  }
  prepare(70, 4);
  startAt(2);
  op.window = 2;
  expectReference();
  EXPECT_EQ(arena.get(type, op.out, {1, 1, 69, 2}), 0);
}

TEST_P(AttentionTest, HidesTheNaNsOfHiddenKeys) {
  for (int64_t queries : {4, 9}) {
    prepare(queries, 9);
    addMask(DType::Bool);
    op.mask->strides = {0, 0, 0, 1};
    arena.set(DType::Bool, op.mask->offset, 3, 0);
    arena.set(type, op.key.offset, 3 * op.key.strides[2], NAN);
    arena.set(type, op.value.offset, 3 * op.value.strides[2], NAN);
    expectReference();
  }
}

TEST_P(AttentionTest, SurvivesScoresThatWouldOverflow) {
  for (int64_t queries : {3, 9}) {
    prepare(queries, 300);
    op.scale = 16;
    expectReference();
  }
}

TEST_P(AttentionTest, DecodesWithinEachRange) {
  keyHeads = 5;
  for (int64_t queries : {1, 3}) {
    prepare(queries, 400);
    addRanges({{0, 1}, {7, 300}, {90, 90}, {-5, 999}, {300, 20}});
    for (const Strided &view : {op.key, op.value})
      for (int64_t key : {6, 302})
        arena.set(type, view.offset, view.strides[0] + key * view.strides[2], NAN);
    expectReference();
    op.softCap = 1.5;
    op.sinks = arena.add(DType::F32, {keyHeads, group, queries, 1}, {group, 1, 0, 1});
    addMask(DType::Bool);
    expectReference();
  }
}

TEST_P(AttentionTest, DecodesGroupsOfAnySizeAndOrder) {
  group = 35;
  prepare(1, 130);
  expectReference();
  // With this many heads, a part has several tiles.
  keyHeads = 24, group = 1;
  prepare(1, 400);
  expectReference();
  keyHeads = group = 3;
  prepare(2, 130);
  for (Strided *view : {&op.key, &op.value})
    std::swap(view->strides[0], view->strides[1]);
  expectReference();
  std::swap(op.value.strides[0], op.value.strides[1]);
  expectReference();
}

TEST_P(AttentionTest, DecodesOnVectorsOfEveryWidth) {
  headSize = 40, valueSize = 83;
  forEachVectorWidth([&] {
    prepare(1, 140);
    addMask(type);
    expectReference();
  });
}

TEST_P(AttentionTest, RunsOnVectorsOfEveryWidth) {
  forEachVectorWidth([&] {
    prepare(37, 140);
    addMask(type);
    startAt(100);
    expectReference();
  });
}

INSTANTIATE_TEST_SUITE_P(Floats, AttentionTest,
                         testing::Values(DType::F16, DType::BF16, DType::F32),
                         [](const auto &info) { return std::string(dtypeName(info.param)); });

} // namespace
} // namespace kerf::rt
