// A module as a model: its entry function, and the named tensors that go in and out.

#ifndef KERF_DIALECT_MODEL_H
#define KERF_DIALECT_MODEL_H

#include "kerf/Dialect/Kerf.h"
#include "kerf/Support/Result.h"

namespace kerf {

/// The module's `@main`, if it is one flat block over static, non-empty tensors. Otherwise null,
/// after an error.
func::FuncOp getModel(ModuleOp module);

/// `@main`, or the functions that kerf-cut-stages has made of it, checked in the same way. After an
/// error there are none.
SmallVector<func::FuncOp> getRankFunctions(ModuleOp module);

/// Emits `error` as a diagnostic, with its remedy as a note.
LogicalResult emitError(Location location, const Error &error);
using mlir::emitError;

/// An argument or result of `@main`.
class NamedTensor {
public:
  static NamedTensor argument(func::FuncOp model, unsigned index) { return {model, index, false}; }
  static NamedTensor result(func::FuncOp model, unsigned index) { return {model, index, true}; }
  /// The arguments and then the results.
  static std::vector<NamedTensor> all(func::FuncOp model);
  /// The argument that `value` is, if it is one.
  static std::optional<NamedTensor> of(Value value);

  Value value() const;
  /// The place in `all`.
  unsigned position() const { return isResult ? model.getNumArguments() + index : index; }

  /// Any result: also a gradient, or an argument's next value.
  bool isOutput() const { return isResult; }
  bool isInput() const {
    return !isResult && !isParameter() && !get(attr::state) && !get(attr::setting);
  }
  /// A weight, a buffer or a constant of the weights file.
  bool isParameter() const { return !isResult && get(attr::param); }
  bool isWeight() const { return isParameter() && !get(attr::buffer); }

  /// A tensor without a name is `input_N` or `output_N`.
  std::string name() const;
  /// The name, and then a tied parameter's others.
  std::vector<std::string> names() const;
  /// The shape of the value over all ranks.
  ArrayRef<int64_t> globalShape() const;
  /// Where the value lies in the named tensor.
  ViewAttr view() const;

  Attribute get(StringRef attribute) const;

private:
  NamedTensor(func::FuncOp model, unsigned index, bool isResult)
      : model(model), index(index), isResult(isResult) {}

  mutable func::FuncOp model;
  unsigned index;
  bool isResult;
};

/// Makes the type of `model` that of its block's arguments and its returned values.
void updateSignature(func::FuncOp model);

/// Erases the ops whose results nothing uses. One with a side effect stays, unless it is `spent`.
void eraseDeadOps(func::FuncOp model, function_ref<bool(Operation *)> spent = nullptr);

/// The values that depend on no argument but settings. Any rank can compute any part of one. The
/// end of a very long chain is left out, so that a walk up from a value may recurse.
DenseSet<Value> findConstants(func::FuncOp model);

/// The weights, and the values that are computed from nothing else but constants.
DenseSet<Value> findWeightValues(func::FuncOp model);

} // namespace kerf

#endif // KERF_DIALECT_MODEL_H
