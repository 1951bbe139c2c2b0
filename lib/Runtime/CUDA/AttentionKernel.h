// Attention in tiles, with an online softmax, so that the scores never reach device memory.

#ifndef KERF_RUNTIME_CUDA_ATTENTIONKERNEL_H
#define KERF_RUNTIME_CUDA_ATTENTIONKERNEL_H

#include "kerf/Support/DropoutHash.h"

#include <cstdint>

#include <cuda_runtime_api.h>
#include <library_types.h>

namespace kerf::cuda {

constexpr int attentionBatchDims = 4;

/// A batch of matrices in device memory. Strides count elements.
struct AttentionOperand {
  void *data = nullptr;
  int64_t batchStrides[attentionBatchDims] = {};
  int64_t rowStride = 0;
  int64_t columnStride = 1; ///< Only a mask may have another.
  bool wide = false;        ///< Whether rows are whole, aligned 16-byte words. Set by the launch.
};

/// An rt::Attention with addresses in place of offsets.
struct AttentionProblem {
  cudaDataType dtype; ///< CUDA_R_32F, CUDA_R_16BF or CUDA_R_16F.
  int64_t batch[attentionBatchDims] = {1, 1, 1, 1};
  int64_t queries, keys;
  int headSize, valueSize;
  AttentionOperand query, key, value, out;
  AttentionOperand mask; ///< Absent if its data is null.
  bool maskIsBool = false;
  float scale;
  bool causal = false;
  int64_t window = 0;
  const int64_t *firstPosition = nullptr;
  AttentionOperand rowState; ///< Nothing is dropped if its data is null.
  DropoutHash dropout;
  AttentionOperand logSumExp; ///< Absent if its data is null.
};

/// The same for an rt::AttentionGrad.
struct AttentionGradProblem {
  AttentionProblem forward;
  AttentionOperand outGrad, queryGrad, keyGrad, valueGrad;
  float *scratch;
  unsigned group = 1; ///< How many adjacent entries add into one keyGrad. Set by the launch.
};

cudaError_t launchAttention(AttentionProblem problem, cudaStream_t stream);
cudaError_t launchAttentionGrad(AttentionGradProblem problem, cudaStream_t stream);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_ATTENTIONKERNEL_H
