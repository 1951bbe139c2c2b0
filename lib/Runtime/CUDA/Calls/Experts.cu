// The steps of ExpertSteps.h. There are no atomics, so every run gives the same bits.

#include "Experts/GroupedProduct.cuh"
#include "Kernels/RowTeam.cuh"
#include "LaunchCall.h"

namespace kerf::cuda {
namespace {

using namespace experts;

constexpr int warps = threads / warpLanes;

/// A thread walks one chunk of the entries for one expert. It counts them, and later places them.
template <bool Places>
__global__ void walkChunks(const Work<Sort> work) {
  const Round &round = work.round;
  const int64_t index = int64_t(blockIdx.x) * threads + threadIdx.x;
  const int64_t chunk = index / round.experts, expert = index % round.experts;
  if (chunk >= work.step.chunks)
    return;
  const int first = chunk * work.step.chunk;
  const int end = minimum(first + work.step.chunk, round.tokens * round.choices);
  int place = Places ? load(round.starts + expert) + load(work.step.counts + index) : 0;
#pragma unroll 8
  for (int entry = first; entry < end; ++entry) {
    if (load(round.chosen + entry) != expert)
      continue;
    if (Places) {
      store(round.rowOf + entry, place);
      store(round.entryOf + place, entry);
      store(round.tokenOf + place, entry / round.choices);
    }
    ++place;
  }
  if (!Places)
    store(work.step.counts + index, place);
}

/// One block turns each count into that of the expert's earlier chunks, and finds the starts.
__global__ void sumCounts(const Work<Sort> work) {
  const Round &round = work.round;
  const int lane = threadIdx.x % warpLanes, share = tilesOf(work.step.chunks, warpLanes);
  const int first = minimum(lane * share, work.step.chunks),
            end = minimum(first + share, work.step.chunks);
  for (int expert = threadIdx.x / warpLanes; expert < round.experts; expert += warps) {
    auto countOf = [&](int chunk) {
      return work.step.counts + int64_t(chunk) * round.experts + expert;
    };
    Run<int32_t, 1> through = {};
    for (int chunk = first; chunk < end; ++chunk)
      through[0] += load(countOf(chunk));
    int32_t total = 0;
    AdjacentTeam<warpLanes, warps>::scan(through, total);
    for (int chunk = end; chunk-- > first;)
      store(countOf(chunk), through[0] -= load(countOf(chunk)));
    if (lane == 0)
      store(round.starts + expert + 1, total);
  }
  __syncthreads();
  if (threadIdx.x > 0)
    return;
  store(round.starts, 0);
  for (int expert = 1, total = 0; expert <= round.experts; ++expert)
    store(round.starts + expert, total += load(round.starts + expert));
}

/// `Width` adjacent elements, as floats.
template <typename T, int Width>
struct Floats {
  float values[Width] = {};

