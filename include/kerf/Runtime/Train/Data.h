// What --data names: a file of tokens, or the rows of one batch or of many.

#ifndef KERF_RUNTIME_TRAIN_DATA_H
#define KERF_RUNTIME_TRAIN_DATA_H

#include "kerf/Formats/TensorFile.h"
#include "kerf/Runtime/Run.h"

namespace kerf::rt {

/// Whether --data is a file of tokens, by --token-type or by its own account, and not a batch.
bool holdsTokens(const TrainRequest &request);

/// The tensors of a safetensors file, or of a folder of them as if their rows were in one.
struct DataShapes {
  int64_t rows; ///< The first dimension of the tensor that has most dimensions, or 0.
  std::map<std::string, std::vector<int64_t>> shapes = {};
};
Result<DataShapes> readDataShapes(const std::string &path);

/// Their tokens, labels, masks and positions. Of a large data set these are only some rows.
Result<TensorFile> sampleTokenTensors(const std::string &path);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_DATA_H
