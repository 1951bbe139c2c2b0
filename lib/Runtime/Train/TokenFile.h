// A file of tokens as an endless stream of batches for next-token prediction.
//
// The file is cut into sequences of the model's length, each with the token after it for its last
// label. Every pass over them has a shuffle of its own. A position counts the sequences so far, so
// neither the mesh nor the batch size changes what comes next.
//
// Positions count from 0 in each row. In a program that was compiled with --packed they also do in
// each document, and a document's last token has no label.
//
// The file is read and not mapped: a run outlasts much, and must be able to save if its data goes.

#ifndef KERF_RUNTIME_TRAIN_TOKENFILE_H
#define KERF_RUNTIME_TRAIN_TOKENFILE_H

#include "kerf/Formats/Tokens/DocumentIndex.h"
#include "kerf/Runtime/Device.h"

namespace kerf::rt {

class TokenFile {
public:
  /// `program` must take one matrix of tokens and its labels, and may take an `attention_mask` and
  /// `position_ids`.
  static Result<TokenFile> open(const TrainRequest &request, const Program &program);
  /// Settles what ends a document: this token, or else the file's index.
  Status findDocuments(std::optional<int64_t> eos, std::vector<std::string> &notes);

  /// Each has a row for each sequence. There are positions only if the model takes them.
  struct Batch {
    std::vector<int64_t> tokens, labels, positions;
  };
  /// The batch that starts at `position`. Fails if the file has shrunk or has been given other
  /// tokens.
  Result<Batch> readBatch(int64_t seed, int64_t position) const;
  /// Writes `rank`'s share of it to the program's inputs.
  Status writeBatch(Device &device, const Program &program, int64_t rank, const Batch &batch) const;

  int64_t numTokens = 0, batchSize = 0, sequenceLength = 0;
  /// Of the tokens' values, whatever their width and format. A large file is sampled.
  std::string checksum;

private:
  struct Source;
  Status read(int64_t first, std::span<int64_t> tokens) const;
  Status packLastRow(Batch &batch, int64_t first) const;
  Result<std::string> sample() const;
  Status checkUnchanged() const;

  TokenLayout layout;
  std::shared_ptr<Source> source;
  bool hasPositions = false, packs = false;
  std::optional<int64_t> eosToken;
  std::optional<DocumentIndex> documents;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_TOKENFILE_H
