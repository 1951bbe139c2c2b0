#include "kerf/Runtime/Launched.h"

#include "kerf/Support/Formatting.h"

#include <array>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace kerf::rt {
namespace {

/// The names of a launcher's environment variables.
struct Convention {
  const char *launcher;
  const char *marker; ///< Set by this launcher alone.
  const char *rank, *ranks, *localRank;
  const char *hosts, *ranksOnHost; ///< One of the two.
  std::array<const char *, 4> job;
};

/// Innermost first: srun often starts torchrun or mpirun's daemons, and its variables stay set.
/// A batch script has SLURM_PROCID too, but only a step has SLURM_STEP_NUM_TASKS.
constexpr Convention conventions[] = {
    {"torchrun",
     "TORCHELASTIC_RUN_ID",
     "RANK",
     "WORLD_SIZE",
     "LOCAL_RANK",
     "GROUP_WORLD_SIZE",
     nullptr,
     {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT", "TORCHELASTIC_RESTART_COUNT"}},
    {"mpirun",
     "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_RANK",
     nullptr,
     "OMPI_COMM_WORLD_LOCAL_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"srun",
     "SLURM_STEP_NUM_TASKS",
     "SLURM_PROCID",
     "SLURM_STEP_NUM_TASKS",
     "SLURM_LOCALID",
     "SLURM_STEP_NUM_NODES",
     nullptr,
     {"SLURM_JOB_ID", "SLURM_STEP_ID"}}};

/// mpirun lets a second pass between the first exit and its SIGTERM.
constexpr std::chrono::seconds timeToBeEnded{4};

bool mayFailAlone = false;

std::string_view variable(const char *name) {
  const char *value = name ? std::getenv(name) : nullptr;
  return value ? value : "";
}

Result<int64_t> readNumber(const Convention &convention, const char *name, int64_t low,
                           int64_t high) {
  const std::string_view text = variable(name);
  int64_t number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  if (problem == std::errc() && end == text.end() && number >= low && number <= high)
    return number;
  return Error{std::string(convention.launcher) + " should have set " + name +
                   " to a number from " + std::to_string(low) + " to " + std::to_string(high) +
                   ", but it is " + (text.empty() ? "not set" : quote(text)),
               std::string("to run without a launcher, unset ") + convention.marker};
}

Result<LaunchedRank> readRank(const Convention &convention) {
  KERF_LET(ranks, readNumber(convention, convention.ranks, 1, INT32_MAX));
  KERF_LET(rank, readNumber(convention, convention.rank, 0, ranks - 1));
  KERF_LET(localRank, readNumber(convention, convention.localRank, 0, ranks - 1));
  std::string job = convention.launcher;
  for (const char *name : convention.job)
    if (name)
      job.append("-").append(variable(name));
  const bool isOneHost = variable(convention.hosts) == "1" ||
                         variable(convention.ranksOnHost) == variable(convention.ranks);
  return LaunchedRank{convention.launcher, job, rank, ranks, localRank, isOneHost};
}

} // namespace

Result<std::optional<LaunchedRank>> findLaunchedRank() {
  for (const Convention &convention : conventions) {
    if (variable(convention.marker).empty())
      continue;
    KERF_LET(launched, readRank(convention));
    if (launched.ranks == 1 && launched.launcher != "mpirun")
      break;
    return std::move(launched);
  }
  return std::nullopt;
}

Status checkProcessCount(const LaunchedRank &launched, int64_t meshRanks) {
  if (launched.ranks == meshRanks)
    return {};
  return Error{launched.launcher + " started " + std::to_string(launched.ranks) +
                   (launched.ranks == 1 ? " process" : " processes") + ", but the mesh has " +
                   std::to_string(meshRanks) + (meshRanks == 1 ? " rank" : " ranks"),
               "start one process for each rank, or change --mesh"};
}

void printFailure(const Error &error) {
  if (const auto launched = findLaunchedRank();
      !mayFailAlone && launched.ok() && *launched && (*launched)->rank != 0)
    std::this_thread::sleep_for(timeToBeEnded);
  std::fputs(error.str().c_str(), stderr);
}

void expectOwnFailures() { mayFailAlone = true; }

} // namespace kerf::rt
