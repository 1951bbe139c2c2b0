#include "StepTimer.h"

#include "kerf/Support/Table.h"

#include <algorithm>

#include <nvtx3/nvToolsExt.h>

namespace kerf::cuda {

Status StepTimer::begin(const rt::Program &part, cudaStream_t compute) {
  while (marks.size() <= part.step.size())
    KERF_CHECK(cudaEventCreateWithFlags(marks.emplace_back().out(), cudaEventDefault));
  while (bounds.size() < part.step.size()) {
    const bool isCollective =
        std::holds_alternative<rt::Collective>(part.step[bounds.size()].operation);
    Bounds &own = bounds.emplace_back();
    for (Event *event : {&own.start, &own.end})
      if (isCollective)
        KERF_CHECK(cudaEventCreateWithFlags(event->out(), cudaEventDefault));
  }
  issued = 0;
  KERF_CHECK(cudaEventRecord(marks.front(), compute));
  return {};
}

const StepTimer::Bounds *StepTimer::enter(const rt::Instruction &instruction) {
  const auto *collective = std::get_if<rt::Collective>(&instruction.operation);
  const std::string kind = collective ? std::string(rt::keywordOf(collective->kind)) + " " : "";
  nvtxRangePushA((kind + formatModule(instruction.source)).c_str());
  return collective ? &bounds[issued] : nullptr;
}

Status StepTimer::leave(cudaStream_t compute) {
  nvtxRangePop();
  KERF_CHECK(cudaEventRecord(marks[++issued], compute));
  return {};
}

Status StepTimer::read(std::vector<rt::Span> &spans) const {
  auto timeOf = [&](cudaEvent_t event) -> Result<double> {
    float milliseconds = 0;
    KERF_CHECK(cudaEventElapsedTime(&milliseconds, marks.front(), event));
    return milliseconds / 1e3;
  };
  double before = 0;
  for (size_t at = 0; at < issued; ++at) {
    KERF_LET(after, timeOf(marks[at + 1]));
    rt::Span span{std::exchange(before, std::max(before, after)), before};
    if (bounds[at].start) {
      KERF_LET(start, timeOf(bounds[at].start));
      KERF_LET(end, timeOf(bounds[at].end));
      span = {start, std::max(start, end)};
    }
    spans.push_back(span);
  }
  return {};
}

} // namespace kerf::cuda
