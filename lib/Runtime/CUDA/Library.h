// What the executable of a project asks of its library, beyond what any caller can.

#ifndef KERF_RUNTIME_CUDA_LIBRARY_H
#define KERF_RUNTIME_CUDA_LIBRARY_H

#include "Gpu.h"

#include "kerf-c/Instance.h"

namespace kerf::cuda {

/// A rank that has met the others itself, and has a watchdog. It drives the instance's device, on
/// which nothing has been allocated, since it streams shards from files and saves under its steps.
struct OwnLaunch {
  /// In `KerfPlacement::ranks`, with this struct as the context.
  static constexpr int32_t mark = INT32_MIN;

  KerfPlacement asPlacement(bool tf32) { return {.context = this, .ranks = mark, .tf32 = tf32}; }

  Gpu::Placement placement;
  int64_t steps;
  rt::Device *device = nullptr; ///< The creation sets it.
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_LIBRARY_H
