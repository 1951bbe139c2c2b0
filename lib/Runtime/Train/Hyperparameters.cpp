#include "Hyperparameters.h"

#include "../Transfer.h"
#include "Random.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Runtime/Formula.h"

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

Status checkCooldown(const TrainRequest &request) {
  const Optimizer &own = request.optimizer;
  const int64_t last = own.decaySteps ? own.decaySteps : request.steps;
  if (own.cooldownSteps > last - own.warmupSteps && own.cooldownSteps > 0)
    return Error{"--cooldown-steps is " + std::to_string(own.cooldownSteps) + ", but only " +
                     std::to_string(std::max<int64_t>(last - own.warmupSteps, 0)) +
                     " steps follow the warm-up",
                 "shorten it, or give --decay-steps the step at which the whole run ends"};
  return {};
}

Status checkHyperparametersAreRead(const TrainRequest &request, const Program &program) {
  const Optimizer &own = request.optimizer, usual;
  if (request.labelSmoothing > 0 && hasOwnLoss(program))
    return Error{"--label-smoothing is for kerf's cross-entropy, but the model has its own loss",
                 "leave it out, and smooth the labels in the model"};
  if (own.momentum && !readsSetting(program, setting::momentum))
    return Error{"--momentum is given, but the optimizer has none",
                 "add --optimizer sgd or muon, or give adamw --betas"};
  if (((own.beta1 != usual.beta1 || own.beta2 != usual.beta2) &&
       !readsSetting(program, setting::beta1) && !readsSetting(program, setting::beta2)) ||
      (own.eps != usual.eps && !readsSetting(program, setting::eps)))
    return Error{"--betas or --eps is given, but the optimizer does not read it", "leave it out"};
  return {};
}

static Status writeScalar(Device &device, const Binding &binding, DType type, const void *value) {
  return writeBuffer(device, binding, [&](char *buffer) {
    convert(type, value, 0, binding.dtype, buffer, bufferBytes(binding) / byteWidth(binding.dtype));
    return Status();
  });
}

Status writeSettings(Device &device, const Program &program, int64_t rank,
                     const TrainRequest &request, int64_t step, double lossScale) {
  const Optimizer &optimizer = request.optimizer;
  const std::pair<std::string_view, double> values[] = {
      {setting::beta1, optimizer.beta1},
      {setting::beta2, optimizer.beta2},
      {setting::clipNorm, optimizer.clipNorm > 0 ? optimizer.clipNorm : INFINITY},
      {setting::eps, optimizer.eps},
      {setting::labelSmoothing, request.labelSmoothing},
      {setting::learningRate, learningRateAt(request, step)},
      {setting::lossScale, lossScale},
      {setting::momentum, optimizer.momentum.value_or(NAN)},
      {setting::step, step},
      {setting::weightDecay, optimizer.weightDecay.value_or(NAN)}};
  const Variables variables = [&](std::string_view wanted) -> std::optional<double> {
    for (const auto &[name, value] : values)
      if (name == wanted)
        return value;
    return std::nullopt;
  };
  for (const Binding &binding : program.bindings) {
    if (binding.role != Role::Setting || !holds(binding, rank))
      continue;
    if (binding.name == setting::randomKey && binding.dtype == DType::I64) {
      const uint64_t key = randomBits(randomKey(request.seed, "/dropout"), step);
      KERF_TRY(writeScalar(device, binding, DType::I64, &key));
      continue;
    }
    KERF_LET(value, evaluateFormula(binding.name, variables));
    if (!isFloat(binding.dtype))
      return Error{"the program's " + describe(binding) + " is no float",
                   "compile the model again"};
    KERF_TRY(writeScalar(device, binding, DType::F64, &value));
  }
  return {};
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
