// A dimension is {rows, positions, taps, stride, dilation, pad}.

#include "ConvolutionCase.h"
#include "Files.h"
#include "RunAlone.h"

namespace kerf::rt {
namespace {

void check(const ConvolutionShape &shape, DType dtype = DType::F32) {
  for (ConvolutionResult result : convolutionResults) {
    ConvolutionCase test(shape, result, dtype);
    ASSERT_EQ(errorOf(runAlone({test.op}, test.arena)), "");
    test.expectRight();
  }
}

TEST(ConvolutionTest, TakesEveryFloatType) {
  for (DType dtype : {DType::F32, DType::BF16, DType::F16, DType::F64})
    check({2, 1, 17, 19, {{5, 5, 3, 1, 1, 1}, {6, 3, 3, 2, 1, 0}}}, dtype);
}

TEST(ConvolutionTest, HasOneToThreeDimensions) {
  check({3, 1, 2, 5, {{11, 4, 3, 3, 2, 2}}});
  check({1, 1, 3, 2, {{4, 4, 2, 1, 1, 1}, {5, 2, 2, 2, 2, 0}, {3, 5, 3, 1, 1, 2}}, true});
}

TEST(ConvolutionTest, KeepsGroupsApart) {
  check({2, 3, 2, 4, {{6, 3, 3, 2, 1, 1}, {5, 5, 1, 1, 1, 0}}, true});
  check({1, 2, 16, 16, {{20, 20, 3, 1, 1, 1}}});
  check({2, 21, 1, 1, {{7, 7, 7, 1, 1, 3}, {8, 8, 7, 1, 1, 3}}});
  check({2, 5, 1, 2, {{9, 9, 4, 1, 1, 3}}}, DType::BF16);
}

TEST(ConvolutionTest, WindowsMayLieInThePaddingOrSkipRows) {
  check({1, 1, 3, 2, {{2, 9, 2, 1, 1, 4}, {8, 3, 1, 3, 1, 0}}});
}

TEST(ConvolutionTest, CutsALargeImageIntoBands) {
  check({1, 1, 1, 2, {{90, 90, 3, 1, 2, 2}, {50, 50, 1, 1, 1, 0}}});
  check({2, 1, 1, 1, {{13001, 4334, 5, 3, 1, 2}}});
  check({1, 1, 1, 1, {{8402, 4201, 1, 2, 1, 0}}});
  check({5, 1, 1, 1, {{900, 900, 2, 1, 1, 1}}}, DType::F64);
}

TEST(ConvolutionTest, CutsManyChannels) {
  check({1, 1, 130, 133, {{4, 2, 4, 2, 1, 1}}});
  check({1, 1, 130, 133, {{4, 2, 4, 2, 1, 1}}, true}, DType::BF16);
}

TEST(ConvolutionTest, RefusesAnImageThatAFurtherWindowWouldFit) {
  ConvolutionCase test({1, 1, 1, 1, {{9, 2, 3, 1, 1, 0}}}, ConvolutionResult::Forward, DType::F32);
  EXPECT_THAT(errorOf(runAlone({test.op}, test.arena)), testing::HasSubstr("instruction 0"));
}

} // namespace
} // namespace kerf::rt
