// Writes the safetensors format, which every program also reads.

#ifndef KERF_FORMATS_SAFETENSORS_H
#define KERF_FORMATS_SAFETENSORS_H

#include "kerf/Formats/TensorSource.h"

#include <span>

namespace kerf::rt {

const TensorSource &safetensorsSource();

/// The start of a file, which says where each tensor lies.
struct SafetensorsHeader {
  struct Entry {
    std::string name;
    DType dtype;
    std::vector<int64_t> shape;
  };

  static Result<SafetensorsHeader> of(const std::vector<Entry> &entries,
                                      const std::map<std::string, std::string> &metadata = {});
  /// Gives the empty `file` its size and this header. Returns the room for the tensors.
  Result<std::span<char>> writeTo(PendingFile &file) const;

  std::string text;
  std::map<std::string, int64_t> starts; ///< Within that room.
  int64_t dataBytes = 0;
};

} // namespace kerf::rt

#endif // KERF_FORMATS_SAFETENSORS_H
