// NCCL's calls. In a collective, each member sends every other one what that member needs, and
// reduces for itself.

#include "Nccl.h"

#include "Fabric.h"
#include "Machine.h"
#include "PerGpu.h"
#include "Streams.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <thread>

namespace kerf::emulator {

Nccl &nccl() {
  static Nccl state;
  return state;
}

namespace {

using fabric::Transfer;

struct Communicator {
  std::shared_ptr<fabric::Link> link;
  int gpu;
  std::vector<int> members; ///< Their ranks in the fabric.
  int position;
  std::string name; ///< The same on every member.
  /// The member whose term a sum starts with. NCCL's order follows the wires, so the communicators
  /// of one split may differ in it, although all the members of one get the same bits.
  size_t firstTerm = 0;
  int splits = 0;
  std::shared_ptr<char> inGraphs = std::make_shared<char>(); ///< Captured work shares this.
};
/// Queued and captured work holds a reference too.
using Shared = std::shared_ptr<Communicator>;

/// Like NCCL, this rounds to T after each addition, and its maximum drops a NaN.
template <typename T, typename Wide>
void accumulate(void *sums, const void *terms, size_t count, ncclRedOp_t operation) {
  auto *to = static_cast<T *>(sums);
  const auto *from = static_cast<const T *>(terms);
  for (size_t i = 0; i < count; ++i) {
    if (operation == ncclSum)
      to[i] = T(Wide(to[i]) + Wide(from[i]));
    else if (to[i] < from[i] || std::isnan(double(to[i])))
      to[i] = from[i];
  }
}

struct Element {
  const char *name;
  size_t bytes;
  void (*accumulate)(void *, const void *, size_t, ncclRedOp_t);
};

const std::map<ncclDataType_t, Element> elements = {
    {ncclInt8, {"int8", 1, accumulate<int8_t, uint64_t>}},
    {ncclUint8, {"uint8", 1, accumulate<uint8_t, uint64_t>}},
    {ncclInt32, {"int32", 4, accumulate<int32_t, uint64_t>}},
    {ncclInt64, {"int64", 8, accumulate<int64_t, uint64_t>}},
    {ncclFloat16, {"float16", 2, accumulate<__half, float>}},
    {ncclBfloat16, {"bfloat16", 2, accumulate<__nv_bfloat16, float>}},
    {ncclFloat32, {"float32", 4, accumulate<float, float>}},
    {ncclFloat64, {"float64", 8, accumulate<double, double>}}};

/// The sends and receives since ncclGroupStart.
struct Batch {
  int depth = 0;
  cudaStream_t stream = nullptr;
  std::vector<Transfer> sends, receives;
  std::vector<Shared> users;
};
thread_local Batch batch;

Shared &unwrap(ncclComm_t handle) { return *reinterpret_cast<Shared *>(handle); }

ncclComm_t wrap(Communicator communicator) {
  return reinterpret_cast<ncclComm_t>(
      new Shared(std::make_shared<Communicator>(std::move(communicator))));
}

std::string labelOf(const std::string &call, size_t count, const Element &element,
                    const Communicator &communicator) {
  return call + " of " + std::to_string(count) + " " + element.name + " on communicator " +
         communicator.name;
}

/// Member i is sent the `bytes` at `input + i * step`, and what it sends lands at `output + i *
/// bytes`.
Status exchangeWithAll(const Communicator &communicator, const std::string &label,
                       const void *input, size_t step, void *output, size_t bytes) {
  std::vector<Transfer> sends, receives;
  for (size_t i = 0; i < communicator.members.size(); ++i) {
    const int peer = communicator.members[i];
    sends.push_back(
        {peer, static_cast<char *>(const_cast<void *>(input)) + i * step, bytes, label});
    receives.push_back({peer, static_cast<char *>(output) + i * bytes, bytes, label});
  }
  return communicator.link->exchange(sends, receives);
}

ncclResult_t queue(cudaStream_t stream, const std::vector<Shared> &users,
                   std::function<Status()> work) {
  std::vector<std::shared_ptr<char>> held;
  if (isCapturing())
    for (const Shared &user : users)
      held.push_back(user->inGraphs);
  const cudaError_t status = enqueue(stream, [work = std::move(work), held = std::move(held)] {
    finishReadyDownloads();
    if (const Status done = work(); !done.ok())
      raiseFault(cudaErrorLaunchFailure, done.error().message);
  });
  return status == cudaSuccess ? ncclSuccess : ncclUnhandledCudaError;
}

ncclResult_t checkBuffer(const void *address, size_t count, ncclDataType_t type) {
  const auto element = elements.find(type);
  if (element == elements.end())
    return refuse(ncclInvalidArgument, "this data type is not emulated");
  const size_t width = element->second.bytes;
  if (!isDeviceMemory(address, count * width) || reinterpret_cast<uintptr_t>(address) % width != 0)
    return refuse(ncclInvalidArgument, "a buffer is misaligned, or reaches outside device memory");
  return ncclSuccess;
}

/// `count` is that of the output. With `scatter`, the input has that many for each member.
ncclResult_t reduce(bool scatter, const void *input, void *output, size_t count,
                    ncclDataType_t type, ncclRedOp_t operation, const Shared &communicator,
                    cudaStream_t stream) {
  const size_t members = communicator->members.size();
  if (checkBuffer(input, scatter ? count * members : count, type) != ncclSuccess ||
      checkBuffer(output, count, type) != ncclSuccess)
    return ncclInvalidArgument;
  if (operation != ncclSum && operation != ncclMax)
    return refuse(ncclInvalidArgument, "only sums and maxima are emulated");
  const Element element = elements.at(type);
  const std::string label = labelOf(std::string(scatter ? "a reduce-scatter" : "an all-reduce") +
                                        (operation == ncclSum ? " (sum)" : " (max)"),
                                    count, element, *communicator);
  return queue(stream, {communicator}, [=]() -> Status {
    const size_t bytes = count * element.bytes;
    std::vector<char> terms(members * bytes);
    KERF_TRY(
        exchangeWithAll(*communicator, label, input, scatter ? bytes : 0, terms.data(), bytes));
    auto term = [&](size_t i) {
      return terms.data() + (communicator->firstTerm + i) % members * bytes;
    };
    std::copy_n(term(0), bytes, static_cast<char *>(output));
    for (size_t i = 1; i < members; ++i)
      element.accumulate(output, term(i), count, operation);
    return {};
  });
}

ncclResult_t addTransfer(std::vector<Transfer> &transfers, void *data, size_t count,
                         ncclDataType_t type, int peer, const Shared &communicator,
                         cudaStream_t stream) {
  if (checkBuffer(data, count, type) != ncclSuccess)
    return ncclInvalidArgument;
  if (peer < 0 || peer >= std::ssize(communicator->members))
    return refuse(ncclInvalidArgument, "the communicator has no rank " + std::to_string(peer));
  if (!batch.users.empty() && batch.stream != stream)
    return refuse(ncclInvalidUsage, "a group on several streams is not emulated");
  ncclGroupStart();
  const Element &element = elements.at(type);
  batch.stream = stream;
  batch.users.push_back(communicator);
  transfers.push_back({communicator->members[peer], static_cast<char *>(data),
                       count * element.bytes,
                       labelOf("a transfer", count, element, *communicator)});
  return ncclGroupEnd();
}

ncclResult_t resultOf(const Status &status) {
  return status.ok() ? ncclSuccess : refuse(ncclInvalidUsage, status.error().message);
}

} // namespace
} // namespace kerf::emulator

