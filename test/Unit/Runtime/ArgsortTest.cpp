#include "Files.h"
#include "RunAlone.h"

#include <cmath>
#include <numeric>

namespace kerf::rt {
namespace {

using Draw = std::function<double(int64_t index, std::mt19937 &random)>;

double anyNumber(int64_t, std::mt19937 &random) {
  return std::normal_distribution(0.0, 1000.0)(random);
}

double fewNumbers(int64_t, std::mt19937 &random) { return int(random() % 7) - 3; }

double specialNumber(int64_t, std::mt19937 &random) {
  constexpr double all[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 1, -1};
  return all[random() % std::size(all)];
}

bool isLess(double a, double b, bool totalOrder) {
  if (totalOrder && std::signbit(a) != std::signbit(b))
    return std::signbit(a);
  if (std::isnan(a) != std::isnan(b))
    return std::isnan(totalOrder && std::signbit(a) ? a : b);
  return a < b;
}

/// In both directions.
void expectStableOrder(DType type, int64_t rows, int64_t length, int64_t count,
                       const Draw &draw = anyNumber, bool totalOrder = false) {
  for (const bool descending : {false, true}) {
    SCOPED_TRACE(std::string(dtypeName(type)) + " " + std::to_string(count) + " of " +
                 std::to_string(length) + (descending ? ", descending" : ""));
    Arena arena;
    Argsort op = {type, rows, length, count, descending, totalOrder};
    const Sizes scratch = op.scratchShape();
    op.keys = arena.add(type, rows * length);
    op.scratch = arena.add(
        DType::I64, std::reduce(scratch.begin(), scratch.end(), int64_t{1}, std::multiplies()));
    op.out = arena.add(DType::I64, rows * count);
    std::mt19937 random(length);
    std::vector<double> keys(rows * length);
    for (int64_t i = 0; i < rows * length; ++i) {
      arena.set(type, op.keys, i, draw(i, random));
      keys[i] = arena.get(type, op.keys, i);
    }
    // What is left in the scratch depends on the number of threads.
    for (const int64_t threads : {1, 3}) {
      const Program program = {.arenaBytes = std::ssize(arena.bytes), .step = {{op}}};
      ASSERT_EQ(errorOf(verify(program)), "");
      Arena after = arena;
      ASSERT_EQ(errorOf(runOnTarget(program, after, threads)), "");
      for (int64_t row = 0; row < rows; ++row) {
        const auto precedes = [&](int64_t i, int64_t j) {
          const double a = keys[row * length + i], b = keys[row * length + j];
          const bool less = isLess(a, b, totalOrder);
          return less == isLess(b, a, totalOrder) ? i < j : less != descending;
        };
        // The indices strictly ascend in that order, and no other comes before the last.
        const auto *out = reinterpret_cast<int64_t *>(&after.bytes[op.out]) + row * count;
        for (int64_t i = 0; i < count; ++i)
          if (out[i] < 0 || out[i] >= length || (i > 0 && !precedes(out[i - 1], out[i])))
            FAIL() << "place " << i << " of row " << row;
        int64_t ahead = 0;
        for (int64_t i = 0; i < length; ++i)
          ahead += precedes(i, out[count - 1]);
        ASSERT_EQ(ahead, count - 1) << "row " << row;
      }
    }
  }
}

TEST(ArgsortTest, SortsShortRows) {
  for (const int64_t length : {1, 2, 5, 16, 33, 129})
    expectStableOrder(DType::F32, 19, length, length);
}

TEST(ArgsortTest, ChoosesAFewOfEachShortRow) {
  for (const auto [length, count] : {std::pair(8, 2), {20, 1}, {60, 4}, {128, 8}, {257, 17}}) {
    expectStableOrder(DType::F32, 35, length, count);
    expectStableOrder(DType::F32, 3, length, count, fewNumbers);
  }
}

TEST(ArgsortTest, TakesEveryType) {
  for (const DType type : {DType::I16, DType::I32, DType::I64, DType::F16, DType::BF16, DType::F64})
    for (const int64_t count : {7, 300})
      expectStableOrder(type, 2, 300, count);
  expectStableOrder(DType::I8, 2, 300, 300, fewNumbers);
  expectStableOrder(DType::Bool, 2, 300, 9, [](int64_t i, auto &) { return i % 17 == 3; });
}

TEST(ArgsortTest, OrdersNansAndZerosEitherWay) {
  for (const DType type : {DType::F16, DType::BF16, DType::F32, DType::F64})
    for (const bool totalOrder : {false, true})
      for (const int64_t count : {40, 200})
        expectStableOrder(type, 1, 200, count, specialNumber, totalOrder);
}

TEST(ArgsortTest, MergesTheTilesOfALongRow) {
  for (const int64_t count : {1, 50, 2100, 4200})
    expectStableOrder(DType::F32, 2, 4200, count);
  expectStableOrder(DType::I64, 1, 2049, 2049, fewNumbers);
}

TEST(ArgsortTest, ChoosesFromKeysThatOnlyRiseOrAllTie) {
  expectStableOrder(DType::F32, 1, 5000, 30, [](int64_t i, auto &) { return i; });
  expectStableOrder(DType::I8, 1, 5000, 30, [](int64_t, auto &) { return -128; });
}

#ifndef KERF_TEST_ON_EMULATOR
// These are long enough for the CPU to share among threads, and to outgrow its cache.
TEST(ArgsortTest, SharesOneRowAmongThreads) {
  expectStableOrder(DType::F32, 1, 70'001, 70'001);
  expectStableOrder(DType::I64, 1, 70'001, 40, fewNumbers);
}
#endif

} // namespace
} // namespace kerf::rt
