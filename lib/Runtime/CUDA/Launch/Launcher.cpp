#include "Launcher.h"

#include "LaunchOrder.h"
#include "Library.h"
#include "RankProcesses.h"
#include "SocketPeers.h"

#include "kerf/Runtime/InstanceHandle.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <semaphore.h>
#include <unistd.h>

namespace kerf::cuda {
namespace {

/// NCCL refuses two ranks on one GPU unless it takes them for two hosts, and those use sockets.
/// Their kernels then wait for each other by turns, which is slow, and NVIDIA does not promise that
/// it ends.
constexpr unsigned sharedGpuSeconds = 300;

void poseAsOwnHost(int64_t rank) {
  setenv("NCCL_HOSTID", ("kerf-rank-" + std::to_string(rank)).c_str(), 1);
  setenv("NCCL_SOCKET_IFNAME", "lo", 1);
  setenv("NCCL_IB_DISABLE", "1", 1);
  alarm(sharedGpuSeconds);
}

/// Carries NCCL's id from rank 0 to the others.
struct Rendezvous {
  sem_t published;
  ncclUniqueId id;

  Result<ncclUniqueId> meet(int64_t rank) {
    if (rank == 0)
      KERF_CHECK(ncclGetUniqueId(&id));
    else
      while (sem_wait(&published) != 0) {
      }
    sem_post(&published);
    return id;
  }
};

/// A rank's figures in shared memory: bytes sent, peak bytes, and each list after its length.
constexpr int64_t figuresBeforeLists = 2;
constexpr std::array lists = {&rt::Measured::stepSeconds, &rt::Measured::losses,
                              &rt::Measured::gradNorms, &rt::Measured::evalLosses};

void writeFigures(const rt::Measured &measured, double *figures) {
  *figures++ = measured.bytesSentPerRank;
  *figures++ = measured.peakBytesPerRank;
  for (auto list : lists) {
    *figures++ = (measured.*list).size();
    figures = std::ranges::copy(measured.*list, figures).out;
  }
}

rt::Measured readFigures(const double *figures) {
  rt::Measured measured{figures[0], int64_t(figures[1])};
  figures += figuresBeforeLists;
  for (auto list : lists) {
    const auto count = int64_t(*figures++);
    (measured.*list).assign(figures, figures + count);
    figures += count;
  }
  return measured;
}

/// Runs one rank to its end, on an instance of the library. After a failure that is never
/// destroyed, since that would wait for the other ranks: the process must end.
Result<rt::Measured> runRank(const KerfProgram &compiled, const rt::Run &run,
                             const Gpu::Placement &placement, const rt::RunRequest &request) {
  static KerfInstance *instance = nullptr; // Static, so that a leak checker does not count it.
  OwnLaunch launch{placement, rt::mostSteps(request)};
  const KerfPlacement where = launch.asPlacement(request.tf32);
  KERF_TRY(rt::statusOf(kerfInstanceCreate(&compiled, &where, &instance)));
  KERF_LET(measured, run.execute(placement.rank, *launch.device));
  const rt::Waiting waiting(placement.watchdog, "NCCL's shutdown");
  kerfInstanceDestroy(instance);
  return std::move(measured);
}

Result<ncclUniqueId> shareId(rt::Peers &peers) {
  ncclUniqueId id = {};
  if (peers.rank() == 0 && peers.ranks() > 1)
    KERF_CHECK(ncclGetUniqueId(&id));
  KERF_LET(bytes, peers.broadcast({id.internal, sizeof id.internal}, "the exchange of NCCL's id"));
  bytes.copy(id.internal, sizeof id.internal);
  return id;
}

/// For a process that is one rank itself: a launcher has started the others, or there are none.
Result<rt::Measured> runOwnRank(const rt::Program &program, const KerfProgram &compiled,
                                const rt::RunRequest &request, bool shareGpus) {
  const rt::LaunchedRank launched = request.launched.value_or(rt::LaunchedRank());
  KERF_TRY(rt::checkProcessCount(launched, program.numRanks()));
  KERF_LET(gpus, countGpus());
  // A rank that sees one GPU may have been given its own, as by srun's --gpus-per-task.
  if (gpus > 1 && launched.localRank >= gpus && !shareGpus)
    return Error{"rank " + std::to_string(launched.rank) + " needs GPU " +
                     std::to_string(launched.localRank) + " of its host, which has " +
                     std::to_string(gpus),
                 "start fewer processes on each host, or check CUDA_VISIBLE_DEVICES"};
  if (shareGpus && launched.isOneHost && gpus < launched.ranks)
    poseAsOwnHost(launched.rank);
  KERF_LET(run, rt::Run::prepare(program, request));

  SocketPeers peers(launched, request.timeoutSeconds);
  KERF_TRY(peers.connect());
  KERF_LET(id, shareId(peers));
  const Gpu::Placement placement = {launched.rank, int(launched.localRank % gpus), id,
                                    &peers.watchdog()};
  rt::Measured own;
  const Status status = attemptRank(
      [&](int64_t) -> Status {
        KERF_LET(measured, runRank(compiled, run, placement, request));
        own = std::move(measured);
        return {};
      },
      launched.rank);
  return run.conclude(status.ok() ? peers.finish(run, own) : status.error());
}

/// CUDA does not survive a fork, so a process that will fork its ranks asks in a child.
Result<int> countGpusInChild() {
  KERF_LET(memory, mapSharedMemory(sizeof(int)));
  int *count = static_cast<int *>(memory.get());
  KERF_TRY(runRankProcesses(1, [&](int64_t) -> Status {
    KERF_LET(gpus, countGpus());
    *count = gpus;
    return {};
  }));
  return *count;
}

} // namespace

Result<rt::Measured> launchProgram(const rt::Program &program, const KerfProgram &compiled,
                                   const rt::RunRequest &request, bool shareGpus) {
  orderLaunches();
  const int64_t ranks = program.numRanks();
  if (request.launched || ranks == 1)
    return runOwnRank(program, compiled, request, shareGpus);

  KERF_LET(gpus, countGpusInChild());
  if (gpus < ranks && !shareGpus)
    return Error{"the program has " + std::to_string(ranks) + " ranks, but this machine has " +
                     std::to_string(gpus) + (gpus == 1 ? " GPU" : " GPUs"),
                 "compile for a smaller --mesh, or check CUDA_VISIBLE_DEVICES"};
  KERF_LET(run, rt::Run::prepare(program, request));

  KERF_LET(meeting, mapSharedMemory(sizeof(Rendezvous)));
  auto *rendezvous = static_cast<Rendezvous *>(meeting.get());
  sem_init(&rendezvous->published, /*pshared=*/1, 0);
  const int64_t figuresPerRank =
      figuresBeforeLists + std::ssize(lists) * (1 + rt::mostSteps(request));
  KERF_LET(results, mapSharedMemory(ranks * figuresPerRank * sizeof(double)));
  auto *figures = static_cast<double *>(results.get());

  Status status = runRankProcesses(ranks, [&](int64_t rank) -> Status {
    if (gpus < ranks)
      poseAsOwnHost(rank);
    rt::Watchdog watchdog(rank, request.timeoutSeconds, reportToParent);
    Gpu::Placement placement = {rank, int(rank % gpus), {}, &watchdog};
    {
      const rt::Waiting waiting(&watchdog, "the exchange of NCCL's id");
      KERF_LET(id, rendezvous->meet(rank));
      placement.id = id;
    }
    KERF_LET(measured, runRank(compiled, run, placement, request));
    writeFigures(measured, figures + rank * figuresPerRank);
    return {};
  });
  if (status.ok())
    status = run.commit();
  if (!status.ok())
    return run.conclude(status.error());

  std::vector<rt::Measured> all(ranks);
  for (int64_t rank = 0; rank < ranks; ++rank)
    all[rank] = readFigures(figures + rank * figuresPerRank);
  return run.conclude(rt::largestOf(all));
}

} // namespace kerf::cuda
