#include "Statistics.h"

#include "kerf/Support/Json.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace kerf::rt {

constexpr int statisticsVersion = 1;

static OrderedJson describe(const WatchedTensor &tensor, std::span<const double> figures,
                            int64_t step) {
  using enum WatchedTensor::Statistic;
  std::array<double, NumStatistics> all = {0, 0, 0, 0, -INFINITY, -INFINITY};
  for (size_t place = 0; place < tensor.slots.size(); ++place) {
    const double figure = figures[tensor.slots[place]];
    double &own = all[place % NumStatistics];
    own = place % NumStatistics < NegatedLeast ? own + figure : std::max(own, figure);
  }
  const double finite = tensor.count - all[Nans] - all[Infs], least = 0 - all[NegatedLeast];
  const double mean = all[Sum] / finite, spread = all[Squares] - all[Sum] * mean;
  const double deviation = finite < 2 || !std::isfinite(spread) ? NAN
                           : least == all[Greatest]
                               ? 0
                               : std::sqrt(std::max(0.0, spread) / (finite - 1));

  OrderedJson line{{"version", statisticsVersion},
                   {"step", step},
                   {"module", tensor.module},
                   {"role", tensor.role}};
  if (tensor.name.empty())
    line["index"] = tensor.index;
  else
    line["name"] = tensor.name;
  // A number that is not finite is written as null.
  line.update({{"shape", tensor.shape},
               {"dtype", tensor.dtype},
               {"layout", tensor.layout},
               {"nans", static_cast<int64_t>(all[Nans])},
               {"infs", static_cast<int64_t>(all[Infs])},
               {"mean", mean},
               {"std", deviation},
               {"min", least},
               {"max", all[Greatest]}});
  return line;
}

std::string formatStatistics(const Statistics &statistics, std::span<const double> figures,
                             int64_t step) {
  std::string text;
  for (const WatchedTensor &tensor : statistics.tensors)
    text +=
        describe(tensor, figures, step).dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
  return text;
}

Status checkForNans(const Statistics &statistics, std::span<const double> figures, int64_t step) {
  auto hasNans = [&](const NanCheck &check) { return figures[check.slot] > 0; };
  const std::vector<NanCheck> &checks = statistics.nanChecks;
  if (std::ranges::none_of(checks, [&](auto &check) { return check.isResult && hasNans(check); }))
    return {};
  const NanCheck &first = *std::ranges::find_if(checks, hasNans);
  const auto count = static_cast<int64_t>(figures[first.slot]);
  return Error{"the first NaN of step " + std::to_string(step) + " is from " + first.subject +
                   ", in " + std::to_string(count) + (count == 1 ? " element" : " elements"),
               "--stats FILE shows the extremes and the infinities of the tensors before it"};
}

} // namespace kerf::rt
