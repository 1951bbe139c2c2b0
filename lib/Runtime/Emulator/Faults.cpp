#include "Faults.h"

#include "PerGpu.h"

namespace kerf::emulator {

namespace {

struct Fault {
  cudaError_t status = cudaSuccess;
  std::string reason;
};
PerGpu<Fault> fault;

} // namespace

std::string &lastRefusal() {
  thread_local std::string reason;
  return reason;
}

void raiseFault(cudaError_t status, std::string reason) {
  if (hasFault())
    return;
  fault->status = status;
  fault->reason = std::move(reason);
}

bool hasFault() { return fault->status != cudaSuccess; }

cudaError_t reportFault() {
  return hasFault() ? refuse(fault->status, fault->reason) : cudaSuccess;
}

void clearFault() { fault = {}; }

} // namespace kerf::emulator
