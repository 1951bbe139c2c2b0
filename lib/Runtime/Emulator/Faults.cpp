#include "Faults.h"

namespace kerf::emulator {

static cudaError_t fault = cudaSuccess;
static std::string faultReason;

std::string &lastRefusal() {
  static std::string reason;
  return reason;
}

void raiseFault(cudaError_t status, std::string reason) {
  if (hasFault())
    return;
  fault = status;
  faultReason = std::move(reason);
}

bool hasFault() { return fault != cudaSuccess; }

cudaError_t reportFault() { return hasFault() ? refuse(fault, faultReason) : cudaSuccess; }

void clearFault() { fault = cudaSuccess; }

} // namespace kerf::emulator
