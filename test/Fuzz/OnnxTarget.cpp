// An ONNX model: kerf's own reader of its tensors, and then the importer.

#include "Formats.h"
#include "Target.h"
#include "kerf/Formats/TensorFile.h"

namespace kerf::fuzz {

/// Some tensors are decoded into buffers of their own, so AddressSanitizer is the judge.
static Status touchTensors(const std::string &path) {
  KERF_LET(file, rt::TensorFile::open(path));
  for (const rt::StoredTensor &tensor : llvm::make_second_range(file.tensors)) {
    std::optional<int64_t> bytes = rt::denseBytes(tensor.dtype, tensor.shape);
    require(bytes.has_value(), "a tensor has a size");
    if (*bytes > 0) {
      [[maybe_unused]] volatile char last = tensor.data[*bytes - 1];
    }
  }
  return {};
}

Status parse(std::string_view input) {
  std::string path = fileWith(input, ".onnx");
  Status tensors = touchTensors(path);
  auto module = importOnnx(path, recentContext(), {});
  if (module.ok())
    return tensors;
  requireValidOps(module.error());
  return module.error();
}

} // namespace kerf::fuzz
