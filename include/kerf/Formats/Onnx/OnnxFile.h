// The tensors of an ONNX model, where they lie: in the file, or in external data in its folder.

#ifndef KERF_FORMATS_ONNX_ONNXFILE_H
#define KERF_FORMATS_ONNX_ONNXFILE_H

#include "kerf/Formats/TensorSource.h"

namespace kerf::rt {

/// An initializer, or the tensor in a node's attribute.
struct OnnxTensor {
  /// What the graph calls it: the initializer's name, or that of the node's first output.
  std::string valueName;
  /// Unique in the file. In a function or a subgraph, it is `valueName@OFFSET`.
  std::string name;
  bool isInitializer = false;
  int64_t typeNumber = 0;
  std::vector<int64_t> shape;
  /// Row-major and maybe unaligned. The error says that the type is unknown or the data is absent.
  Result<const char *> data = nullptr;
};

struct OnnxFile {
  /// Reads no weight, unless it is written as varints. Every error names the file.
  static Result<OnnxFile> open(const std::string &path);

  /// The model's file. This pointer also keeps all the tensors' data valid.
  std::shared_ptr<MappedFile> mapping;
  /// By the offset of each one's TensorProto in the file.
  std::map<int64_t, OnnxTensor> tensors;
};

const TensorSource &onnxSource();

/// The type with this number in TensorProto.DataType, if kerf has it. INT16 is left out, because
/// the importer holds UINT8 in 16 bits.
Result<DType> onnxDType(int64_t number);

} // namespace kerf::rt

#endif // KERF_FORMATS_ONNX_ONNXFILE_H
