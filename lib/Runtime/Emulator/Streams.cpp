// CUDA's calls for streams, events and graphs.
//
// Of the orders that the events allow, this picks the ones that expose a missing event. Work on a
// side stream runs as late as it can, when something waits for it: a reader that does not wait sees
// poison. But side work that itself waits for nothing runs as early as it can, ahead of whatever
// should have produced its input.

#include "Streams.h"

#include "Faults.h"
#include "PerGpu.h"

#include <algorithm>
#include <chrono>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace kerf::emulator {
namespace {

struct Lane;

/// The first `count` tasks of a lane.
struct Mark {
  Lane *lane = nullptr;
  size_t count = 0;
};

/// Either a piece of work or a wait.
struct Task {
  std::function<void()> work;
  Mark awaited;
  bool isDownload = false;
};

/// The tasks of one stream, or of one stream within one graph.
struct Lane {
  std::vector<Task> tasks;
  size_t done = 0;
  bool inGraph = false;

  Mark end() { return {this, tasks.size()}; }
};

/// Its first lane is the stream on which the capture began.
using Graph = std::list<Lane>;

struct Streams {
  std::list<Lane> lanes;
  std::shared_ptr<Graph> capture;
  Graph *replaying = nullptr;
  std::map<cudaStream_t, Lane *> capturing;
  uint64_t captures = 0;
  std::chrono::hours clockLead{0};
};
PerGpu<Streams> streams;

bool waitsForNothing(Mark mark) {
  for (size_t i = mark.lane->done; i < mark.count; ++i)
    if (mark.lane->tasks[i].awaited.lane)
      return false;
  return true;
}

void runThrough(Mark mark) {
  Lane &lane = *mark.lane;
  for (size_t i = lane.done; i < mark.count; ++i)
    if (const Mark awaited = lane.tasks[i].awaited;
        awaited.lane && awaited.lane != &lane && waitsForNothing(awaited))
      runThrough(awaited);

  while (lane.done < mark.count) {
    Task &task = lane.tasks[lane.done];
    if (task.awaited.lane)
      runThrough(task.awaited);
    else if (!hasFault())
      task.work();
    if (!lane.inGraph)
      task.work = nullptr;
    ++lane.done;
  }
}

/// Whether the end of the first lane comes after every task of the graph.
bool isJoined(Graph &graph) {
  std::map<Lane *, size_t> reached;
  std::vector<Mark> marks = {graph.front().end()};
  while (!marks.empty()) {
    const Mark mark = marks.back();
    marks.pop_back();
    for (size_t &i = reached[mark.lane]; i < mark.count; ++i)
      if (mark.lane->tasks[i].awaited.lane)
        marks.push_back(mark.lane->tasks[i].awaited);
  }
  return std::ranges::all_of(graph,
                             [&](Lane &lane) { return reached[&lane] == lane.tasks.size(); });
}

Lane *laneOf(cudaStream_t stream) {
  const auto captured = streams->capturing.find(stream);
  return captured != streams->capturing.end() ? captured->second : reinterpret_cast<Lane *>(stream);
}

void joinCapture(cudaStream_t stream) {
  streams->capturing[stream] = &streams->capture->emplace_back(Lane{.inGraph = true});
}

cudaError_t refuseDefaultStream() {
  return refuse(cudaErrorInvalidResourceHandle, "the default stream is not emulated");
}

cudaError_t refuseWaitInCapture() {
  return refuse(cudaErrorStreamCaptureUnsupported, "the host waits for work during a capture");
}

} // namespace

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  if (!stream)
    return refuseDefaultStream();
  laneOf(stream)->tasks.push_back({std::move(work)});
  return cudaSuccess;
}

cudaError_t enqueueDownload(cudaStream_t stream, std::function<void()> copy) {
  const cudaError_t status = enqueue(stream, std::move(copy));
  if (status == cudaSuccess)
    laneOf(stream)->tasks.back().isDownload = true;
  return status;
}

void finishReadyDownloads() {
  for (Lane &lane : streams->replaying ? *streams->replaying : streams->lanes)
    for (size_t i = lane.done; i < lane.tasks.size(); ++i) {
      const auto &[work, awaited, isDownload] = lane.tasks[i];
      if (isDownload)
        runThrough({&lane, i + 1});
      else if (!awaited.lane || awaited.lane->done < awaited.count)
        break;
    }
}

