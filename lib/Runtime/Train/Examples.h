// The numbered examples that a path holds: the sequences of a file of tokens, or the rows of
// safetensors files.
//
//   KERF_LET(data, Examples::open(path, request, program, Examples::Evaluation));
//   KERF_LET(batch, data->read(indices));                 // on any thread
//   KERF_TRY(writeBatch(device, program, rank, batch));

#ifndef KERF_RUNTIME_TRAIN_EXAMPLES_H
#define KERF_RUNTIME_TRAIN_EXAMPLES_H

#include "kerf/Formats/Checkpoint/Manifest.h"
#include "kerf/Runtime/Device.h"

#include <map>
#include <memory>
#include <span>

namespace kerf::rt {

/// Each input of a program, whole, by its name. The tensors own their bytes.
using Batch = std::map<std::string, StoredTensor>;

class Examples {
public:
  /// Only for evaluation may safetensors files have fewer rows than a batch.
  enum Purpose { Training, Evaluation };

  /// Of `request`, only the token type, the eos token and `allowCopiedLabels` count. `program` must
  /// outlive the result.
  static Result<std::unique_ptr<Examples>> open(const std::string &path,
                                                const TrainRequest &request, const Program &program,
                                                Purpose purpose);
  virtual ~Examples() = default;

  /// Takes `batchSize` indices below `count`, in any order and with any repeats.
  Result<Batch> read(std::span<const int64_t> indices) const;
  /// Fails if the data is known to have changed since it was opened.
  virtual Status checkUnchanged() const { return {}; }
  /// Whether a checkpoint's place in its data is a place in this data.
  virtual bool continues(const Position &saved) const;

  bool areTokens() const { return start.tokens > 0; }
  /// Training repeats such a batch as it is, with no shuffle.
  bool isOneBatch() const { return !areTokens() && count <= batchSize; }

  int64_t count = 0, batchSize = 0;
  Position start;                 ///< What a checkpoint records to recognise the data.
  std::vector<std::string> notes; ///< For rank 0 to print.

private:
  virtual Result<Batch> gather(std::span<const int64_t> indices) const = 0;
};

/// Writes `rank`'s share of `batch` to the program's inputs.
Status writeBatch(Device &device, const Program &program, int64_t rank, const Batch &batch);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_EXAMPLES_H
