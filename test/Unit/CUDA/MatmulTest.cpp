#include "EmulatedTest.h"
#include "HostArena.h"

#include <cmath>

namespace kerf {
namespace {

using rt::DType;

/// How an operand is stored.
struct Storage {
  bool transposed = false;
  bool shared = false; ///< One matrix for the whole batch.
  int64_t gap = 0;     ///< Unused elements after each row or column.
  int64_t skew = 0;    ///< And before the first.
};

struct Ending {
  enum { Nothing, Row, Matrices, Itself } adds = Nothing;
  bool widens = false;
  int64_t skew = 0; ///< Unused elements before the addend.
};

class MatmulTest : public EmulatedTest {
protected:
  void expectRight(DType dtype, std::array<int64_t, 4> sizes, Storage lhs, Storage rhs,
                   Ending ending = {}) {
    const int64_t batch = sizes[0], m = sizes[1], n = sizes[2], k = sizes[3];
    HostArena arena;
    const DType outType = ending.widens ? DType::F32 : dtype;
    auto operand = [&](DType type, int64_t rows, int64_t columns, Storage storage) {
      const int64_t leading = (storage.transposed ? rows : columns) + storage.gap;
      const int64_t size = leading * (storage.transposed ? columns : rows);
      return rt::Strided{arena.addRandom(type, storage.skew + batch * size) +
                             storage.skew * rt::byteWidth(type),
                         {storage.shared ? 0 : size, storage.transposed ? 1 : leading,
                          storage.transposed ? leading : 1}};
    };
    rt::Matmul matmul = {dtype,
                         batch,
                         m,
                         n,
                         k,
                         operand(dtype, m, k, lhs),
                         operand(dtype, k, n, rhs),
                         operand(outType, m, n, {.skew = lhs.skew}),
                         {},
                         ending.widens};
    if (ending.adds == Ending::Itself)
      matmul.addend = matmul.out;
    else if (ending.adds != Ending::Nothing)
      matmul.addend = operand(outType, m, n, {.skew = ending.skew});
    if (ending.adds == Ending::Row)
      matmul.addend->strides = {0, 0, 1};
    const HostArena before = arena;
    ASSERT_EQ(messageOf(arena.runAlone(matmul)), "ok");

    auto at = [&](const HostArena &from, DType type, const rt::Strided &view, int64_t b,
                  int64_t row, int64_t column) {
      return from.get(type, view.offset,
                      b * view.strides[0] + row * view.strides[1] + column * view.strides[2]);
    };
    for (int64_t i = 0; i < batch * m * n; ++i) {
      const int64_t b = i / n / m, row = i / n % m, column = i % n;
      double expected = matmul.addend ? at(before, outType, *matmul.addend, b, row, column) : 0;
      for (int64_t p = 0; p < k; ++p)
        expected +=
            at(before, dtype, matmul.lhs, b, row, p) * at(before, dtype, matmul.rhs, b, p, column);
      ASSERT_NEAR(at(arena, outType, matmul.out, b, row, column), expected,
                  toleranceOf(outType) * (1 + std::abs(expected)))
          << rt::dtypeName(dtype) << " " << m << "x" << n << "x" << k << ", element " << i;
    }
  }
};

TEST_F(MatmulTest, TakesEveryTypeAndTransposition) {
  for (DType dtype : {DType::F16, DType::BF16, DType::F32, DType::F64})
    for (int which = 0; which < 4; ++which)
      expectRight(dtype, {2, 5, 7, 9}, {.transposed = which / 2 == 1},
                  {.transposed = which % 2 == 1});
}

TEST_F(MatmulTest, SizesOfOneLeaveTheStridesAmbiguous) {
  for (int ones = 1; ones < 8; ++ones)
    for (int which = 0; which < 4; ++which)
      expectRight(DType::F32, {2, ones & 1 ? 1 : 3, ones & 2 ? 1 : 4, ones & 4 ? 1 : 5},
                  {.transposed = which / 2 == 1}, {.transposed = which % 2 == 1});
}

TEST_F(MatmulTest, AnOperandMayServeTheWholeBatch) {
  expectRight(DType::F32, {3, 4, 5, 6}, {.shared = true}, {});
  expectRight(DType::F32, {3, 4, 5, 6}, {}, {.transposed = true, .shared = true});
}

TEST_F(MatmulTest, ViewsMayStartMidBufferAndHaveGaps) {
  expectRight(DType::BF16, {1, 64, 128, 128}, {.skew = 1}, {.skew = 8});
  expectRight(DType::F32, {2, 4, 5, 6}, {.gap = 3, .skew = 2}, {.transposed = true, .gap = 1});
}

TEST_F(MatmulTest, SplitsABatchThatIsTooLongForOneCall) {
  expectRight(DType::F32, {65537, 1, 3, 1}, {}, {});
  expectRight(DType::F16, {65537, 1, 3, 1}, {}, {}, {Ending::Matrices, /*widens=*/true});
}

TEST_F(MatmulTest, AddsToTheProductAndWidensIt) {
  for (auto adds : {Ending::Nothing, Ending::Row, Ending::Matrices, Ending::Itself})
    for (DType dtype : {DType::F16, DType::BF16, DType::F32, DType::F64})
      for (bool widens : {false, rt::byteWidth(dtype) == 2}) {
        expectRight(dtype, {2, 5, 7, 9}, {}, {.transposed = true}, {adds, widens});
        EXPECT_EQ(emulator::blas().lastHadBias, adds == Ending::Row);
      }
  expectRight(DType::BF16, {1, 4, 128, 8}, {}, {}, {.adds = Ending::Matrices, .skew = 1});
}

TEST_F(MatmulTest, AddsARowThatTheEpilogueCannot) {
  expectRight(DType::BF16, {3, 5, 8, 4}, {}, {}, {.adds = Ending::Row, .skew = 4});
  EXPECT_FALSE(emulator::blas().lastHadBias);
  emulator::blas().offersBias = false;
  expectRight(DType::BF16, {3, 5, 8, 4}, {}, {}, {Ending::Row, /*widens=*/true});
  expectRight(DType::F32, {1, 1, 1, 4}, {}, {}, {Ending::Row});
}

TEST_F(MatmulTest, Tf32RoundsOnlyF32OperandsToTenBits) {
  auto product = [](DType dtype, bool tf32, double lhs, double rhs) {
    HostArena arena;
    arena.tf32 = tf32;
    auto scalar = [&](double value) {
      const rt::Strided view = {arena.add(dtype, 1), {1, 1, 1}};
      arena.set(dtype, view.offset, 0, value);
      return view;
    };
    const rt::Matmul matmul = {dtype, 1, 1, 1, 1, scalar(lhs), scalar(rhs), scalar(0)};
    EXPECT_EQ(messageOf(arena.runAlone(matmul)), "ok");
    return arena.get(dtype, matmul.out.offset, 0);
  };
  EXPECT_EQ(product(DType::F32, false, 1 + 0x1p-12, 1), 1 + 0x1p-12);
  EXPECT_EQ(product(DType::F64, true, 1 + 0x1p-12, 1), 1 + 0x1p-12);
  EXPECT_EQ(product(DType::F32, true, 1 + 0x1p-12, 0x1p100), 0x1p100);
  EXPECT_EQ(product(DType::F32, true, 1, -1 - 0x1p-11), -1 - 0x1p-10);
  // The result keeps all of f32's bits.
  EXPECT_EQ(product(DType::F32, true, 1 + 0x1p-10, 1 + 0x1p-10), 1 + 0x1p-9 + 0x1p-20);
  EXPECT_TRUE(std::isnan(product(DType::F32, true, NAN, 1)));
}

} // namespace
} // namespace kerf
