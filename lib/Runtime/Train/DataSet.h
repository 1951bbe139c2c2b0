// A safetensors file with more rows than a batch, as an endless stream of batches.
//
// Every pass over the rows has a shuffle of its own. A position counts the rows so far, so neither
// the mesh nor the batch size changes what comes next.

#ifndef KERF_RUNTIME_TRAIN_DATASET_H
#define KERF_RUNTIME_TRAIN_DATASET_H

#include "kerf/Formats/TensorFile.h"
#include "kerf/Runtime/Device.h"

namespace kerf::rt {

class DataSet {
public:
  /// There is none if no input has more rows in the file than `program` takes.
  static Result<std::optional<DataSet>> open(const TrainRequest &request, const Program &program);

  /// Writes `rank`'s share of the batch that starts at `position` to the program's inputs.
  Status writeBatch(Device &device, const Program &program, int64_t rank, int64_t seed,
                    int64_t position) const;

  int64_t rows = 0, batchSize = 0;

private:
  Result<StoredTensor> batchOf(const Binding &input, int64_t seed, int64_t position) const;

  TensorFile file;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_DATASET_H
