// Collectives by NCCL. Each group of ranks has a communicator and a stream of its own.

#ifndef KERF_RUNTIME_CUDA_COLLECTIVES_H
#define KERF_RUNTIME_CUDA_COLLECTIVES_H

#include "StepTimer.h"

#include "kerf/Runtime/Watchdog.h"

#include <atomic>
#include <map>

namespace kerf::cuda {

/// How the ranks of a library wait for each other, since no watchdog may end its process.
struct Patience {
  double timeoutSeconds;
  bool hasAllRanks = false;               ///< This process.
  std::atomic<bool> hasLostARank = false; ///< One of this process.
};

class Collectives {
public:
  /// `id` is the same on every rank. With no `watchdog`, a wait for a lost rank never ends.
  Collectives(const rt::Program &program, int64_t rank, const ncclUniqueId &id,
              rt::Watchdog *watchdog)
      : program(program), rank(rank), id(id), watchdog(watchdog) {}

  /// Every rank calls this before all else, to have a copy of `communicator` in place of the id's.
  Status borrow(ncclComm_t communicator);
  /// Creates what the program's collectives need. Every rank calls this.
  Status connect();

  /// Of the whole program.
  size_t numGroups() const { return groups.size(); }

  /// Covers one step, from before its first call until the host has waited for its end. If it gets
  /// stuck, the watchdog names the first collective that has not finished, and aborts NCCL's work.
  rt::Waiting watchStep(std::span<const rt::Instruction> step);

  /// Queues `collective` on its group's stream, after what `compute` holds so far. `bounds` may be
  /// null.
  Status start(const rt::Collective &collective, char *arena, cudaStream_t compute,
               const StepTimer::Bounds *bounds = nullptr);
  /// Holds back what `compute` is given next until that collective is done.
  Status wait(int64_t collectiveId, cudaStream_t compute);
  /// The same for all of the step's, and their marks: a capture must end with every stream joined.
  Status waitForAll(cudaStream_t compute);

  /// Returns once every rank has called it.
  Status barrier();

  /// Every rank calls this with as many bytes, and gets the largest that any rank has in each
  /// place.
  Status takeLargest(std::span<std::byte> bytes, const std::string &purpose);

  /// The same for device memory, in place and after what `stream` holds.
  Status takeLargest(void *data, size_t bytes, cudaStream_t stream);

  /// Waits for the stream's work. With `patience`, a lost or stalled rank is an error.
  Status await(cudaStream_t stream, bool mayTimeOut = true) const;
  /// Stops NCCL's kernels, and destroys the communicators without waiting for the other ranks.
  /// No graph may be left that uses them.
  void abort();
  const Patience *patience = nullptr;

  /// Describes the step's first collective that is not marked as done. Empty if all are.
  std::string firstUnfinished() const;

  /// Reports a failure that NCCL met after a call had returned.
  Status checkHealth() const;

private:
  using Communicator = Owned<ncclComm_t, ncclCommDestroy>;
  struct Group {
    Stream stream;
    Event ready;
    DeviceMemory widened; ///< The input and output of a reduction of I16, as I32.
    int64_t widenedCount = 0;
    Communicator communicator;
  };

  Status exchange(const rt::Collective &collective, const Group &group, char *arena) const;
  Status connectWorld();
  Status allocateMarks();
  std::vector<ncclComm_t> communicators() const;
  rt::Waiting watch(rt::Watchdog::Question describe) const;

  const rt::Program &program;
  int64_t rank;
  ncclUniqueId id;
  rt::Watchdog *watchdog;

  /// A byte in the host's memory for each collective, to which `one` is copied after its end.
  /// An event would not do: one that a graph records cannot be queried.
  Owned<void *, cudaFreeHost> marks;
  DeviceMemory one;
  /// The copies have a stream of their own, so that neither a consumer nor the group's next
  /// collective waits for one. They arrive in order, which hides nothing from `firstUnfinished`.
  Stream marking;
  Event marked;
  bool hasStarted = false; ///< Some collective, since the last `waitForAll`.
  std::vector<const rt::Instruction *> instructions; ///< By id.

  /// For `takeLargest`. They are kept, since a run that saves calls it between any two steps.
  Stream agreeing;
  std::map<size_t, DeviceMemory> agreed; ///< By size.

  Communicator world;
  /// Sorted, so that all ranks create and destroy their communicators in one order.
  std::map<rt::RankAxes, Group> groups;
  std::map<int64_t, Event> done;
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_COLLECTIVES_H