void passTime(std::chrono::hours time) { streams->clockLead += time; }

bool isCapturing() { return streams->capture != nullptr; }

void resetStreams() {
  for (Streams &own : streams.all)
    own = {};
}

} // namespace kerf::emulator

using namespace kerf::emulator;

// The names that NVIDIA's headers leave opaque.
// NOLINTBEGIN(readability-identifier-naming)
struct CUevent_st {
  Mark mark;
  uint64_t capture = 0; ///< Which capture it was last recorded in, counted from 1.
  bool isTimed = false;
  /// When its stream reached the last record. The host's clock, so no GPU's speed.
  std::shared_ptr<std::optional<std::chrono::steady_clock::time_point>> reached;
};
struct CUgraph_st {
  std::shared_ptr<Graph> graph;
};
struct CUgraphExec_st {
  std::shared_ptr<Graph> graph;
};
// NOLINTEND(readability-identifier-naming)

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
  *least = 0;
  *greatest = -5;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
  *stream = reinterpret_cast<cudaStream_t>(&streams->lanes.emplace_back());
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}

// The lane stays, because other lanes may still wait for it.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return stream ? cudaSuccess : refuseDefaultStream();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  if (!stream)
    return refuseDefaultStream();
  if (laneOf(stream)->inGraph)
    return refuseWaitInCapture();
  runThrough(laneOf(stream)->end());
  return reportFault();
}

// Nothing runs unless the host waits, so a stream that is asked about runs to its end.
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaDeviceSynchronize() {
  if (isCapturing())
    return refuseWaitInCapture();
  for (Lane &lane : streams->lanes)
    runThrough(lane.end());
  return reportFault();
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  *event = new CUevent_st{.isTimed = !(flags & cudaEventDisableTiming)};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (!stream)
    return refuseDefaultStream();
  Lane *lane = laneOf(stream);
  if (event->isTimed) {
    event->reached = std::make_shared<decltype(event->reached)::element_type>();
    lane->tasks.push_back({[reached = event->reached] {
      *reached = std::chrono::steady_clock::now() + streams->clockLead;
    }});
  }
  event->mark = lane->end();
  event->capture = lane->inGraph ? streams->captures : 0;
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
  if (!start->reached || !end->reached || start->capture != 0 || end->capture != 0)
    return refuse(cudaErrorInvalidResourceHandle, "an event has no time");
  if (!*start->reached || !*end->reached)
    return refuse(cudaErrorNotReady, "an event's stream has not reached it");
  *milliseconds =
      std::chrono::duration<float, std::milli>(**end->reached - **start->reached).count();
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  if (!stream)
    return refuseDefaultStream();
  if (!event->mark.lane)
    return cudaSuccess;
  if (event->capture != 0 && (!isCapturing() || event->capture != streams->captures))
    return refuse(cudaErrorInvalidValue, "the event was recorded in a capture that has ended");
  if (event->capture == 0 && laneOf(stream)->inGraph)
    return refuse(cudaErrorStreamCaptureIsolation,
                  "a captured stream waits for work outside the capture");
  if (event->capture != 0 && !laneOf(stream)->inGraph)
    joinCapture(stream);
  laneOf(stream)->tasks.push_back({nullptr, event->mark});
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  if (!stream)
    return refuseDefaultStream();
  if (isCapturing())
    return refuse(cudaErrorIllegalState, "a capture has already begun");
  streams->capture = std::make_shared<Graph>();
  ++streams->captures;
  joinCapture(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
  if (!isCapturing() || laneOf(stream) != &streams->capture->front())
    return refuse(cudaErrorStreamCaptureUnmatched, "no capture began on this stream");
  std::shared_ptr<Graph> captured = std::exchange(streams->capture, nullptr);
  streams->capturing.clear();
  if (!isJoined(*captured))
    return refuse(cudaErrorStreamCaptureUnjoined,
                  "the capture ends without waiting for a stream that it forked");
  *graph = new CUgraph_st{std::move(captured)};
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *instance, cudaGraph_t graph,
                                          unsigned long long) {
  *instance = new CUgraphExec_st{graph->graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream) {
  return enqueue(stream, [graph = instance->graph] {
    for (Lane &lane : *graph)
      lane.done = 0;
    streams->replaying = graph.get();
    runThrough(graph->front().end());
    streams->replaying = nullptr;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) {
  delete instance;
  return cudaSuccess;
}
