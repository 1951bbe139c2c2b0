// A tile on its way from device memory to shared memory. It waits in registers, so the block can
// compute with the previous tile until this one arrives.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_TILEINFLIGHT_CUH
#define KERF_RUNTIME_CUDA_ATTENTION_TILEINFLIGHT_CUH

#include "AttentionOperands.cuh"

namespace kerf::cuda::attention {

/// The arguments of both steps are those of `loadTile`, and the same in both. Rows have at most
/// `Head` columns.
template <int Rows, int Pitch, int Head>
class TileInFlight {
public:
  __device__ void request(cudaDataType dtype, const AttentionOperand &operand, int64_t start,
                          int64_t rows, unsigned columns) {
    if (operand.wide)
      forEachWord(dtype, [&](auto *tag, uint4 &word, unsigned row, unsigned column) {
        const auto *source =
            static_cast<decltype(tag)>(operand.data) + start + row * operand.rowStride + column;
        word = row < rows && column < columns ? load(reinterpret_cast<const uint4 *>(source))
                                              : uint4{};
      });
  }

  /// What the registers cannot hold is only loaded now, as are rows that are not whole words.
  __device__ void deliver(float *tile, cudaDataType dtype, const AttentionOperand &operand,
                          int64_t start, int64_t rows, unsigned columns) {
    if (!operand.wide)
      return loadTile<Rows, Pitch>(tile, dtype, operand, start, rows, columns);
    forEachWord(dtype, [&](auto *tag, uint4 &word, unsigned row, unsigned column) {
      using T = std::remove_pointer_t<decltype(tag)>;
      if (column < columns)
        widenInto(tile + row * Pitch + column, bitCast<Run<T, sizeof(uint4) / sizeof(T)>>(word));
    });
    if (constexpr int half = Rows / 2; dtype == CUDA_R_32F)
      loadTile<half, Pitch>(tile + half * Pitch, dtype, operand, start + half * operand.rowStride,
                            rows - half, columns);
  }

private:
  template <typename Action>
  __device__ void forEachWord(cudaDataType dtype, Action action) {
    withElementType(dtype, [&](auto *tag) {
      constexpr unsigned width = sizeof(uint4) / sizeof(*tag), runs = Head / width;
#pragma unroll
      for (unsigned n = 0; n < count; ++n)
        action(tag, words[n], threadIdx.x / runs + n * (threads / runs),
               threadIdx.x % runs * width);
    });
  }

  /// A whole tile of a 16-bit type, and the upper half of one of f32.
  static constexpr unsigned count = Rows * Head * 2 / sizeof(uint4) / threads;
  uint4 words[count] = {};
};

} // namespace kerf::cuda::attention

#endif // KERF_RUNTIME_CUDA_ATTENTION_TILEINFLIGHT_CUH
