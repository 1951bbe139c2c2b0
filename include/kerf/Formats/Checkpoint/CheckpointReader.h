// Reads a checkpoint into any layout.

#ifndef KERF_FORMATS_CHECKPOINT_CHECKPOINTREADER_H
#define KERF_FORMATS_CHECKPOINT_CHECKPOINTREADER_H

#include "kerf/Formats/Checkpoint/CheckpointLayout.h"
#include "kerf/Formats/TensorFile.h"

namespace kerf::rt {

class CheckpointReader {
public:
  /// Maps every shard, and names one that is missing, cut short or from another save.
  static Result<CheckpointReader> open(const std::string &folder);

  /// Whether this holds the weights of a program, `wanted`, and no others, and the state of those
  /// it trains. Afterwards `read` knows a tied weight by the program's name for it. If `model` is
  /// the path of an ONNX file, a checkpoint before version 3 may have the parameters that kerf then
  /// chose from its initializers.
  Status match(std::span<const Binding> wanted, const std::string &model);

  /// Finds the weights that the checkpoint leaves out, at `given` or else where it says. They can
  /// be read only after this.
  Status openBase(const std::string &given);
  /// What the manifest records of a weight that has never had optimizer state, or null.
  const FrozenWeights::Weight *findFrozen(const std::string &name) const;
  bool isLeftOut(const std::string &name) const;

  /// After `match`, false only for the weights in `newlyTrained`, their state, and untrained
  /// biases.
  bool has(const std::string &name) const { return bindingsOf.contains(name) || isLeftOut(name); }
  /// Whether a weight of the checkpoint has optimizer state.
  bool wasTrained(const std::string &weight) const;
  /// Sentences on the three lists below.
  std::vector<std::string> describeMigration() const;

  /// Fills `buffer` as `readShard` does. Touches only the pieces near `rank`'s share, and verifies
  /// each before it is used.
  Status read(const Binding &binding, int64_t rank, char *buffer) const;

  /// A weight or a state that the checkpoint has. It is read as above, through this reader.
  StoredTensor tensor(const std::string &name) const;

  Manifest manifest;
  TensorFile base;          ///< Set by `openBase`, if any weight is left out.
  std::string weightFolder; ///< Empty in kerf's own layout.
  /// Set by `match`: the weights that have optimizer state here, but that the program freezes.
  std::vector<std::string> newlyFrozen;
  /// Set by `match` for ONNX: the program's weights that are not here, the weights here that are
  /// now buffers of the program, and those that it has no use for.
  std::vector<std::string> newlyTrained, newlyFixed, dropped;

private:
  Status addShard(const Manifest::Shard &shard);
  Status openWeightFiles(const CheckpointLayout &layout);
  /// The name here of each of the program's tensors that is here.
  Result<std::map<std::string, std::string>> matchNames(std::span<const Binding> wanted,
                                                        const std::string &model);
  uint64_t checksumOf(size_t shard, size_t binding) const;
  Result<const char *> verifiedPiece(size_t shard, size_t binding) const;
  Status assemble(const std::vector<size_t> &bindings, const Bounds &wanted, char *whole) const;

  std::string folder;
  std::vector<TensorFile> shards;
  TensorFile weightFiles;                                ///< Empty in kerf's own layout.
  std::map<std::string, std::vector<size_t>> bindingsOf; ///< In the manifest's layout.
  std::map<std::string, size_t> frozenOf;                ///< In its list of frozen weights.
};

} // namespace kerf::rt

#endif // KERF_FORMATS_CHECKPOINT_CHECKPOINTREADER_H
