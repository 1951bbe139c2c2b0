#include "Collectives.h"

#include "Kernels/ConvertKernel.h"

#include "kerf/Formats/Shard.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace kerf::cuda {

using rt::CollectiveKind;
using rt::DType;

static bool reduces(const rt::Collective &collective) {
  return collective.kind == CollectiveKind::AllReduce ||
         collective.kind == CollectiveKind::ReduceScatter;
}

static ncclDataType_t reducedType(DType dtype) {
  switch (dtype) {
  case DType::Bool:
  case DType::U8:
    return ncclUint8;
  case DType::U16:
  case DType::U32:
    return ncclUint32;
  case DType::U64:
    return ncclUint64;
  case DType::I8:
    return ncclInt8;
  case DType::I16:
  case DType::I32:
    return ncclInt32;
  case DType::I64:
    return ncclInt64;
  case DType::F16:
    return ncclFloat16;
  case DType::BF16:
    return ncclBfloat16;
  case DType::F32:
    return ncclFloat32;
  case DType::F64:
    break;
  }
  return ncclFloat64;
}

static int64_t reducedCount(const rt::Collective &collective) {
  return collective.kind == CollectiveKind::AllReduce
             ? collective.count
             : collective.count / rt::groupSize(collective.group);
}

static Status reduce(const rt::Collective &collective, const void *input, void *output,
                     ncclComm_t communicator, cudaStream_t stream) {
  // The sum of booleans is their "or", which keeps each byte 0 or 1.
  const bool isSum = collective.reduction == rt::Reduction::Sum && collective.dtype != DType::Bool;
  const ncclRedOp_t operation = isSum ? ncclSum : ncclMax;
  const ncclDataType_t type = reducedType(collective.dtype);
  const int64_t count = reducedCount(collective);
  if (collective.kind == CollectiveKind::AllReduce)
    KERF_CHECK(ncclAllReduce(input, output, count, type, operation, communicator, stream));
  else
    KERF_CHECK(ncclReduceScatter(input, output, count, type, operation, communicator, stream));
  return {};
}

static char *markOf(void *marks, int64_t id) { return static_cast<char *>(marks) + id; }

Status Collectives::connectWorld() {
  const rt::Waiting waiting(watchdog, "NCCL's start-up");
  if (!world)
    KERF_CHECK(ncclCommInitRank(world.out(), program.numRanks(), id, rank));
  return {};
}

Status Collectives::borrow(ncclComm_t communicator) {
  // The copy would inherit these from a caller that has chosen otherwise.
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 1;
  config.splitShare = 0;
  ncclResult_t state = ncclCommSplit(communicator, 0, rank, world.out(), &config);
  while (state == ncclInProgress)
    KERF_CHECK(ncclCommGetAsyncError(communicator, &state));
  return check(state, "ncclCommSplit");
}

Status Collectives::allocateMarks() {
  const char set = 1;
  KERF_CHECK(cudaStreamCreateWithFlags(marking.out(), cudaStreamNonBlocking));
  KERF_CHECK(cudaEventCreateWithFlags(marked.out(), cudaEventDisableTiming));
  KERF_CHECK(cudaMallocHost(marks.out(), instructions.size() + 1));
  KERF_CHECK(cudaMalloc(one.out(), 1));
  KERF_CHECK(cudaMemcpyAsync(one, &set, 1, cudaMemcpyHostToDevice, marking));
  KERF_CHECK(cudaStreamSynchronize(marking));
  return {};
}

Status Collectives::connect() {
  // Every rank takes part in making a communicator, even one that only another stage uses.
  for (const rt::RankAxes &axes : rt::groupsOf(program))
    groups[axes];
  for (const rt::Instruction &instruction : program.partOf(rank).step) {
    const auto *collective = std::get_if<rt::Collective>(&instruction.operation);
    if (!collective)
      continue;
    instructions.push_back(&instruction);
    Group &group = groups[collective->group];
    if (reduces(*collective) && collective->dtype == DType::I16)
      group.widenedCount = std::max(group.widenedCount, 2 * collective->count);
    KERF_CHECK(cudaEventCreateWithFlags(done[collective->id].out(), cudaEventDisableTiming));
  }
  if (groups.empty())
    return {};

  KERF_TRY(connectWorld());
  const rt::Waiting waiting(watchdog, "NCCL's start-up");
  int leastPriority = 0, greatestPriority = 0;
  KERF_CHECK(cudaDeviceGetStreamPriorityRange(&leastPriority, &greatestPriority));
  for (auto &[axes, group] : groups) {
    // The key makes NCCL's order of the members the group's own, which need not be by rank.
    KERF_CHECK(ncclCommSplit(world, rt::groupMember(axes, rank, 0), rt::groupPosition(axes, rank),
                             group.communicator.out(), nullptr));
    // Peers spin until this rank's kernel starts, so it goes ahead of waiting compute blocks.
    KERF_CHECK(
        cudaStreamCreateWithPriority(group.stream.out(), cudaStreamNonBlocking, greatestPriority));
    KERF_CHECK(cudaEventCreateWithFlags(group.ready.out(), cudaEventDisableTiming));
    if (group.widenedCount > 0)
      KERF_CHECK(cudaMalloc(group.widened.out(), group.widenedCount * sizeof(int32_t)));
  }
  return allocateMarks();
}

