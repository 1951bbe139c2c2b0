// ONNX stores weights, buffers, shapes and scalars alike. This file decides which is which.
//
// A float initializer is a parameter, whatever its shape, unless the file shows that it is not. The
// exporter that is based on torch.export lists the parameters, and notes what it made each other
// initializer of. From the TorchScript exporter there are only the names that it made up.

#ifndef KERF_LIB_IMPORT_ONNX_INITIALIZERS_H
#define KERF_LIB_IMPORT_ONNX_INITIALIZERS_H

#include "Outline.h"

#include "llvm/ADT/StringSet.h"

namespace kerf::onnx {

/// A constant may become a part of the IR. A buffer stays an argument, which `--weights` replaces.
enum class Role { Parameter, Buffer, Constant };

class Initializers {
public:
  explicit Initializers(const Outline &outline);

  /// `isFactor` says that a product reads it first, which decides where nothing else does.
  Role roleOf(const rt::OnnxTensor &stored, bool isFactor) const;
  /// The parameter in the file of which this is a transposed copy, as a tied weight's is, or null.
  const rt::OnnxTensor *transposedIn(const rt::OnnxTensor &stored) const;

  /// The main graph's initializer of this name, or null.
  const rt::OnnxTensor *find(StringRef name) const { return byName.lookup(name); }
  /// The parameters that the exporter worked this out from.
  SmallVector<StringRef> parametersIn(const rt::OnnxTensor &stored) const;
  /// Whether the exporter noted that it only moved or selected their elements to make this.
  bool isRearranged(const rt::OnnxTensor &stored) const;
  /// Whether a PyTorch exporter made up its name, and noted nothing about it.
  bool isUnexplained(const rt::OnnxTensor &stored) const;
  bool hasSignature() const { return !listed.empty(); }
  bool notesFolding() const { return !folded.empty(); }

  /// An input of the torch.export program.
  struct Listed {
    /// What the program's calls name it.
    std::string placeholder;
    bool isParameter;
  };
  /// By their names in the model.
  std::map<std::string, Listed, std::less<>> listed;

private:
  bool isParameter(StringRef name) const;

  bool isFromPyTorch;
  llvm::StringMap<const rt::OnnxTensor *> byName;
  llvm::StringMap<std::vector<std::string>> folded;
  /// What an operator defines as statistics or as a fixed table.
  llvm::StringSet<> fixed;
};

bool holdsFloats(const rt::OnnxTensor &stored);
/// Whether it has one element.
bool isScalar(const rt::OnnxTensor &stored);
/// Whether the name is that of a batch norm's stored mean or variance.
bool isStatistic(StringRef name);
/// An exporter's name for a value without its number: "permute" for "permute_3".
StringRef stemOf(StringRef name);

} // namespace kerf::onnx

#endif // KERF_LIB_IMPORT_ONNX_INITIALIZERS_H
