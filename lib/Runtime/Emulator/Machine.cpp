// CUDA's calls for devices, memory and errors.

#include "Machine.h"

#include "PerGpu.h"
#include "Streams.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <unistd.h>
#include <utility>

namespace kerf::emulator {
namespace {

constexpr size_t allocationAlignment = 256;

int numGpus = 0;

struct Memory {
  size_t allocatedBytes = 0;
  std::map<uintptr_t, size_t, std::greater<>> allocations;

  bool has(const void *address, size_t bytes) const {
    const auto start = reinterpret_cast<uintptr_t>(address);
    const auto below = allocations.lower_bound(start);
    return below != allocations.end() && bytes <= below->second &&
           start - below->first <= below->second - bytes;
  }
};
PerGpu<Memory> memory;

/// Every byte is poisoned, and so is resident: the GPUs must not promise more than the host has.
size_t memoryPerGpu() {
  return size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / std::max(numGpus, 1);
}

} // namespace

int &currentGpu() {
  thread_local int ordinal = 0;
  return ordinal;
}

Status installGpus(int count) {
  if (count > maxGpus)
    return Error{"the emulator runs at most " + std::to_string(maxGpus) + " ranks, not " +
                     std::to_string(count),
                 "use a smaller --mesh"};
  numGpus = count;
  return {};
}

int &driverVersion() {
  static int version = 13000;
  return version;
}

bool isDeviceMemory(const void *address, size_t bytes) { return memory->has(address, bytes); }

} // namespace kerf::emulator

using namespace kerf::emulator;

const char *cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorNoDevice)
    return "no GPU is being emulated";
  return error == cudaSuccess ? "no error" : lastRefusal().c_str();
}

cudaError_t cudaDriverGetVersion(int *version) {
  *version = driverVersion();
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
  *count = numGpus;
  return numGpus > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= numGpus)
    return refuse(cudaErrorInvalidDevice, "there is no GPU " + std::to_string(device));
  currentGpu() = device;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
  *device = currentGpu();
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *address) {
  *attributes = {};
  // The thread's own comes first, since other threads may be changing the others.
  for (int i = 0; i < numGpus; ++i)
    if (const int gpu = (currentGpu() + i) % numGpus; memory.all[gpu].has(address, 1)) {
      attributes->type = cudaMemoryTypeDevice;
      attributes->device = gpu;
      break;
    }
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
  if (device < 0 || device >= numGpus)
    return refuse(cudaErrorInvalidDevice, "there is no GPU " + std::to_string(device));
  *properties = {};
  std::ranges::copy("kerf's emulator", properties->name);
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
  resetStreams();
  clearFault();
  for (Memory &own : memory.all)
    for (const auto &allocation : std::exchange(own, {}).allocations)
      std::free(reinterpret_cast<void *>(allocation.first)); // NOLINT(performance-no-int-to-ptr)
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
  *total = memoryPerGpu();
  *available = *total - memory->allocatedBytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **address, size_t bytes) {
  if (isCapturing())
    return refuse(cudaErrorStreamCaptureUnsupported, "memory is allocated during a capture");
  if (bytes > memoryPerGpu() - memory->allocatedBytes ||
      posix_memalign(address, allocationAlignment, bytes) != 0)
    return refuse(cudaErrorMemoryAllocation, "out of memory");
  std::memset(*address, poison, bytes);
  memory->allocations[reinterpret_cast<uintptr_t>(*address)] = bytes;
  memory->allocatedBytes += bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void *address) {
  const auto allocation = memory->allocations.find(reinterpret_cast<uintptr_t>(address));
  if (allocation == memory->allocations.end())
    return address ? refuse(cudaErrorInvalidValue, "the pointer is not from cudaMalloc")
                   : cudaSuccess;
  const cudaError_t status = cudaDeviceSynchronize();
  memory->allocatedBytes -= allocation->second;
  memory->allocations.erase(allocation);
  std::free(address);
  return status;
}

cudaError_t cudaMallocHost(void **address, size_t bytes) {
  *address = std::malloc(bytes);
  if (!*address)
    return refuse(cudaErrorMemoryAllocation, "out of memory");
  std::memset(*address, poison, bytes);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void *address) {
  std::free(address);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *destination, int value, size_t bytes, cudaStream_t stream) {
  if (!isDeviceMemory(destination, bytes))
    return refuse(cudaErrorInvalidValue, "a fill overruns its allocation");
  return enqueue(stream, [=] { std::memset(destination, value, bytes); });
}

cudaError_t cudaMemcpyAsync(void *destination, const void *source, size_t bytes,
                            cudaMemcpyKind kind, cudaStream_t stream) {
  const bool fromDevice = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  const bool toDevice = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  if (isDeviceMemory(source, bytes) != fromDevice || isDeviceMemory(destination, bytes) != toDevice)
    return refuse(cudaErrorInvalidValue,
                  "a copy overruns its allocation, or its direction does not fit its pointers");
  auto copy = [=] { std::memcpy(destination, source, bytes); };
  return kind == cudaMemcpyDeviceToHost ? enqueueDownload(stream, copy) : enqueue(stream, copy);
}

cudaError_t cudaMemcpyPeerAsync(void *destination, int to, const void *source, int from,
                                size_t bytes, cudaStream_t stream) {
  if (std::min(from, to) < 0 || std::max(from, to) >= numGpus ||
      !memory.all[from].has(source, bytes) || !memory.all[to].has(destination, bytes))
    return refuse(cudaErrorInvalidValue, "a copy overruns its allocation, or names the wrong GPU");
  return enqueue(stream, [=] { std::memcpy(destination, source, bytes); });
}
