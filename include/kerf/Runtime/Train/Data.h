// What --data names: a file of tokens, or the rows of one batch or of many.

#ifndef KERF_RUNTIME_TRAIN_DATA_H
#define KERF_RUNTIME_TRAIN_DATA_H

#include "kerf/Formats/TensorFile.h"
#include "kerf/Runtime/Run.h"

namespace kerf::rt {

/// Whether --data is a file of tokens, by --token-type or by its own account, and not a batch.
bool holdsTokens(const TrainRequest &request);
/// Opens what --data names when it does not hold tokens.
Result<TensorFile> openBatch(const std::string &path);
/// The examples in it: the first dimension of the tensor that has most dimensions, or 0.
int64_t countRows(const TensorFile &data);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_DATA_H
