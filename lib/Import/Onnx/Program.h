// What the import of one model shares, and the values that its graphs name.

#ifndef KERF_LIB_IMPORT_ONNX_PROGRAM_H
#define KERF_LIB_IMPORT_ONNX_PROGRAM_H

#include "Evaluator.h"
#include "Initializers.h"

namespace kerf::onnx {

using nn::Shape;
using nn::Tensor;
using Sequence = std::vector<Tensor>;

/// A stored tensor is built when it is first read, because that use tells what it is. A sequence
/// exists only during the import. The default is an optional operand that is left out.
using Datum =
    std::variant<std::monostate, Tensor, const rt::OnnxTensor *, std::shared_ptr<const Sequence>>;

class Program {
public:
  Program(nn::ModelBuilder &model, const Outline &outline)
      : model(model), outline(outline), initializers(outline) {}

  /// `isFactor` says that it is an operand of a product, and so probably a weight.
  Tensor tensorOf(const Datum &datum, bool isFactor = false);
  /// False for a stored tensor that nothing reads, or that only gives an operator its options.
  bool computesWith(const rt::OnnxTensor &stored) const { return built.contains(&stored); }
  /// A tensor with these elements, written into the IR.
  Tensor constant(ArrayRef<int64_t> shape, ArrayRef<nn::Number> elements, Type element);
  /// The type with this number in TensorProto.DataType. A uint8 is held in an i16.
  Type elementType(int64_t number);
  /// Functions and loops repeat nodes, so the file's size does not bound the work. Fails the model
  /// once they add up to more than the largest graph.
  void charge(int64_t bytes);

  nn::ModelBuilder &model;
  const Outline &outline;
  const Initializers initializers;
  Evaluator evaluator;
  int64_t nodesLeft = limits::nodes;

private:
  Tensor build(const rt::OnnxTensor &stored, bool isFactor);
  std::optional<Tensor> asPattern(const rt::OnnxTensor &stored, Type element);
  std::optional<Tensor> asRamp(const rt::OnnxTensor &stored, ArrayRef<int64_t> shape, int64_t start,
                               int64_t stride, Type element);

  DenseMap<const rt::OnnxTensor *, Tensor> built;
  int64_t bytesLeft = limits::graphBytes;
  /// Of the work that may go into searching stored tensors for a pattern.
  int64_t scansLeft = 100'000'000;
};

} // namespace kerf::onnx

#endif // KERF_LIB_IMPORT_ONNX_PROGRAM_H