/// The collectives that only move data, which they do as bytes.
Status Collectives::exchange(const rt::Collective &collective, const Group &group,
                             char *arena) const {
  const char *input = arena + collective.input;
  char *output = arena + collective.output;
  const int64_t bytes = collective.count * rt::byteWidth(collective.dtype);
  if (collective.kind == CollectiveKind::AllGather) {
    KERF_CHECK(ncclAllGather(input, output, bytes, ncclUint8, group.communicator, group.stream));
    return {};
  }
  auto queueMessages = [&]() -> Status {
    if (collective.kind == CollectiveKind::Exchange) {
      for (const auto &[isSent, peer, offset, length] : collective.messages)
        if (isSent)
          KERF_CHECK(
              ncclSend(arena + offset, length, ncclUint8, peer, group.communicator, group.stream));
        else
          KERF_CHECK(
              ncclRecv(arena + offset, length, ncclUint8, peer, group.communicator, group.stream));
    } else if (collective.kind == CollectiveKind::AllToAll) {
      const int64_t members = rt::groupSize(collective.group), piece = bytes / members;
      for (int peer = 0; peer < members; ++peer) {
        KERF_CHECK(ncclSend(input + peer * piece, piece, ncclUint8, peer, group.communicator,
                            group.stream));
        KERF_CHECK(ncclRecv(output + peer * piece, piece, ncclUint8, peer, group.communicator,
                            group.stream));
      }
    } else {
      KERF_CHECK(ncclSend(input, bytes, ncclUint8, collective.receiverFrom(rank),
                          group.communicator, group.stream));
      KERF_CHECK(ncclRecv(output, bytes, ncclUint8, collective.senderTo(rank), group.communicator,
                          group.stream));
    }
    return {};
  };
  KERF_CHECK(ncclGroupStart());
  // A group that stayed open would swallow this thread's later calls.
  const Status queued = queueMessages();
  const ncclResult_t ended = ncclGroupEnd();
  return queued.ok() ? check(ended, "ncclGroupEnd") : queued;
}

Status Collectives::start(const rt::Collective &collective, char *arena, cudaStream_t compute,
                          const StepTimer::Bounds *bounds) {
  // Entering a wait also keeps this thread off communicators that the watchdog has aborted.
  const rt::Waiting waiting = watch([&] {
    const std::string earlier = firstUnfinished();
    return earlier.empty() ? rt::describeCollective(program, *instructions[collective.id])
                           : earlier;
  });
  hasStarted = true;
  const Group &group = groups.at(collective.group);
  KERF_CHECK(cudaEventRecord(group.ready, compute));
  KERF_CHECK(cudaStreamWaitEvent(group.stream, group.ready, cudaEventWaitDefault));
  if (bounds)
    KERF_CHECK(cudaEventRecord(bounds->start, group.stream));

  void *input = arena + collective.input, *output = arena + collective.output;
  if (!reduces(collective)) {
    KERF_TRY(exchange(collective, group, arena));
  } else if (collective.dtype != DType::I16) {
    KERF_TRY(reduce(collective, input, output, group.communicator, group.stream));
  } else {
    void *widened = group.widened;
    auto *wideInput = static_cast<int32_t *>(widened);
    int32_t *wideOutput = wideInput + collective.count;
    KERF_CHECK(
        launchConvert(static_cast<int16_t *>(input), wideInput, collective.count, group.stream));
    KERF_TRY(reduce(collective, wideInput, wideOutput, group.communicator, group.stream));
    KERF_CHECK(launchConvert(wideOutput, static_cast<int16_t *>(output), reducedCount(collective),
                             group.stream));
  }
  if (bounds)
    KERF_CHECK(cudaEventRecord(bounds->end, group.stream));
  const Event &end = done.at(collective.id);
  KERF_CHECK(cudaEventRecord(end, group.stream));
  KERF_CHECK(cudaStreamWaitEvent(marking, end, cudaEventWaitDefault));
  KERF_CHECK(
      cudaMemcpyAsync(markOf(marks, collective.id), one, 1, cudaMemcpyDeviceToHost, marking));
  return {};
}

Status Collectives::wait(int64_t collectiveId, cudaStream_t compute) {
  KERF_CHECK(cudaStreamWaitEvent(compute, done.at(collectiveId), cudaEventWaitDefault));
  return {};
}

