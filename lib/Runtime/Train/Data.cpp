#include "kerf/Runtime/Train/Data.h"

#include "DataFiles.h"
#include "kerf/Formats/Tokens/TokenFormats.h"

namespace kerf::rt {

bool holdsTokens(const TrainRequest &request) {
  return request.tokenType || (!request.data.empty() && describesItsTokens(request.data));
}

Result<DataShapes> readDataShapes(const std::string &path) {
  KERF_LET(data, DataFiles::open(path));
  DataShapes found{data.rows()};
  for (const auto &[name, tensor] : data.files.front().tensors)
    if (auto &shape = found.shapes[name] = tensor.shape; data.perRow.contains(name))
      shape[0] = found.rows;
  return found;
}

Result<TensorFile> sampleTokenTensors(const std::string &path) {
  KERF_LET(data, DataFiles::open(path));
  return data.sample(data.tokenTensors());
}

} // namespace kerf::rt