using namespace kerf::emulator;

const char *ncclGetErrorString(ncclResult_t result) {
  if (result == ncclRemoteError)
    return "a remote process has exited";
  return result == ncclSuccess ? "no error" : "the emulator refuses the call";
}

const char *ncclGetLastError(ncclComm_t) { return lastRefusal().c_str(); }

ncclResult_t ncclGetVersion(int *version) {
  *version = nccl().version;
  return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
  const kerf::Result<uint64_t> channels = fabric::makeId();
  if (!channels.ok())
    return refuse(ncclSystemError, channels.error().message);
  *id = {};
  std::memcpy(id->internal, &*channels, sizeof *channels);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *handle, int ranks, ncclUniqueId id, int rank) {
  uint64_t channels = 0;
  std::memcpy(&channels, id.internal, sizeof channels);
  if (channels == 0)
    return refuse(ncclInvalidArgument, "the id is not from ncclGetUniqueId");
  const auto link = fabric::Link::join(channels, rank, ranks);
  if (!link.ok())
    return resultOf(link.error());
  Communicator world = {*link, currentGpu(), {}, rank, "0"};
  for (int member = 0; member < ranks; ++member)
    world.members.push_back(member);
  std::vector<int> arrivals(ranks);
  const kerf::Status met =
      exchangeWithAll(world, "ncclCommInitRank", &rank, 0, arrivals.data(), sizeof rank);
  fabric::dropId(channels);
  *handle = wrap(std::move(world));
  return resultOf(met);
}

