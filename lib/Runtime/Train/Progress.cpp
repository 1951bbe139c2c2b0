// A run outlasts whatever reads its standard output, so errors in writing there are ignored.

#include "Progress.h"

#include "kerf/Runtime/RunFiles.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <numeric>
#include <unistd.h>

namespace kerf::rt {

std::string formatDuration(double seconds) {
  const long whole = std::lround(seconds);
  char text[48];
  if (whole < 60)
    std::snprintf(text, sizeof text, "%lds", whole);
  else if (whole < 3600)
    std::snprintf(text, sizeof text, "%ldm%02lds", whole / 60, whole % 60);
  else
    std::snprintf(text, sizeof text, "%ldh%02ldm", whole / 3600, whole / 60 % 60);
  return text;
}

Error Progress::cannotWriteMetrics() const {
  return {"cannot write " + quote(request.metrics) + ": " + std::strerror(errno),
          errno == ENOENT ? "create its directory first" : ""};
}

Status Progress::start() {
  lastShown = Clock::now();
  if (!speaks || request.metrics.empty())
    return {};
  metrics.open(request.metrics, std::ios::app);
  if (!metrics)
    return cannotWriteMetrics();
  // A full disk may have cut the last line short, and the next must not be joined to it.
  if (std::error_code ignored;
      appendsMetrics(request) && std::filesystem::is_regular_file(request.metrics, ignored))
    if (std::ifstream old(request.metrics); old.seekg(-1, std::ios::end) && old.get() != '\n')
      metrics << '\n';
  return {};
}

void Progress::endLine() {
  if (std::exchange(isLineOpen, false)) {
    std::putchar('\n');
    std::fflush(stdout);
  }
}

void Progress::say(const std::string &sentence) {
  if (!speaks)
    return;
  endLine();
  std::puts(sentence.c_str());
  std::fflush(stdout);
}

void Progress::show(const StepMetrics &figures) {
  // A terminal has one line that changes. A log gets a new one now and then. A launcher gives
  // each rank a pseudo-terminal, even if its own output goes to a log.
  const bool isTerminal = !isLaunched && isatty(STDOUT_FILENO);
  const double elapsed = std::chrono::duration<double>(Clock::now() - lastShown).count();
  ++stepsSinceShown;
  if (hasShown && figures.step < request.steps && elapsed < (isTerminal ? 0.25 : 5))
    return;
  const double secondsPerStep = elapsed / std::exchange(stepsSinceShown, 0);
  std::printf("%sstep %ld/%ld  loss %.4f  %.0f tokens/s  %s left%s", isTerminal ? "\r" : "",
              figures.step, request.steps, figures.loss, tokensPerStep / secondsPerStep,
              formatDuration(secondsPerStep * (request.steps - figures.step)).c_str(),
              isTerminal ? "\033[K" : "\n");
  std::fflush(stdout);
  lastShown = Clock::now();
  hasShown = true;
  isLineOpen = isTerminal;
}

void Progress::show(const Evaluated &heldOut, int64_t step) {
  if (!speaks || request.quiet)
    return;
  endLine();
  std::printf("step %ld/%ld  held-out loss %.4f\n", step, request.steps, heldOut.loss);
  std::fflush(stdout);
}

Status Progress::record(const StepMetrics &figures) {
  if (speaks && !request.quiet)
    show(figures);
  if (figures.evaluated)
    show(*figures.evaluated, figures.step);
  if (!metrics.is_open())
    return {};
  // A pipe or a terminal cannot be emptied, and need not be.
  if (std::error_code ignored; !std::exchange(hasRecorded, true) && !appendsMetrics(request))
    std::filesystem::resize_file(request.metrics, 0, ignored);
  OrderedJson line = {
      {"step", figures.step},          {"loss", figures.loss},
      {"grad_norm", figures.gradNorm}, {"lr", figures.learningRate},
      {"seconds", figures.seconds},    {"tokens_per_second", tokensPerStep / figures.seconds}};
  for (const auto &[layer, counts] : figures.loads) {
    const double mean = std::reduce(counts.begin(), counts.end(), 0.0) / double(counts.size());
    line["expert_imbalance"] =
        std::max(line.value("expert_imbalance", 1.0), double(std::ranges::max(counts)) / mean);
    line["expert_load"][layer] = counts;
  }
  for (const auto &[name, value] : figures.outputs)
    line["outputs"][name] = value;
  if (figures.lossScale > 0)
    line["loss_scale"] = figures.lossScale;
  if (figures.evaluated) {
    line["eval_loss"] = figures.evaluated->loss;
    line["eval_seconds"] = figures.evaluated->seconds;
    for (const auto &[name, value] : figures.evaluated->outputs)
      line["eval_outputs"][name] = value;
  }
  metrics << line.dump(-1, ' ', false, OrderedJson::error_handler_t::replace) + "\n" << std::flush;
  return metrics ? Status() : cannotWriteMetrics();
}

} // namespace kerf::rt
