// cuBLASLt's calls. The heuristic picks the most demanding algorithm that the preferences allow, so
// that a promise of alignment or of workspace is held against the call that follows.

#include "Blas.h"

#include "Machine.h"
#include "Streams.h"

#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <mutex>
#include <vector>

namespace kerf::emulator {

Blas &blas() {
  static Blas state;
  return state;
}

namespace {

constexpr int32_t maxBatch = 65535;
constexpr auto invalid = CUBLAS_STATUS_INVALID_VALUE, unsupported = CUBLAS_STATUS_NOT_SUPPORTED;

struct Layout {
  cudaDataType type;
  int64_t rows, columns, leading;
  int32_t batch = 1;
  int64_t batchStride = 0;

  int64_t width() const { return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2; }
  int64_t bytes() const {
    return width() * ((batch - 1) * batchStride + (columns - 1) * leading + rows);
  }
  /// The rows and columns of the matrix after `operation`.
  std::array<int64_t, 2> shape(int32_t operation) const {
    return operation == CUBLAS_OP_N ? std::array{rows, columns} : std::array{columns, rows};
  }
};

struct Operation {
  cublasComputeType_t compute;
  cudaDataType scale;
  int32_t onA = CUBLAS_OP_N, onB = CUBLAS_OP_N;
  uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const void *bias = nullptr;

