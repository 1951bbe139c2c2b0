// Works out small tensors at import. ONNX passes shapes as tensors, so in
//
//   Reshape(x, Concat(Gather(Shape(x), [0]), [-1]))
//
// the second operand must be known. It is built like any other tensor, and the kerf ops behind it
// are interpreted on demand. So no ONNX operator is written twice, once to build and once to fold.

#ifndef KERF_LIB_IMPORT_ONNX_EVALUATOR_H
#define KERF_LIB_IMPORT_ONNX_EVALUATOR_H

#include "kerf/Formats/Onnx/OnnxFile.h"
#include "kerf/Import/ModelBuilder.h"

#include <deque>

namespace kerf::onnx {

/// In row-major order.
using Elements = std::vector<nn::Number>;

class Evaluator {
public:
  static constexpr int64_t maxElements = 1 << 16;

  /// `argument` holds this tensor, which has data.
  void bind(Value argument, const rt::OnnxTensor &stored) { arguments[argument] = &stored; }

  /// Null if `x` depends on an input, is large, or is past the limit on the work for one model.
  const Elements *evaluate(const nn::Tensor &x);
  /// The same, but also null if `x` depends on a weight, which another file may replace at run
  /// time.
  const Elements *literal(const nn::Tensor &x);

private:
  static constexpr int64_t maxWork = 40'000'000;

  struct Entry {
    std::optional<Elements> elements;
    bool readsWeights = false;
  };

  const Entry &find(Value root);
  Entry compute(Value value);
  bool spend(int64_t work) { return (workLeft -= work) >= 0; }

  DenseMap<Value, const rt::OnnxTensor *> arguments;
  DenseMap<Value, const Entry *> known;
  std::deque<Entry> entries;
  int64_t workLeft = maxWork;
};

/// An element of a tensor that has data.
nn::Number elementOf(const rt::OnnxTensor &tensor, int64_t index);

} // namespace kerf::onnx

#endif // KERF_LIB_IMPORT_ONNX_EVALUATOR_H
