// One node, as an operator's entry sees it. As with the builder, a failure is recorded and gives a
// harmless value, so an entry reads like the operator's definition. Whatever it leaves unread is an
// error afterwards.

#ifndef KERF_LIB_IMPORT_ONNX_NODE_H
#define KERF_LIB_IMPORT_ONNX_NODE_H

#include "Program.h"
#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Shaping.h"

#include "llvm/ADT/StringSet.h"

namespace kerf::onnx {

using Attributes = llvm::StringMap<const AttributeProto *>;

struct Results : SmallVector<Datum, 1> {
  using SmallVector::SmallVector;
  Results(const Tensor &tensor) { push_back(tensor); }
};

class Node {
public:
  /// Imports the graph in an attribute, on these inputs.
  using Inliner = function_ref<Results(const GraphProto &, ArrayRef<Datum>)>;

  Node(Program &program, ArrayRef<Datum> inputs, const Attributes &attributes, size_t outputCount,
       Inliner inliner);

  bool has(size_t input) const { return input < inputs.size() && inputs[input].index() != 0; }
  Datum datum(size_t input);
  /// The inputs from this one on.
  SmallVector<Datum> rest(size_t first);
  Tensor tensor(size_t input = 0);
  /// An operand of a product.
  Tensor factor(size_t input);
  SmallVector<Tensor> tensors();
  const Sequence &sequence(size_t input = 0);

  /// Inputs that must be known at import.
  Elements numbers(size_t input);
  Shape integers(size_t input);
  nn::Number scalar(size_t input);

  bool has(StringRef attribute) const { return attributes.contains(attribute); }
  /// With no `fallback`, the attribute is required.
  int64_t integer(StringRef attribute, std::optional<int64_t> fallback = {});
  double real(StringRef attribute, std::optional<double> fallback = {});
  bool flag(StringRef attribute, bool fallback = false) { return integer(attribute, fallback); }
  Shape integers(StringRef attribute, const Shape &fallback);
  Elements reals(StringRef attribute);
  StringRef text(StringRef attribute);
  /// The first choice is the default.
  StringRef choice(StringRef attribute, ArrayRef<StringRef> choices);
  const rt::OnnxTensor *stored(StringRef attribute);
  Results inlineGraph(StringRef attribute, ArrayRef<Datum> arguments);
  /// For an attribute that cannot change the result.
  void ignore(StringRef attribute) { readAttributes.insert(attribute); }

  Tensor fail(const Twine &message, const Twine &remedy = "") {
    return model.fail(message, remedy);
  }
  bool failed() const { return model.failed(); }
  /// Fails in a model whose opset is older.
  void requireOpset(int64_t first);
  void rejectUnread();

  Program &program;
  nn::ModelBuilder &model;
  const size_t outputCount;

private:
  const AttributeProto *find(StringRef attribute, int type, bool isRequired);

  ArrayRef<Datum> inputs;
  const Attributes &attributes;
  Inliner inliner;
  std::vector<bool> readInputs;
  llvm::StringSet<> readAttributes;
};

} // namespace kerf::onnx

#endif // KERF_LIB_IMPORT_ONNX_NODE_H
