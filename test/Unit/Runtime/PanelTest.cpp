#include "Panel.h"
#include "EachVectorWidth.h"

#include <cmath>

namespace kerf::rt {
namespace {

/// Small integers, whose sums of products are exact.
struct alignas(64) Memory {
  Memory() {
    for (size_t i = 0; i < std::size(floats); ++i)
      floats[i] = static_cast<float>(i * i % 7) - 3;
  }
  float floats[4096];
};

float at(const Matrix &matrix, int64_t row, int64_t column) {
  return *reinterpret_cast<float *>(matrix.at(row, column));
}

TEST(PanelTest, MultipliesEveryShapeOfRemainder) {
  Memory source, left, right, turned, product;
  const Matrix wide = Matrix::dense(source.floats, 64, 64);
  forEachVectorWidth([&] {
    for (auto [rows, terms, columns] :
         {std::tuple{1, 1, 1}, {19, 32, 1}, {15, 16, 17}, {17, 21, 40}}) {
      const Matrix lhs = wide.block(0, 16, rows, terms), rhs = wide.block(3, 5, columns, terms);
      const Panel out =
          multiply(Panel::load(lhs, left.floats),
                   Panel::load(rhs, right.floats).transposed(2, turned.floats), product.floats);
      for (int i = 0; i < rows * columns; ++i) {
        float sum = 0;
        for (int term = 0; term < terms; ++term)
          sum += 2 * at(lhs, i / columns, term) * at(rhs, i % columns, term);
        ASSERT_EQ(out.row(i / columns)[i % columns], sum) << rows << " by " << columns;
      }
    }
  });
}

TEST(PanelTest, AWeightOfZeroHidesANaN) {
  Memory source, copy, sum;
  float weights[2] = {3, 0};
  source.floats[64 + 31] = NAN;
  const Matrix values = Matrix::dense(source.floats, 2, 64).block(0, 0, 2, 32);
  const Panel out = Panel::zeros(sum.floats, 1, 32);
  addWeighted(Matrix::dense(weights, 1, 2), Panel::load(values, copy.floats), true, out);
  EXPECT_EQ(out.row(0)[31], 3 * source.floats[31]);
}

} // namespace
} // namespace kerf::rt
