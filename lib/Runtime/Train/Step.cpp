#include "Step.h"

#include "../Transfer.h"
#include "Hyperparameters.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace kerf::rt {

bool areFinite(DType type, const char *data, int64_t count) {
  std::vector<double> values;
  for (int64_t done = 0; done < count; done += std::ssize(values)) {
    values.resize(std::min<int64_t>(count - done, 4096));
    convert(type, data + done * byteWidth(type), 1, DType::F64, values.data(), values.size());
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
      return false;
  }
  return true;
}

Result<const Binding *> findBinding(const Program &program, Role role, const std::string &name,
                                    std::optional<int64_t> holder) {
  for (const Binding &binding : program.bindings)
    if (binding.role == role && binding.name == name && (!holder || holds(binding, *holder)))
      return &binding;
  return Error{"the training program has no " + quote(name), "compile the model again"};
}

Result<double> readScalar(const Program &program, Device &device, int64_t rank,
                          const std::string &name) {
  KERF_LET(binding, findBinding(program, Role::Output, name, rank));
  double value = 0;
  KERF_TRY(readBuffer(device, *binding, [&](const char *buffer) {
    convert(binding->dtype, buffer, 1, DType::F64, &value, 1);
    return Status();
  }));
  return value;
}

Result<StepMetrics> takeStep(const Program &program, Device &device, int64_t rank,
                             const TrainRequest &request, int64_t step, double &lossScale,
                             const StepRunner &run) {
  // The first two are those of PyTorch's GradScaler.
  constexpr int64_t doublesEvery = 2000;
  constexpr double firstScale = 0x1p16, leastScale = 0x1p-14, mostScale = 0x1p32;
  if (readsSetting(program, setting::lossScale))
    lossScale = lossScale <= 0             ? firstScale
                : step % doublesEvery == 0 ? std::min(2 * lossScale, mostScale)
                                           : lossScale;
  else
    lossScale = 0;
  StepMetrics figures{.step = step, .learningRate = learningRateAt(request, step)};
  auto readFigures = [&]() -> Status {
    KERF_LET(loss, readScalar(program, device, rank, "loss"));
    KERF_LET(gradNorm, readScalar(program, device, rank, "grad_norm"));
    figures.loss = loss;
    figures.gradNorm = gradNorm;
    return {};
  };
  auto lowerScale = [&]() -> Result<bool> {
    if (lossScale <= leastScale)
      return false;
    KERF_TRY(readFigures());
    if (!std::isfinite(figures.loss) || std::isfinite(figures.gradNorm))
      return false;
    KERF_TRY(writeSettings(device, program, rank, request, step, lossScale /= 2));
    return true;
  };
  KERF_TRY(writeSettings(device, program, rank, request, step, lossScale));
  KERF_LET(seconds, run(lowerScale));
  KERF_TRY(readFigures());
  figures.seconds = seconds;
  figures.lossScale = lossScale;
  for (const Binding &binding : program.bindings) {
    if (request.metrics.empty() || binding.role != Role::Output || !holds(binding, rank))
      continue;
    if (binding.name.starts_with(metricPrefix)) {
      KERF_LET(value, readScalar(program, device, rank, binding.name));
      figures.outputs.emplace_back(binding.name.substr(std::strlen(metricPrefix)), value);
    }
    if (!binding.name.starts_with(loadPrefix))
      continue;
    std::vector<double> counts(binding.shape[0]);
    KERF_TRY(readBuffer(device, binding, [&](const char *buffer) {
      convert(binding.dtype, buffer, 1, DType::F64, counts.data(), std::ssize(counts));
      return Status();
    }));
    figures.loads.emplace_back(binding.name.substr(std::strlen(loadPrefix)),
                               std::vector<int64_t>(counts.begin(), counts.end()));
  }
  return figures;
}

constexpr const char *calmDown = "lower --lr, or add --clip-norm or --warmup-steps";

static std::string nameOfNonFinite(double value) { return std::isnan(value) ? "NaN" : "infinite"; }

/// The first weight of which `rank` holds a gradient that is not finite, or "".
static Result<std::string> findNonFiniteGradient(const Program &program, Device &device,
                                                 int64_t rank) {
  for (const Binding &binding : program.bindings) {
    if (binding.role != Role::Gradient || !isFirstReplica(binding, rank))
      continue;
    bool isFinite = true;
    KERF_TRY(readBuffer(device, binding, [&](const char *buffer) {
      return forEachRun(binding, rank, rowMajorStrides(binding.shape), [&](const ShardRun &run) {
        const char *first = buffer + run.inBuffer * byteWidth(binding.dtype);
        isFinite = isFinite && areFinite(binding.dtype, first, run.count);
        return Status();
      });
    }));
    if (!isFinite)
      return binding.name;
  }
  return std::string();
}

Status checkFinite(const StepMetrics &figures, const Program &program, Device &device,
                   int64_t rank) {
  const std::string when = " at step " + std::to_string(figures.step);
  if (std::isnan(figures.loss) && figures.gradNorm == 0)
    return Error{"the loss is NaN" + when +
                     ", and has no gradient, as when no label of the batch counts",
                 "remove the rows whose labels are all -100; --stop-on-nan names the op"};
  if (!std::isfinite(figures.loss))
    return Error{
        "the loss is " + nameOfNonFinite(figures.loss) + when,
        std::string(
            figures.step == 1
                ? "check that the weights and the inputs are finite, and some label is not -100"
                : calmDown) +
            (std::isnan(figures.loss) ? "; --stop-on-nan names the op" : "")};
  if (std::isfinite(figures.gradNorm))
    return {};

  const std::string message = "the gradient's norm is " + nameOfNonFinite(figures.gradNorm) + when;
  KERF_LET(weight, findNonFiniteGradient(program, device, rank));
  if (!weight.empty())
    return Error{message + ": the gradient of " + quote(weight) + " is not finite",
                 std::string("the loss is finite, so check the ops that follow that weight for an "
                             "infinite slope or an overflow") +
                     (figures.step == 1 ? "" : ", or lower --lr")};
  // A rank that can name a weight never gets here, and so its error is the first.
  KERF_TRY(device.barrier());
  return Error{message + ": each gradient is finite, but the sum of their squares overflows",
               figures.step == 1 ? "scale the weights or the inputs down" : calmDown};
}

Status checkFinalLoss(const StepMetrics &figures) {
  if (std::isfinite(figures.loss))
    return {};
  return Error{"the loss is " + nameOfNonFinite(figures.loss) + " after step " +
                   std::to_string(figures.step) + ", so its weights are not saved",
               calmDown};
}

} // namespace kerf::rt
