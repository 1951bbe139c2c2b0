// How the passes that build a training step add to a model's arguments and results.

#ifndef KERF_PASSES_SUPPORT_SIGNATURE_H
#define KERF_PASSES_SUPPORT_SIGNATURE_H

#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// Appends arguments and results, and updates the function's type once, when it is destroyed. Until
/// then the new ones are not NamedTensors.
class SignatureExtender {
public:
  explicit SignatureExtender(func::FuncOp model);
  SignatureExtender(const SignatureExtender &) = delete;
  ~SignatureExtender();

  Value addArgument(Type type, ArrayRef<NamedAttribute> attributes);
  /// A scalar that the host sets before each step, by a formula of kerf/Runtime/Formula.h.
  Value addHyperparameter(StringRef name, Type element);
  void addResult(Value value, ArrayRef<NamedAttribute> attributes);
  void removeResults();
  /// Nothing may use it, and no result may update a later one yet.
  void removeArgument(unsigned number);

private:
  func::FuncOp model;
  SmallVector<DictionaryAttr> arguments, results;
};

/// `role = name`, with the view, the stage and the layout of `like`, which may not change.
NamedAttrList placedLike(NamedTensor like, StringRef role, Attribute name);

/// The weights that have a name which `pattern` matches whole. An empty pattern matches none; any
/// other must match some. `option` names the pattern in errors, which have `code`.
FailureOr<DenseSet<Value>> findWeightsNamed(func::FuncOp model, StringRef pattern, StringRef option,
                                            ErrorCode code);

/// The weights that no step changes: those that `pattern` names, and those that are read only
/// through a kerf.detach, as the ones are that were exported with `requires_grad` off.
FailureOr<DenseSet<Value>> findFrozenWeights(func::FuncOp model, StringRef pattern);

/// Whether a kerf.detach stands before all that reads `weight`.
bool isDetached(Value weight);

/// Each argument that holds a buffer which the model updates, with the output of its next value.
SmallVector<std::pair<NamedTensor, NamedTensor>> findUpdatedBuffers(func::FuncOp model);

/// The transposition after which a value with this view has its elements in its file's order.
SmallVector<int64_t> storedOrder(ViewAttr view);
/// Undoes that `order`, and any reshape after it, for a value that had this `shape`.
Value fromStoredOrder(TensorBuilder &b, Value value, ArrayRef<int64_t> shape,
                      ArrayRef<int64_t> order);

} // namespace kerf

#endif // KERF_PASSES_SUPPORT_SIGNATURE_H
