#include "kerf/Formats/WholeTensors.h"

#include "../../Runtime/Transfer.h"
#include "kerf/Formats/Shard.h"

namespace kerf::rt {

static Binding bindingOf(const WholeTensor &tensor) {
  return wholeOutput(tensor.name, tensor.dtype, tensor.stored.shape);
}

Result<StoredTensor> copyOf(const WholeTensor &tensor) {
  const Binding whole = bindingOf(tensor);
  KERF_LET(buffer, allocateStaging(whole, bufferBytes(whole)));
  if (bufferBytes(whole) > 0)
    KERF_TRY(readShard(whole, 0, tensor.stored, buffer.get()));
  StoredTensor copy{tensor.dtype, whole.shape, rowMajorStrides(whole.shape), buffer.get()};
  copy.owned = std::move(buffer);
  return copy;
}

Status writeTensors(const std::string &path, const std::vector<WholeTensor> &tensors,
                    const std::map<std::string, std::string> &metadata) {
  Program contents;
  for (const WholeTensor &tensor : tensors)
    contents.bindings.push_back(bindingOf(tensor));
  KERF_LET(file, OutputFile::create(path, contents, /*isRemote=*/false, metadata));
  for (size_t i = 0; i < tensors.size(); ++i) {
    KERF_LET(copy, copyOf(tensors[i]));
    KERF_TRY(file.write(contents.bindings[i], 0, copy.data));
  }
  return file.commit();
}

} // namespace kerf::rt
