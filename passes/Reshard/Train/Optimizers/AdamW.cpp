// The host works out the corrections for bias. Each weight's update becomes one kernel.

#include "kerf/Passes/Optimizer.h"

namespace kerf {

Status stepWithAdamW(UpdateBuilder &u, ArrayRef<Trained> all) {
  using enum Function;
  TensorBuilder &b = u.b;
  auto times = [&](Value input, StringRef name) { return u.with(Mul, input, u.setting(name)); };
  for (const Trained &trained : all) {
    const NamedTensor weight = trained.weight;
    Value value = weight.value(), gradient = u.clipped(trained);
    Value first = u.average(weight, "exp_avg", gradient, "1 - beta1");
    Value second = u.average(weight, "exp_avg_sq", b.apply(Mul, {gradient, gradient}), "1 - beta2");
    Value root = times(b.apply(Sqrt, second), "1 / (1 - beta2 ^ step) ^ 0.5");
    root = u.with(Add, root, u.setting("eps"));
    Value step = times(b.apply(Div, {first, root}), "lr / (1 - beta1 ^ step)");
    Value kept = trained.decays ? times(value, "1 - lr * (weight_decay or 0.01)") : value;
    u.replace(weight, value, b.apply(Sub, {kept, step}));
  }
  return {};
}

} // namespace kerf