  __device__ static Floats at(const char *data, int64_t row, int width, int column) {
    Floats floats;
    if (!data)
      return floats;
    const Run<T, Width> run =
        loadRun<Width>(reinterpret_cast<const T *>(data) + row * width + column);
#pragma unroll
    for (int i = 0; i < Width; ++i)
      floats.values[i] = float(run[i]);
    return floats;
  }
  __device__ void put(char *data, int64_t row, int width, int column) const {
    Run<T, Width> run;
#pragma unroll
    for (int i = 0; i < Width; ++i)
      run[i] = T(values[i]);
    if (data)
      storeRun(reinterpret_cast<T *>(data) + row * width + column, run);
  }
  __device__ void add(float factor, const Floats &other) {
#pragma unroll
    for (int i = 0; i < Width; ++i)
      values[i] += factor * other.values[i];
  }
};

template <typename T>
__device__ float shareOf(const char *shares, int entry) {
  return float(load(reinterpret_cast<const T *>(shares) + entry));
}

/// A warp takes a row.
template <typename T, int Width>
__global__ void activate(const Work<Activate> work) {
  using Part = Floats<T, Width>;
  const Round &round = work.round;
  const Activate &step = work.step;
  const int size = step.hidden.width, rows = startOf(round, round.experts),
            lane = threadIdx.x % warpLanes;
  for (int64_t row = int64_t(blockIdx.x) * warps + threadIdx.x / warpLanes; row < rows;
       row += int64_t(gridDim.x) * warps) {
    const int entry = load(round.entryOf + round.first + row);
    const float share = shareOf<T>(step.shares, entry);
    float total = 0;
    for (int column = lane * Width; column < size; column += warpLanes * Width) {
      Part gate = Part::at(step.inner[0], row, size, column),
           up = Part::at(step.inner[1], row, size, column);
      Part hidden = Part::at(step.sharesGrad ? step.hidden.data : nullptr, row, size, column);
#pragma unroll
      for (int i = 0; i < Width; ++i) {
        const rt::Gated gated = step.gate(gate.values[i], up.values[i]);
        total += hidden.values[i] * gated.value;
        gate.values[i] = hidden.values[i] * share * gated.byGate;
        up.values[i] = hidden.values[i] * share * gated.byUp;
        hidden.values[i] = share * gated.value;
      }
      hidden.put(step.hidden.data, row, size, column);
      if (step.sharesGrad) {
        gate.put(step.innerGrads[0], row, size, column);
        up.put(step.innerGrads[1], row, size, column);
      }
    }
    if (!step.sharesGrad)
      continue;
    const int width = step.downBias ? step.outGrad.width : 0;
    for (int column = lane * Width; column < width; column += warpLanes * Width) {
      const Part outGrad = Part::at(step.outGrad.data, entry / round.choices, width, column);
      const Part bias = Part::at(step.downBias, load(round.chosen + entry), width, column);
#pragma unroll
      for (int i = 0; i < Width; ++i)
        total += outGrad.values[i] * bias.values[i];
    }
    total = reduceLanes<Sum, warpLanes>(total);
    if (lane == 0)
      store(reinterpret_cast<T *>(step.sharesGrad) + entry, T(total));
  }
}

/// A warp takes a token.
template <typename T, int Width>
__global__ void combine(const Work<Combine> work) {
  using Part = Floats<T, Width>;
  const Round &round = work.round;
  const Combine &step = work.step;
  const int width = step.in.width, tokens = isIdle(round) ? 0 : round.tokens;
  for (int64_t token = int64_t(blockIdx.x) * warps + threadIdx.x / warpLanes; token < tokens;
       token += int64_t(gridDim.x) * warps)
    for (int column = threadIdx.x % warpLanes * Width; column < width;
         column += warpLanes * Width) {
      Part sum;
      bool hasRows = false;
      for (int entry = token * round.choices; entry < (token + 1) * round.choices; ++entry) {
        const int64_t expert = load(round.chosen + entry);
        const int row =
            expert >= 0 && expert < round.experts ? load(round.rowOf + entry) - round.first : -1;
        if (row < 0 || row >= round.rows)
          continue;
        hasRows = true;
        sum.add(1, Part::at(step.in.data, row, width, column));
        if (step.bias)
          sum.add(shareOf<T>(step.shares, entry), Part::at(step.bias, expert, width, column));
      }
      if (round.first > 0 && !hasRows)
        break;
      sum.add(1, Part::at(round.first > 0 ? step.out : nullptr, token, width, column));
      sum.put(step.out, token, width, column);
    }
}

/// A block takes a warp's width of one expert's columns, and its warps share out the rows.
template <typename T, int Width>
__global__ void sumRows(const Work<RowSum> work) {
  using Part = Floats<T, Width>;
  const Round &round = work.round;
  const RowSum &step = work.step;
  const int width = step.in.width, across = tilesOf(width, warpLanes * Width);
  const int64_t count = isIdle(round) ? 0 : work.count;
  for (int64_t index = blockIdx.x; index < count; index += gridDim.x) {
    const int expert = index / across,
              column = (index % across * warpLanes + threadIdx.x % warpLanes) * Width;
    const int end = column < width ? startOf(round, expert + 1) : 0;
    Part sum;
    for (int row = startOf(round, expert) + threadIdx.x / warpLanes; row < end; row += warps) {
      const int entry = load(round.entryOf + round.first + row);
      sum.add(step.shares ? shareOf<T>(step.shares, entry) : 1,
              Part::at(step.in.data, step.in.byToken ? entry / round.choices : row, width, column));
    }
    sharedMemory<Part>()[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x < warpLanes && column < width) {
      sum = Part::at(round.first > 0 ? step.out : nullptr, expert, width, column);
      for (int warp = 0; warp < warps; ++warp)
        sum.add(1, sharedMemory<Part>()[warp * warpLanes + threadIdx.x]);
      sum.put(step.out, expert, width, column);
    }
    __syncthreads();
  }
}

/// `Width` is 8 if all rows are whole runs of that many, and otherwise 1.
template <typename T, int Width>
struct Steps {
  using Product = std::conditional_t<sizeof(T) == 2 && Width == 8, TensorKernel, PlainKernel>;

  cudaError_t take(const Sort &step) const {
    const int64_t blocks = (int64_t(step.chunks) * round.experts + threads - 1) / threads;
    cudaError_t status = cudaSuccess;
    if (step.sharesGrad)
      status =
          cudaMemsetAsync(step.sharesGrad, 0, sizeof(T) * round.tokens * round.choices, stream);
    if (status == cudaSuccess)
      status = start(walkChunks<false>, round, step, blocks, stream);
    if (status == cudaSuccess)
      status = start(sumCounts, round, step, 1, stream);
    return status == cudaSuccess ? start(walkChunks<true>, round, step, blocks, stream) : status;
  }
  cudaError_t take(const RowProduct &step) const {
    return startProduct<Product, T>(round, step, stream);
  }
  cudaError_t take(const WeightProduct &step) const {
    return startProduct<Product, T>(round, step, stream);
  }
  cudaError_t take(const RowSum &step) const {
    return start<sizeof(float) * Width * threads>(
        sumRows<T, Width>, round, step,
        int64_t(round.experts) * tilesOf(step.in.width, warpLanes * Width), stream);
  }
  cudaError_t take(const Activate &step) const {
    return start(activate<T, Width>, round, step, tilesOf(round.rows, warps), stream);
  }
  cudaError_t take(const Combine &step) const {
    return start(combine<T, Width>, round, step, tilesOf(round.tokens, warps), stream);
  }

  const Round &round;
  cudaStream_t stream;
};

template <typename T>
cudaError_t launchAs(const rt::Experts &op, char *arena, cudaStream_t stream) {
  cudaError_t status = cudaSuccess;
  forEachStep(op, arena, [&](const Round &round, const auto &step) {
    status = op.hasWholeRuns() ? Steps<T, 8>{round, stream}.take(step)
                               : Steps<T, 1>{round, stream}.take(step);
    return status == cudaSuccess;
  });
  return status;
}

} // namespace

template <>
cudaError_t launchCall(const rt::Experts &op, char *arena, cudaStream_t stream) {
  if (op.dtype == rt::DType::F32)
    return launchAs<float>(op, arena, stream);
  return op.dtype == rt::DType::BF16 ? launchAs<__nv_bfloat16>(op, arena, stream)
                                     : launchAs<__half>(op, arena, stream);
}

} // namespace kerf::cuda
