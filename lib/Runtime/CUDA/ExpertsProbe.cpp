#include "ExpertsProbe.h"

#include "Calls/LaunchCall.h"

#include <cmath>
#include <random>

namespace kerf::cuda {

static Status compareKernels(rt::DType dtype, cudaStream_t stream) {
  // The gradient has every form of product. The buffers that it writes come last.
  rt::Experts op = {{20, 2, 3, 72, 16, 32}, dtype, {}, false, {{}, {}, {}}};
  op.gradients = {0, 0, op.layers};
  int64_t end = 0;
  auto add = [&](int64_t bytes) {
    return std::exchange(end, end + rt::ExpertSizes::aligned(bytes));
  };
  const int64_t rows = 2 * op.tokens * op.width, stack = 2 * op.experts * op.width * op.hidden;
  op.chosen = add(8 * op.entries());
  op.scratch = add(op.partsOfScratch(dtype).end);
  op.input = add(rows);
  op.shares = add(2 * op.entries());
  op.gradients->outGrad = add(rows);
  for (rt::ExpertLayer &layer : op.layers)
    layer.weight = add(stack);
  op.out = add(rows);
  op.gradients->sharesGrad = add(2 * op.entries());
  for (rt::ExpertLayer &layer : op.gradients->layers)
    layer.weight = add(stack);

  std::vector<int64_t> host(end / 8);
  char *bytes = reinterpret_cast<char *>(host.data());
  std::vector<float> numbers((end - op.input) / 2), results[2];
  std::minstd_rand draw(1); // NOLINT(bugprone-random-generator-seed)
  std::ranges::generate(numbers, [&] { return float(draw() % 65) / 64 - 0.5F; });
  Owned<void *, cudaFree> arena;
  KERF_CHECK(cudaMalloc(arena.out(), end));
  for (std::vector<float> &result : results) {
    std::generate_n(host.begin(), op.entries(), [at = 0]() mutable { return ++at % 3 ? 2 : 0; });
    rt::convert(rt::DType::F32, numbers.data(), 1, dtype, bytes + op.input, std::ssize(numbers));
    op.isPlain = &result == results;
    KERF_CHECK(cudaMemcpyAsync(arena, bytes, end, cudaMemcpyHostToDevice, stream));
    KERF_CHECK(launchCall(op, arena.bytes(), stream));
    KERF_CHECK(cudaMemcpyAsync(bytes, arena, end, cudaMemcpyDeviceToHost, stream));
    KERF_CHECK(cudaStreamSynchronize(stream));
    result.resize((end - op.out) / 2);
    rt::convert(dtype, bytes + op.out, 1, rt::DType::F32, result.data(), std::ssize(result));
  }
  if (std::ranges::equal(results[0], results[1], [](float plain, float fast) {
        return std::abs(plain - fast) <= 0.02F * (1 + std::abs(plain));
      }))
    return {};
  return Error{"kerf's experts on tensor cores are wrong on a small problem",
               "build with another version of nvcc, or use --precision f32"};
}

Status checkExpertKernels(const std::vector<rt::Instruction> &step, cudaStream_t stream) {
  for (const rt::Instruction &instruction : step)
    if (const auto *op = std::get_if<rt::Experts>(&instruction.operation);
        op && rt::isHalf(op->dtype) && op->hasWholeRuns())
      return compareKernels(op->dtype, stream);
  return {};
}

} // namespace kerf::cuda
