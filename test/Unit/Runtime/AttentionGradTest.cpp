#include "Files.h"
#include "RunAlone.h"

#ifndef KERF_TEST_ON_EMULATOR
#include "EachVectorWidth.h"
#endif

#include <cmath>
#include <numeric>

namespace kerf::rt {
namespace {

struct Case {
  DType dtype = DType::F32;
  int64_t queries = 5, keys = 7, headSize = 8, valueSize = 4;
  bool causal = false;
  int64_t window = 0;
  std::optional<DType> maskType;
  double hidden = -INFINITY; ///< What an additive mask holds for the keys that it hides.
  int64_t skew = 0;          ///< How many elements into its buffer each operand starts.
  double scale = 0.25;
  bool logSumExp = false;  ///< The forward pass has kept it.
  bool sumsGroups = false; ///< The heads that share keys share their gradients too.
  bool sinks = false;
  double softCap = 0;
  /// The keys that a query may see, from the first up to the second.
  std::pair<int64_t, int64_t> (*keyRange)(int64_t query) = nullptr;
};

using Rows = std::vector<std::vector<double>>;

double dot(const std::vector<double> &a, const std::vector<double> &b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void addScaled(std::vector<double> &sum, double factor, const std::vector<double> &row) {
  for (size_t i = 0; factor != 0 && i < sum.size(); ++i)
    sum[i] += factor * row[i];
}

class AttentionGradTest : public testing::Test {
protected:
  static constexpr int64_t heads = 4;

  /// Two key heads, each shared by two query heads. The heads of a position lie side by side, and
  /// in the gradients they do not.
  void prepare(const Case &given) {
    c = given;
    arena = Arena();
    auto view = [&](int64_t rows, int64_t columns, std::vector<int64_t> strides) {
      const int64_t offset = arena.add(c.dtype, heads * rows * columns + c.skew);
      return Strided{offset + c.skew * byteWidth(c.dtype), std::move(strides)};
    };
    auto perQuery = [&](int64_t size) {
      return view(c.queries, size, {2 * size, size, 4 * size, 1});
    };
    auto perKey = [&](int64_t size) { return view(c.keys, size, {size, 0, 2 * size, 1}); };
    auto dense = [&](int64_t rows, int64_t size) {
      return view(rows, size, {2 * rows * size, rows * size, size, 1});
    };
    grad = {.forward = {.dtype = c.dtype,
                        .batch = {2, 2},
                        .queries = c.queries,
                        .keys = c.keys,
                        .headSize = c.headSize,
                        .valueSize = c.valueSize,
                        .query = perQuery(c.headSize),
                        .key = perKey(c.headSize),
                        .value = perKey(c.valueSize),
                        .out = perQuery(c.valueSize),
                        .scale = c.scale,
                        .causal = c.causal,
                        .window = c.window},
            .outGrad = dense(c.queries, c.valueSize),
            .queryGrad = dense(c.queries, c.headSize),
            .keyGrad = dense(c.keys, c.headSize),
            .valueGrad = dense(c.keys, c.valueSize),
            .scratch = arena.add(DType::F32, 2 * heads * c.queries)};
    if (c.logSumExp)
      grad.forward.logSumExp = arena.add(DType::F32, {2, 2, c.queries, 1}, {2, 1, heads, 1});
    grad.forward.softCap = c.softCap;
    if (c.sinks) {
      grad.forward.sinks = arena.add(DType::F32, {2, 2, c.queries, 1}, {2, 1, 0, 1});
      grad.sinksGrad = arena.add(DType::F32, {2, 2, c.queries, 1}, {2, 1, heads, 1});
    }
    if (c.keyRange) {
      const int64_t offset = arena.add(DType::I32, 2 * c.queries);
      for (int64_t s = 0; s < c.queries; ++s) {
        arena.set(DType::I32, offset, 2 * s, double(c.keyRange(s).first));
        arena.set(DType::I32, offset, 2 * s + 1, double(c.keyRange(s).second));
      }
      grad.forward.keyBegins = {offset, {0, 0, 2, 1}};
      grad.forward.keyEnds = {offset + 4, {0, 0, 2, 1}};
    }
    if (c.sumsGroups) {
      // Column slices of one buffer, as the gradient of a joined projection is.
      const int64_t width = 2 * (c.headSize + c.valueSize);
      const int64_t offset = arena.add(c.dtype, c.keys * width);
      grad.keyGrad = {offset, {c.headSize, 0, width, 1}};
      grad.valueGrad = {offset + 2 * c.headSize * byteWidth(c.dtype), {c.valueSize, 0, width, 1}};
    }
    if (!c.maskType)
      return;
    // Stored transposed. It hides some keys from each query, key 3 from all, and all from query 2.
    const int64_t size = c.queries * c.keys, offset = arena.add(*c.maskType, 2 * size);
    for (int64_t i = 0; i < 2 * size; ++i)
      if (i % 5 == 0 || i % c.queries == 2 || i % size / c.queries == 3)
        arena.set(*c.maskType, offset, i, c.maskType == DType::Bool ? 0 : c.hidden);
    grad.forward.mask = {offset, {size, 0, 1, c.queries}};
    grad.forward.maskType = *c.maskType;
  }

  static int64_t indexOf(const Strided &view, int64_t head, int64_t row, int64_t column) {
    return head / 2 * view.strides[0] + head % 2 * view.strides[1] + row * view.strides[2] +
           column * view.strides[3];
  }

  Rows read(const Strided &view, DType dtype, int64_t head, int64_t rows, int64_t columns) const {
    Rows result(rows, std::vector<double>(columns));
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t i = 0; i < columns; ++i)
        result[row][i] = arena.get(dtype, view.offset, indexOf(view, head, row, i));
    return result;
  }

  double capped(double score) const {
    return c.softCap == 0 ? score : c.softCap * std::tanh(score / c.softCap);
  }

  /// The last weight is the sink's. Also writes the query's `logSumExp`.
  std::vector<double> softmax(int64_t head, int64_t s, const Rows &query, const Rows &key,
                              const Rows &mask) {
    std::vector<double> weights(c.keys + 1, -INFINITY);
    if (const std::optional<Strided> &sinks = grad.forward.sinks)
      weights.back() = arena.get(DType::F32, sinks->offset, head);
    const auto [begin, end] = c.keyRange ? c.keyRange(s) : std::pair(0L, c.keys);
    for (int64_t t = std::max(begin, 0L); t < std::min(end, c.keys); ++t) {
      const double bias = !c.maskType                 ? 0
                          : c.maskType == DType::Bool ? std::log(mask[s][t])
                                                      : mask[s][t];
      if (bias != -INFINITY && (!c.causal || t <= s) && (c.window == 0 || s - t < c.window))
        weights[t] = capped(c.scale * dot(query[s], key[t])) + bias;
    }
    const double peak = std::ranges::max(weights);
    double total = 0;
    for (double &weight : weights)
      total += weight = peak == -INFINITY ? 0 : std::exp(weight - peak);
    for (double &weight : weights)
      weight = total == 0 ? 0 : weight / total;
    if (const std::optional<Strided> &logs = grad.forward.logSumExp)
      arena.set(DType::F32, logs->offset, indexOf(*logs, head, s, 0), peak + std::log(total));
    return weights;
  }

  struct Gradients {
    Rows query, key, value, sinks = {};
  };

  /// Writes the head's output, which the instruction reads, and returns its gradients.
  Gradients differentiate(int64_t head) {
    const Attention &op = grad.forward;
    const Rows query = read(op.query, c.dtype, head, c.queries, c.headSize);
    const Rows key = read(op.key, c.dtype, head, c.keys, c.headSize);
    const Rows value = read(op.value, c.dtype, head, c.keys, c.valueSize);
    const Rows outGrad = read(grad.outGrad, c.dtype, head, c.queries, c.valueSize);
    const Rows mask = op.mask ? read(*op.mask, op.maskType, head, c.queries, c.keys) : Rows();
    Gradients sums = {Rows(c.queries, std::vector<double>(c.headSize)),
                      Rows(c.keys, std::vector<double>(c.headSize)),
                      Rows(c.keys, std::vector<double>(c.valueSize))};
    for (int64_t s = 0; s < c.queries; ++s) {
      const std::vector<double> weights = softmax(head, s, query, key, mask);
      std::vector<double> out(c.valueSize);
      for (int64_t t = 0; t < c.keys; ++t)
        addScaled(out, weights[t], value[t]);
      for (int64_t e = 0; e < c.valueSize; ++e)
        arena.set(c.dtype, op.out.offset, indexOf(op.out, head, s, e),
                  out[e] = roundedTo(c.dtype, out[e]));
      const double mean = dot(outGrad[s], out);
      sums.sinks.push_back({-weights.back() * mean});
      for (int64_t t = 0; t < c.keys; ++t) {
        if (weights[t] == 0)
          continue;
        double scoreGrad = weights[t] * (dot(outGrad[s], value[t]) - mean);
        if (c.softCap != 0)
          scoreGrad /= std::pow(std::cosh(c.scale * dot(query[s], key[t]) / c.softCap), 2);
        addScaled(sums.query[s], c.scale * scoreGrad, key[t]);
        addScaled(sums.key[t], c.scale * scoreGrad, query[s]);
        addScaled(sums.value[t], weights[t], outGrad[s]);
      }
    }
    return sums;
  }

  void expectNear(const char *name, const Strided &view, int64_t head, const Rows &expected) const {
    const double rounding = c.dtype == DType::BF16 ? 0x1p-8 : c.dtype == DType::F16 ? 0x1p-11 : 0;
    const Rows actual = read(view, c.dtype, head, std::ssize(expected), std::ssize(expected[0]));
    double ofTerms = 0;
#ifdef KERF_TEST_ON_EMULATOR
    // Tensor cores round each term, and terms may be as large as the largest sum.
    for (const std::vector<double> &row : expected)
      for (double value : row)
        ofTerms = std::max(ofTerms, 2 * rounding * std::abs(value));
#endif
    for (size_t row = 0; row < expected.size(); ++row)
      for (size_t i = 0; i < expected[row].size(); ++i)
        ASSERT_NEAR(actual[row][i], expected[row][i],
                    1e-4 * c.scale + ofTerms + (1e-5 + rounding) * std::abs(expected[row][i]))
            << name << "[" << head << "," << row << "," << i << "] in " << dtypeName(c.dtype)
            << ", " << c.queries << " by " << c.keys << ", head size " << c.headSize;
  }

  void expectReference() {
    std::array<Gradients, heads> expected;
    for (int64_t head = 0; head < heads; ++head)
      expected[head] = differentiate(head);
    for (int64_t head = 0; c.sumsGroups && head < heads; head += 2)
      for (Rows Gradients::*part : {&Gradients::key, &Gradients::value}) {
        for (int64_t t = 0; t < c.keys; ++t)
          addScaled((expected[head].*part)[t], 1, (expected[head + 1].*part)[t]);
        expected[head + 1].*part = expected[head].*part;
      }
    ASSERT_EQ(errorOf(runAlone({grad}, arena)), "");
    for (int64_t head = 0; head < heads; ++head) {
      expectNear("dQ", grad.queryGrad, head, expected[head].query);
      expectNear("dK", grad.keyGrad, head, expected[head].key);
      expectNear("dV", grad.valueGrad, head, expected[head].value);
      if (const std::optional<Strided> &view = grad.sinksGrad)
        for (int64_t s = 0; s < c.queries; ++s)
          ASSERT_NEAR(arena.get(DType::F32, view->offset, indexOf(*view, head, s, 0)),
                      expected[head].sinks[s][0], c.dtype == DType::F32 ? 1e-5 : 2e-2);
    }
  }

  /// Also runs the forward pass, whose output the reference has written.
  void expectRightBothWays(const Case &given) {
    expectRight(given);
    const Strided wanted = grad.forward.out;
    grad.forward.out = arena.add(c.dtype, {2, 2, c.queries, c.valueSize}, wanted.strides);
    ASSERT_EQ(errorOf(runAlone({grad.forward}, arena)), "");
    for (int64_t head = 0; head < heads; ++head)
      expectNear("out", grad.forward.out, head,
                 read(wanted, c.dtype, head, c.queries, c.valueSize));
  }

  void expectRight(const Case &given) {
    prepare(given);
    expectReference();
  }

  Case c;
  Arena arena;
  AttentionGrad grad{};
};

TEST_F(AttentionGradTest, TakesEveryTypeAndHeadSize) {
  for (DType dtype : {DType::F32, DType::BF16, DType::F16})
    for (int64_t size : {1, 6, 64, 65, 128, 130, 256})
      expectRight({.dtype = dtype, .headSize = size, .valueSize = size});
}

TEST_F(AttentionGradTest, ValuesMayBeWiderOrNarrowerThanKeys) {
  expectRight({.queries = 35, .keys = 37, .headSize = 3, .valueSize = 200});
  expectRight({.queries = 67, .keys = 66, .headSize = 100, .valueSize = 5, .causal = true});
}

TEST_F(AttentionGradTest, CrossesTilesOfQueriesAndKeys) {
  for (auto [queries, keys] : {std::pair{1, 1}, {130, 20}, {3, 515}})
    for (bool causal : {false, true})
      expectRight({.queries = queries, .keys = keys, .causal = causal});
  expectRight({.dtype = DType::BF16, .queries = 270, .keys = 270, .causal = true});
}

TEST_F(AttentionGradTest, KeepsToItsWindow) {
  for (int64_t window : {int64_t{1}, int64_t{9}, int64_t{66}, INT64_MAX})
    expectRight({.queries = 330, .keys = 300, .headSize = 2, .causal = true, .window = window});
}

TEST_F(AttentionGradTest, AppliesMasks) {
  expectRight({.queries = 67, .keys = 270, .maskType = DType::Bool});
  expectRight({.queries = 67, .keys = 70, .causal = true, .maskType = DType::F32});
  expectRight({.dtype = DType::BF16, .maskType = DType::BF16});
}

TEST_F(AttentionGradTest, AQueryThatSeesNoKeyAndAKeyThatNoneSeesGetZeros) {
  for (DType maskType : {DType::Bool, DType::F32}) {
    expectRight({.maskType = maskType});
    EXPECT_EQ(arena.get(c.dtype, grad.queryGrad, {1, 1, 2, 0}), 0);
    EXPECT_EQ(arena.get(c.dtype, grad.keyGrad, {1, 1, 3, 0}), 0);
    EXPECT_EQ(arena.get(c.dtype, grad.valueGrad, {1, 1, 3, 0}), 0);
  }
}

TEST_F(AttentionGradTest, ASinkTakesWeightAndHasNoValue) {
  expectRightBothWays({.maskType = DType::Bool, .sinks = true});
  expectRightBothWays({.queries = 70, .keys = 140, .logSumExp = true, .sinks = true});
  expectRightBothWays(
      {.queries = 40, .causal = true, .window = 3, .sumsGroups = true, .sinks = true});
}

TEST_F(AttentionGradTest, AQuerySeesOnlyItsKeyRange) {
  auto documents = [](int64_t s) { return s < 140 ? std::pair(0L, 140L) : std::pair(140L, 290L); };
  expectRightBothWays({.queries = 290, .keys = 290, .causal = true, .keyRange = documents});
  // Some are empty, some reach outside, and they follow no order.
  auto scattered = [](int64_t s) {
    return std::pair(s * 67 % 300 - 20, s * 67 % 300 + s % 5 * 30 - 30);
  };
  expectRightBothWays({.queries = 70, .keys = 270, .sumsGroups = true, .keyRange = scattered});
}

TEST_F(AttentionGradTest, CapsTheScoresBeforeTheMask) {
  expectRightBothWays({.queries = 35, .keys = 70, .maskType = DType::F32, .softCap = 1.5});
  expectRightBothWays(
      {.causal = true, .scale = 16, .logSumExp = true, .sinks = true, .softCap = 3});
}

// Exported models hide keys so. A row that hides all of them then weighs them equally.
TEST_F(AttentionGradTest, AMaskMayHoldTheLowestFloat) {
  expectRight({.maskType = DType::F32, .hidden = std::numeric_limits<float>::lowest()});
}

// test/Unit/CUDA has tests of its own for what the forward pass keeps, and for groups.
#ifndef KERF_TEST_ON_EMULATOR
TEST_F(AttentionGradTest, ReadsTheLogSumExp) {
  expectRight({.queries = 35, .keys = 140, .maskType = DType::Bool, .logSumExp = true});
  expectRight({.logSumExp = true});
  // Twice the total halves the weights.
  const double before = arena.get(c.dtype, grad.valueGrad, {0, 0, 1, 1});
  const Strided &logs = *grad.forward.logSumExp;
  for (int64_t i = 0; i < heads * c.queries; ++i)
    arena.set(DType::F32, logs.offset, i, arena.get(DType::F32, logs.offset, i) + std::log(2));
  ASSERT_EQ(errorOf(runAlone({grad}, arena)), "");
  EXPECT_NEAR(arena.get(c.dtype, grad.valueGrad, {0, 0, 1, 1}) / before, 0.5, 1e-4);
}

TEST_F(AttentionGradTest, DistrustsALogSumExpThatHasLostItsTotal) {
  expectRight(
      {.maskType = DType::F32, .hidden = std::numeric_limits<float>::lowest(), .logSumExp = true});
}

// One thread takes a group in one pass. Three threads have too few groups, and take two passes.
TEST_F(AttentionGradTest, SumsOverTheHeadsThatShareKeys) {
  expectRight({.sumsGroups = true});
  expectRight(
      {.dtype = DType::BF16, .queries = 140, .keys = 135, .causal = true, .sumsGroups = true});
  expectRight({.queries = 300,
               .keys = 270,
               .headSize = 2,
               .causal = true,
               .window = 40,
               .logSumExp = true,
               .sumsGroups = true});
}

TEST_F(AttentionGradTest, RunsOnVectorsOfEveryWidth) {
  forEachVectorWidth([&] {
    expectRight({.queries = 47,
                 .keys = 43,
                 .headSize = 48,
                 .valueSize = 21,
                 .causal = true,
                 .maskType = DType::F32});
  });
}

// The CUDA kernels multiply a hidden key's value by 0, so a NaN in it spreads.
TEST_F(AttentionGradTest, HidesTheNaNsOfHiddenKeysAndQueries) {
  prepare({.maskType = DType::Bool});
  for (const Strided &view : {grad.forward.key, grad.forward.value})
    arena.set(c.dtype, view.offset, indexOf(view, 0, 3, 1), NAN);
  for (const Strided &view : {grad.forward.query, grad.outGrad})
    arena.set(c.dtype, view.offset, indexOf(view, 0, 2, 1), NAN);
  expectReference();
}
#endif

TEST_F(AttentionGradTest, ViewsMayStartAnywhere) {
  expectRight({.skew = 1});
  expectRight({.dtype = DType::F16, .valueSize = 8, .skew = 4});
}

TEST_F(AttentionGradTest, LargeScoresDoNotOverflow) { expectRight({.keys = 300, .scale = 16}); }

} // namespace
} // namespace kerf::rt
