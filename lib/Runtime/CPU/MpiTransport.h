// Collectives between processes, by MPI.
//
// MPI only moves the data: a reduce-scatter is an all-to-all and a sum on this rank, and an
// all-reduce adds an all-gather. That sends what a ring would. MPI's own reductions lack 16-bit
// floats, and do not promise every member the same bits.

#ifndef KERF_LIB_RUNTIME_CPU_MPITRANSPORT_H
#define KERF_LIB_RUNTIME_CPU_MPITRANSPORT_H

#include "Mpi.h"
#include "Transport.h"
#include "kerf/Runtime/Peers.h"

#include <map>

namespace kerf::rt {

/// Loads the plugin, from beside this executable or from KERF_MPI_PLUGIN. With the address of a
/// caller's `communicator`, the result must be released.
Result<Mpi *> loadMpi(const void *communicator = nullptr);

class MpiTransport final : public Transport, public Peers {
public:
  MpiTransport(Mpi &mpi, const Program &program, const LaunchedRank &launched,
               double timeoutSeconds)
      : Peers(launched, timeoutSeconds), mpi(mpi), program(program) {}

  /// Starts MPI, once in a process, and makes the program's groups. Returns the ranks on this host.
  Result<int64_t> connect(int segmentBytes = 1 << 30);
  /// Only the groups, over an `Mpi` that has been initialized.
  Status makeGroups();
  /// Only after a success. A rank that fails just exits, and mpirun ends the others.
  Status disconnect();

  void attach(int64_t, char *ownArena) override { arena = ownArena; }
  Status barrier(int64_t) override;
  Result<uint8_t> largestOverRanks(int64_t, uint8_t value) override;
  Status run(int64_t, const Collective &op, Workers &workers) override;
  Status wait(int64_t, int64_t id, Workers &workers) override;
  Status waitForAll(int64_t, Workers &workers) override;
  Status poll() override { return mpi.advance(); }
  double bytesSent(int64_t) const override { return sent; }

private:
  Status sendBytes(int64_t to, const char *data, int64_t bytes) override;
  Status receiveBytes(int64_t from, char *data, int64_t bytes) override;

  Status start(const Collective &op);
  Status complete(const Collective &op, char *terms, Workers &workers);
  Status await(int64_t id);
  Status inCollective(int64_t id, const Status &status) const;

  Mpi &mpi;
  const Program &program;
  char *arena = nullptr;
  double sent = 0;
  std::map<RankAxes, Mpi::Group> groups;
  std::map<int64_t, const Instruction *> instructions;
  /// The collectives under way. One that reduces has a buffer for the members' terms.
  std::map<int64_t, std::unique_ptr<char[]>> running;
};

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_MPITRANSPORT_H
