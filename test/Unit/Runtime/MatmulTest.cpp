#include "Arena.h"
#include "EachVectorWidth.h"
#include "Files.h"
#include "LibraryCalls.h"
#include "RunAlone.h"

#include <cmath>

namespace kerf::rt {
namespace {

enum class Addend { None, OneRow, Whole, Itself };

class MatmulTest : public testing::TestWithParam<DType> {
protected:
  /// The inputs' sums are exact, so the result must be the reference, rounded once.
  static void expectProduct(int64_t batch, int64_t m, int64_t n, int64_t k,
                            const std::vector<int64_t> &lhs, const std::vector<int64_t> &rhs,
                            Addend addend = Addend::None, bool widens = false) {
    const DType type = GetParam(), outType = widens ? DType::F32 : type;
    Arena arena;
    Matmul op{type,
              batch,
              m,
              n,
              k,
              arena.add(type, {batch, m, k}, lhs),
              arena.add(type, {batch, k, n}, rhs),
              {arena.add(outType, batch * m * n), {m * n, n, 1}}};
    op.widens = widens;
    if (addend == Addend::Itself)
      op.addend = op.out;
    else if (addend != Addend::None)
      op.addend =
          arena.add(outType, {batch, m, n},
                    addend == Addend::Whole ? op.out.strides : std::vector<int64_t>{0, 0, 1});
    for (int64_t i = 0; i < batch * m * n && addend != Addend::Itself; ++i)
      arena.set(outType, op.out.offset, i, NAN);
    const Arena before = arena;
    ASSERT_EQ(errorOf(verify({.arenaBytes = std::ssize(arena.bytes), .step = {{op}}})), "");
    const int64_t afterOut = op.out.offset + batch * m * n * byteWidth(outType);
    Workers workers;
    ASSERT_EQ(errorOf(workers.start(3)), "");
    ASSERT_EQ(errorOf(runCall(op, arena.bytes.data(), workers)), "");
    EXPECT_EQ(arena.get(outType, afterOut, 0), 0);

    // A large product is sampled, at a step that is prime to its sides.
    const int64_t step = batch * m * n * k > 1'000'000 ? 101 : 1;
    for (int64_t at = batch * m * n - 1; at >= 0; at -= step) {
      int64_t b = at / n / m, row = at / n % m, column = at % n;
      double sum = op.addend ? before.get(outType, *op.addend, {b, row, column}) : 0;
      for (int64_t i = 0; i < k; ++i)
        sum += arena.get(type, op.lhs, {b, row, i}) * arena.get(type, op.rhs, {b, i, column});
      ASSERT_EQ(arena.get(outType, op.out.offset, at), roundedTo(outType, sum))
          << m << "x" << n << "x" << k << " at " << b << "," << row << "," << column;
    }
  }
};

TEST_P(MatmulTest, ReadsEitherOperandTransposedAndWithGaps) {
  using Strides = std::vector<int64_t>;
  for (const Strides &lhs : {Strides{45, 9, 1}, {45, 1, 5}, {9, 27, 1}, {90, 1, 8}})
    for (const Strides &rhs : {Strides{63, 7, 1}, {63, 1, 9}, {0, 11, 1}, {0, 1, 12}})
      expectProduct(3, 5, 7, 9, lhs, rhs);
  for (const Strides &lhs : {Strides{630, 9, 1}, {630, 1, 70}, {9, 27, 1}, {900, 1, 80}})
    for (const Strides &rhs : {Strides{63, 7, 1}, {0, 1, 12}})
      expectProduct(3, 70, 7, 9, lhs, rhs);
}

TEST_P(MatmulTest, IgnoresTheStrideOfALoneRowOrColumn) {
  for (int64_t any : {0, 1, 50}) {
    expectProduct(2, 1, 6, 4, {4, any, 1}, {24, 6, 1});
    expectProduct(2, 6, 1, 4, {24, 4, 1}, {12, 3, any});
    expectProduct(2, 6, 5, 1, {12, 2, any}, {10, any, 2});
    expectProduct(2, 70, 1, 40, {2800, 40, 1}, {120, 3, any}, Addend::OneRow);
    expectProduct(2, 70, 1, 40, {2800, 1, 70}, {40, 1, any}, Addend::Itself);
    expectProduct(2, 70, 5, 1, {140, 2, any}, {10, any, 2});
    expectProduct(1, 1, 1, 1, {any, any, any}, {any, any, any});
  }
}

TEST_P(MatmulTest, CutsLargeProductsIntoPanelsAndShares) {
  expectProduct(1, 530, 34, 1030, {0, 1030, 1}, {0, 1, 1030});
  expectProduct(2, 69, 1100, 70, {4830, 1, 69}, {0, 1100, 1});
}

TEST_P(MatmulTest, CopiesOperandsWhoseStridesCollideInTheCache) {
  expectProduct(1, 200, 70, 300, {0, 1, 512}, {0, 1024, 1}, Addend::Whole);
  expectProduct(1, 64, 6200, 20, {0, 1, 512}, {0, 1, 20});
  expectProduct(3, 70, 65, 257, {0, 257, 1}, {100, 512, 1});
}

TEST_P(MatmulTest, AddsBeforeItRounds) {
  for (Addend addend : {Addend::OneRow, Addend::Whole, Addend::Itself})
    for (bool widens : {false, byteWidth(GetParam()) == 2}) {
      expectProduct(3, 5, 7, 9, {45, 9, 1}, {0, 1, 12}, addend, widens);
      for (int64_t rows : {19, 66})
        expectProduct(1, rows, 600, 530, {0, 530, 1}, {0, 600, 1}, addend, widens);
    }
}

TEST_P(MatmulTest, StreamsEveryRemainderOnVectorsOfEveryWidth) {
  forEachVectorWidth([] {
    for (int64_t rows : {1, 2, 3, 4, 7}) {
      expectProduct(1, rows, 7, 55, {0, 55, 1}, {0, 1, 57}, Addend::OneRow);
      expectProduct(1, rows, 87, 11, {0, 11, 1}, {0, 89, 1}, Addend::OneRow);
    }
  });
}

TEST_P(MatmulTest, StreamsLongSumsAndLongRowsInPieces) {
  expectProduct(1, 32, 5, 2100, {0, 2100, 1}, {0, 1, 2100}, Addend::Itself);
  expectProduct(2, 2, 70, 1601, {3202, 1601, 1}, {0, 70, 1}, Addend::Itself);
  expectProduct(1, 1, 403, 170, {0, 170, 1}, {0, 1, 170});
  expectProduct(1, 1, 403, 171, {0, 171, 1}, {0, 403, 1});
  expectProduct(1, 31, 2200, 9, {0, 9, 1}, {0, 2200, 1});
}

TEST_P(MatmulTest, StreamsWeightsOnTheLeft) {
  for (Addend addend : {Addend::OneRow, Addend::Itself}) {
    expectProduct(2, 45, 3, 130, {0, 130, 1}, {390, 1, 130}, addend);
    expectProduct(1, 45, 3, 400, {0, 1, 45}, {0, 3, 1}, addend);
  }
}

TEST_P(MatmulTest, AFewRowsGiveTheSameBitsOnAnyNumberOfThreads) {
  constexpr int64_t rows = 3, columns = 600, terms = 800;
  const DType type = GetParam();
  for (const Sizes &strides : {Sizes{0, 1, terms}, {0, columns, 1}}) {
    Arena arena;
    Matmul op{type,
              1,
              rows,
              columns,
              terms,
              arena.add(type, {1, rows, terms}, {0, terms, 1}),
              arena.add(type, {1, terms, columns}, strides),
              {arena.add(DType::F64, rows * columns), {0, columns, 1}}};
    op.widens = isHalf(type);
    // These sums are not exact, so their order shows.
    for (int64_t i = 0; i < rows * terms; ++i)
      arena.set(type, op.lhs.offset, i, 1.0 / double(i + 3));
    EXPECT_EQ(errorOf(runAlone({op}, arena)), "");
  }
}

INSTANTIATE_TEST_SUITE_P(Floats, MatmulTest,
                         testing::Values(DType::F16, DType::BF16, DType::F32, DType::F64),
                         [](const auto &info) { return std::string(dtypeName(info.param)); });

} // namespace
} // namespace kerf::rt
