// One rank's saves, which go on under the next steps.
//
//   Idle --start--> Writing --all ranks have written, and `confirm`--> Committing --> Idle
//
// In Writing a thread of each rank writes its shard beside the old checkpoint. In Committing a
// thread of rank 0 renames the manifest and removes the old shards. The phase changes only on what
// the ranks have exchanged, so it is the same on all. Only the training thread calls the device.
//
// A step's loss is from before its update, so only the next step shows that the weights are good.
// Shards that no such step has confirmed never become the checkpoint.

#ifndef KERF_RUNTIME_TRAIN_SAVER_H
#define KERF_RUNTIME_TRAIN_SAVER_H

#include "../HostMemory.h"
#include "SavingDevice.h"

#include <functional>
#include <future>
#include <optional>

namespace kerf::rt {

/// Every rank makes the same calls in the same order, except for `explain`.
class Saver {
public:
  Saver(const Program &program, const FrozenWeights &frozen, const TrainRequest &request,
        Device &device, int64_t rank)
      : request(request), device(device), rank(rank), pieces(program, frozen, device, rank),
        writer(request.save, rank) {}

  /// Claims the folder, and refuses to replace a checkpoint that the run may not. `localRank`
  /// counts among the ranks on this host.
  Status begin(Manifest description, const Extras &extras, int64_t firstStep, int64_t localRank);

  /// Finishes the last save and starts one. Without the memory for a copy it writes at once.
  Status start(const Position &position);
  /// Saves at once. Before it replaces a checkpoint it calls `tryWeights`, which may spoil them.
  Status saveLast(const Position &position, const std::function<Status()> &tryWeights);
  /// The step after `start` was finite.
  void confirm() { isConfirmed = true; }

  static constexpr uint8_t largestCause = UINT8_MAX - 2;
  /// Between two steps: returns the largest `cause` to stop that any rank has, or 0. The same byte
  /// moves a save on, without waiting for it.
  Result<uint8_t> exchange(uint8_t cause);
  /// Waits until a pending save is committed or, if it is not confirmed, dropped.
  Status finish();

  /// Adds what the folder holds to an error that ends the run.
  Error explain(Error error);
  std::optional<int64_t> savedStep; ///< What the folder holds of this run.
  std::function<double()> spareMemory = [] { return HostMemory::read().spare; };

private:
  enum class Phase { Idle, Writing, Committing };

  Status write(const Position &position, bool mayCopy);
  /// This rank's part of the phase has ended, or `waits` until it has.
  bool hasEnded(bool waits);
  Status awaitAllRanks();
  void enterNextPhase();

  const TrainRequest &request;
  Device &device;
  int64_t rank, ranksOnHost = 1;
  SavingDevice pieces;
  CheckpointWriter writer;
  Phase phase = Phase::Idle;
  int64_t pendingStep = 0;
  bool isConfirmed = false, isHeld = false;
  Status outcome;           ///< Of this rank's part of the phase, once that has ended.
  std::future<Status> work; ///< Last, so that its thread ends first.
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_SAVER_H
