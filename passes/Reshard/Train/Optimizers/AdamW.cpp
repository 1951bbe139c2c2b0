// The host works out the corrections for bias. Each weight's update becomes one kernel.

#include "Optimizer.h"

namespace kerf {

Status stepWithAdamW(UpdateBuilder &u, ArrayRef<Trained> all) {
  using enum Function;
  namespace setting = rt::setting;
  TensorBuilder &b = u.b;
  auto times = [&](Value input, StringRef name) { return u.with(Mul, input, u.setting(name)); };
  for (const Trained &trained : all) {
    const NamedTensor weight = trained.weight;
    Value value = weight.value(), gradient = u.clipped(trained);
    Value first =
        u.average(weight, "exp_avg", gradient, [&] { return u.setting(setting::firstRate); });
    Value second = u.average(weight, "exp_avg_sq", b.apply(Mul, {gradient, gradient}),
                             [&] { return u.setting(setting::secondRate); });
    Value root = times(b.apply(Sqrt, second), setting::secondScale);
    root = u.with(Add, root, u.setting(setting::eps));
    Value step = times(b.apply(Div, {first, root}), setting::stepSize);
    u.replace(weight, value,
              b.apply(Sub, {trained.decays ? times(value, setting::keep) : value, step}));
  }
  return {};
}

} // namespace kerf
