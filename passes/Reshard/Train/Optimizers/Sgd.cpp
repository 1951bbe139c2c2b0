// Gradient descent with momentum. The decay is added to the gradient.

#include "kerf/Passes/Optimizer.h"

namespace kerf {

Status stepWithSgd(UpdateBuilder &u, ArrayRef<Trained> all) {
  using enum Function;
  TensorBuilder &b = u.b;
  Value rate = u.setting("lr"), momentum = u.setting("momentum or 0");
  Value decay = u.setting("weight_decay or 0");
  for (const Trained &trained : all) {
    Value value = trained.weight.value(), gradient = u.clipped(trained);
    if (trained.decays)
      gradient = b.apply(Add, {gradient, u.with(Mul, value, decay)});
    Value old = u.addState(trained.weight, "momentum_buffer");
    Value velocity =
        u.replace(trained.weight, old, b.apply(Add, {u.with(Mul, old, momentum), gradient}));
    u.replace(trained.weight, value, b.apply(Sub, {value, u.with(Mul, velocity, rate)}));
  }
  return {};
}

} // namespace kerf
