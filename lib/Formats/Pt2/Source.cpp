// The parameters, buffers and constants of a .pt2 archive, as a source of tensors.

#include "kerf/Formats/Pt2/Pt2Archive.h"

#include "kerf/Support/Formatting.h"

namespace kerf::rt {

namespace {

struct Pt2Source : TensorSource {
  std::string_view format() const override { return format::pt2; }

  Result<TensorFile> open(const std::string &path) const override {
    KERF_LET(archive, Pt2Archive::open(path));
    KERF_LET(tensors, archive.tensors());
    TensorFile file{.path = path, .mappings = {archive.mapping()}};
    for (const Pt2Tensor &tensor : tensors) {
      if (tensor.problem)
        file.unusable[tensor.name] = *tensor.problem;
      else if (tensor.hasData)
        file.tensors[tensor.name] = {tensor.dtype, tensor.sizes, tensor.strides, tensor.data};
      else
        file.unusable[tensor.name] = {
            quote(path) + " was exported without weights: " + quote(tensor.name) + " has no data",
            "planning and compiling need none; to run it, export it with its weights loaded"};
    }
    return file;
  }

  Result<ModelTensors> listModel(const std::string &path) const override {
    KERF_LET(archive, Pt2Archive::open(path));
    KERF_LET(tensors, archive.tensors());
    ModelTensors model{.listsStateDict = true};
    for (const Pt2Tensor &tensor : tensors)
      model.entries[tensor.name] = {tensor.dtype, tensor.isState};
    return model;
  }
};

} // namespace

const TensorSource &pt2Source() {
  static const Pt2Source source;
  return source;
}

} // namespace kerf::rt
