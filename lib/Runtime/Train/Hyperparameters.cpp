#include "Hyperparameters.h"

#include "../Transfer.h"
#include "Random.h"
#include "kerf/Formats/Shard.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

namespace kerf::rt {

double learningRateAt(const TrainRequest &request, int64_t step) {
  const Optimizer &optimizer = request.optimizer;
  if (step <= optimizer.warmupSteps)
    return optimizer.learningRate * step / optimizer.warmupSteps;
  if (optimizer.schedule == LrSchedule::Constant)
    return optimizer.learningRate;
  const int64_t last = optimizer.decaySteps ? optimizer.decaySteps : request.steps;
  if (step > last)
    return optimizer.minLearningRate;
  int64_t held = optimizer.warmupSteps;
  if (optimizer.schedule == LrSchedule::WarmupStableDecay)
    held = std::max(held,
                    last - (optimizer.cooldownSteps ? optimizer.cooldownSteps : (last + 9) / 10));
  const double done = double(std::max<int64_t>(step - 1 - held, 0)) / (last - held);
  return std::lerp(optimizer.minLearningRate, optimizer.learningRate,
                   optimizer.schedule == LrSchedule::Cosine
                       ? (1 + std::cos(std::numbers::pi * done)) / 2
                       : 1 - done);
}

Status checkHyperparametersAreRead(const TrainRequest &request, const Program &program) {
  const Optimizer &own = request.optimizer, usual;
  if (request.labelSmoothing > 0 && hasOwnLoss(program))
    return Error{"--label-smoothing is for kerf's cross-entropy, but the model has its own loss",
                 "leave it out, and smooth the labels in the model"};
  if (own.momentum && !readsSetting(program, setting::momentum))
    return Error{"--momentum is given, but the optimizer has none",
                 "add --optimizer sgd or muon, or give adamw --betas"};
  if ((own.beta1 != usual.beta1 || own.beta2 != usual.beta2 || own.eps != usual.eps) &&
      !readsSetting(program, setting::eps))
    return Error{"--betas and --eps are AdamW's, which trains no weight here", "leave them out"};
  return {};
}

static Status writeScalar(Device &device, const Binding &binding, DType type, const void *value) {
  return writeBuffer(device, binding, [&](char *buffer) {
    convert(type, value, 0, binding.dtype, buffer, bufferBytes(binding) / byteWidth(binding.dtype));
    return Status();
  });
}

Status writeHyperparameter(Device &device, const Binding &binding, const TrainRequest &request,
                           int64_t step) {
  if (binding.name == setting::randomKey && binding.dtype == DType::I64) {
    const uint64_t key = randomBits(randomKey(request.seed, "/dropout"), step);
    return writeScalar(device, binding, DType::I64, &key);
  }
  const Optimizer &optimizer = request.optimizer;
  const double rate = learningRateAt(request, step);
  const std::pair<const char *, double> values[] = {
      {setting::clipNorm, optimizer.clipNorm > 0 ? optimizer.clipNorm : INFINITY},
      {setting::eps, optimizer.eps},
      {setting::labelSmoothing, request.labelSmoothing},
      {setting::firstRate, 1 - optimizer.beta1},
      {setting::secondRate, 1 - optimizer.beta2},
      {setting::learningRate, rate},
      {setting::momentum, optimizer.momentum.value_or(NAN)},
      {setting::weightDecay, optimizer.weightDecay.value_or(NAN)},
      {setting::keep, 1 - rate * optimizer.weightDecay.value_or(0.01)},
      {setting::stepSize, rate / (1 - std::pow(optimizer.beta1, step))},
      {setting::secondScale, 1 / std::sqrt(1 - std::pow(optimizer.beta2, step))}};
  for (const auto &[name, value] : values)
    if (binding.name == name && isFloat(binding.dtype))
      return writeScalar(device, binding, DType::F64, &value);
  return Error{"the program asks for the " + describe(binding) + ", which this runtime lacks",
               "compile the model again"};
}

static InitialValue initialValueOf(const Program &program, const Binding &binding) {
  if (binding.role == Role::State)
    return {};
  if (program.conventions)
    for (const InitialValue &value : program.conventions->exceptions)
      if (value.weight == binding.name || std::ranges::count(binding.aliases, value.weight) > 0)
        return value;
  if (binding.initial != Initial::Normal)
    return {.mean = binding.initial == Initial::Ones ? 1.0 : 0.0};
  return {.deviation =
              program.conventions ? program.conventions->deviation : Conventions::usualDeviation};
}

Status writeInitial(Device &device, const Program &program, const Binding &binding, int64_t rank,
                    int64_t seed) {
  const InitialValue initial = initialValueOf(program, binding);
  const auto mean = static_cast<float>(initial.mean);
  const auto deviation = static_cast<float>(initial.deviation);
  const uint64_t key = randomKey(seed, binding.name);
  const int64_t width = byteWidth(binding.dtype);
  const bool isZeros = mean == 0 && deviation == 0;
  if (isZeros && !device.hostArena() && bufferBytes(binding) > 0)
    return device.clear(binding.offset, bufferBytes(binding));
  return writeBuffer(device, binding, [&](char *buffer) -> Status {
    std::memset(buffer, 0, bufferBytes(binding));
    if (isZeros)
      return {};
    const std::vector<int64_t> strides = rowMajorStrides(binding.shape);
    std::array<float, 1024> block = {};
    block.fill(mean);
    return forEachRun(binding, rank, strides, [&](const ShardRun &run) {
      for (int64_t i = 0; i < run.count; i += std::ssize(block)) {
        const std::span values(block.data(), std::min(std::ssize(block), run.count - i));
        const int64_t first = run.inTensor + i * run.stride;
        if (deviation != 0) {
          randomNormals(key, first, run.stride, values);
          for (float &value : values)
            value = mean + value * deviation;
          if (initial.zeroRow && !strides.empty())
            for (int64_t at = 0; at < std::ssize(values); ++at)
              if ((first + at * run.stride) / strides.front() == initial.zeroRow)
                values[at] = 0;
        }
        convert(DType::F32, values.data(), 1, binding.dtype, buffer + (run.inBuffer + i) * width,
                std::ssize(values));
      }
      return Status();
    });
  });
}

} // namespace kerf::rt