ncclResult_t ncclCommSplit(ncclComm_t handle, int color, int key, ncclComm_t *part,
                           ncclConfig_t *) {
  Communicator &whole = *unwrap(handle);
  struct Choice {
    int color, key, position;
    auto operator<=>(const Choice &) const = default;
  };
  const Choice own = {color, key, whole.position};
  std::vector<Choice> choices(whole.members.size());
  if (resultOf(exchangeWithAll(whole, "ncclCommSplit of communicator " + whole.name, &own, 0,
                               choices.data(), sizeof own)) != ncclSuccess)
    return ncclInvalidUsage;
  std::ranges::sort(choices);
  Communicator result = {
      whole.link, whole.gpu, {}, 0, whole.name + "." + std::to_string(++whole.splits)};
  std::set<int> earlierColors;
  for (const Choice &choice : choices) {
    if (choice.color < color)
      earlierColors.insert(choice.color);
    if (choice == own)
      result.position = result.members.size();
    if (choice.color == color)
      result.members.push_back(whole.members[choice.position]);
  }
  result.firstTerm = earlierColors.size();
  *part = color == NCCL_SPLIT_NOCOLOR ? nullptr : wrap(std::move(result));
  return ncclSuccess;
}

ncclResult_t ncclCommCount(const ncclComm_t handle, int *count) {
  *count = int(unwrap(handle)->members.size());
  return ncclSuccess;
}

ncclResult_t ncclCommUserRank(const ncclComm_t handle, int *rank) {
  *rank = unwrap(handle)->position;
  return ncclSuccess;
}

ncclResult_t ncclCommCuDevice(const ncclComm_t handle, int *gpu) {
  *gpu = unwrap(handle)->gpu;
  return ncclSuccess;
}

ncclResult_t ncclCommDestroy(ncclComm_t handle) {
  if (unwrap(handle).use_count() > 1) {
    const std::string reason =
        "a communicator is destroyed while a graph or a stream still uses it, which would hang";
    raiseFault(cudaErrorLaunchFailure, reason);
    return refuse(ncclInvalidUsage, reason);
  }
  delete &unwrap(handle);
  return ncclSuccess;
}

// A watchdog calls this while the rank's own thread may still use the communicator, which therefore
// stays. As in NCCL, the call returns only once every graph that uses it has been destroyed.
ncclResult_t ncclCommAbort(ncclComm_t handle) {
  if (nccl().onAbort)
    nccl().onAbort();
  unwrap(handle)->link->abort();
  while (unwrap(handle)->inGraphs.use_count() > 1)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return ncclSuccess;
}

// A collective that is wrong in itself is reported as a fault of its stream.
ncclResult_t ncclCommGetAsyncError(ncclComm_t handle, ncclResult_t *state) {
  *state = unwrap(handle)->link->hasLostARank() ? ncclRemoteError : ncclSuccess;
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void *input, void *output, size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t handle, cudaStream_t stream) {
  return reduce(false, input, output, count, type, operation, unwrap(handle), stream);
}

ncclResult_t ncclReduceScatter(const void *input, void *output, size_t count, ncclDataType_t type,
                               ncclRedOp_t operation, ncclComm_t handle, cudaStream_t stream) {
  return reduce(true, input, output, count, type, operation, unwrap(handle), stream);
}

ncclResult_t ncclAllGather(const void *input, void *output, size_t count, ncclDataType_t type,
                           ncclComm_t handle, cudaStream_t stream) {
  const Shared &communicator = unwrap(handle);
  if (checkBuffer(input, count, type) != ncclSuccess ||
      checkBuffer(output, count * communicator->members.size(), type) != ncclSuccess)
    return ncclInvalidArgument;
  const Element element = elements.at(type);
  return queue(stream, {communicator}, [=] {
    return exchangeWithAll(*communicator, labelOf("an all-gather", count, element, *communicator),
                           input, 0, output, count * element.bytes);
  });
}

ncclResult_t ncclSend(const void *data, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t handle, cudaStream_t stream) {
  return addTransfer(batch.sends, const_cast<void *>(data), count, type, peer, unwrap(handle),
                     stream);
}

ncclResult_t ncclRecv(void *data, size_t count, ncclDataType_t type, int peer, ncclComm_t handle,
                      cudaStream_t stream) {
  return addTransfer(batch.receives, data, count, type, peer, unwrap(handle), stream);
}

ncclResult_t ncclGroupStart() {
  ++batch.depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  if (batch.depth == 0)
    return refuse(ncclInvalidUsage, "no group has been started");
  if (--batch.depth > 0 || batch.users.empty())
    return ncclSuccess;
  const Batch ended = std::exchange(batch, {});
  return queue(ended.stream, ended.users, [ended] {
    return ended.users.front()->link->exchange(ended.sends, ended.receives);
  });
}
