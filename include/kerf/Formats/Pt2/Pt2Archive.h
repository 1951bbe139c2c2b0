// The container that torch.export.save writes: an uncompressed zip of JSON and raw storages.

#ifndef KERF_FORMATS_PT2_PT2ARCHIVE_H
#define KERF_FORMATS_PT2_PT2ARCHIVE_H

#include "kerf/Formats/TensorSource.h"
#include "kerf/Support/File.h"

#include <map>
#include <vector>

namespace kerf::rt {

/// A parameter, buffer or constant. Tied names share `pathName` and their view, and have data.
struct Pt2Tensor {
  std::string name;
  bool isParam = false;
  bool isState = false; ///< A parameter or a persistent buffer, as `state_dict` has.
  std::string pathName; ///< The storage, such as "weight_3".
  DType dtype = DType::F32;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides; ///< In elements.
  int64_t storageOffset = 0;    ///< In elements.
  /// False for a tensor on the meta device. There, a shared `pathName` is not a tie.
  bool hasData = false;
  /// The first element, if `hasData`. Every element lies within the file. May be unaligned.
  const char *data = nullptr;
  /// Set if kerf lacks the tensor's type, which matters only to a program that reads it. Only the
  /// name is valid then.
  std::optional<Error> problem;
};

class Pt2Archive {
public:
  static Result<Pt2Archive> open(const std::string &path);

  const std::string &path() const { return filePath; }
  /// Keeps entries and tensors' data valid.
  const std::shared_ptr<MappedFile> &mapping() const { return file; }

  /// Names are relative to the root folder: "models/model.json".
  bool contains(const std::string &name) const { return entries.contains(name); }
  Result<std::string_view> entry(const std::string &name) const;

  /// The weights and then the constants, each sorted by name. A pickled one is an error.
  Result<std::vector<Pt2Tensor>> tensors() const;

private:
  std::string filePath;
  std::shared_ptr<MappedFile> file;
  std::map<std::string, std::string_view> entries;
};

/// The type with this number in the export schema, if kerf has it.
std::optional<DType> pt2DType(int64_t number);
/// PyTorch's name for the number, for errors: "float32", "complex64".
std::string pt2DTypeName(int64_t number);

const TensorSource &pt2Source();

} // namespace kerf::rt

#endif // KERF_FORMATS_PT2_PT2ARCHIVE_H
