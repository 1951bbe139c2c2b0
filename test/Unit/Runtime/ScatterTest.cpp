#include "Files.h"
#include "RunAlone.h"

#include <cmath>

namespace kerf::rt {
namespace {

template <typename T>
T meet(Combiner combiner, T old, T update) {
  using Number = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  return combiner == Combiner::Add       ? T(Number(old) + Number(update))
         : combiner == Combiner::Mul     ? T(Number(old) * Number(update))
         : combiner == Combiner::Replace ? update
         : std::isnan(update)            ? update
                                         : std::max(old, update);
}

/// A few indices are outside the table. Floats are thirds, so their sums depend on the order.
template <typename T>
void expectUpdatesInOrder(Combiner combiner, DType type, int64_t batch, int64_t count, int64_t rows,
                          int64_t width) {
  SCOPED_TRACE(std::string(keywordOf(combiner)) + " of " + std::string(dtypeName(type)));
  Arena arena;
  Scatter op = {combiner, type, batch, count, rows, width};
  op.updates = arena.add(type, batch * count * width);
  op.indices = arena.add(DType::I64, batch * count);
  op.table = arena.add(type, batch * rows * width);
  op.out = arena.add(type, batch * rows * width);
  op.scratch = arena.add(DType::I64, op.scratchShape()[0] * batch * count);
  auto *updates = reinterpret_cast<T *>(&arena.bytes[op.updates]);
  auto *indices = reinterpret_cast<int64_t *>(&arena.bytes[op.indices]);
  const auto *table = reinterpret_cast<T *>(&arena.bytes[op.table]);
  std::vector<T> expected(table, table + batch * rows * width);
  std::mt19937 random(count);
  for (int64_t i = 0; i < batch * count; ++i) {
    const int64_t row = indices[i] = i == 1   ? INT64_MIN
                                     : i == 2 ? INT64_MAX
                                              : int64_t(random() % (rows + 2)) - 1;
    for (int64_t d = 0; d < width && row >= 0 && row < rows; ++d) {
      T &update = updates[i * width + d], &element = expected[(i / count * rows + row) * width + d];
      if constexpr (std::is_floating_point_v<T>)
        update = combiner == Combiner::Max && i % 19 == 0 ? NAN : update / 3;
      element = meet(combiner, element, update);
    }
  }
  ASSERT_EQ(errorOf(runAlone({op}, arena)), "");
  EXPECT_EQ(memcmp(&arena.bytes[op.out], expected.data(), expected.size() * sizeof(T)), 0);
}

TEST(ScatterTest, CombinesInOrder) {
  for (const Combiner combiner : {Combiner::Replace, Combiner::Add, Combiner::Mul, Combiner::Max})
    for (const int64_t count : {9, 100}) {
      expectUpdatesInOrder<float>(combiner, DType::F32, 3, count, 7, 5);
      expectUpdatesInOrder<double>(combiner, DType::F64, 1, count, 40, 1);
      expectUpdatesInOrder<int32_t>(combiner, DType::I32, 2, count, 1, 2);
      expectUpdatesInOrder<int64_t>(combiner, DType::I64, 2, count, 4, 1);
    }
}

TEST(ScatterTest, ReplacesNarrowTypes) {
  expectUpdatesInOrder<uint8_t>(Combiner::Replace, DType::Bool, 2, 70, 9, 3);
  expectUpdatesInOrder<uint16_t>(Combiner::Replace, DType::BF16, 2, 5, 9, 3);
}

TEST(ScatterTest, TakesMoreUpdatesThanATileSorts) {
  expectUpdatesInOrder<float>(Combiner::Add, DType::F32, 2, 4500, 30, 1);
}

// These are large enough for the CPU to share among threads.
TEST(ScatterTest, CutsTheTableInEachDimension) {
  expectUpdatesInOrder<float>(Combiner::Replace, DType::F32, 1, 60, 700, 777);
  expectUpdatesInOrder<float>(Combiner::Add, DType::F32, 1, 30, 9001, 60);
  expectUpdatesInOrder<float>(Combiner::Add, DType::F32, 5001, 4, 60, 1);
}

} // namespace
} // namespace kerf::rt
