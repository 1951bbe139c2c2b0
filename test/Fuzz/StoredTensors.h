// The promise that every reader of tensors makes.

#ifndef KERF_TEST_FUZZ_STOREDTENSORS_H
#define KERF_TEST_FUZZ_STOREDTENSORS_H

#include "Target.h"
#include "kerf/Formats/TensorFile.h"

namespace kerf::fuzz {

/// Opens a file of tensors, whose elements must all lie within its mappings.
inline Status openTensors(const std::string &path) {
  KERF_LET(file, rt::TensorFile::open(path));
  for (const auto &[name, tensor] : file.tensors) {
    if (llvm::is_contained(tensor.shape, 0))
      continue;
    __int128 last = 0;
    for (auto [size, stride] : llvm::zip_equal(tensor.shape, tensor.strides)) {
      require(size > 0 && stride >= 0, "sizes and strides are not negative");
      last += static_cast<__int128>(size - 1) * stride;
    }
    auto holdsTensor = [&](const std::shared_ptr<MappedFile> &mapping) {
      std::string_view bytes = mapping->bytes();
      return tensor.data >= bytes.begin() &&
             (last + 1) * rt::byteWidth(tensor.dtype) <= bytes.end() - tensor.data;
    };
    require(llvm::any_of(file.mappings, holdsTensor), name + " lies within the file");
  }
  return {};
}

} // namespace kerf::fuzz

#endif // KERF_TEST_FUZZ_STOREDTENSORS_H
