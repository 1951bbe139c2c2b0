// One rank's part in saving. Ranks share only the file system, and the caller orders their calls.

#ifndef KERF_FORMATS_CHECKPOINT_CHECKPOINTWRITER_H
#define KERF_FORMATS_CHECKPOINT_CHECKPOINTWRITER_H

#include "kerf/Formats/Checkpoint/CheckpointLayout.h"
#include "kerf/Formats/Checkpoint/Extras.h"

#include <filesystem>

namespace kerf::rt {

/// What a save needs of the rank that has the tensors.
class SavingRank {
public:
  virtual ~SavingRank() = default;

  /// Its elements of that binding of the table, without padding, as `pieceShape` counts them. They
  /// last until the next call.
  virtual Result<const char *> pieceOf(size_t binding) = 0;
};

/// Whatever stops a save, the folder holds the old checkpoint or the new one, whole. Files that are
/// no part of a checkpoint are left alone.
class CheckpointWriter {
public:
  /// Refuses a folder or a table with which a step for which `isSaved` holds could not be saved.
  /// Returns the checkpoint that a save would replace, if there is one. Changes nothing.
  static Result<std::optional<Manifest>> inspect(const std::string &folder, const ShardTable &table,
                                                 const CheckpointLayout::IsSaved &isSaved);

  CheckpointWriter(std::string folder, int64_t rank) : folder(std::move(folder)), rank(rank) {}
  CheckpointWriter(const CheckpointWriter &) = delete;
  CheckpointWriter &operator=(const CheckpointWriter &) = delete;
  /// Rank 0 removes what an unfinished save wrote.
  ~CheckpointWriter();

  /// On rank 0, before any rank begins: creates the folder with its parents, and keeps other runs
  /// out of it.
  Status claim();
  /// `description` has the table, and what each manifest records of the run.
  Status begin(Manifest description, const Extras &kept);

  /// A save is these three calls. Each must have ended on all ranks before any makes the next.
  Status prepare(const Position &position);
  /// Writes the shards beside the old checkpoint, which stays the folder's until `commit`.
  Status write(SavingRank &owner);
  /// Only on rank 0.
  Status commit();

  /// Whether the folder had a checkpoint at `begin`, or this rank has given it one since.
  bool holdsCheckpoint() const { return isHeld; }
  /// The step of the checkpoint that `begin` found.
  int64_t heldStep() const { return committed ? committed->position.step : 0; }
  /// On rank 0, whether the last `write` has become the checkpoint, even if `commit` then failed.
  bool isReplaced() const { return isRenamed; }

private:
  Status writeWeightFiles(SavingRank &owner, std::vector<uint64_t> &sums) const;
  void removeUnlistedShards() const;

  std::string folder;
  int64_t rank;
  Manifest manifest;
  const Extras *extras = nullptr;
  const CheckpointLayout *layout = nullptr; ///< Null for kerf's own.
  std::vector<WeightFile> weightFiles;      ///< Of all ranks.
  /// What manifest.json is known to say, once that is published. Its generation is 0 for none.
  std::optional<Manifest> committed;
  int lock = -1;
  std::vector<std::filesystem::path> createdFolders; ///< Innermost first.
  bool isHeld = false, isRenamed = false;
};

} // namespace kerf::rt

#endif // KERF_FORMATS_CHECKPOINT_CHECKPOINTWRITER_H
