#include "Initializers.h"

#include "llvm/ADT/StringExtras.h"

#include <onnx/onnx_pb.h>

namespace kerf::onnx {

bool holdsFloats(const rt::OnnxTensor &stored) {
  Result<rt::DType> dtype = rt::onnxDType(stored.typeNumber);
  return dtype.ok() && rt::isFloat(*dtype);
}

bool isScalar(const rt::OnnxTensor &stored) {
  return llvm::all_of(stored.shape, [](int64_t size) { return size == 1; });
}

bool isStatistic(StringRef name) {
  return name.ends_with("running_mean") || name.ends_with("running_var");
}

StringRef stemOf(StringRef name) {
  StringRef stem = name.rtrim("0123456789");
  return stem.consume_back("_") || stem.empty() ? stem : name;
}

Initializers::Initializers(const Outline &outline)
    : isFromPyTorch(outline.isFromPyTorch()), folded(outline.foldedValues()) {
  for (const TensorProto &initializer : outline.graph().initializer())
    if (const rt::OnnxTensor *stored = outline.tensor(initializer))
      byName[stored->valueName] = stored;

  // "p_fc_weight: PARAMETER target='fc.weight'"
  std::string signature = outline.exportSignature();
  for (StringRef line : llvm::split(signature, '\n')) {
    auto [placeholder, rest] = line.split(": ");
    auto [kind, target] = rest.split(" target='");
    if (!target.empty() && llvm::is_contained({"PARAMETER", "BUFFER", "CONSTANT_TENSOR"}, kind))
      listed[target.split('\'').first.str()] = {placeholder.str(), kind == "PARAMETER"};
  }

  for (const NodeProto &node : outline.graph().node())
    for (auto [name, first] : {std::pair("BatchNormalization", 3), {"RotaryEmbedding", 1}})
      if (operatorOf(node) == name && node.input_size() > first + 1) {
        fixed.insert(node.input(first));
        fixed.insert(node.input(first + 1));
      }
}

bool Initializers::isParameter(StringRef name) const {
  auto found = listed.find(name);
  return found != listed.end() && found->second.isParameter;
}

SmallVector<StringRef> Initializers::parametersIn(const rt::OnnxTensor &stored) const {
  SmallVector<StringRef> parameters;
  auto found = folded.find(stored.name);
  if (found != folded.end() && holdsFloats(stored))
    for (StringRef source : found->second)
      if (isParameter(source))
        parameters.push_back(source);
  return parameters;
}

bool Initializers::isRearranged(const rt::OnnxTensor &stored) const {
  // A value has the name of the call that gave it. "val" is a step inside a call, such as the
  // transposition in `linear`.
  static const llvm::StringSet<> moves = {"_unsafe_view", "alias",     "clone",   "permute",
                                          "select",       "slice",     "squeeze", "t",
                                          "transpose",    "unsqueeze", "val",     "view"};
  auto onlyMoves = [&](StringRef name) {
    return listed.contains(name) || moves.contains(stemOf(name));
  };
  auto found = folded.find(stored.name);
  return found != folded.end() && onlyMoves(stored.name) && llvm::all_of(found->second, onlyMoves);
}

const rt::OnnxTensor *Initializers::transposedIn(const rt::OnnxTensor &stored) const {
  auto found = folded.find(stored.name);
  if (found == folded.end() || found->second.size() != 1 || stored.shape.size() != 2 ||
      !llvm::is_contained({"permute", "t", "transpose", "val"}, stemOf(stored.name)))
    return nullptr;
  const rt::OnnxTensor *source = find(found->second.front());
  bool fits = source && isParameter(source->name) && !folded.contains(source->name) &&
              source->typeNumber == stored.typeNumber &&
              llvm::equal(source->shape, llvm::reverse(stored.shape));
  return fits ? source : nullptr;
}

bool Initializers::isUnexplained(const rt::OnnxTensor &stored) const {
  StringRef name = stored.valueName;
  if (!isFromPyTorch || listed.contains(name) || folded.contains(name))
    return false;
  // A model with a signature has all its own scalars there.
  return name.starts_with("onnx::") || name.starts_with("/") || stemOf(name) == "val" ||
         stemOf(name).empty() || (hasSignature() && isScalar(stored));
}

Role Initializers::roleOf(const rt::OnnxTensor &stored, bool isFactor) const {
  if (!stored.isInitializer || !holdsFloats(stored))
    return Role::Constant;
  if (listed.contains(stored.valueName))
    return isParameter(stored.valueName) ? Role::Parameter : Role::Buffer;
  if (folded.contains(stored.valueName))
    return parametersIn(stored).empty() ? Role::Constant : Role::Parameter;
  if (isUnexplained(stored)) {
    // A guess, which training does not rely on. Folded masks and rotary tables have a batch
    // dimension.
    bool isWeight = isScalar(stored) ? isFactor && stored.shape.size() == 2
                                     : isFactor || stored.shape.size() < 3;
    return isWeight && !notesFolding() ? Role::Parameter : Role::Constant;
  }
  bool isFixed = fixed.contains(stored.valueName) || isStatistic(stored.valueName);
  return isFixed ? Role::Buffer : Role::Parameter;
}

} // namespace kerf::onnx
