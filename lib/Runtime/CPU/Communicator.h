// Collectives between threads, which read each other's arenas.

#ifndef KERF_LIB_RUNTIME_CPU_COMMUNICATOR_H
#define KERF_LIB_RUNTIME_CPU_COMMUNICATOR_H

#include "Transport.h"

#include <deque>
#include <map>

namespace kerf::rt {

/// Shared by all ranks of a run. A group's members reach its barriers in one order, so the number
/// of arrivals says which barriers are complete.
class Communicator final : public Transport {
public:
  explicit Communicator(int64_t numRanks) : peers(numRanks) {}

  void attach(int64_t rank, char *arena) override { peers[rank].arena = arena; }
  Status barrier(int64_t rank) override { return barrier(rank, {{1, std::ssize(peers)}}); }
  /// Blocks until all of the rank's group have come this far.
  Status barrier(int64_t rank, const RankAxes &group);
  Result<uint8_t> largestOverRanks(int64_t rank, uint8_t value) override;

  /// The cores that compute also copy, so there is nothing to overlap: a collective ends at once.
  /// An exchange does not wait for its peers. Whichever end of a message comes second copies it.
  Status run(int64_t rank, const Collective &op, Workers &workers) override;
  bool endsAtOnce(const Collective &op) const override {
    return op.kind != CollectiveKind::Exchange;
  }
  Status wait(int64_t rank, int64_t id, Workers &) override;
  Status waitForAll(int64_t rank, Workers &) override;
  Status poll() override { return status(); }

  /// Makes every barrier, now and later, fail with `cause`. The first cause is kept.
  void abort(const Error &cause);
  Status status() const;

  double bytesSent(int64_t rank) const override { return peers[rank].bytesSent; }

private:
  /// The barriers of one group.
  struct alignas(64) Meeting {
    std::atomic<int64_t> arrivals = 0;
    Bell completed;
  };
  struct Seat {
    Meeting *meeting = nullptr;
    int64_t goal = 0; ///< The arrivals that complete the last barrier that the rank reached.
  };
  struct alignas(64) Peer {
    char *arena = nullptr;
    char *input = nullptr, *output = nullptr; ///< Of the collective that it is in.
    double bytesSent = 0;
    uint8_t offered = 0;            ///< To `largestOverRanks`.
    std::map<RankAxes, Seat> seats; ///< Only its own thread uses them.
    std::mutex mutex;
    Bell advanced;
    /// For each exchange under way, how many of its messages have not been copied.
    std::map<int64_t, int64_t> unfinished;
  };
  /// One end of a message.
  struct End {
    int64_t rank, exchange;
    Message message;
  };

  Status waitForMessages(int64_t rank, const auto &isDone);
  void post(const End &end, int64_t peer);

  Status exchange(int64_t rank, const Collective &op, Workers &workers);

  std::vector<Peer> peers;
  std::mutex meetingsMutex;
  /// By the group and its first member.
  std::map<std::pair<RankAxes, int64_t>, Meeting> meetings;
  std::mutex wiresMutex;
  /// From one rank to another, the ends that wait for their partners: all sends, or all receives.
  std::map<std::pair<int64_t, int64_t>, std::deque<End>> wires;
  std::once_flag firstAbort;
  std::atomic<bool> aborted = false;
  Error abortCause; ///< Written once, before `aborted`.
};

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_CPU_COMMUNICATOR_H