  bool isTf32() const { return compute == CUBLAS_COMPUTE_32F_FAST_TF32; }
  bool hasBias() const { return epilogue == CUBLASLT_EPILOGUE_BIAS; }
};

/// Also stands for the algorithm that is chosen from it.
struct Preference {
  uint64_t workspaceBytes = 0;
  uint32_t reductionSchemes = CUBLASLT_REDUCTION_SCHEME_MASK;
  uint32_t alignments[4] = {256, 256, 256, 256};
  uint32_t number = 0; ///< Of the algorithm.
};
static_assert(sizeof(Preference) <= sizeof(cublasLtMatmulAlgo_t));

Preference needsOf(const cublasLtMatmulAlgo_t *algorithm) {
  Preference needs;
  if (algorithm)
    std::memcpy(static_cast<void *>(&needs), algorithm, sizeof needs);
  return needs;
}

Layout &unwrap(cublasLtMatrixLayout_t handle) { return *reinterpret_cast<Layout *>(handle); }
Operation &unwrap(cublasLtMatmulDesc_t handle) { return *reinterpret_cast<Operation *>(handle); }
Preference &unwrap(cublasLtMatmulPreference_t handle) {
  return *reinterpret_cast<Preference *>(handle);
}

template <typename Handle, typename T>
cublasStatus_t create(Handle *handle, T value) {
  *handle = reinterpret_cast<Handle>(new T(value));
  return CUBLAS_STATUS_SUCCESS;
}

template <typename Handle>
cublasStatus_t destroy(Handle handle) {
  delete &unwrap(handle);
  return CUBLAS_STATUS_SUCCESS;
}

template <typename T>
cublasStatus_t assign(T &field, const void *value, size_t bytes) {
  if (bytes != sizeof field)
    return refuse(invalid, "the attribute has " + std::to_string(sizeof field) + " bytes, not " +
                               std::to_string(bytes));
  std::memcpy(static_cast<void *>(&field), value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t refuseAttribute() { return refuse(unsupported, "this attribute is not emulated"); }

struct Product {
  Operation operation;
  Layout a, b, c, d;

  cublasStatus_t validate() const {
    const bool isDouble = d.type == CUDA_R_64F;
    if (operation.isTf32() && a.type != CUDA_R_32F)
      return refuse(unsupported, "TF32 is only for f32 operands");
    if ((operation.compute != (isDouble ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F) &&
         !operation.isTf32()) ||
        operation.scale != (isDouble ? CUDA_R_64F : CUDA_R_32F))
      return refuse(unsupported,
                    "the compute and scale types are neither TF32 nor the full-precision ones");
    const bool widens = a.width() == 2 && d.type == CUDA_R_32F;
    if (a.type != b.type || c.type != d.type || (a.type != d.type && !widens))
      return refuse(unsupported, "the matrices differ in type");
    if (operation.epilogue != CUBLASLT_EPILOGUE_DEFAULT &&
        !(operation.hasBias() && blas().offersBias))
      return refuse(unsupported, "no algorithm has this epilogue");
    for (const Layout &layout : {a, b, c, d}) {
      if (layout.leading < layout.rows)
        return refuse(invalid, "a leading dimension of " + std::to_string(layout.leading) +
                                   " is less than the " + std::to_string(layout.rows) + " rows");
      if (layout.batch != d.batch)
        return refuse(invalid, "the matrices differ in batch count");
    }
    const auto [m, k] = a.shape(operation.onA);
    const auto [depth, n] = b.shape(operation.onB);
    if (k != depth || d.rows != m || d.columns != n || c.rows != m || c.columns != n)
      return refuse(invalid, "the matrices' shapes do not make a product");
    if (d.batch < 1 || d.batch > maxBatch)
      return refuse(unsupported, "a batch cannot have " + std::to_string(d.batch) + " matrices");
    if (d.batch > 1 && d.batchStride == 0)
      return refuse(invalid, "the results of a batch overlap");
    return CUBLAS_STATUS_SUCCESS;
  }
};

/// TF32 has f32's exponent and the first 10 bits of its fraction. This rounds as cvt.rna.tf32.f32
/// does: to the nearest, and away from zero at a tie.
float roundToTf32(float value) {
  constexpr uint32_t lastPlace = 1 << 13;
  const uint32_t bits = (std::bit_cast<uint32_t>(value) + lastPlace / 2) & ~(lastPlace - 1);
  return std::isnan(value) ? value : std::bit_cast<float>(bits);
}

/// D = alpha op(A) op(B) + beta C + bias. A and B are of type `In`, and the rest of `Out`.
template <typename In, typename Out, typename Wide>
std::function<void()> multiplication(const Product &product, std::array<const void *, 3> inputs,
                                     void *output, const void *alphaAt, const void *betaAt) {
  const Wide alpha = *static_cast<const Wide *>(alphaAt), beta = *static_cast<const Wide *>(betaAt);
  return [=] {
    auto element = [&](int input, const Layout &layout, int32_t operation, int64_t entry,
                       int64_t row, int64_t column) {
      if (operation != CUBLAS_OP_N)
        std::swap(row, column);
      const auto value = Wide(static_cast<const In *>(
          inputs[input])[entry * layout.batchStride + column * layout.leading + row]);
      return product.operation.isTf32() ? Wide(roundToTf32(value)) : value;
    };
    const auto &[operation, a, b, c, d] = product;
    const int64_t m = d.rows, k = a.shape(operation.onA)[1];
    std::vector<Wide> packed(m * k), sums(m);
    for (int64_t entry = 0; entry < d.batch; ++entry) {
      for (int64_t p = 0; p < k; ++p)
        for (int64_t i = 0; i < m; ++i)
          packed[p * m + i] = element(0, a, operation.onA, entry, i, p);
      for (int64_t j = 0; j < d.columns; ++j) {
        std::ranges::fill(sums, 0);
        for (int64_t p = 0; p < k; ++p) {
          const Wide factor = element(1, b, operation.onB, entry, p, j);
          for (int64_t i = 0; i < m; ++i)
            sums[i] += packed[p * m + i] * factor;
        }
        Out *column = static_cast<Out *>(output) + entry * d.batchStride + j * d.leading;
        const Out *old =
            static_cast<const Out *>(inputs[2]) + entry * c.batchStride + j * c.leading;
        const auto *bias = static_cast<const Out *>(operation.bias);
        for (int64_t i = 0; i < m; ++i)
          column[i] = Out(alpha * sums[i] + (beta == 0 ? 0 : beta * Wide(old[i])) +
                          (operation.hasBias() ? Wide(bias[i]) : 0));
      }
    }
  };
}

auto multiplicationFor(const Product &product) {
  const bool widens = product.a.type != product.d.type;
  switch (product.a.type) {
  case CUDA_R_64F:
    return multiplication<double, double, double>;
  case CUDA_R_32F:
    return multiplication<float, float, float>;
  case CUDA_R_16F:
    return widens ? multiplication<__half, float, float> : multiplication<__half, __half, float>;
  default:
    return widens ? multiplication<__nv_bfloat16, float, float>
                  : multiplication<__nv_bfloat16, __nv_bfloat16, float>;
  }
}

bool isAligned(const void *address, size_t alignment) {
  return reinterpret_cast<uintptr_t>(address) % alignment == 0;
}

bool overlap(const void *first, const Layout &firstLayout, const void *second,
             const Layout &secondLayout) {
  const auto a = reinterpret_cast<intptr_t>(first), b = reinterpret_cast<intptr_t>(second);
  return a < b + secondLayout.bytes() && b < a + firstLayout.bytes();
}

} // namespace
} // namespace kerf::emulator

using namespace kerf::emulator;

const char *cublasLtGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS ? "success" : lastRefusal().c_str();
}

size_t cublasLtGetVersion() { return blas().version; }

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
  if (isCapturing())
    return refuse(CUBLAS_STATUS_NOT_INITIALIZED, "a handle is created during a capture");
  return create(handle, char());
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  delete reinterpret_cast<char *>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t leading) {
  if (type != CUDA_R_16F && type != CUDA_R_16BF && type != CUDA_R_32F && type != CUDA_R_64F)
    return refuse(unsupported, "only matrices of real floats are emulated");
  return create(layout, Layout{type, int64_t(rows), int64_t(columns), leading});
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return destroy(layout);
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute,
                                                const void *value, size_t bytes) {
  if (attribute == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)
    return assign(unwrap(layout).batch, value, bytes);
  if (attribute == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET)
    return assign(unwrap(layout).batchStride, value, bytes);
  return refuseAttribute();
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *operation,
                                        cublasComputeType_t compute, cudaDataType_t scale) {
  return create(operation, Operation{compute, scale});
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return destroy(operation);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void *value, size_t bytes) {
  if (attribute == CUBLASLT_MATMUL_DESC_TRANSA)
    return assign(unwrap(operation).onA, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_TRANSB)
    return assign(unwrap(operation).onB, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_EPILOGUE)
    return assign(unwrap(operation).epilogue, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_BIAS_POINTER)
    return assign(unwrap(operation).bias, value, bytes);
  return refuseAttribute();
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *preference) {
  return create(preference, Preference());
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return destroy(preference);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void *value, size_t bytes) {
  if (attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)
    return assign(unwrap(preference).workspaceBytes, value, bytes);
  if (attribute == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK)
    return assign(unwrap(preference).reductionSchemes, value, bytes);
  if (attribute < CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES ||
      attribute > CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES)
    return refuseAttribute();
  return assign(
      unwrap(preference).alignments[attribute - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES], value,
      bytes);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int requested,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int *found) {
  const Product product = {unwrap(operation), unwrap(a), unwrap(b), unwrap(c), unwrap(d)};
  if (const cublasStatus_t status = product.validate(); status != CUBLAS_STATUS_SUCCESS)
    return status;
  if (requested < 1)
    return refuse(invalid, "no algorithm is asked for");
  Preference needs = unwrap(preference);
  needs.workspaceBytes = std::min<uint64_t>(needs.workspaceBytes, 4096);
  *found = std::min<int>(requested, blas().hours.size());
  for (; int(needs.number) < *found; ++needs.number) {
    results[needs.number] = {.workspaceSize = needs.workspaceBytes};
    std::memcpy(&results[needs.number].algo, &needs, sizeof needs);
  }
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                       cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                       cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                       const cublasLtMatmulAlgo_t *algorithm,
                                       cublasLtMatmulHeuristicResult_t *result) {
  const Preference needs = needsOf(algorithm);
  if (needs.number >= blas().hours.size())
    return refuse(unsupported, "there is no such algorithm");
  result->workspaceSize = needs.workspaceBytes;
  return Product{unwrap(operation), unwrap(a), unwrap(b), unwrap(c), unwrap(d)}.validate();
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t operation, const void *alpha,
                              const void *a, cublasLtMatrixLayout_t aLayout, const void *b,
                              cublasLtMatrixLayout_t bLayout, const void *beta, const void *c,
                              cublasLtMatrixLayout_t cLayout, void *d,
                              cublasLtMatrixLayout_t dLayout, const cublasLtMatmulAlgo_t *algorithm,
                              void *workspace, size_t workspaceBytes, cudaStream_t stream) {
  const Product product = {unwrap(operation), unwrap(aLayout), unwrap(bLayout), unwrap(cLayout),
                           unwrap(dLayout)};
  if (const cublasStatus_t status = product.validate(); status != CUBLAS_STATUS_SUCCESS)
    return status;
  const Preference needs = needsOf(algorithm);
  if (needs.number >= blas().hours.size())
    return refuse(unsupported, "there is no such algorithm");
  if (needs.workspaceBytes > 0 &&
      (workspaceBytes < needs.workspaceBytes || !isAligned(workspace, 256) ||
       !isDeviceMemory(workspace, workspaceBytes)))
    return refuse(invalid, "the workspace is too small, misaligned or not in device memory");

  const std::pair<const void *, Layout> matrices[] = {
      {a, product.a}, {b, product.b}, {c, product.c}, {d, product.d}};
  for (int i = 0; i < 4; ++i) {
    const auto &[address, layout] = matrices[i];
    const std::string name = std::string("matrix ") + char('A' + i);
    const size_t alignment = std::max<size_t>(needs.alignments[i], layout.width());
    if (!isAligned(address, alignment))
      return refuse(unsupported, name + " lacks the alignment of " + std::to_string(alignment) +
                                     " bytes that the algorithm was promised");
    if (!isDeviceMemory(address, layout.bytes()))
      return refuse(invalid, name + " reaches outside device memory");
    if ((i < 2 || (i == 2 && c != d)) && overlap(address, layout, d, product.d))
      return refuse(invalid, name + " overlaps the result");
  }

  if (const void *bias = product.operation.bias;
      product.operation.hasBias() &&
      (!isAligned(bias, 16) || !isDeviceMemory(bias, product.d.rows * product.d.width())))
    return refuse(invalid, "the bias is misaligned or not in device memory");

  static std::mutex counting;
  const std::scoped_lock lock(counting);
  ++blas().products;
  blas().lastAlgorithm = needs.number;
  blas().lastHadBias = product.operation.hasBias();
  auto work = [multiply = multiplicationFor(product)(product, {a, b, c}, d, alpha, beta),
               hours = blas().hours[needs.number]] {
    multiply();
    passTime(std::chrono::hours(hours));
  };
  return enqueue(stream, std::move(work)) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                         : CUBLAS_STATUS_EXECUTION_FAILED;
}
