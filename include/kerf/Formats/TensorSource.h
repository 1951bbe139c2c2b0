// A format from which named tensors are read. A program links only the sources that it needs, so a
// format is told by its signature first, and then looked up.

#ifndef KERF_FORMATS_TENSORSOURCE_H
#define KERF_FORMATS_TENSORSOURCE_H

#include "kerf/Formats/Signatures.h"
#include "kerf/Formats/TensorFile.h"

namespace kerf::rt {

/// What a .pt2 or an .onnx file says of its tensors, also of those that it has no data for.
struct ModelTensors {
  struct Entry {
    DType dtype;
    /// Whether `state_dict` has it. In ONNX, whether it is an initializer.
    bool isState;
  };

  /// Any other path gives no entries.
  static ModelTensors open(const std::string &path);
  /// Whether only the model can be expected to have this tensor, and not a file of weights.
  bool isConstant(const std::string &name) const;

  std::map<std::string, Entry> entries;
  TensorFile file;
  bool listsStateDict = false; ///< Whether the entries include all that `state_dict` has.
};

class TensorSource {
public:
  virtual ~TensorSource() = default;

  /// What `formatOf` calls it.
  virtual std::string_view format() const = 0;
  virtual Result<TensorFile> open(const std::string &path) const = 0;
  /// For a format that holds a model: all of the result but its `file`.
  virtual Result<ModelTensors> listModel(const std::string &path) const { return ModelTensors(); }
};

/// kerf defines this in lib/Formats/Linked.cpp, and `kerf compile` writes it for each project.
std::vector<const TensorSource *> linkedTensorSources();

/// The source of `format`, or an error that says how to get a program that reads `path`.
Result<const TensorSource *> findTensorSource(std::string_view format, const std::string &path);

} // namespace kerf::rt

#endif // KERF_FORMATS_TENSORSOURCE_H
