// Each test spoils one thing in a valid product of 4x4 matrices.

#include "EmulatedTest.h"

namespace kerf {
namespace {

using cuda::Owned;
using testing::HasSubstr;

class StrictBlasTest : public EmulatedTest {
protected:
  using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;

  Status multiply() {
    Owned<cublasLtHandle_t, cublasLtDestroy> library;
    Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> operation;
    Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> preference;
    Layout a, square;
    KERF_CHECK(cublasLtCreate(library.out()));
    KERF_CHECK(cublasLtMatmulDescCreate(operation.out(), compute, CUDA_R_32F));
    KERF_CHECK(cublasLtMatrixLayoutCreate(a.out(), CUDA_R_32F, 4, columns, leading));
    KERF_CHECK(cublasLtMatrixLayoutSetAttribute(a, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch,
                                                batchBytes));
    KERF_CHECK(cublasLtMatrixLayoutCreate(square.out(), CUDA_R_32F, 4, 4, 4));
    KERF_CHECK(cublasLtMatmulPreferenceCreate(preference.out()));
    KERF_CHECK(cublasLtMatmulPreferenceSetAttribute(preference,
                                                    CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                    &promisedBytes, sizeof promisedBytes));

    cublasLtMatmulHeuristicResult_t choice;
    int found = 0;
    KERF_CHECK(cublasLtMatmulAlgoGetHeuristic(library, operation, a, square, square, square,
                                              preference, 1, &choice, &found));
    const float alpha = 1, beta = 0;
    float *input = allocate(32), *output = inPlace ? input : allocate(16);
    KERF_CHECK(cublasLtMatmul(library, operation, &alpha, input + skew, a, input, square, &beta,
                              output, square, output, square, &choice.algo, allocate<char>(256),
                              256, stream));
    return {};
  }

  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  int64_t columns = 4, leading = 4, skew = 0, batch = 1;
  size_t batchBytes = 4;
  uint64_t promisedBytes = 256;
  bool inPlace = false;
};

TEST_F(StrictBlasTest, AcceptsTheValidProduct) { EXPECT_EQ(messageOf(multiply()), "ok"); }

TEST_F(StrictBlasTest, ChecksTheLeadingDimension) {
  leading = 3;
  EXPECT_THAT(messageOf(multiply()), HasSubstr("leading dimension of 3 is less than the 4 rows"));
}

TEST_F(StrictBlasTest, ChecksShapes) {
  columns = 5;
  EXPECT_THAT(messageOf(multiply()), HasSubstr("do not make a product"));
}

TEST_F(StrictBlasTest, ChecksBatchCounts) {
  batch = 2;
  EXPECT_THAT(messageOf(multiply()), HasSubstr("differ in batch count"));
}

TEST_F(StrictBlasTest, ChecksTheSizeOfAnAttribute) {
  batchBytes = 8;
  EXPECT_THAT(messageOf(multiply()), HasSubstr("has 4 bytes, not 8"));
}

TEST_F(StrictBlasTest, HoldsACallToThePromisedAlignment) {
  skew = 4;
  EXPECT_THAT(messageOf(multiply()), HasSubstr("matrix A lacks the alignment of 256 bytes"));
}

TEST_F(StrictBlasTest, HoldsACallToThePromisedWorkspace) {
  promisedBytes = 512;
  EXPECT_THAT(messageOf(multiply()), HasSubstr("workspace is too small"));
}

TEST_F(StrictBlasTest, ChecksBounds) {
  leading = 10;
  EXPECT_THAT(messageOf(multiply()), HasSubstr("matrix A reaches outside device memory"));
}

TEST_F(StrictBlasTest, RefusesToOverwriteAnOperand) {
  inPlace = true;
  EXPECT_THAT(messageOf(multiply()), HasSubstr("overlaps the result"));
}

TEST_F(StrictBlasTest, RefusesOtherShortcuts) {
  compute = CUBLAS_COMPUTE_32F_FAST_16BF;
  EXPECT_THAT(messageOf(multiply()), HasSubstr("full-precision"));
}

} // namespace
} // namespace kerf
