#include "KernelSummary.h"

#include "TraceProfiler.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Table.h"

#include <algorithm>
#include <cmath>

namespace kerf::rt {

constexpr int summaryVersion = 1;

void KernelSummary::Sums::add(const Json &event) {
  const Json &duration = memberOf(event, "dur");
  ++calls;
  seconds += duration.is_number() ? duration.get<double>() / 1e6 : 0;
  exposed += argumentOf(event, "exposed_seconds");
  flops += argumentOf(event, "flops");
  bytes += argumentOf(event, "bytes") + argumentOf(event, "bytes_sent");
  estimate += argumentOf(event, "estimated_seconds");
  exposedEstimate += argumentOf(event, "estimated_exposed_seconds");
  const Json &arguments = memberOf(event, "args");
  hasEstimate |= arguments.contains("estimated_seconds");
  hasExposedEstimate |= arguments.contains("estimated_exposed_seconds");
}

KernelSummary::Sums KernelSummary::Sums::over(double count) const {
  return {calls / count,           seconds / count, exposed / count,
          flops / count,           bytes / count,   estimate / count,
          exposedEstimate / count, hasEstimate,     hasExposedEstimate};
}

void KernelSummary::add(int64_t rank, std::span<const Json> events) {
  ++steps;
  ranks[rank].add(events.back());
  cluster = textOf(memberOf(events.back(), "args"), "cluster");
  for (const Json &event : events) {
    const std::string category = textOf(event, "cat");
    const Json &arguments = memberOf(event, "args");
    if (category == "kernel" || category == "collective")
      (category == "kernel" ? kernels
                            : collectives)[{withoutLayerNumbers(textOf(arguments, "module")),
                                            textOf(arguments, "kind")}]
          .add(event);
  }
}

std::vector<std::pair<KernelSummary::Rows::key_type, KernelSummary::Sums>>
KernelSummary::meansOf(const Rows &rows) const {
  std::vector<std::pair<Rows::key_type, Sums>> means;
  for (const auto &[key, sums] : rows)
    means.emplace_back(key, sums.over(steps));
  std::ranges::sort(means, [](const auto &a, const auto &b) {
    return std::tie(b.second.seconds, a.first) < std::tie(a.second.seconds, b.first);
  });
  return means;
}

static std::string formatCalls(double calls) {
  const int64_t tenths = std::llround(calls * 10);
  return std::to_string(tenths / 10) + (tenths % 10 == 0 ? "" : "." + std::to_string(tenths % 10));
}

static std::string formatRate(double amount, double seconds, std::string (*format)(double)) {
  return amount > 0 && seconds > 0 ? format(amount / seconds) + "/s" : "";
}

std::string KernelSummary::formatText(const std::string &heading) const {
  std::string text = formatLine("Measured over " + heading + ".");
  if (steps == 0)
    return text;
  text += formatLine(cluster.empty() ? "The program was compiled without the plan's estimates."
                                     : "An estimate (est.) is the plan's, for " + cluster + ".");
  auto estimated = [&](double seconds) { return cluster.empty() ? "" : formatSeconds(seconds); };

  std::vector<Row> rows{{"rank", "step", "est.", "exposed communication", "est.", "flops", "sent"}};
  for (const auto &[rank, sums] : ranks) {
    const Sums mean = sums.over(sums.calls);
    rows.push_back({std::to_string(rank), formatSeconds(mean.seconds), estimated(mean.estimate),
                    formatSeconds(mean.exposed), estimated(mean.exposedEstimate),
                    formatRate(mean.flops, mean.seconds, formatFlops), formatBytes(mean.bytes)});
  }
  text += "\nThe mean step\n" + formatTable(rows, "rrrrrrr");

  rows = {{"module", "kind", "calls", "time", "est.", "flops", "bytes", "bandwidth"}};
  for (const auto &[key, mean] : meansOf(kernels))
    rows.push_back({key.first, key.second, formatCalls(mean.calls), formatSeconds(mean.seconds),
                    estimated(mean.estimate), formatRate(mean.flops, mean.seconds, formatFlops),
                    formatBytes(mean.bytes), formatRate(mean.bytes, mean.seconds, formatBytes)});
  text += "\nKernels, for a step of the mean rank\n" + formatTable(rows, "llrrrrrr");

  rows = {{"module", "kind", "calls", "time", "est.", "exposed", "est.", "sent"}};
  for (const auto &[key, mean] : meansOf(collectives))
    rows.push_back({key.first, key.second, formatCalls(mean.calls), formatSeconds(mean.seconds),
                    mean.hasEstimate ? estimated(mean.estimate) : "", formatSeconds(mean.exposed),
                    mean.hasExposedEstimate ? estimated(mean.exposedEstimate) : "",
                    formatBytes(mean.bytes)});
  return collectives.empty() ? text : text + "\nCollectives\n" + formatTable(rows, "llrrrrrr");
}

std::string KernelSummary::formatJson() const {
  auto withFigures = [](OrderedJson row, const Sums &mean, bool sends) {
    row.update({{"seconds", mean.seconds},
                {"estimated_seconds", mean.estimate},
                {"flops", mean.flops},
                {sends ? "bytes_sent" : "bytes", mean.bytes}});
    if (sends)
      row.update(
          {{"exposed_seconds", mean.exposed}, {"estimated_exposed_seconds", mean.exposedEstimate}});
    return row;
  };
  OrderedJson all{{"version", summaryVersion}, {"cluster", cluster}, {"ranks", Json::array()}};
  for (const auto &[rank, sums] : ranks)
    all["ranks"].push_back(
        withFigures({{"rank", rank}, {"steps", static_cast<int64_t>(sums.calls)}},
                    sums.over(sums.calls), true));
  for (auto [name, rows] :
       {std::pair("kernels", &kernels), std::pair("collectives", &collectives)}) {
    all[name] = Json::array();
    for (const auto &[key, mean] : meansOf(*rows))
      all[name].push_back(
          withFigures({{"module", key.first}, {"kind", key.second}, {"calls", mean.calls}}, mean,
                      rows == &collectives));
  }
  return all.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace kerf::rt
