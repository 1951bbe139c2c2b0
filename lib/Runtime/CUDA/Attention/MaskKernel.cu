// Copies a mask of any type and strides into 16-bit biases that are read in whole words.

#include "AttentionOperands.cuh"

namespace kerf::cuda {
namespace {

using namespace attention;

/// The copy's sizes. A dimension along which the mask repeats is stored once.
struct Spreading {
  AttentionProblem problem;
  int64_t rowStride, columnStride, rows, columns; ///< Of the mask.
  unsigned wordsPerRow;
  int64_t words;
  int tileColumns;
};

/// Each thread writes one word. A warp reads along the mask's own rows, also to transpose them.
__global__ void __launch_bounds__(threads) spread(const Spreading s) {
  const AttentionProblem &p = s.problem;
  const int64_t index = int64_t(blockIdx.x) * threads + threadIdx.x;
  if (index >= s.words)
    return;
  const int64_t perEntry = s.rows * s.wordsPerRow, rest = index % perEntry;
  const unsigned entry = index / perEntry;
  const bool goesDown = s.rowStride == 1;
  const int row = goesDown ? rest / 2 % s.rows : rest / s.wordsPerRow;
  const int word = goesDown ? rest / 2 / s.rows * 2 + rest % 2 : rest % s.wordsPerRow;
  const int64_t start = rowOffset(p, p.mask, entry, 0) + row * s.rowStride;
  const uint16_t hidden = p.dtype == CUDA_R_16F ? 0xfc00 : 0xff80;

  Run<uint16_t, 8> run;
#pragma unroll
  for (int e = 0; e < 8; ++e) {
    int column = 8 * word + e;
    if (const int perLane = s.tileColumns / 4; perLane > 0) {
      const int place = column & (s.tileColumns - 1), own = place & (perLane - 1);
      column += own / 2 * 8 + place / perLane * 2 + own % 2 - place;
    }
    const int64_t offset = start + column * s.columnStride;
    if (column >= s.columns && s.columnStride != 0)
      run[e] = 0;
    else if (p.maskIsBool)
      run[e] = load(static_cast<const uint8_t *>(p.mask.data) + offset) ? 0 : hidden;
    else
      run[e] = load(static_cast<const uint16_t *>(p.mask.data) + offset);
  }
  storeRun(static_cast<uint16_t *>(p.biases.data) + rowOffset(p, p.biases, entry, 0) +
               (int64_t(row) * s.wordsPerRow + word) * 8,
           run);
}

} // namespace

cudaError_t spreadMask(const AttentionProblem &problem, bool transposes, int tileColumns,
                       AttentionOperand &bias, cudaStream_t stream) {
  Spreading s = {problem, problem.mask.rowStride, problem.mask.columnStride, problem.queries,
                 problem.keys};
  if (transposes) {
    std::swap(s.rowStride, s.columnStride);
    std::swap(s.rows, s.columns);
  }
  s.tileColumns = tileColumns;
  const bool repeatsTiles = s.columnStride == 0;
  s.rows = s.rowStride == 0 ? 1 : s.rows;
  s.wordsPerRow =
      (repeatsTiles ? biasRunColumns
                    : (s.columns + biasTileColumns - 1) / biasTileColumns * biasTileColumns) /
      8;

  bias = problem.biases;
  bias.rowStride = s.rowStride == 0 ? 0 : int64_t(8) * s.wordsPerRow;
  bias.columnStride = repeatsTiles ? 0 : tileColumns;
  s.words = s.rows * s.wordsPerRow;
  for (int d = 0; d < attentionBatchDims; ++d) {
    if (problem.mask.batchStrides[d] == 0)
      s.problem.batch[d] = 1;
    s.words *= s.problem.batch[d].size;
  }
  return launchBlocks<0>(spread, s, (s.words + threads - 1) / threads, 1, threads, stream);
}

} // namespace kerf::cuda
