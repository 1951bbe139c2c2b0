// The builder that all importers share. A model is written as it would be in PyTorch:
//
//   nn::ModelBuilder model(context);
//   nn::Tensor x = model.input("x", {8, 32}, f32);
//   nn::Tensor weight = model.parameter("fc.weight", {64, 32}, f32);
//   model.setModulePath("fc");
//   model.output("y", nn::gelu(nn::linear(x, weight) * 0.5));
//   return model.finish();
//
// Every function in namespace nn checks its arguments. The first failure is kept in the builder and
// gives an invalid tensor, and an invalid operand gives an invalid result, so callers need to check
// only once, at the end.

#ifndef KERF_IMPORT_MODELBUILDER_H
#define KERF_IMPORT_MODELBUILDER_H

#include "kerf/Dialect/TensorBuilder.h"
#include "kerf/Import/Limits.h"
#include "kerf/Support/Result.h"

#include <concepts>

namespace kerf::nn {

class ModelBuilder;
using Shape = SmallVector<int64_t, 6>;

/// `a * b`, or a number of that sign just past `limits::elements`.
int64_t boundedProduct(int64_t a, int64_t b);
int64_t boundedProduct(ArrayRef<int64_t> factors);

/// The dimensions from `first` up to `end`, which is left out.
Shape dimRange(int64_t first, int64_t end);

/// A Python scalar.
class Number {
public:
  enum class Kind { Bool, Integer, Real };

  Number(bool value) : category(Kind::Bool), whole(value), approximate(value) {}
  template <std::signed_integral Integer>
  Number(Integer value) : category(Kind::Integer), whole(value), approximate(value) {}
  Number(double value);

  Kind kind() const { return category; }
  /// Truncated and saturated.
  int64_t integer() const { return whole; }
  double real() const { return approximate; }

private:
  Kind category;
  int64_t whole;
  double approximate;
};

/// A tensor of the model being built. One with no elements has a shape and a type but no value, so
/// it never reaches the IR.
class Tensor {
public:
  /// The invalid tensor.
  Tensor() = default;
  explicit operator bool() const { return owner != nullptr; }

  const Shape &shape() const { return sizes; }
  int64_t rank() const { return sizes.size(); }
  /// A negative `dim` counts from the end. A dimension that does not exist has size 1.
  int64_t size(int64_t dim) const;
  Shape allDims() const { return dimRange(0, rank()); }
  int64_t numElements() const { return boundedProduct(sizes); }
  bool isEmpty() const { return !definition; }

  Type element() const { return type; }
  bool isFloat() const { return isa_and_present<FloatType>(type); }
  bool isBool() const { return type && type.isInteger(1); }

  Value value() const { return definition; }
  /// The tensor must be valid.
  ModelBuilder &builder() const { return *owner; }

  /// `dim` counted from the front, or a failure if the tensor, with `added` more dimensions, lacks
  /// it or is invalid.
  std::optional<int64_t> axis(int64_t dim, int64_t added = 0) const;
  /// The same for several distinct dimensions, in ascending order. A scalar accepts 0 and -1.
  std::optional<Shape> axes(ArrayRef<int64_t> dims) const;

  /// Records a failure in this tensor's builder.
  Tensor fail(const Twine &message) const;
  /// "8x16xf32"
  std::string str() const;

private:
  friend class ModelBuilder;
  ModelBuilder *owner = nullptr;
  Value definition;
  Shape sizes;
  Type type;
};

/// Builds a module that holds `@main`, or adds ops to a function that exists.
class ModelBuilder {
public:
  explicit ModelBuilder(MLIRContext &context);
  /// For a pass: builds before `op`, at its location. It has no inputs, outputs or `finish`.
  explicit ModelBuilder(Operation *op);
  ModelBuilder(const ModelBuilder &) = delete;
  ModelBuilder &operator=(const ModelBuilder &) = delete;

  Tensor input(StringRef name, ArrayRef<int64_t> shape, Type element);
  /// Parameters with the same non-empty `storage` are tied.
  Tensor parameter(StringRef name, ArrayRef<int64_t> shape, Type element, StringRef storage = "");
  Tensor buffer(StringRef name, ArrayRef<int64_t> shape, Type element, StringRef storage = "");
  void output(StringRef name, const Tensor &tensor);
  void setWeightsFile(StringRef path);
  /// Locates the ops that follow. The root module's path is "".
  void setModulePath(StringRef path);

  /// Builds before `op` from now on, at its location.
  void moveTo(Operation *op);
  /// A value that is in the function already.
  Tensor wrap(Value value);

  Tensor full(ArrayRef<int64_t> shape, Number number, Type element);
  /// Each element's index along `dim`, as i64.
  Tensor iota(ArrayRef<int64_t> shape, int64_t dim);
  Tensor arange(int64_t count) { return iota({count}, 0); }

  /// The only way to create an op. Calls `create`, which must return a value of this shape and
  /// type, unless the builder has failed, a limit is passed or the result has no elements.
  Tensor emit(ArrayRef<int64_t> shape, Type element, function_ref<Value(TensorBuilder &)> create);

  /// Keeps the first failure.
  Tensor fail(const Twine &message, const Twine &remedy = "", ErrorCode code = {});
  bool failed() const { return problem.has_value(); }
  const Error &error() const { return *problem; }

  /// Drops unused ops and returns the verified module. The builder cannot be used afterwards.
  Result<OwningOpRef<ModuleOp>> finish();

  Type boolean() { return ops.getI1Type(); }
  Type i64() { return ops.getI64Type(); }
  Type f32() { return ops.getF32Type(); }
  Type f64() { return ops.getF64Type(); }
  MLIRContext &context() { return *ops.getContext(); }

private:
  Tensor argument(StringRef role, StringRef name, ArrayRef<int64_t> shape, Type element,
                  StringRef storage, bool isBuffer);

  OpBuilder ops;
  Location location;
  OwningOpRef<ModuleOp> module;
  func::FuncOp main;
  SmallVector<DictionaryAttr> argumentAttrs, resultAttrs;
  SmallVector<Value> results;
  /// The argument and result names in use, each with its role.
  DenseSet<std::pair<Attribute, Attribute>> names;
  int64_t emitted = 0;
  std::optional<Error> problem;
};

} // namespace kerf::nn

#endif // KERF_IMPORT_MODELBUILDER_H
