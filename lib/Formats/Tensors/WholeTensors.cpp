#include "kerf/Formats/WholeTensors.h"

#include "kerf/Formats/Safetensors.h"
#include "kerf/Formats/Shard.h"

#include <algorithm>

namespace kerf::rt {

Result<StoredTensor> copyOf(const WholeTensor &tensor) {
  const Binding whole = wholeOutput(tensor.name, tensor.dtype, tensor.stored.shape);
  KERF_LET(buffer, allocateStaging(whole, bufferBytes(whole)));
  if (bufferBytes(whole) > 0)
    KERF_TRY(readShard(whole, 0, tensor.stored, buffer.get()));
  StoredTensor copy{tensor.dtype, whole.shape, rowMajorStrides(whole.shape), buffer.get()};
  copy.owned = std::move(buffer);
  return copy;
}

Status writeTensors(const std::string &path, const std::vector<WholeTensor> &tensors,
                    const std::map<std::string, std::string> &metadata) {
  std::vector<SafetensorsHeader::Entry> entries;
  entries.reserve(tensors.size());
  for (const WholeTensor &tensor : tensors)
    entries.push_back({tensor.name, tensor.dtype, tensor.stored.shape});
  KERF_LET(header, SafetensorsHeader::of(entries, metadata));
  KERF_LET(file, PendingFile::create(path));
  KERF_LET(data, header.writeTo(file));
  for (const WholeTensor &tensor : tensors) {
    KERF_LET(copy, copyOf(tensor));
    std::copy_n(copy.data, *denseBytes(copy.dtype, copy.shape),
                data.data() + header.starts[tensor.name]);
  }
  return file.commit();
}

} // namespace kerf::rt
