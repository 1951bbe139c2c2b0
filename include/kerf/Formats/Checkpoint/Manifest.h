// A checkpoint's table of contents. The folder holds:
//
//   manifest.json                       renamed into place last, so it only ever names whole shards
//   kerf-shards-7/rank-0.safetensors    7 is the generation, which counts the saves
//   kerf-shards-7/rank-1.safetensors
//   kerf-shards-7/extras.safetensors    if an export needs more than the weights (see Extras.h)
//
// A shard holds a piece of each binding that its rank is the first replica of: the real elements
// of its buffer, in their order. Its tensor "checksums" has an entry for each binding, and the
// manifest has the checksum of that. So a reader can verify just the pieces that it needs.
//
// In any other layout, the weights' pieces are in files of their own (see CheckpointLayout.h), and
// the entry for each is the checksum of its whole file.

#ifndef KERF_FORMATS_CHECKPOINT_MANIFEST_H
#define KERF_FORMATS_CHECKPOINT_MANIFEST_H

#include "kerf/Formats/Checkpoint/Checksum.h"
#include "kerf/Formats/Checkpoint/ShardTable.h"
#include "kerf/Formats/Signatures.h"

namespace kerf::rt {

using NamedTexts = std::map<std::string, std::string>;

/// How far training has come.
struct Position {
  int64_t step = 0, seed = 0;
  /// The sequences taken from a file of `tokens` tokens, at that length. All 0 for a fixed batch.
  int64_t sequences = 0, sequenceLength = 0, tokens = 0;
  /// Of the tokens' values, or of a data set's rows. Empty before version 3.
  std::string dataChecksum = {};
  double lossScale = 0; ///< 0 for none.
};

/// The weights that have had no optimizer state since training began (see FrozenWeights.h).
struct FrozenWeights {
  struct Weight {
    std::string name;
    std::vector<std::string> aliases;
    DType dtype; ///< The one that the shards would have.
    std::vector<int64_t> shape;
    /// Of the values that it began with. A stored weight has one only if a step could change it.
    std::string fingerprint;
    bool isLeftOut;
  };

  std::string base; ///< The absolute path of the weights that are left out, if there are any.
  std::vector<Weight> weights;
};

struct Manifest {
  struct Shard {
    int64_t rank, bytes;
    std::string checksum;
  };

  static std::string pathIn(const std::string &folder) { return folder + "/" + manifestName; }
  /// Also checks that the shards, as listed, hold every element of every tensor.
  static Result<Manifest> read(const std::string &folder);
  std::string text() const;
  /// Whether it is of version 1 or 2, which recorded nothing of the model but its weights.
  bool isOlder() const { return version < 3; }
  bool hasWeightFiles() const { return layout.checkpointLayout != ownLayoutName; }
  bool isInShards(const Binding &binding) const {
    return binding.role != Role::Parameter || !hasWeightFiles();
  }

  std::string shardFolder(const std::string &folder) const;
  std::string shardPath(const std::string &folder, int64_t rank) const;
  /// "NAME:N", for binding number N.
  std::string pieceName(size_t binding) const;

  int64_t generation = 0;
  Position position;
  ShardTable layout;
  NamedTexts options = {}, identity = {}; ///< Both are empty before version 3.
  std::vector<Shard> shards;
  std::string modelConfig; ///< JSON, or empty.
  /// Of the whole file of extras, or empty if there is none.
  std::string extrasChecksum = {};
  FrozenWeights frozen = {}; ///< Empty before version 4.
  int64_t version = 0;       ///< Set by `read`. `text` always writes the latest.
};

constexpr const char *checksumsName = "checksums";
constexpr std::string_view shardFolderPrefix = "kerf-shards-";
/// The prefix and then only digits. "kerf-shards-2.bak" is somebody else's.
bool isShardFolderName(std::string_view name);

} // namespace kerf::rt

#endif // KERF_FORMATS_CHECKPOINT_MANIFEST_H
