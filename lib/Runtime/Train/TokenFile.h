// A file of tokens as examples for next-token prediction.
//
// The file is cut into sequences of the model's length, each with the token after it for its last
// label.
//
// Positions count from 0 in each row. In a program that was compiled with --packed they also do in
// each document, and a document's last token has no label.
//
// The file is read and not mapped: a run outlasts much, and must be able to save if its data goes.

#ifndef KERF_RUNTIME_TRAIN_TOKENFILE_H
#define KERF_RUNTIME_TRAIN_TOKENFILE_H

#include "Examples.h"
#include "kerf/Formats/Tokens/DocumentIndex.h"

namespace kerf::rt {

class TokenFile final : public Examples {
public:
  /// `program` must take one matrix of tokens and its labels, and may take an `attention_mask` and
  /// `position_ids`.
  static Result<std::unique_ptr<Examples>> open(const TrainRequest &request,
                                                const Program &program);

  /// Fails if the file has shrunk or has been given other tokens.
  Status checkUnchanged() const override;

private:
  struct Source;
  /// Each has a row for each sequence. There are positions only if the model takes them.
  struct Rows {
    std::vector<int64_t> tokens, labels, positions;
  };

  /// Settles what ends a document: this token, or else the file's index.
  Status findDocuments(std::optional<int64_t> eos);
  Status readTokens(int64_t first, std::span<int64_t> tokens) const;
  Status packLastRow(Rows &batch, int64_t first) const;
  /// A checksum of the tokens' values, whatever their width and format. A large file is sampled.
  Result<std::string> sample() const;
  Result<Batch> gather(std::span<const int64_t> indices) const override;

  const Program *program = nullptr;
  int64_t numTokens = 0, sequenceLength = 0;
  TokenLayout layout;
  std::shared_ptr<Source> source;
  bool hasPositions = false, packs = false;
  std::optional<int64_t> eosToken;
  std::optional<DocumentIndex> documents;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_TOKENFILE_H
