#include "kerf/Runtime/Train/Data.h"

#include "kerf/Formats/Tokens/TokenFormats.h"
#include "kerf/Support/Formatting.h"

#include <filesystem>

namespace kerf::rt {

bool holdsTokens(const TrainRequest &request) {
  return request.tokenType || (!request.data.empty() && describesItsTokens(request.data));
}

Result<TensorFile> openBatch(const std::string &path) {
  Result<TensorFile> batch = TensorFile::open(path);
  if (std::error_code ignored; batch.ok() || path.ends_with(".safetensors") ||
                               !std::filesystem::is_regular_file(path, ignored))
    return batch;
  KERF_TRY(checkIsNoContainer(path));
  return Error{
      quote(path) + " is not safetensors, and nothing says how wide its tokens are",
      "add --token-type uint16, uint32, int32 or int64, or uint8 to train on the bytes of a text"};
}

int64_t countRows(const TensorFile &data) {
  std::vector<int64_t> deepest;
  for (const auto &[name, tensor] : data.tensors)
    if (tensor.shape.size() > deepest.size() ||
        (tensor.shape.size() == deepest.size() && tensor.shape > deepest))
      deepest = tensor.shape;
  return deepest.empty() ? 0 : deepest[0];
}

} // namespace kerf::rt
