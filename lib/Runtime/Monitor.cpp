#include "kerf/Runtime/Monitor.h"

#include "Statistics.h"
#include "Transfer.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/ReadFiles.h"

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace kerf::rt {

static Status write(const std::string &path, const std::string &text, std::ios::openmode mode) {
  std::ofstream file(path, mode);
  if (file << text << std::flush)
    return {};
  return Error{"cannot write the statistics to " + quote(path) + ": " + std::strerror(errno)};
}

Status Monitor::begin(const Program &program, bool isLeader, bool appends) const {
  const std::optional<Statistics> &own = program.partOf(0).statistics;
  if (!statistics.file.empty() && (!own || own->tensors.empty()))
    return Error{"the program describes no tensor, so there is nothing to write to " +
                     quote(statistics.file),
                 "compile it with --stats-modules PATTERN"};
  if (statistics.every < 1)
    return Error{"statistics cannot be written every " + std::to_string(statistics.every) +
                     " steps",
                 "ask for at least 1"};
  if (hasBeenRead(statistics.file))
    return Error{"the statistics would replace " + quote(statistics.file) + ", which the run reads",
                 "write to another file"};
  if (profiler)
    KERF_TRY(profiler->begin(program.numRanks(), isLeader));
  if (statistics.file.empty() || !isLeader)
    return {};
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(statistics.file).parent_path(),
                                      ignored);
  return write(statistics.file, "", appends ? std::ios::app : std::ios::trunc);
}

/// Fails if the step has a NaN that must stop the run.
static Status readStatistics(const Statistics &table, const StatisticsRequest &request,
                             int64_t rank, Device &device, int64_t number) {
  std::vector<double> figures(table.count);
  KERF_TRY(device.download(table.offset, figures.data(), figures.size() * sizeof(double)));
  Status status = checkForNans(table, figures, number);
  // The step that stops the run is the one to look at, so it is written even if it is not due.
  if (rank == 0 && !request.file.empty() && (number % request.every == 0 || !status.ok())) {
    const Status written =
        write(request.file, formatStatistics(table, figures, number), std::ios::app);
    KERF_TRY(status.ok() ? written : Status());
  }
  // Every rank has found the NaN, and none may end the others before they have written.
  if (!status.ok())
    (void)device.barrier();
  return status;
}

Result<double> Monitor::step(const Program &program, int64_t rank, Device &device, int64_t index,
                             int64_t number,
                             const std::function<Result<bool>()> &isRepeated) const {
  // All ranks time a step if one does: NCCL needs them all to replay a graph, or none.
  std::optional<TimedStep> timed;
  for (int64_t other = 0, ranks = profiler ? program.numRanks() : 0; other < ranks && !timed;
       ++other)
    if (profiler->times(other, index))
      timed.emplace(TimedStep{.program = program,
                              .rank = rank,
                              .index = index,
                              .number = number,
                              .device = device.name()});

  const Program &part = program.partOf(rank);
  Result<double> seconds = runCheckedStep(part, device, timed ? &*timed : nullptr);
  while (seconds.ok() && isRepeated) {
    KERF_LET(again, isRepeated());
    if (!again)
      break;
    if (timed)
      timed->spans.clear();
    seconds = runCheckedStep(part, device, timed ? &*timed : nullptr);
  }
  const Status recorded =
      timed && profiler->times(rank, index) ? profiler->record(*timed) : Status();
  KERF_TRY(seconds);
  KERF_TRY(recorded);
  if (part.statistics)
    KERF_TRY(readStatistics(*part.statistics, statistics, rank, device, number));
  // Otherwise the next step would count one rank's writing as the others' waiting.
  if (timed)
    KERF_TRY(device.barrier());
  return seconds;
}

Status Monitor::finish(const Status &outcome) const {
  const Result<std::string> note = profiler ? profiler->finish(outcome) : std::string();
  if (!note.ok() && outcome.ok())
    return note.error();
  if (const std::string text = note.ok() ? *note : note.error().message; !text.empty())
    std::fprintf(stderr, "warning: %s\n", text.c_str());
  return outcome;
}

} // namespace kerf::rt
