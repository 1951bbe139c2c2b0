// Attention in tiles, with an online softmax, so that the scores never reach device memory.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONKERNEL_H
#define KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONKERNEL_H

#include "../../KeySplit.h"

#include "kerf/Runtime/Calls/AttentionLimits.h"
#include "kerf/Support/DropoutHash.h"

#include <cstdint>

#include <cuda_runtime_api.h>
#include <library_types.h>

namespace kerf::cuda {

constexpr int attentionBatchDims = rt::maxAttentionBatchDims;
constexpr int biasTileColumns = rt::biasTileColumns, biasRunColumns = rt::biasRunColumns;
/// The kernels on tensor cores count rows in 32 bits.
constexpr int mostTensorRows = 1 << 29;

/// A size, with what divides a number below 2^31 by it in one multiplication.
struct Divisor {
  Divisor(int64_t size = 1) : size(size) {
    while (shift < 62 && int64_t(1) << (shift - 31) < size)
      ++shift;
    factor = size > 0 ? ((uint64_t(1) << shift) + size - 1) / size : 0;
  }
  KERF_HOST_DEVICE unsigned quotientOf(unsigned number) const {
    return uint64_t(number) * factor >> shift;
  }

  int64_t size;
  unsigned factor, shift = 31;
};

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
  Divisor batch[attentionBatchDims];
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
  AttentionOperand logSumExp;          ///< Absent if its data is null.
  AttentionOperand biases;             ///< Room for `spreadMask`, with the strides of rt::biasesOf.
  AttentionOperand sinks;              ///< Absent if its data is null.
  AttentionOperand keyBegins, keyEnds; ///< Absent if their data is null.
  float softCap = 0;                   ///< The kernels on tensor cores take none.
  /// `out` and `logSumExp` are already written, and are right wherever the latter is moderate.
  bool repairs = false;
};

/// What the scratch holds for each query, between the two halves of a gradient on tensor cores.
struct alignas(8) QueryNotes {
  float base; ///< The score whose weight is 1.
  float mean; ///< rowsum(dO * O)
};

/// Rows of a matrix, from `begin` up to `end`.
struct Span {
  int begin, end;
};

/// The keys that the ranges of some queries leave to any of them, and to all of them.
struct alignas(16) Sight {
  Span any, all;
};

/// The same for an rt::AttentionGrad.
struct AttentionGradProblem {
  AttentionProblem forward;
  AttentionOperand outGrad, queryGrad, keyGrad, valueGrad;
  float *scratch;
  /// On tensor cores an additive mask needs this room for the log2 of each query's total, which a
  /// base near the lowest float would round away.
  float *totalPowers = nullptr;
  AttentionOperand sinksGrad = {};
  /// On tensor cores key ranges need this room, for each tile of `rt::rangeTileQueries`.
  Sight *sights = nullptr;
  unsigned group = 1; ///< How many adjacent entries add into one keyGrad. Set by the launch.
};

/// The plain kernels, which compute in f32.
cudaError_t launchAttention(AttentionProblem problem, cudaStream_t stream);
cudaError_t launchAttentionGrad(AttentionGradProblem problem, cudaStream_t stream);

/// The kernels for a few queries, in f32 and without dropout. No size is 0.
cudaError_t launchSplitAttention(const AttentionProblem &problem,
                                 const rt::attention::KeySplit &split, float *workspace,
                                 cudaStream_t stream);

/// The kernels on tensor cores, for 16-bit types. The keys' gradients come after the queries'.
cudaError_t launchTensorAttention(AttentionProblem problem, cudaStream_t stream);
cudaError_t launchTensorQueryGrad(AttentionGradProblem problem, cudaStream_t stream);
cudaError_t launchTensorKeyGrad(AttentionGradProblem problem, cudaStream_t stream);

/// Writes the mask, or its transpose, to `problem.biases` as numbers to add, and describes them in
/// `bias`. Rows are padded. Unless `tileColumns` is 0, each such tile of a row is in
/// the order of the four lanes that read it.
cudaError_t spreadMask(const AttentionProblem &problem, bool transposes, int tileColumns,
                       AttentionOperand &bias, cudaStream_t stream);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_ATTENTION_ATTENTIONKERNEL_H
