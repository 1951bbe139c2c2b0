#include "ConvolutionKernels.h"

#include "ImplicitProduct.cuh"

namespace kerf::cuda {
namespace {

using namespace convolution;

constexpr int side = 16, threads = side * side;
/// A block's tile of results, and the slice of the sum that it holds at a time. Each thread has
/// `each` rows and as many columns.
constexpr int each = 4, tile = each * side, slice = 16, pitch = tile + 4;

__host__ __device__ constexpr int64_t ceilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

__device__ inline int64_t threadNumber() { return int64_t(blockIdx.x) * threads + threadIdx.x; }

template <typename T>
__global__ void __launch_bounds__(threads) convolvePlainly(const Product<T> p) {
  int64_t index = threadNumber();
  const int64_t column = takeDigit(index, p.width), g = takeDigit(index, p.groups);
  if (index >= p.height)
    return;
  const Place ofRow = p.row(index);
  int64_t k = blockIdx.y * p.partDepth;
  T sum = 0;
  for (Place ofSum = p.summed(k); k < p.endOfPart(blockIdx.y); ++k, p.advance(ofSum))
    sum += p.left(g, ofRow, ofSum) * p.right(g, k, ofSum, column);
  p.writePart(blockIdx.y, g, index, column, sum);
}

/// A thread loads one summed index of each slice, for `each` rows and columns. Neighbours take
/// adjacent channels: of the sum, or for a kernel's gradient of the rows and columns.
template <typename T>
__global__ void __launch_bounds__(threads) convolveInTiles(const Product<T> p) {
  T *const lefts = sharedMemory<T>(), *const rights = lefts + slice * pitch;
  int64_t block = blockIdx.x;
  const int64_t firstColumn = takeDigit(block, ceilDiv(p.width, tile)) * tile,
                g = takeDigit(block, p.groups), firstRow = block * tile;
  const int low = threadIdx.x % side, high = threadIdx.x / side;
  const int ownK = p.gives == Gives::KernelGrad ? high : low,
            own = p.gives == Gives::KernelGrad ? low : high;
  Place ofRows[each];
#pragma unroll
  for (int i = 0; i < each; ++i)
    ofRows[i] = p.row(firstRow + own + i * side);

  T sums[each][each] = {};
  const int64_t end = p.endOfPart(blockIdx.y);
  for (int64_t first = blockIdx.y * p.partDepth; first < end; first += slice) {
    const int64_t k = first + ownK;
    const Place ofSum = p.summed(k);
#pragma unroll
    for (int i = 0; i < each; ++i) {
      const int at = own + i * side;
      lefts[ownK * pitch + at] =
          k < end && firstRow + at < p.height ? p.left(g, ofRows[i], ofSum) : T(0);
      rights[ownK * pitch + at] =
          k < end && firstColumn + at < p.width ? p.right(g, k, ofSum, firstColumn + at) : T(0);
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < slice; ++step)
#pragma unroll
      for (int i = 0; i < each; ++i)
#pragma unroll
        for (int j = 0; j < each; ++j)
          sums[i][j] +=
              lefts[step * pitch + high * each + i] * rights[step * pitch + low + j * side];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < each; ++i)
#pragma unroll
    for (int j = 0; j < each; ++j)
      if (const int64_t index = firstRow + high * each + i, column = firstColumn + low + j * side;
          index < p.height && column < p.width)
        p.writePart(blockIdx.y, g, index, column, sums[i][j]);
}

template <typename T>
__global__ void __launch_bounds__(threads) addParts(const Product<T> p) {
  int64_t index = threadNumber();
  const int64_t column = takeDigit(index, p.width), g = takeDigit(index, p.groups);
  if (index >= p.height)
    return;
  T sum = 0;
  for (int64_t part = 0; part < p.parts; ++part)
    sum += load(p.termAt(part, g, index, column));
  p.writeResult(g, index, column, sum);
}

/// `terms` is the packed kernel, in the call's own type.
__global__ void __launch_bounds__(threads) repack(const Product<float> p) {
  int64_t index = threadNumber();
  const int64_t inner = takeDigit(index, p.channels * p.taps[0] * p.taps[1] * p.taps[2]),
                f = takeDigit(index, p.features);
  if (index >= p.groups)
    return;
  const Place tap = p.inKernel(inner, p.channels);
  const int64_t stored = p.kernelOffset(index, f, tap.other, tap);
  char *packed = reinterpret_cast<char *>(p.terms);
  if (p.gives == Gives::KernelGrad)
    p.write(p.kernel, stored, p.read(packed, threadNumber()));
  else
    p.write(packed, threadNumber(), p.read(p.kernel, stored));
}

struct Sizes {
  int64_t height, width, depth;