Status Collectives::waitForAll(cudaStream_t compute) {
  if (!std::exchange(hasStarted, false))
    return {};
  // The marks' stream has waited for every collective.
  KERF_CHECK(cudaEventRecord(marked, marking));
  KERF_CHECK(cudaStreamWaitEvent(compute, marked, cudaEventWaitDefault));
  return {};
}

Status Collectives::barrier() {
  std::byte token[1] = {};
  return takeLargest(token, "the barrier of all ranks");
}

Status Collectives::takeLargest(std::span<std::byte> bytes, const std::string &purpose) {
  if (program.numRanks() == 1 || bytes.empty())
    return {};
  KERF_TRY(connectWorld());
  const rt::Waiting waiting = watch([purpose] { return purpose; });
  const Stream &stream = agreeing;
  DeviceMemory &copy = agreed[bytes.size()];
  if (!stream)
    KERF_CHECK(cudaStreamCreateWithFlags(agreeing.out(), cudaStreamNonBlocking));
  if (!copy)
    KERF_CHECK(cudaMalloc(copy.out(), bytes.size()));
  KERF_CHECK(cudaMemcpyAsync(copy, bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream));
  KERF_TRY(takeLargest(copy, bytes.size(), stream));
  KERF_CHECK(cudaMemcpyAsync(bytes.data(), copy, bytes.size(), cudaMemcpyDeviceToHost, stream));
  KERF_CHECK(cudaStreamSynchronize(stream));
  return {};
}

Status Collectives::takeLargest(void *data, size_t bytes, cudaStream_t stream) {
  KERF_CHECK(ncclAllReduce(data, data, bytes, ncclUint8, ncclMax, world, stream));
  // A thread of this process may be writing a checkpoint. If it fails, it says so.
  return await(stream, /*mayTimeOut=*/!patience || !patience->hasAllRanks);
}

Status Collectives::await(cudaStream_t stream, bool mayTimeOut) const {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  while (patience && world && cudaStreamQuery(stream) == cudaErrorNotReady) {
    KERF_TRY(checkHealth());
    if (patience->hasLostARank)
      return Error{"another rank has failed"};
    if (mayTimeOut &&
        std::chrono::duration<double>(Clock::now() - start).count() > patience->timeoutSeconds) {
      const std::string place = marks ? firstUnfinished() : "";
      return Error{"rank " + std::to_string(rank) + " had no answer from the other ranks" +
                       (place.empty() ? "" : " in " + place),
                   "look for the rank that failed, died or stalled; if it is only slow, raise "
                   "timeoutSeconds"};
    }
    std::this_thread::yield();
  }
  KERF_CHECK(cudaStreamSynchronize(stream));
  return {};
}

void Collectives::abort() {
  // Side by side, as in `watch`.
  std::vector<std::jthread> calls;
  for (ncclComm_t communicator : communicators())
    calls.emplace_back(ncclCommAbort, communicator);
  for (auto &[axes, group] : groups)
    *group.communicator.out() = nullptr;
  *world.out() = nullptr;
}

std::string Collectives::firstUnfinished() const {
  for (size_t i = 0; i < instructions.size(); ++i)
    if (std::atomic_ref(*markOf(marks, i)) == 0)
      return rt::describeCollective(program, *instructions[i]);
  return "";
}

std::vector<ncclComm_t> Collectives::communicators() const {
  std::vector<ncclComm_t> all;
  all.reserve(groups.size() + 1);
  for (const auto &[axes, group] : groups)
    all.push_back(group.communicator);
  all.push_back(world);
  std::erase(all, nullptr);
  return all;
}

rt::Waiting Collectives::watch(rt::Watchdog::Question describe) const {
  auto findFault = [this] {
    const Status health = checkHealth();
    return health.ok() ? "" : health.error().message;
  };
  // Side by side: each call stops its own communicator's kernels, and may then wait for a graph.
  auto abortAll = [this] {
    std::vector<std::jthread> calls;
    for (ncclComm_t communicator : communicators())
      calls.emplace_back(ncclCommAbort, communicator);
  };
  return {watchdog, {std::move(describe), findFault, abortAll}};
}

rt::Waiting Collectives::watchStep(std::span<const rt::Instruction> step) {
  for (size_t i = 0; i < instructions.size(); ++i)
    *markOf(marks, i) =
        instructions[i] < step.data() || instructions[i] >= step.data() + step.size();
  return watch([this] { return firstUnfinished(); });
}

Status Collectives::checkHealth() const {
  for (ncclComm_t communicator : communicators()) {
    ncclResult_t state = ncclSuccess;
    KERF_CHECK(ncclCommGetAsyncError(communicator, &state));
    if (state != ncclSuccess)
      return Error{std::string("NCCL reports: ") + ncclGetErrorString(state),
                   "set NCCL_DEBUG=INFO to see NCCL's own account"};
  }
  return {};
}

} // namespace kerf::cuda
