// A model without its weights, parsed by libprotobuf.

#ifndef KERF_LIB_IMPORT_ONNX_OUTLINE_H
#define KERF_LIB_IMPORT_ONNX_OUTLINE_H

#include "Proto.h"
#include "kerf/Formats/Onnx/OnnxFile.h"
#include "kerf/Support/MLIR.h"

#include "llvm/ADT/StringMap.h"

namespace kerf::onnx {

/// Holds only the fields that the importer reads. In place of its contents, each tensor has its
/// offset in the file.
class Outline {
public:
  /// Also checks the opsets. `file` must outlive the result.
  static Result<Outline> parse(const rt::OnnxFile &file);

  const GraphProto &graph() const;
  /// The version of the default domain.
  int64_t opset() const { return version; }
  bool isFromPyTorch() const;
  /// The inputs of the torch.export program that the model came from, one to a line, or "".
  std::string exportSignature() const;
  /// For each value that PyTorch's exporter worked out, the names of all that went into it.
  llvm::StringMap<std::vector<std::string>> foldedValues() const;
  /// Null if the tensor is not one that the file has.
  const rt::OnnxTensor *tensor(const TensorProto &proto) const;
  /// The model-local function that `node` calls, or null.
  const FunctionProto *callee(const NodeProto &node) const;

private:
  const rt::OnnxFile *file = nullptr;
  std::shared_ptr<ModelProto> model;
  int64_t version = 0;
  llvm::StringMap<const FunctionProto *> functions;
};

/// "Relu", or "com.microsoft.Attention" outside the default domain.
std::string operatorOf(const NodeProto &node);
/// The path of the innermost module, as either of PyTorch's exporters records it, or `fallback`.
std::string modulePathOf(const NodeProto &node, StringRef fallback);
/// The call in the torch.export program that `node` is a part of, or "". Its operands are `%name`.
std::string exportedCallOf(const NodeProto &node);
/// The attributes that a function has unless its caller gives them.
std::vector<AttributeProto> defaultsOf(const FunctionProto &function);

} // namespace kerf::onnx

#endif // KERF_LIB_IMPORT_ONNX_OUTLINE_H
