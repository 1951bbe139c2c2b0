// A track for what computes, and one for each group of ranks that communicates.

#include "KernelSummary.h"
#include "TraceProfiler.h"

#include "kerf/Support/Table.h"

#include <algorithm>

namespace kerf::rt {
namespace {

constexpr int64_t computeTrack = 1;

class StepTracer {
public:
  explicit StepTracer(StepEvents &events)
      : events(events), step(events.step), part(step.program.partOf(step.rank)),
        groups(groupsOf(step.program)) {}

  OrderedJson run() {
    events.nameTrack(computeTrack, "compute");
    for (size_t at = 0; at < step.spans.size(); ++at)
      if (const auto *wait = std::get_if<Wait>(&part.step[at].operation))
        waited[wait->id] += step.spans[at].end - step.spans[at].start;
    for (size_t at = 0; at < step.spans.size(); ++at)
      std::visit([&](const auto &op) { add(op, part.step[at], step.spans[at]); },
                 part.step[at].operation);
    OrderedJson arguments{{"flops", flops}, {"bytes_sent", sent}, {"exposed_seconds", exposed}};
    if (part.notes)
      arguments.update({{"cluster", part.notes->cluster},
                        {"estimated_seconds", part.notes->stepSeconds},
                        {"estimated_exposed_seconds", part.notes->exposedSeconds}});
    return arguments;
  }

private:
  OrderedJson &addKernel(const char *kind, const Instruction &instruction, Span span) {
    OrderedJson &arguments = events.addSpan(formatModule(instruction.source), "kernel", span.start,
                                            span.end, computeTrack);
    arguments.update({{"module", formatModule(instruction.source)}, {"kind", kind}});
    if (const auto &notes = instruction.notes) {
      arguments.update({{"flops", notes->flops},
                        {"bytes", notes->bytes},
                        {"estimated_seconds", notes->seconds}});
      flops += notes->flops;
    }
    return arguments;
  }

  void add(const Launch &op, const Instruction &instruction, Span span) {
    addKernel("fused", instruction, span)["kernel"] = part.kernels[op.kernel];
  }

  void add(const LibraryCall auto &call, const Instruction &instruction, Span span) {
    OrderedJson &arguments = addKernel(call.name, instruction, span);
    for (const CallFigure &figure : call.figures())
      arguments[figure.name] = figure.values;
  }

  void add(const Wait &, const Instruction &instruction, Span span) {
    if (span.end > span.start)
      events.addSpan("wait for " + formatModule(instruction.source), "wait", span.start, span.end,
                     computeTrack);
  }

  /// An exchange has an event for each message, as the plan has a row for each send.
  void add(const Collective &op, const Instruction &instruction, Span span) {
    add(Wait(), instruction, {span.start, span.start + span.blocked});
    const double own = span.blocked + waited[op.id];
    const double count = std::max<size_t>(op.messages.size(), 1);
    exposed += own;
    sent += bytesSent(op);
    const int64_t track = trackFor(op.group, span);
    auto addEvent = [&](const std::string &kind, double bytes) -> OrderedJson & {
      OrderedJson &arguments = events.addSpan(kind + " " + formatModule(instruction.source),
                                              "collective", span.start, span.end, track);
      arguments.update({{"module", formatModule(instruction.source)},
                        {"kind", kind},
                        {"axes", axisNames(step.program, op.group)},
                        {"bytes_sent", bytes},
                        {"exposed_seconds", own / count}});
      // The plan has the time of an exchange's sends, and its waits only in the step's figure.
      if (const auto &notes = instruction.notes; notes && op.messages.empty())
        arguments.update({{"estimated_seconds", notes->seconds},
                          {"estimated_exposed_seconds", notes->exposedSeconds}});
      else if (notes && bytes > 0)
        arguments["estimated_seconds"] = notes->seconds * bytes / bytesSent(op);
      return arguments;
    };
    if (op.kind != CollectiveKind::Exchange)
      addEvent(std::string(keywordOf(op.kind)), bytesSent(op));
    for (const Message &message : op.messages)
      addEvent(message.isSent ? "send" : "receive", message.isSent ? message.bytes : 0)["peer"] =
          message.peer;
  }

  /// On the CPU, a group's collectives may be in flight together. A track cannot show that, so
  /// the group then gets more.
  int64_t trackFor(const RankAxes &group, Span span) {
    const int64_t place = std::ranges::find(groups, group) - groups.begin();
    std::vector<double> &ends = lanes[place];
    const int64_t lane =
        std::ranges::find_if(ends, [&](double end) { return end <= span.start; }) - ends.begin();
    const int64_t track = computeTrack + 1 + lane * std::ssize(groups) + place;
    if (lane == std::ssize(ends)) {
      ends.emplace_back();
      std::string name;
      for (const std::string &axis : axisNames(step.program, group))
        name += (name.empty() ? "" : ", ") + axis;
      events.nameTrack(track, name + (lane == 0 ? "" : " (" + std::to_string(lane + 1) + ")"));
    }
    ends[lane] = span.end;
    return track;
  }

  StepEvents &events;
  const TimedStep &step;
  const Program &part;
  std::vector<RankAxes> groups;
  std::map<int64_t, std::vector<double>> lanes; ///< For each group, when each track is free.
  std::map<int64_t, double> waited;             ///< For each collective.
  double flops = 0, sent = 0, exposed = 0;
};

class KernelProfiler final : public TraceProfiler {
public:
  KernelProfiler(std::string folder, ProfileWindow window)
      : TraceProfiler(std::move(folder), std::move(window), "trace",
                      {"summary.txt", "summary.json"}) {}

private:
  OrderedJson describe(StepEvents &events) const override { return StepTracer(events).run(); }
  void tally(int64_t rank, std::span<const Json> events) override { summary.add(rank, events); }
  std::vector<std::string> summarize(const std::string &heading) override {
    const KernelSummary done = std::exchange(summary, {});
    return {done.formatText(heading), done.formatJson()};
  }

  KernelSummary summary;
};

} // namespace

std::shared_ptr<Profiler> Profiler::kernels(std::string folder, ProfileWindow window) {
  return std::make_shared<KernelProfiler>(std::move(folder), std::move(window));
}

} // namespace kerf::rt
