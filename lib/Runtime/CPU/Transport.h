// How a rank on the CPU reaches the others: as threads that read each other's arenas, or by MPI.

#ifndef KERF_LIB_RUNTIME_CPU_TRANSPORT_H
#define KERF_LIB_RUNTIME_CPU_TRANSPORT_H

#include "Workers.h"
#include "kerf/Runtime/Program.h"

namespace kerf::rt {

/// The members of a group start its collectives in the same order, each as its own `rank`.
class Transport {
public:
  virtual ~Transport() = default;

  /// Comes before the rank's first barrier. The arena must stay valid until every rank has stopped.
  virtual void attach(int64_t rank, char *arena) = 0;
  /// Blocks until every rank has come this far.
  virtual Status barrier(int64_t rank) = 0;
  /// The same, and gives the largest of the ranks' values.
  virtual Result<uint8_t> largestOverRanks(int64_t rank, uint8_t value) = 0;

  /// Starts `op`, and may finish it. Members that get the same elements get the same bits, and the
  /// bits are the same in every transport.
  virtual Status run(int64_t rank, const Collective &op, Workers &workers) = 0;
  /// Whether `run` finishes such a collective.
  virtual bool endsAtOnce(const Collective &op) const { return false; }
  /// On return the output is complete, and no peer reads this rank's buffers any more.
  virtual Status wait(int64_t rank, int64_t id, Workers &workers) = 0;
  virtual Status waitForAll(int64_t rank, Workers &workers) = 0;
  /// Called between instructions: lets what is under way advance, and tells of a failure.
  virtual Status poll() = 0;

  virtual double bytesSent(int64_t rank) const = 0;
};

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_TRANSPORT_H
