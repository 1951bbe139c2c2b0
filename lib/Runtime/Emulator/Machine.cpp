// CUDA's calls for devices, memory and errors.

#include "Machine.h"

#include "Fabric.h"
#include "Streams.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <unistd.h>

namespace kerf::emulator {
namespace {

constexpr size_t allocationAlignment = 256;

struct Machine {
  int gpus = 0;
  size_t allocatedBytes = 0;
  std::map<uintptr_t, size_t, std::greater<>> allocations;
} machine;

/// Every byte is poisoned, and so is resident: the GPUs must not promise more than the host has.
size_t memoryPerGpu() {
  return size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE) / std::max(machine.gpus, 1);
}

} // namespace

Status installGpus(int count) {
  machine.gpus = count;
  return fabric::install(count);
}

int &driverVersion() {
  static int version = 13000;
  return version;
}

bool isDeviceMemory(const void *address, size_t bytes) {
  const auto start = reinterpret_cast<uintptr_t>(address);
  const auto below = machine.allocations.lower_bound(start);
  return below != machine.allocations.end() && bytes <= below->second &&
         start - below->first <= below->second - bytes;
}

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
  *count = machine.gpus;
  return machine.gpus > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= machine.gpus)
    return refuse(cudaErrorInvalidDevice, "there is no GPU " + std::to_string(device));
  fabric::useGpu(device);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
  if (device < 0 || device >= machine.gpus)
    return refuse(cudaErrorInvalidDevice, "there is no GPU " + std::to_string(device));
  *properties = {};
  std::ranges::copy("kerf's emulator", properties->name);
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
  resetStreams();
  clearFault();
  for (const auto &allocation : machine.allocations)
    std::free(reinterpret_cast<void *>(allocation.first)); // NOLINT(performance-no-int-to-ptr)
  machine = {machine.gpus};
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
  *total = memoryPerGpu();
  *available = *total - machine.allocatedBytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **address, size_t bytes) {
  if (isCapturing())
    return refuse(cudaErrorStreamCaptureUnsupported, "memory is allocated during a capture");
  if (bytes > memoryPerGpu() - machine.allocatedBytes ||
      posix_memalign(address, allocationAlignment, bytes) != 0)
    return refuse(cudaErrorMemoryAllocation, "out of memory");
  std::memset(*address, poison, bytes);
  machine.allocations[reinterpret_cast<uintptr_t>(*address)] = bytes;
  machine.allocatedBytes += bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void *address) {
  const auto allocation = machine.allocations.find(reinterpret_cast<uintptr_t>(address));
  if (allocation == machine.allocations.end())
    return address ? refuse(cudaErrorInvalidValue, "the pointer is not from cudaMalloc")
                   : cudaSuccess;
  const cudaError_t status = cudaDeviceSynchronize();
  machine.allocatedBytes -= allocation->second;
  machine.allocations.erase(allocation);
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
