// What an optimizer is given, and how it writes a step. Each is one function that emits plain IR.

#ifndef KERF_PASSES_RESHARD_TRAIN_OPTIMIZERS_OPTIMIZER_H
#define KERF_PASSES_RESHARD_TRAIN_OPTIMIZERS_OPTIMIZER_H

#include "Signature.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Runtime/Program.h"

namespace kerf {

struct Trained {
  NamedTensor weight; ///< All of a tensor of the model's file, or a part of one.
  Value gradient;     ///< Before clipping.
  bool decays = true;
};

class UpdateBuilder {
public:
  explicit UpdateBuilder(func::FuncOp model);

  /// An f32 scalar of `rt::setting`. One that the user has not given is `usual`.
  Value setting(StringRef name);
  Value setting(StringRef name, double usual);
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
  /// `argument`, which is `like` or its state, has the value `next` in the next step.
  Value replace(NamedTensor like, Value argument, Value next);
  /// Moves a state by `rate` of the way to `sample`, and returns its new value.
  Value average(NamedTensor weight, StringRef kind, Value sample, function_ref<Value()> rate);

  const LayoutTable layouts;
  OpBuilder builder;
  TensorBuilder b;
  SignatureExtender signature;
  Value clipScale;

private:
  DenseMap<StringRef, Value> settings;
};

/// Each replaces every weight of `all`, as its namesake in torch.optim does.
Status stepWithAdamW(UpdateBuilder &u, ArrayRef<Trained> all);
Status stepWithSgd(UpdateBuilder &u, ArrayRef<Trained> all);
Status stepWithMuon(UpdateBuilder &u, ArrayRef<Trained> all);

} // namespace kerf

#endif // KERF_PASSES_RESHARD_TRAIN_OPTIMIZERS_OPTIMIZER_H
