// Turns a stored tensor into an argument of the model, or into a part of its IR.

#include "Program.h"

#include "../ElementType.h"
#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Support/Formatting.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf::onnx {

using nn::Number;

/// Enough for the padding of a tensor of the highest rank.
constexpr int64_t longestLiteral = 2 * limits::rank;

Type Program::elementType(int64_t number) {
  Result<rt::DType> dtype = rt::onnxDType(number);
  if (!dtype.ok()) {
    model.fail(dtype.error().message, dtype.error().remedy);
    return model.f32();
  }
  return toElementType(*dtype, model.context());
}

void Program::charge(int64_t bytes) {
  bytesLeft -= bytes;
  if (bytesLeft < 0)
    model.fail("with its functions and loops written out, the graph is past the limit of " +
               formatBytes(limits::graphBytes));
}

Tensor Program::constant(ArrayRef<int64_t> shape, ArrayRef<Number> elements, Type element) {
  if (elements.size() <= 1)
    return model.full(shape, elements.empty() ? 0 : elements.front(), element);
  SmallVector<Tensor> parts;
  for (Number number : elements)
    if (!model.failed())
      parts.push_back(model.full({1}, number, element));
  return reshape(nn::concat(parts, 0), shape);
}

Tensor Program::tensorOf(const Datum &datum, bool isFactor) {
  if (const auto *tensor = std::get_if<Tensor>(&datum))
    return *tensor;
  const auto *stored = std::get_if<const rt::OnnxTensor *>(&datum);
  if (!stored)
    return model.fail(datum.index() == 0 ? "a tensor is missing" : "a sequence is not a tensor");
  if (auto found = built.find(*stored); found != built.end())
    return found->second;
  Tensor tensor = build(**stored, isFactor);
  return built[*stored] = tensor;
}

/// Whether `stored` holds only zeros and numbers that hide a key, and some of those.
static bool isMask(const rt::OnnxTensor &stored, int64_t count) {
  constexpr double hides = -9000;
  bool hidesAny = false;
  for (int64_t index = 0; stored.data.ok() && index < count; ++index) {
    const double number = elementOf(stored, index).real();
    if (number != 0 && !(number <= hides))
      return false;
    hidesAny |= number != 0;
  }
  return hidesAny;
}

/// `first + sum(steps[d] * index[d])`, if that is what every `stride`th element from `start` holds.
std::optional<Tensor> Program::asRamp(const rt::OnnxTensor &stored, ArrayRef<int64_t> shape,
                                      int64_t start, int64_t stride, Type element) {
  Number first = elementOf(stored, start);
  auto at = [&](int64_t index) { return elementOf(stored, start + index * stride); };
  auto rise = [&](Number x) { return static_cast<uint64_t>(x.integer()) - first.integer(); };
  SmallVector<int64_t> pitches = computeSuffixProduct(shape);
  SmallVector<uint64_t> steps;
  for (auto [size, pitch] : llvm::zip(shape, pitches))
    steps.push_back(element.isInteger(64) && size > 1 ? rise(at(pitch)) : 0);

  for (int64_t index : llvm::seq<int64_t>(1, nn::boundedProduct(shape))) {
    uint64_t expected = 0;
    for (auto [size, pitch, step] : llvm::zip(shape, pitches, steps))
      expected += step == 0 ? 0 : index / pitch % size * step;
    Number next = at(index);
    scansLeft -= std::ssize(shape);
    if (scansLeft < 0 ||
        (element.isInteger() ? rise(next) != expected : next.real() != first.real()))
      return std::nullopt;
  }
  Tensor ramp = model.full(shape, first, element);
  for (auto [dim, step] : llvm::enumerate(steps))
    if (step != 0)
      ramp = model.iota(shape, dim) * static_cast<int64_t>(step) + ramp;
  return ramp;
}

/// Exporters fold `arange` and `full`, and stacks of them, into stored tensors. As iotas and
/// splats, the passes can reason about them again: a mask that is indexed by batch and key stays
/// split.
std::optional<Tensor> Program::asPattern(const rt::OnnxTensor &stored, Type element) {
  ArrayRef<int64_t> shape = stored.shape;
  if (std::optional<Tensor> ramp = asRamp(stored, shape, 0, 1, element))
    return ramp;
  if (!element.isInteger(64) || shape.size() < 2 || shape.back() > limits::rank)
    return std::nullopt;
  SmallVector<Tensor> parts;
  for (int64_t part : llvm::seq(shape.back())) {
    std::optional<Tensor> ramp = asRamp(stored, shape.drop_back(), part, shape.back(), element);
    if (!ramp)
      return std::nullopt;
    parts.push_back(unsqueeze(*ramp, -1));
  }
  return nn::concat(parts, -1);
}

Tensor Program::build(const rt::OnnxTensor &stored, bool isFactor) {
  Type element = elementType(stored.typeNumber);
  if (model.failed())
    return {};
  StringRef name = stored.name;
  int64_t count = nn::boundedProduct(stored.shape);
  if (count == 0)
    return model.full(stored.shape, 0, element);

  if (const rt::OnnxTensor *original = initializers.transposedIn(stored))
    return transpose(tensorOf(original), 0, 1);

  Role role = initializers.roleOf(stored, isFactor);
  if (role == Role::Constant && stored.data.ok()) {
    if (std::optional<Tensor> pattern = asPattern(stored, element))
      return *pattern;
    if (count <= longestLiteral) {
      Elements elements;
      for (int64_t index : llvm::seq(count))
        elements.push_back(elementOf(stored, index));
      return constant(stored.shape, elements, element);
    }
  }

  Tensor argument = role == Role::Parameter ? model.parameter(name, stored.shape, element)
                                            : model.buffer(name, stored.shape, element);
  if (argument && stored.data.ok())
    evaluator.bind(argument.value(), stored);
  // The exporter has folded the mask's cast away, and without it attention would have to stay f32.
  return argument && isMask(stored, count) ? convertAsStated(argument, element) : argument;
}

} // namespace kerf::onnx
