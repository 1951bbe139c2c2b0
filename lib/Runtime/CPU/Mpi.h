// The little of MPI that kerf uses. MpiPlugin.cpp implements it in a library of its own, which is
// loaded only under mpirun, so that kerf starts without MPI and runs where it is not installed.

#ifndef KERF_LIB_RUNTIME_CPU_MPI_H
#define KERF_LIB_RUNTIME_CPU_MPI_H

#include "kerf/Support/Result.h"

#include <cstdint>

namespace kerf::rt {

/// Everything moves as bytes, and any number of them. A `start` call does not block: it files its
/// requests under a ticket of the caller's choice, for `wait`.
class Mpi {
public:
  /// An MPI communicator.
  using Group = int;
  static constexpr Group world = 0;

  struct Place {
    int64_t rank, ranks, ranksOnHost;
  };

  /// MPI counts in `int`, so longer transfers are cut into segments of `segmentBytes`.
  virtual Result<Place> initialize(int segmentBytes) = 0;
  /// Only after a success: it waits for the other ranks.
  virtual Status finalize() = 0;

  /// The ranks that give the same `color`, in the order of their `position`.
  virtual Result<Group> split(int color, int position) = 0;
  virtual Status barrier() = 0;

  /// `bytes` is what each member gets from each. A null `input` to an all-gather means that this
  /// rank's piece is already in its place.
  virtual Status startAllGather(int64_t ticket, Group group, const char *input, char *output,
                                int64_t bytes) = 0;
  virtual Status startAllToAll(int64_t ticket, Group group, const char *input, char *output,
                               int64_t bytes) = 0;
  virtual Status startSend(int64_t ticket, Group group, int to, const char *data,
                           int64_t bytes) = 0;
  virtual Status startReceive(int64_t ticket, Group group, int from, char *data, int64_t bytes) = 0;

  /// MPI moves data only while it is being called.
  virtual Status advance() = 0;
  virtual Status wait(int64_t ticket) = 0;

  /// Leaves every rank with the bitwise or of all ranks' bytes.
  virtual Status merge(char *data, int64_t bytes) = 0;
  /// For one that `kerfMpiOver` made: frees it and its communicators, and leaves MPI running.
  virtual void release() = 0;

protected:
  ~Mpi() = default;
};

} // namespace kerf::rt

/// The plugin's entry points. The second works on a copy of the MPI_Comm at that address, in a
/// process that has started MPI itself.
extern "C" kerf::rt::Mpi *kerfMpi();
extern "C" kerf::rt::Mpi *kerfMpiOver(const void *communicator);

#endif // KERF_LIB_RUNTIME_CPU_MPI_H
