#include "TraceProfiler.h"

#include "kerf/Support/Formatting.h"
#include "kerf/Support/ReadFiles.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

namespace kerf::rt {

namespace fs = std::filesystem;
using std::chrono::microseconds;

constexpr int traceVersion = 1;
/// Makes JSON of a list whose every event ends in a comma.
constexpr std::string_view partEnd = "{\"ph\":\"M\",\"name\":\"end\"}]\n";

template <typename Document>
static std::string dump(const Document &value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

static double numberOf(const Json &value) { return value.is_number() ? value.get<double>() : 0; }

double argumentOf(const Json &event, const char *key) {
  return numberOf(memberOf(memberOf(event, "args"), key));
}

std::string textOf(const Json &object, const char *key) {
  const Json &value = memberOf(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

double StepEvents::toTrace(double time) const { return std::round((offset + time) * 1e9) / 1e3; }

OrderedJson &StepEvents::add(const char *phase, const std::string &name,
                             const std::string &category, double time, int64_t track) {
  return events.emplace_back(OrderedJson{{"ph", phase},
                                         {"name", name},
                                         {"cat", category},
                                         {"pid", step.rank},
                                         {"tid", track},
                                         {"ts", toTrace(time)}});
}

OrderedJson &StepEvents::addSpan(const std::string &name, const std::string &category, double start,
                                 double end, int64_t track) {
  OrderedJson &event = add("X", name, category, start, track);
  event["dur"] = std::round((toTrace(end) - toTrace(start)) * 1e3) / 1e3;
  event["args"] = {{"step", step.number}};
  return event["args"];
}

void StepEvents::nameTrack(int64_t track, const std::string &name) {
  add("M", "thread_name", "", 0, track)["args"] = {{"name", name}};
}

std::string TraceProfiler::partOf(int64_t rank) const {
  return folder + "/" + stem + ".rank-" + std::to_string(rank) + ".json";
}

bool TraceProfiler::covers(int64_t rank) const {
  return window.ranks.empty() || std::ranges::count(window.ranks, rank) > 0;
}

bool TraceProfiler::hasEndedWindow(int64_t rank) const {
  std::string end(partEnd.size(), ' ');
  std::ifstream(partOf(rank))
      .seekg(-std::ssize(end), std::ios::end)
      .read(end.data(), std::ssize(end));
  return end == partEnd;
}

/// Also those of an earlier run with more ranks.
void TraceProfiler::removeParts() const {
  std::error_code ignored;
  std::vector<fs::path> parts;
  for (fs::directory_iterator entry(folder, ignored); entry != fs::directory_iterator();
       entry.increment(ignored)) {
    const std::string name = entry->path().stem(), prefix = stem + ".rank-";
    if (entry->path().extension() == ".json" && name.starts_with(prefix) && name != prefix &&
        name.find_first_not_of("0123456789", prefix.size()) == std::string::npos)
      parts.push_back(entry->path());
  }
  for (const fs::path &part : parts)
    fs::remove(part, ignored);
}

Status TraceProfiler::begin(int64_t ranks, bool isLeader) {
  if (window.wait < 0 || window.warmup < 0 || window.active < 1 ||
      std::max({window.wait, window.warmup, window.active}) > INT32_MAX)
    return Error{"a profile needs at least 1 active step, and no negative count"};
  for (int64_t rank : window.ranks)
    if (rank < 0 || rank >= ranks)
      return Error{"there is no rank " + std::to_string(rank) + " to profile",
                   "the ranks are 0 to " + std::to_string(ranks - 1)};
  std::vector<std::string> names = others;
  names.push_back(stem + ".json");
  for (const std::string &name : names)
    if (hasBeenRead(folder + "/" + name))
      return Error{"the profile would replace " + quote(folder + "/" + name) +
                       ", which the run reads",
                   "write it to another folder"};
  std::error_code problem;
  fs::create_directories(folder, problem);
  if (problem)
    return Error{"cannot create the folder " + quote(folder) + ": " + problem.message()};
  KERF_TRY(PendingFile::create(folder + "/" + names.back()));
  if (isLeader)
    removeParts();
  // If this run is killed, an earlier one's results must not pass for its own.
  for (const std::string &name : isLeader ? names : std::vector<std::string>())
    fs::remove(folder + "/" + name, problem);
  numRanks = ranks;
  isJoined = false;
  origin = std::chrono::floor<microseconds>(std::chrono::system_clock::now());
  return {};
}

bool TraceProfiler::times(int64_t rank, int64_t index) const {
  return index >= window.wait && index < window.length() && rank < numRanks && covers(rank);
}

Status TraceProfiler::record(const TimedStep &step) {
  const int64_t first = window.wait + window.warmup;
  if (step.index < first)
    return {};
  StepEvents own(step, std::chrono::duration<double>(step.start - origin).count());
  const std::string rank = "rank " + std::to_string(step.rank);
  if (step.index == first) {
    const int64_t since = std::chrono::floor<microseconds>(origin.time_since_epoch()).count();
    own.add("M", "process_name", "",
            0)["args"] = {{"name", rank}, {"origin_us", since}, {"device", step.device}};
    own.nameTrack(0, "steps");
  }
  const OrderedJson arguments = describe(own);
  const std::string name =
      "step " + std::to_string(step.number) + (step.isWhole ? "" : " (failed)");
  OrderedJson &last = own.addSpan(name, "step", 0, step.seconds, 0);
  last.update(arguments);
  last["is_whole"] = step.isWhole;

  std::string text = step.index == first ? "[\n" : "";
  for (const OrderedJson &event : own.events)
    text += dump(event) + ",\n";
  const bool isLast = step.index + 1 == window.length();
  std::ofstream part(partOf(step.rank), step.index == first ? std::ios::trunc : std::ios::app);
  if (!(part << text << (isLast ? partEnd : "") << std::flush))
    return Error{"cannot write " + quote(partOf(step.rank)) + ": " + std::strerror(errno)};
  if (!isLast || !step.isWhole)
    return {};
  for (int64_t other = 0; other < numRanks; ++other)
    if (covers(other) && !hasEndedWindow(other))
      return {};
  KERF_TRY(join({}));
  return {};
}

/// Nothing at the end of the file, or of what a rank had written when it was killed.
static std::optional<Json> readEvent(std::ifstream &part) {
  std::string line;
  while (std::getline(part, line) && line == "[") {
  }
  if (!part || !line.ends_with(','))
    return std::nullopt;
  Json event = Json::parse(line.begin(), line.end() - 1, nullptr, /*allow_exceptions=*/false);
  return event.is_object() ? std::optional(std::move(event)) : std::nullopt;
}

Result<int64_t> TraceProfiler::copyPart(int64_t rank, int64_t commonOrigin, PendingFile &trace) {
  std::ifstream part(partOf(rank));
  std::vector<Json> events;
  std::optional<double> shift;
  int64_t whole = 0;
  while (std::optional<Json> event = readEvent(part)) {
    shift = shift.value_or(argumentOf(*event, "origin_us") - commonOrigin);
    (*event)["ts"] = std::round((numberOf(memberOf(*event, "ts")) + *shift) * 1e3) / 1e3;
    events.push_back(std::move(*event));
    if (textOf(events.back(), "cat") != "step")
      continue;
    std::string text;
    for (const Json &own : events)
      text += ",\n" + dump(own);
    KERF_TRY(trace.append(text));
    if (memberOf(memberOf(events.back(), "args"), "is_whole") == true) {
      tally(rank, events);
      ++whole;
    }
    events.clear();
  }
  return whole;
}

Result<std::string> TraceProfiler::join(const Status &outcome) {
  const std::lock_guard lock(joining);
  if (isJoined && outcome.ok())
    return std::string();
  std::vector<int64_t> ranks;
  int64_t commonOrigin = INT64_MAX;
  std::set<std::string> devices;
  for (int64_t rank = 0; rank < numRanks; ++rank) {
    if (!covers(rank))
      continue;
    ranks.push_back(rank);
    // Processes that a launcher started each have their own.
    std::ifstream part(partOf(rank));
    if (std::optional<Json> first = readEvent(part)) {
      commonOrigin = std::min(commonOrigin, static_cast<int64_t>(argumentOf(*first, "origin_us")));
      devices.insert(textOf(memberOf(*first, "args"), "device"));
    }
  }
  if (ranks.empty())
    return std::string();

  KERF_LET(trace, PendingFile::create(folder + "/" + stem + ".json"));
  KERF_TRY(trace.append(R"({"traceEvents": [)"
                        "\n" +
                        dump(Json{{"ph", "M"}, {"name", "kerf"}, {"pid", ranks.front()}})));
  int64_t least = window.active;
  for (int64_t rank : ranks) {
    KERF_LET(whole, copyPart(rank, commonOrigin, trace));
    least = std::min(least, whole);
  }
  std::string lack =
      least == window.active
          ? ""
          : "the profile in " + quote(folder) + " has " + std::to_string(least) + " of its " +
                std::to_string(window.active) + " active steps, since the run " +
                (outcome.ok() ? "ended before the " + std::to_string(window.length()) +
                                    " steps of the window"
                              : "failed");
  OrderedJson about{{"version", traceVersion},
                    {"ranks", ranks},
                    {"steps", least},
                    {"is_whole", lack.empty()},
                    {"devices", devices}};
  if (!outcome.ok())
    about["error"] = outcome.error().message;
  KERF_TRY(
      trace.append("\n],\n\"displayTimeUnit\": \"ms\",\n\"otherData\": " + dump(about) + "}\n"));
  KERF_TRY(trace.commit());

  std::string where;
  for (const std::string &device : devices)
    where += (where.empty() ? ", on " : " and ") + device;
  const std::vector<std::string> texts =
      summarize(std::to_string(least) + (least == 1 ? " step on " : " steps on ") +
                std::to_string(ranks.size()) + (ranks.size() == 1 ? " rank" : " ranks") + where +
                (lack.empty() ? "" : ": " + lack));
  for (size_t place = 0; place < others.size(); ++place)
    KERF_TRY(writeFile(folder + "/" + others[place], texts[place]));
  isJoined = lack.empty();
  return lack;
}

Result<std::string> TraceProfiler::finish(const Status &outcome) {
  Result<std::string> lack = join(outcome);
  // After a failure, ranks in other processes may still be writing, or be about to join the files.
  if (std::exchange(numRanks, 0) > 0 && outcome.ok() && lack.ok())
    removeParts();
  return lack;
}

} // namespace kerf::rt
