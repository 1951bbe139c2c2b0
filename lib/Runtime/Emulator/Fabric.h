// The wires between emulated GPUs: a channel in shared memory from each rank to each other one.

#ifndef KERF_RUNTIME_EMULATOR_FABRIC_H
#define KERF_RUNTIME_EMULATOR_FABRIC_H

#include "kerf/Support/Result.h"

#include <cstdint>
#include <memory>
#include <vector>

namespace kerf::emulator::fabric {

struct Transfer {
  int peer;
  char *data;
  size_t bytes;
  /// Describes the call. It is an error if the two ends differ in this.
  std::string label;
};

/// Makes the channels for one world of ranks, and names them. The name is never 0.
Result<uint64_t> makeId();
/// Once all ranks have joined.
void dropId(uint64_t id);

struct Hub;

/// One rank's end of them. When it goes, a peer that waits for it is told so.
class Link {
public:
  /// All ranks give the same `id`, and use different GPUs. It may be that of an unrelated process
  /// on this host.
  static Result<std::shared_ptr<Link>> join(uint64_t id, int rank, int ranks);
  Link(const Link &) = delete;
  ~Link();

  /// Sleeps until every transfer has been met by its peer. Those with one peer match in order. It
  /// is an error, on every rank, if the ends do not match or if all the ranks are asleep.
  Status exchange(const std::vector<Transfer> &sends, const std::vector<Transfer> &receives) const;
  /// Whether the next rank's process has gone without leaving: as in a ring, a loss is seen by a
  /// neighbour first. Any thread may ask.
  bool hasLostARank() const;
  /// Ends the waits of the other ranks in this process, if it has any.
  void abort() const;

  const int rank;

private:
  Link(Hub *hub, int rank) : rank(rank), hub(hub) {}
  Hub *hub;
  bool hasJoined = false;
};

} // namespace kerf::emulator::fabric

#endif // KERF_RUNTIME_EMULATOR_FABRIC_H
