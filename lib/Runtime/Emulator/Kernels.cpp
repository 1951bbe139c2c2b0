// Runs a kernel one block at a time, with a fiber for each thread.
//
// A warp runs all the way to the next barrier before another warp starts, and every other block
// takes its warps and lanes in reverse. A missing barrier therefore reads poison or a stale value.

#include "Prelude.h"

#include "Machine.h"
#include "Streams.h"
#include "TensorCores.h"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <vector>

// The limits of compute capability 8.6, the least of the GPUs that kerf supports.
constexpr unsigned warpLanes = 32, maxBlockThreads = 1024, maxBlockDepth = 64, maxGridSide = 65535;
constexpr size_t defaultSharedBytes = 48 << 10, maxSharedBytes = 99 << 10, maxParameterBytes = 4096;
/// Follows the shared memory that a launch asked for, and must keep its poison.
constexpr size_t guardBytes = 1024;

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;
thread_local __align__(1024) uint4 kerfSharedMemory[(maxSharedBytes + guardBytes) / sizeof(uint4)];

namespace kerf::emulator {
namespace {

namespace context = boost::context;

enum class State { Ready, AtBarrier, AtWarpInstruction, Done };

struct Copy {
  void *shared;
  const void *global;
  size_t bytes;
};

struct Thread {
  context::fiber fiber;
  State state = State::Done;
  uint3 index = {};
  unsigned lane = 0;
  int line = 0; ///< At which it waits.
  WarpInstruction instruction = nullptr;
  void *operands = nullptr;
  std::vector<Copy> copies;
};

struct Launch {
  KernelFunction kernel;
  dim3 grid, block;
  size_t sharedBytes;
  std::vector<std::vector<std::max_align_t>> values;
};

/// Fibers are kept from one block and one launch to the next.
class Scheduler {
public:
  void run(Launch &launch);

  Thread &thread() const { return *current; }
  size_t sharedBytes = 0;
  void pause(State state, int line) {
    current->state = state;
    current->line = line;
    home = std::move(home).resume();
  }
  /// Never returns to the kernel: the thread's stack is unwound when the launch ends.
  void stop(cudaError_t status, const std::string &reason) {
    raiseFault(status, "thread " + std::to_string(threadIdx.x) + " of block " +
                           std::to_string(blockIdx.x) + " " + reason);
    pause(State::Done, 0);
  }

private:
  void addThread();
  void runWarp(unsigned first, unsigned lanes);
  void runBlock(unsigned count);
  /// Lets the threads go on if all of them wait in `state` at one line. Otherwise it is a fault.
  bool release(unsigned first, unsigned count, State state, const char *what);

