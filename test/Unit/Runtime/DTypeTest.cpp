#include "kerf/Formats/DType.h"

#include "Files.h"

#include <bit>
#include <cmath>

namespace kerf::rt {
namespace {

/// Each finite value, the midpoint after it, and the floats on both sides of that midpoint.
void expectNearestEven(float (*widen)(uint16_t), uint16_t (*narrow)(float), int infinity) {
  for (int sign : {0, 0x8000}) {
    for (int bits = sign; bits < sign + infinity; ++bits) {
      double value = widen(bits);
      double gap = bits + 1 < sign + infinity ? widen(bits + 1) - value : value - widen(bits - 1);
      auto middle = static_cast<float>(value + gap / 2);
      ASSERT_EQ(narrow(value), bits);
      ASSERT_EQ(narrow(std::nextafter(middle, 0.F)), bits);
      ASSERT_EQ(narrow(middle), bits + bits % 2);
      ASSERT_EQ(narrow(std::nextafter(middle, std::copysign(INFINITY, middle))), bits + 1);
    }
  }
  EXPECT_EQ(widen(infinity), INFINITY);
  EXPECT_EQ(narrow(INFINITY), infinity);
  for (uint32_t nan : {0x7f800001U, 0x7fc00000U, 0xffffffffU})
    EXPECT_TRUE(std::isnan(widen(narrow(std::bit_cast<float>(nan)))));
}

TEST(DTypeTest, RoundsToEveryF16) {
  EXPECT_EQ(fromF16(1), 0x1p-24F);
  EXPECT_EQ(fromF16(0xc100), -2.5F);
  EXPECT_EQ(fromF16(0x7bff), 65504);
  expectNearestEven(fromF16, toF16, 0x7c00);
}

TEST(DTypeTest, RoundsToEveryBF16) {
  EXPECT_EQ(fromBF16(0xc020), -2.5F);
  expectNearestEven(fromBF16, toBF16, 0x7f80);
}

TEST(DTypeTest, ConvertsStridedAndUnalignedFloats) {
  const std::vector<double> values = {1.5, 0, -0.25, 0, 96, 0};
  const auto floats = {DType::F16, DType::BF16, DType::F32, DType::F64};
  for (DType from : floats) {
    for (DType to : floats) {
      char source[64], middle[64];
      std::vector<double> result(3);
      convert(DType::F64, values.data(), 1, from, source + 1, 6);
      convert(from, source + 1, 2, to, middle + 3, 3);
      convert(to, middle + 3, 1, DType::F64, result.data(), 3);
      EXPECT_THAT(result, ElementsAre(1.5, -0.25, 96)) << dtypeName(from) << dtypeName(to);
    }
  }
}

TEST(DTypeTest, ReturnsTheFirstIntegerThatDoesNotFit) {
  const int64_t values[] = {1, -128, 127, 128, int64_t{1} << 31};
  int32_t result[5];
  EXPECT_EQ(convert(DType::I64, values, 1, DType::Bool, result, 5), -128);
  EXPECT_EQ(convert(DType::I64, values, 1, DType::I8, result, 5), 128);
  EXPECT_EQ(convert(DType::I64, values, 1, DType::I32, result, 5), int64_t{1} << 31);
  EXPECT_THAT(std::vector(result, result + 4), ElementsAre(1, -128, 127, 128));
  EXPECT_EQ(convert(DType::Bool, "\1\2", 1, DType::Bool, result, 2), 2);
  EXPECT_EQ(convert(DType::U8, "\xff", 1, DType::I8, result, 1), 255);
}

} // namespace
} // namespace kerf::rt
