#include "ConvolutionProbe.h"

#include "ConvolutionKernels.h"

#include <cmath>
#include <numeric>
#include <random>

namespace kerf::cuda {

using rt::DType;

rt::Convolution shrink(const rt::Convolution &op) {
  // Libraries choose their kernels by whether channels come in eights.
  auto fewer = [](int64_t size) { return std::min(size, 16 + size % 8); };
  rt::Convolution small = op;
  small.batch = std::min<int64_t>(op.batch, 2);
  small.channels = fewer(op.channels);
  small.features = fewer(op.features);
  small.groups = op.channels == 1 ? fewer(op.groups) : std::min<int64_t>(op.groups, 2);
  for (rt::ConvolutionDim &dim : small.dims) {
    const int64_t dropped = std::clamp<int64_t>(dim.positions - 4, 0, (dim.rows - 1) / dim.stride);
    dim.positions -= dropped;
    dim.rows -= dropped * dim.stride;
  }

  const rt::Sizes shape = small.kernelShape();
  std::vector<size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t dim) { return op.kernel.strides[dim]; });
  int64_t step = 1;
  for (size_t dim : order)
    small.kernel.strides[dim] = std::exchange(step, step * shape[dim]);

  auto after = [&](int64_t offset, int64_t elements) {
    return (offset + elements * rt::byteWidth(op.dtype) + 255) / 256 * 256;
  };
  small.image = 0;
  small.output = after(small.image, small.imageElements());
  small.kernel.offset = after(small.output, small.outputElements());
  return small;
}

/// Runs `method` on a copy of `bytes`, and gives the tensor that it wrote.
static Result<std::vector<double>> resultOf(const rt::Convolution &op,
                                            const ConvolutionMethod &method,
                                            std::vector<char> bytes, cudaStream_t stream) {
  DeviceMemory arena, workspace;
  KERF_CHECK(cudaMalloc(arena.out(), bytes.size()));
  KERF_CHECK(cudaMalloc(workspace.out(), std::max<int64_t>(method.workspaceBytes, 1)));
  KERF_CHECK(cudaMemcpyAsync(arena, bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream));
  KERF_TRY(method.run(op, arena.bytes(), workspace.bytes()));
  KERF_CHECK(cudaMemcpyAsync(bytes.data(), arena, bytes.size(), cudaMemcpyDeviceToHost, stream));
  KERF_CHECK(cudaStreamSynchronize(stream));

  using enum rt::ConvolutionResult;
  const auto [offset, count] = op.result == Forward ? std::pair(op.output, op.outputElements())
                               : op.result == ImageGrad
                                   ? std::pair(op.image, op.imageElements())
                                   : std::pair(op.kernel.offset, op.kernelElements());
  std::vector<double> values(count);
  rt::convert(op.dtype, bytes.data() + offset, 1, DType::F64, values.data(), count);
  return values;
}

Result<std::string> findMismatch(const rt::Convolution &small, const ConvolutionMethod &method,
                                 bool tf32, cudaStream_t stream) {
  const int64_t width = rt::byteWidth(small.dtype);
  std::vector<float> numbers(small.kernel.offset / width + small.kernelElements());
  std::minstd_rand random; // NOLINT(bugprone-random-generator-seed): every rank must agree.
  std::ranges::generate(numbers, [&] { return std::uniform_real_distribution(-1.F, 1.F)(random); });
  std::vector<char> bytes(numbers.size() * width);
  rt::convert(DType::F32, numbers.data(), 1, small.dtype, bytes.data(), std::ssize(numbers));

  const ConvolutionMethod plain{
      [&](const rt::Convolution &op, char *arena, char *workspace) {
        return check(launchConvolution(op, OwnKernel::Plain, arena, workspace, stream),
                     "convolution");
      },
      ownWorkspaceBytes(small, OwnKernel::Plain)};
  KERF_LET(expected, resultOf(small, plain, bytes, stream));
  KERF_LET(found, resultOf(small, method, bytes, stream));

  // The bound for F32 is below what TF32 would give.
  const double tolerance = rt::isHalf(small.dtype) ? 2e-2 : tf32 ? 5e-3 : 5e-5;
  double largest = 0;
  for (double value : expected)
    largest = std::max(largest, std::abs(value));
  for (size_t at = 0; at < expected.size(); ++at)
    if (!(std::abs(found[at] - expected[at]) <= tolerance * largest))
      return "element " + std::to_string(at) + " is " + std::to_string(found[at]) + ", not " +
             std::to_string(expected[at]);
  return std::string();
}

} // namespace kerf::cuda
