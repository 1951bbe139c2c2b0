// An optimizer is one function that emits plain IR. This is gradient descent:
//
//   Status descend(UpdateBuilder &u, ArrayRef<Trained> all) {
//     for (const Trained &own : all) {
//       Value step = u.with(Function::Mul, u.clipped(own), u.setting("lr"));
//       u.replace(own.weight, own.weight.value(), u.b.apply(Function::Sub, {own.weight.value(),
//       step}));
//     }
//     return {};
//   }
//
// The ops work on whole tensors. They are partitioned, fused and checked like the model's own, and
// their state is saved with the weights.

#ifndef KERF_PASSES_OPTIMIZER_H
#define KERF_PASSES_OPTIMIZER_H

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

class SignatureExtender;

struct Trained {
  NamedTensor weight; ///< All of a tensor of the model's file, or a part of one.
  Value gradient;     ///< Before clipping.
  bool decays = true;
};

class UpdateBuilder {
public:
  explicit UpdateBuilder(func::FuncOp model);
  ~UpdateBuilder();

  /// An f32 scalar that the host works out before each step: see kerf/Runtime/Formula.h.
  Value setting(StringRef formula);
  /// `input` (function) `scalar`.
  Value with(Function function, Value input, Value scalar);
  Value clipped(const Trained &trained) { return with(Function::Mul, trained.gradient, clipScale); }

  /// Fixes the layout of the op that gives `value`, or of a new fence after it.
  Value place(Value value, const Layout &layout);
  Value fence(Value value, const Layout &layout) {
    return place(FenceOp::create(builder, b.location, value), layout);
  }

  /// A tensor like the weight, which starts as zeros and is saved as "KIND/WEIGHT".
  Value addState(NamedTensor weight, StringRef kind);
  /// `argument`, which is `like` or its state, has the value `next` in the next step. That must
  /// come from an elementwise op. A step whose scaled loss overflows replaces nothing.
  Value replace(NamedTensor like, Value argument, Value next);
  /// Moves a state by the setting `rate` of the way to `sample`, and returns its new value.
  Value average(NamedTensor weight, StringRef kind, Value sample, StringRef rate);
  /// `next`, or else `old` if the gradients' norm is not finite.
  Value ifFinite(Value next, Value old);

  const LayoutTable layouts;
  OpBuilder builder;
  TensorBuilder b;
  const std::unique_ptr<SignatureExtender> signature;
  Value norm, clipScale;

private:
  llvm::StringMap<Value> settings;
  bool scalesLoss = false;
};

/// Replaces every weight of `all`.
using OptimizerStep = Status (*)(UpdateBuilder &u, ArrayRef<Trained> all);

/// Each is as its namesake in torch.optim.
Status stepWithAdamW(UpdateBuilder &u, ArrayRef<Trained> all);
Status stepWithSgd(UpdateBuilder &u, ArrayRef<Trained> all);
Status stepWithMuon(UpdateBuilder &u, ArrayRef<Trained> all);

/// Makes `--optimizer name` known. False if another optimizer has that name, and
/// `findOptimizer` then refuses it.
bool addOptimizer(StringRef name, OptimizerStep step);
Result<OptimizerStep> findOptimizer(StringRef name);

} // namespace kerf

#endif // KERF_PASSES_OPTIMIZER_H
