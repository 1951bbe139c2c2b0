// One call of an operator, as its importer sees it.

#ifndef KERF_LIB_IMPORT_PT2_NODE_H
#define KERF_LIB_IMPORT_PT2_NODE_H

#include "Scope.h"
#include "kerf/Import/Arithmetic.h"

namespace kerf::pt2 {

using nn::Number;
using nn::Operand;
using nn::Shape;
using nn::Tensor;

/// What an operator returns: new tensors, or views of its operands.
struct Results {
  Results() = default;
  Results(Tensor tensor) : tensors{std::move(tensor)} {}
  Results(std::initializer_list<Tensor> tensors) : tensors(tensors) {}
  Results(Variable *view) : views{view} {}

  SmallVector<Tensor, 1> tensors;
  SmallVector<Variable *, 1> views;
};

/// Arguments are read by their names in PyTorch's schema. An archive omits defaults, so the reader
/// supplies them, and None counts as omitted. A missing or mistyped argument fails the builder and
/// reads as something harmless. So does an argument that nobody reads: see `rejectUnread`.
class Node {
public:
  Node(const Json &json, Scope &scope, bool underAutocast);

  bool has(StringRef name) { return find(name) != nullptr; }
  /// Declares that the argument does not affect the result.
  void ignore(StringRef name) { find(name); }
  void rejectUnread();

  /// From now on, 16-bit float operands read as f32.
  void widenOperands() { widens = true; }
  /// Declares that autocast runs this operator in 16 bits. It only widens the operands of others.
  void narrowUnderAutocast() { narrows = true; }

  /// A number becomes a tensor with no dimensions.
  Tensor tensor(StringRef name);
  Tensor self() { return tensor("self"); }
  std::optional<Tensor> optionalTensor(StringRef name);
  Operand operand(StringRef name);
  /// The operand as it is combined with `peer`. Beside a uint8, an integer without dimensions
  /// wraps.
  Operand operandBeside(StringRef name, StringRef peer);
  SmallVector<Tensor> tensors(StringRef name);
  SmallVector<std::optional<Tensor>> optionalTensors(StringRef name);

  Number number(StringRef name, std::optional<Number> fallback = {});
  double real(StringRef name, std::optional<Number> fallback = {}) {
    return number(name, fallback).real();
  }
  /// At most `limits::elements` in magnitude, so that sums of a few cannot overflow.
  int64_t integer(StringRef name, std::optional<Number> fallback = {});
  bool flag(StringRef name, bool fallback = false) { return real(name, fallback) != 0; }
  /// A single integer reads as a list of one.
  Shape integers(StringRef name);
  Shape integersOr(StringRef name, Shape fallback);
  SmallVector<double> reals(StringRef name);
  /// Which of `choices` a string is. The first is the default.
  StringRef choice(StringRef name, ArrayRef<StringRef> choices);
  StringRef text(StringRef name);
  /// `x`, converted to the `dtype` argument if there is one.
  Tensor withDType(const Tensor &x);

  /// What the archive recorded for a result, or for an operand.
  TensorRecord recorded(size_t result = 0);
  TensorRecord recordedOperand(StringRef name);
  Shape resultStrides();
  /// An operand's strides in PyTorch, which decide whether some operators copy.
  Shape strides(StringRef name);

  /// What the graph calls a tensor operand.
  StringRef operandName(StringRef name) { return tensorName(require(name)); }
  ArrayRef<StringRef> resultNames() const { return results; }

  /// The tensor itself, for an operator that returns its operand. Null after a failure.
  Variable *variable(StringRef name = "self");
  SmallVector<Variable *> variables(StringRef name);
  Variable *view(View view, StringRef name = "self");
  Variable *viewOf(Variable *base, View view);
  /// The operand that an in-place operator changes.
  StringRef firstArgument() const { return arguments.empty() ? "self" : arguments.front().name; }

  Tensor fail(const Twine &message, const Twine &remedy = "") {
    return model.fail(message, remedy);
  }
  bool failed() const { return model.failed(); }

  nn::ModelBuilder &model;
  Scope &scope;

private:
  struct Argument {
    StringRef name;
    const Json *value;
    bool wasRead = false;
  };

  const Json *find(StringRef name);
  const Json &require(StringRef name);
  void mistyped(StringRef name, StringRef expected);
  Tensor read(StringRef valueName);
  int64_t checkInteger(StringRef name, Number number);
  template <typename T>
  T valueOr(Result<T> result, T harmless);

  SmallVector<Argument, 8> arguments;
  SmallVector<StringRef, 2> results;
  /// Under autocast, the type of a float result.
  Type autocastType;
  bool widens = false, narrows = false;
};

} // namespace kerf::pt2

#endif // KERF_LIB_IMPORT_PT2_NODE_H
