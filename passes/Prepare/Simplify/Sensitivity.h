// Where rounding to 16 bits does harm that no cast in the model warns of: an importer has written
// one of PyTorch's ops out, or the export has lost the cast.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_SENSITIVITY_H
#define KERF_PASSES_PREPARE_SIMPLIFY_SENSITIVITY_H

#include "kerf/Dialect/Model.h"

namespace kerf {

class Sensitivity {
public:
  explicit Sensitivity(func::FuncOp model);

  /// Whether `op` computes what is ranked, such as a router's scores, or an angle.
  bool isMagnified(Operation *op) const { return magnified.contains(op); }
  /// Whether `value` depends on no input and no weight.
  bool isTable(Value value) const { return !varying.contains(value); }
  /// Whether `mask` holds numbers from a buffer or from positions, as ALiBi does, that the model
  /// has not cast. Any other mask only hides keys, and rounds well.
  bool isGraded(Value mask) const { return graded.contains(mask); }

private:
  void followForward(func::FuncOp model);
  void followBack(func::FuncOp model);

  DenseSet<Operation *> magnified;
  DenseSet<Value> varying, graded;
};

/// Whether `op` is the sum inside a mean, a variance or a log-softmax, which PyTorch keeps in f32.
bool isStatistic(Operation *op);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_SENSITIVITY_H
