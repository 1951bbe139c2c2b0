// Creates an instance on GPUs.

#include "Library.h"

#include "GpuRanks.h"
#include "Launch/Launcher.h"
#include "LaunchOrder.h"

#include "kerf/Runtime/InstanceHandle.h"

namespace kerf::cuda {
namespace {

Status checkSize(int64_t ranks, const rt::Program &program) {
  if (ranks == program.numRanks())
    return {};
  return Error{"the caller's job has " + std::to_string(ranks) + " ranks, but the program has " +
                   std::to_string(program.numRanks()),
               "compile it for a mesh of that size"};
}

Result<Gpu::Placement> placeInCommunicator(ncclComm_t communicator, const rt::Program &program) {
  int rank = 0, ranks = 0, gpu = 0;
  KERF_CHECK(ncclCommCount(communicator, &ranks));
  KERF_CHECK(ncclCommUserRank(communicator, &rank));
  KERF_CHECK(ncclCommCuDevice(communicator, &gpu));
  KERF_TRY(checkSize(ranks, program));
  return Gpu::Placement{rank, gpu};
}

/// The place of the first of this process's `count` ranks, with a new id.
Result<Gpu::Placement> placeAnew(const KerfPlacement &given, int64_t count,
                                 const rt::Program &program) {
  Gpu::Placement place = {given.broadcast ? given.rank : 0, given.gpu};
  if (given.broadcast)
    KERF_TRY(checkSize(given.ranks, program));
  if (place.rank < 0 || place.rank >= program.numRanks())
    return Error{"the job has no rank " + std::to_string(place.rank), "count the ranks from 0"};
  KERF_LET(gpus, countGpus());
  if (given.gpu < 0 || given.gpu + count > gpus)
    return Error{"this process needs " + std::to_string(count) + (count == 1 ? " GPU" : " GPUs") +
                     " from number " + std::to_string(given.gpu) + " on, but sees " +
                     std::to_string(gpus),
                 "compile for a smaller --mesh, or check 'gpu' and CUDA_VISIBLE_DEVICES"};
  if (program.numRanks() == 1)
    return place;
  if (place.rank == 0)
    KERF_CHECK(ncclGetUniqueId(&place.id));
  if (given.broadcast && given.broadcast(&place.id, sizeof place.id, given.context) != 0)
    return Error{"the caller's broadcast of NCCL's id failed", "it must return 0 for a success"};
  return place;
}

Result<rt::InstanceHandle> create(const KerfProgram *compiled, const KerfPlacement &given) {
  if (!compiled)
    return Error{"the program is null", "give the result of the library's kerfProgram()"};
  KERF_LET(described, readProgram(*compiled));
  const auto program = std::make_shared<const rt::Program>(std::move(described));
  if (given.ranks == OwnLaunch::mark && given.context) {
    auto &launch = *static_cast<OwnLaunch *>(given.context);
    auto rank = std::make_unique<GpuRanks>(program, *compiled, launch.placement, 1, launch.steps,
                                           given.tf32);
    launch.device = &rank->front();
    return rt::makeHandle(std::make_unique<rt::Instance>(program, std::move(rank)));
  }

  if (given.mpi)
    return Error{
        "an MPI communicator cannot carry the collectives of GPUs",
        "give 'broadcast' a function that calls MPI_Bcast, with 'rank', 'ranks' and 'gpu'"};
  if (given.nccl && given.broadcast)
    return Error{"both 'nccl' and 'broadcast' are given", "give one of the two"};
  if (given.ranks > 1 && !given.nccl && !given.broadcast)
    return Error{"'ranks' is given, but no way to reach them", "give 'nccl' or 'broadcast'"};
  if (program->numRanks() > 1)
    orderLaunches();
  const int64_t count = given.nccl || given.broadcast ? 1 : program->numRanks();
  auto *communicator = static_cast<ncclComm_t>(given.nccl);
  KERF_LET(place, communicator ? placeInCommunicator(communicator, *program)
                               : placeAnew(given, count, *program));
  auto ranks = std::make_unique<GpuRanks>(program, *compiled, place, count, INT64_MAX, given.tf32);
  ranks->limitWaits(given.timeoutSeconds > 0 ? given.timeoutSeconds
                                             : rt::RunRequest().timeoutSeconds);
  if (communicator && program->numRanks() > 1)
    KERF_TRY(ranks->borrow(communicator));
  auto instance = std::make_unique<rt::Instance>(program, std::move(ranks));
  KERF_TRY(instance->start());
  return rt::makeHandle(std::move(instance));
}

} // namespace
} // namespace kerf::cuda

const KerfError *kerfInstanceCreate(const KerfProgram *program, const KerfPlacement *placement,
                                    KerfInstance **instance) {
  return kerf::rt::createForC(instance, [&] {
    return kerf::cuda::create(program, placement ? *placement : KerfPlacement{});
  });
}
