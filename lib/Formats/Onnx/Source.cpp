// The initializers and the constants of an ONNX model, as a source of tensors.

#include "kerf/Formats/Onnx/OnnxFile.h"

namespace kerf::rt {

namespace {

struct OnnxSource : TensorSource {
  std::string_view format() const override { return format::onnx; }

  Result<TensorFile> open(const std::string &path) const override {
    KERF_LET(model, OnnxFile::open(path));
    TensorFile file{.path = path, .mappings = {model.mapping}};
    for (const auto &[offset, tensor] : model.tensors) {
      if (tensor.data.ok())
        file.tensors[tensor.name] = {*onnxDType(tensor.typeNumber), tensor.shape,
                                     rowMajorStrides(tensor.shape), *tensor.data};
      else
        file.unusable[tensor.name] = {path + ": " + tensor.data.error().message,
                                      tensor.data.error().remedy};
    }
    return file;
  }

  Result<ModelTensors> listModel(const std::string &path) const override {
    KERF_LET(file, OnnxFile::open(path));
    ModelTensors model;
    for (const auto &[offset, tensor] : file.tensors)
      if (const Result<DType> dtype = onnxDType(tensor.typeNumber); dtype.ok())
        model.entries[tensor.name] = {*dtype, tensor.isInitializer};
    return model;
  }
};

} // namespace

const TensorSource &onnxSource() {
  static const OnnxSource source;
  return source;
}

} // namespace kerf::rt