  explicit Sizes(const rt::Convolution &op)
      : height(op.batch * op.positions()), width(op.features), depth(op.taps() * op.channels) {
    if (op.result == Gives::KernelGrad)
      std::swap(height, depth);
    if (op.result == Gives::ImageGrad)
      height = op.batch * op.pixels(), width = op.channels, depth = op.taps() * op.features;
  }

  int64_t blocks(const rt::Convolution &op, OwnKernel kernel) const {
    return kernel == OwnKernel::Tiled ? ceilDiv(height, tile) * op.groups * ceilDiv(width, tile)
                                      : ceilDiv(height * op.groups * width, threads);
  }

  /// Enough parts to fill a large GPU. Their terms then take at most 32 MiB.
  int64_t partDepth(const rt::Convolution &op, OwnKernel kernel) const {
    constexpr int64_t enoughBlocks = 1024, leastDepth = 256;
    const int64_t parts = op.result == Gives::KernelGrad ? enoughBlocks / blocks(op, kernel) : 1;
    return std::max(ceilDiv(depth, std::max<int64_t>(parts, 1)), leastDepth);
  }
};

template <typename T>
Product<T> productOf(const rt::Convolution &op, OwnKernel kernel, char *arena, char *workspace) {
  const Sizes sizes(op);
  Product<T> p = {};
  p.gives = op.result, p.dtype = op.dtype;
  p.groups = op.groups, p.channels = op.channels, p.features = op.features;
  const int missing = 3 - int(op.dims.size());
  for (int d = 0; d < 3; ++d) {
    const rt::ConvolutionDim dim = d < missing ? rt::ConvolutionDim() : op.dims[d - missing];
    p.rows[d] = dim.rows, p.positions[d] = dim.positions, p.taps[d] = dim.taps;
    p.strides[d] = dim.stride, p.dilations[d] = dim.dilation, p.pads[d] = dim.pad;
    p.kernelSteps[d] = op.kernel.strides[d];
    p.kernelSteps[3 + d] = d < missing ? 0 : op.kernel.strides[3 + d - missing];
  }
  p.image = arena + op.image, p.output = arena + op.output, p.kernel = arena + op.kernel.offset;
  p.height = sizes.height, p.width = sizes.width, p.depth = sizes.depth;
  p.partDepth = sizes.partDepth(op, kernel);
  p.parts = ceilDiv(p.depth, p.partDepth);
  p.terms = reinterpret_cast<T *>(workspace);
  return p;
}

template <typename T>
cudaError_t launchAs(const rt::Convolution &op, OwnKernel kernel, char *arena, char *workspace,
                     cudaStream_t stream) {
  const Product<T> p = productOf<T>(op, kernel, arena, workspace);
  const int64_t blocks = Sizes(op).blocks(op, kernel);
  const cudaError_t status =
      kernel == OwnKernel::Tiled
          ? launchBlocks<2 * slice * pitch * sizeof(T)>(convolveInTiles<T>, p, blocks, p.parts,
                                                        threads, stream)
          : launchBlocks<0>(convolvePlainly<T>, p, blocks, p.parts, threads, stream);
  if (status != cudaSuccess || p.parts == 1)
    return status;
  return launchBlocks<0>(addParts<T>, p, Sizes(op).blocks(op, OwnKernel::Plain), 1, threads,
                         stream);
}

} // namespace

OwnKernel ownKernelFor(const rt::Convolution &op) {
  const Sizes sizes(op);
  return std::min({sizes.height, sizes.width, sizes.depth}) >= side ? OwnKernel::Tiled
                                                                    : OwnKernel::Plain;
}

int64_t ownWorkspaceBytes(const rt::Convolution &op, OwnKernel kernel) {
  const Sizes sizes(op);
  const int64_t parts = ceilDiv(sizes.depth, sizes.partDepth(op, kernel));
  return parts == 1 ? 0 : parts * op.kernelElements() * (op.dtype == rt::DType::F64 ? 8 : 4);
}

cudaError_t launchConvolution(const rt::Convolution &op, OwnKernel kernel, char *arena,
                              char *workspace, cudaStream_t stream) {
  return op.dtype == rt::DType::F64 ? launchAs<double>(op, kernel, arena, workspace, stream)
                                    : launchAs<float>(op, kernel, arena, workspace, stream);
}

cudaError_t launchRepack(const rt::Convolution &op, char *arena, char *packed,
                         cudaStream_t stream) {
  return launchBlocks<0>(repack, productOf<float>(op, OwnKernel::Plain, arena, packed),
                         ceilDiv(op.kernelElements(), threads), 1, threads, stream);
}

} // namespace kerf::cuda
