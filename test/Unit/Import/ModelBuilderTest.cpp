#include "BuilderFixture.h"
#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Windows.h"

namespace kerf::nn {
namespace {

using testing::HasSubstr;
using testing::Not;
using ModelBuilderTest = BuilderFixture;

TEST_F(ModelBuilderTest, PromotesLikePyTorch) {
  Tensor half = input({2}, types.getF16Type()), small = input({2}, types.getI8Type());
  EXPECT_EQ((half + input({2}, types.getBF16Type())).str(), "2xf32");
  EXPECT_EQ((half * 0.5).str(), "2xf16");
  EXPECT_EQ((half + input({}, model.f64())).str(), "2xf16");
  EXPECT_EQ((small + input({}, model.i64())).str(), "2xi8");
  EXPECT_EQ((small + input({}, model.f64())).str(), "2xf64");
  EXPECT_EQ((small * 0.5).str(), "2xf32");
  EXPECT_EQ((small / small).str(), "2xf32");
  EXPECT_EQ(((small > 0) + 1).str(), "2xi64");
}

TEST_F(ModelBuilderTest, BroadcastsWithoutTheStretchedDimension) {
  Tensor column = input({4, 1});
  EXPECT_THAT(print(column + input({4, 6})),
              HasSubstr("dims [0] : (tensor<4xf32>) -> tensor<4x6xf32>"));
}

TEST_F(ModelBuilderTest, SmallPowersAreProducts) {
  EXPECT_THAT(print(power(input({4}), 3.0)),
              AllOf(HasSubstr("mul %0, %arg0"), Not(HasSubstr("pow"))));
}

TEST_F(ModelBuilderTest, MatmulDoesNotRepeatAnOperandOverTheBatch) {
  Tensor x = input({8, 4, 16, 6});
  EXPECT_THAT(print(matmul(x, input({1, 4, 6, 3}))),
              AllOf(HasSubstr("\"bsmk,skn->bsmn\""), Not(HasSubstr("broadcast"))));
}

TEST_F(ModelBuilderTest, EinsumKeepsLettersThatLaterOperandsNeed) {
  Tensor x = input({2, 3}), y = input({3, 4}), z = input({3, 4, 5});
  EXPECT_THAT(print(einsum("ij,jk,jkl->il", {x, y, z})), HasSubstr("\"ijk,jkl->il\""));
}

TEST_F(ModelBuilderTest, AttentionDropsTheUnitDimensionsOfMaskAndKeys) {
  Tensor query = input({2, 4, 5, 8}), key = input({2, 1, 7, 8});
  Tensor mask = input({2, 1, 1, 7}, model.boolean());
  EXPECT_THAT(print(attention(query, key, key, {.mask = mask})),
              HasSubstr("\"bhsd,btd,bte,bt->bhse\""));
}

TEST_F(ModelBuilderTest, AConvolutionIsOneOp) {
  Tensor image = input({8, 3, 16, 16}), weight = input({32, 3, 4, 4});
  Window window{.stride = 4};
  EXPECT_THAT(print(convolution(image, weight, {window, window}, 1)),
              AllOf(HasSubstr("kerf.conv \"bchw,fcij->bfyx\""), Not(HasSubstr("gather"))));
}

TEST_F(ModelBuilderTest, EmptyTensorsStayOutOfTheModel) {
  Tensor empty = input({4, 0}), x = input({4, 6});
  std::string text = print(concat({empty * 2, x}, 1) + sum(empty, 1, /*keep=*/true));
  EXPECT_THAT(text, AllOf(HasSubstr("kerf.splat 0.0"), Not(HasSubstr("x0x"))));
}

TEST_F(ModelBuilderTest, AnEmptyOutputIsAnError) {
  EXPECT_THAT(print(input({4, 0})), HasSubstr("output 'y' has no elements (4x0xf32)"));
}

TEST_F(ModelBuilderTest, KeepsTheFirstFailure) {
  Tensor x = input({4, 6});
  Tensor bad = x + input({5});
  EXPECT_FALSE(bad);
  Tensor later = topK(attention(bad, x, x), 7, 2).values + embedding(x, permute(bad, {9}));
  EXPECT_EQ(print(later), "error: shapes 4x6 and 5 do not broadcast together\n");
}

TEST_F(ModelBuilderTest, MatmulDoesNotStretchTheContraction) {
  Tensor x = input({4, 1});
  EXPECT_THAT(print(matmul(x, input({6, 3}))),
              HasSubstr("4x1xf32 and 6x3xf32 cannot be multiplied"));
}

TEST_F(ModelBuilderTest, RefusesTooManyElements) {
  Tensor huge = broadcastTo(input({1}), {int64_t{1} << 40, int64_t{1} << 40, 0});
  EXPECT_THAT(print(huge), HasSubstr("past the limit of 2^56 elements"));
}

TEST_F(ModelBuilderTest, RefusesTooManyDimensions) {
  EXPECT_THAT(print(reshape(input({1}), Shape(limits::rank + 1, 1))),
              HasSubstr("has 21 dimensions, and the limit is 20"));
}

TEST_F(ModelBuilderTest, RefusesTooManyOps) {
  Tensor x = input({1});
  for (int64_t count = 0; count < limits::ops; ++count)
    model.emit(x.shape(), x.element(), [&](TensorBuilder &) { return x.value(); });
  EXPECT_THAT(print(x), HasSubstr("more than the limit of 2000000 ops"));
}

TEST_F(ModelBuilderTest, RefusesARepeatedName) {
  model.parameter("w", {2}, model.f32());
  EXPECT_THAT(print(model.buffer("w", {2}, model.f32())), HasSubstr("two tensors are named 'w'"));
}

} // namespace
} // namespace kerf::nn
