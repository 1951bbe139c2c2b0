// Weights that come from another file than the model's own.

#ifndef KERF_FORMATS_MODELWEIGHTS_H
#define KERF_FORMATS_MODELWEIGHTS_H

#include "kerf/Runtime/Program.h"
#include "kerf/Formats/TensorFile.h"

#include <set>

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
  bool isPt2 = false;
};

/// Refuses a tensor that is none of `names`, although the file has one of them that differs from it
/// only in the number of a layer.
Status checkNoLayerIsLeftOver(const std::set<std::string> &names, const TensorFile &file);

/// Checks `weights` against the model at the path `model`, which may be empty, and adds the
/// constants that it leaves to the model. A missing weight or persistent buffer is not made up.
Result<TensorFile> completeWeights(TensorFile weights, const Program &program,
                                   const std::string &model);

/// The same for the file or folder at `weights`, which may be empty too.
Result<TensorFile> openWeights(const std::string &weights, const Program &program,
                               const std::string &model);

/// Whether two tensors have one type, one shape and the same bytes.
Result<bool> areSameTensors(const StoredTensor &a, const StoredTensor &b);

} // namespace kerf::rt

#endif // KERF_FORMATS_MODELWEIGHTS_H