  std::deque<Thread> threads;
  Thread *current = nullptr;
  context::fiber home;
  KernelFunction kernel = {};
  std::vector<void *> arguments;
  bool reversed = false;
} scheduler;

/// The GPUs of a process take turns at the scheduler, and at the built-in variables.
std::mutex kernelMutex;
std::map<const void *, size_t> sharedLimits;

void Scheduler::addThread() {
  constexpr size_t stackBytes = 128 << 10;
  threads.emplace_back().fiber =
      context::fiber(std::allocator_arg, context::protected_fixedsize_stack(stackBytes),
                     [this](context::fiber &&caller) -> context::fiber {
                       home = std::move(caller);
                       while (true) {
                         kernel.call(kernel.address, arguments.data());
                         if (!std::exchange(current->copies, {}).empty())
                           stop(cudaErrorLaunchFailure, "returns before its copies have arrived");
                         pause(State::Done, 0);
                       }
                     });
}

bool Scheduler::release(unsigned first, unsigned count, State state, const char *what) {
  const auto begin = threads.begin() + first, end = begin + count;
  const auto waiting = std::find_if(begin, end, [&](Thread &t) { return t.state == state; });
  if (waiting == end || hasFault())
    return false;
  const auto absent = std::find_if(
      begin, end, [&](Thread &t) { return t.state != state || t.line != waiting->line; });
  if (absent != end) {
    raiseFault(cudaErrorLaunchFailure,
               "in block " + std::to_string(blockIdx.x) + ", thread " +
                   std::to_string(waiting - threads.begin()) + " waits at the " + what +
                   " on line " + std::to_string(waiting->line) + ", but thread " +
                   std::to_string(absent - threads.begin()) +
                   (absent->state == State::Done
                        ? " has returned"
                        : " waits on line " + std::to_string(absent->line)));
    return false;
  }
  std::for_each(begin, end, [](Thread &t) { t.state = State::Ready; });
  return true;
}

void Scheduler::runWarp(unsigned first, unsigned lanes) {
  while (true) {
    for (unsigned i = 0; i < lanes && !hasFault(); ++i) {
      current = &threads[first + (reversed ? lanes - 1 - i : i)];
      threadIdx = current->index;
      current->fiber = std::move(current->fiber).resume();
    }
    if (!release(first, lanes, State::AtWarpInstruction, "warp instruction"))
      return;
    if (lanes < warpLanes)
      return raiseFault(cudaErrorLaunchFailure,
                        "a warp instruction names lanes that the block lacks");
    void *operands[warpLanes];
    for (unsigned i = 0; i < warpLanes; ++i)
      operands[i] = threads[first + i].operands;
    threads[first].instruction(operands);
  }
}

void Scheduler::runBlock(unsigned count) {
  const unsigned warps = (count + warpLanes - 1) / warpLanes;
  do {
    for (unsigned i = 0; i < warps; ++i) {
      const unsigned first = (reversed ? warps - 1 - i : i) * warpLanes;
      runWarp(first, std::min(warpLanes, count - first));
    }
  } while (release(0, count, State::AtBarrier, "barrier"));
}

void Scheduler::run(Launch &launch) {
  const std::scoped_lock lock(kernelMutex);
  kernel = launch.kernel;
  sharedBytes = launch.sharedBytes;
  arguments.clear();
  for (auto &value : launch.values)
    arguments.push_back(value.data());
  gridDim = launch.grid;
  blockDim = launch.block;
  const unsigned count = blockDim.x * blockDim.y * blockDim.z;
  while (threads.size() < count)
    addThread();
  for (unsigned i = 0; i < count; ++i) {
    threads[i].index = {i % blockDim.x, i / blockDim.x % blockDim.y, i / blockDim.x / blockDim.y};
    threads[i].lane = i % warpLanes;
  }

  auto *shared = reinterpret_cast<unsigned char *>(kerfSharedMemory);
  unsigned char *guard = shared + launch.sharedBytes;
  const uint64_t blocks = uint64_t(gridDim.x) * gridDim.y * gridDim.z;
  for (uint64_t block = 0; block < blocks && !hasFault(); ++block) {
    blockIdx = {unsigned(block % gridDim.x), unsigned(block / gridDim.x % gridDim.y),
                unsigned(block / gridDim.x / gridDim.y)};
    reversed = block % 2 == 1;
    memset(shared, poison, launch.sharedBytes + guardBytes);
    runBlock(count);
    if (std::count(guard, guard + guardBytes, poison) != guardBytes)
      raiseFault(cudaErrorIllegalAddress, "a block writes past its " +
                                              std::to_string(launch.sharedBytes) +
                                              " bytes of shared memory");
  }
  if (hasFault())
    threads.clear();
}

cudaError_t checkLimits(const Launch &launch) {
  const dim3 grid = launch.grid, block = launch.block;
  auto shapeOf = [](dim3 size) {
    return std::to_string(size.x) + "x" + std::to_string(size.y) + "x" + std::to_string(size.z);
  };
  if (std::min({grid.x, grid.y, grid.z}) == 0 || grid.x > INT32_MAX ||
      std::max(grid.y, grid.z) > maxGridSide)
    return refuse(cudaErrorInvalidConfiguration, "a grid cannot be " + shapeOf(grid));
  if (std::min({block.x, block.y, block.z}) == 0 || block.z > maxBlockDepth ||
      double(block.x) * block.y * block.z > maxBlockThreads)
    return refuse(cudaErrorInvalidConfiguration, "a block cannot be " + shapeOf(block));
  const std::scoped_lock lock(kernelMutex);
  const size_t limit =
      sharedLimits.emplace(launch.kernel.address, defaultSharedBytes).first->second;
  if (launch.sharedBytes > limit)
    return refuse(cudaErrorInvalidValue,
                  "the launch asks for " + std::to_string(launch.sharedBytes) +
                      " bytes of shared memory, but the kernel may have " + std::to_string(limit));
  return cudaSuccess;
}

} // namespace

void checkAccess(const void *address, size_t bytes) {
  if ((reinterpret_cast<uintptr_t>(address) & (bytes - 1)) != 0)
    scheduler.stop(cudaErrorMisalignedAddress,
                   "makes a misaligned access of " + std::to_string(bytes) + " bytes");
  if (!isDeviceMemory(address, bytes))
    scheduler.stop(cudaErrorIllegalAddress, "reaches outside device memory");
}

void checkSharedAccess(const void *address, size_t bytes) {
  const size_t offset =
      reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(kerfSharedMemory);
  if (offset >= scheduler.sharedBytes || offset % bytes != 0)
    scheduler.stop(cudaErrorIllegalAddress,
                   "reaches outside shared memory, or is misaligned there");
}

void startCopyBytes(void *shared, const void *global, size_t bytes) {
  checkSharedAccess(shared, bytes);
  if (global)
    checkAccess(global, bytes);
  memset(shared, poison, bytes);
  scheduler.thread().copies.push_back({shared, global, bytes});
}

void awaitCopies() {
  for (const auto &[shared, global, bytes] : scheduler.thread().copies)
    global ? memcpy(shared, global, bytes) : memset(shared, 0, bytes);
  scheduler.thread().copies.clear();
}

void runForWarp(WarpInstruction instruction, void *operands, int line) {
  scheduler.thread().instruction = instruction;
  scheduler.thread().operands = operands;
  scheduler.pause(State::AtWarpInstruction, line);
}

void synchronizeBlock(int line) { scheduler.pause(State::AtBarrier, line); }

unsigned laneInWarp() { return scheduler.thread().lane; }

uint64_t shuffleBits(unsigned mask, uint64_t bits, unsigned sourceLane, int line) {
  if (mask != UINT32_MAX)
    scheduler.stop(cudaErrorNotSupported, "shuffles with part of a warp, which is not emulated");
  struct Shuffle {
    unsigned sourceLane;
    uint64_t offered, received;
  } own = {sourceLane % warpLanes, bits, 0};
  auto exchange = [](void *const *operands) {
    for (unsigned lane = 0; lane < warpLanes; ++lane) {
      auto *shuffle = static_cast<Shuffle *>(operands[lane]);
      shuffle->received = static_cast<Shuffle *>(operands[shuffle->sourceLane])->offered;
    }
  };
  runForWarp(exchange, &own, line);
  return own.received;
}

cudaError_t launchKernel(KernelFunction kernel, dim3 grid, dim3 block, void **arguments,
                         size_t sharedBytes, cudaStream_t stream) {
  Launch launch = {kernel, grid, block, sharedBytes};
  if (const cudaError_t status = checkLimits(launch); status != cudaSuccess)
    return status;
  size_t total = 0;
  for (size_t i = 0; kernel.parameterBytes[i] != 0; ++i) {
    const size_t bytes = kernel.parameterBytes[i];
    memcpy(launch.values.emplace_back(bytes / sizeof(std::max_align_t) + 1).data(), arguments[i],
           bytes);
    total += bytes;
  }
  if (total > maxParameterBytes)
    return refuse(cudaErrorInvalidValue,
                  "a kernel cannot have " + std::to_string(total) + " bytes of parameters");
  return enqueue(stream, [launch = std::move(launch)]() mutable { scheduler.run(launch); });
}

} // namespace kerf::emulator

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute attribute, int value) {
  using namespace kerf::emulator;
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
    return refuse(cudaErrorNotSupported, "this attribute of a kernel is not emulated");
  if (size_t(value) > maxSharedBytes)
    return refuse(cudaErrorInvalidValue,
                  "a block cannot have " + std::to_string(value) + " bytes of shared memory");
  const std::scoped_lock lock(kernelMutex);
  sharedLimits[kernel] = value;
  return cudaSuccess;
}
