// Streams that run nothing until the host waits for it, so that a missing event shows.

#ifndef KERF_RUNTIME_EMULATOR_STREAMS_H
#define KERF_RUNTIME_EMULATOR_STREAMS_H

#include <cuda_runtime_api.h>

#include <chrono>
#include <functional>

namespace kerf::emulator {

/// Adds `work` to the stream, or to the graph that the stream is being captured into.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

/// The same for a copy to the host.
cudaError_t enqueueDownload(cudaStream_t stream, std::function<void()> copy);
/// Runs the copies to the host that have nothing left to wait for. Work that may block calls this
/// first, since a GPU's other streams would go on meanwhile.
void finishReadyDownloads();

/// Puts forward the clock that events read.
void passTime(std::chrono::hours time);

bool isCapturing();

/// Drops all queued work, and any capture.
void resetStreams();

} // namespace kerf::emulator

#endif // KERF_RUNTIME_EMULATOR_STREAMS_H
