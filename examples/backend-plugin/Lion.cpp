// Lion (Chen and others, 2023) steps by the sign of a blend of the gradient and its average.

#include "kerf/Backend/Backend.h"
#include "kerf/Passes/Optimizer.h"

using namespace kerf;

static Status stepWithLion(UpdateBuilder &u, ArrayRef<Trained> all) {
  using enum Function;
  TensorBuilder &b = u.b;
  auto times = [&](Value input, StringRef name) { return u.with(Mul, input, u.setting(name)); };
  for (const Trained &own : all) {
    Value weight = own.weight.value(), gradient = u.clipped(own);
    Value average = u.addState(own.weight, "lion_average");
    Value gap = b.apply(Sub, {gradient, average});
    Value blend = b.apply(Add, {average, times(gap, "1 - beta1")});
    auto holds = [&](Function test) {
      return b.cast(b.apply(test, blend, 0), elementTypeOf(blend));
    };
    Value step = times(b.apply(Sub, {holds(Gt), holds(Lt)}), "lr");
    Value kept = own.decays ? times(weight, "1 - lr * (weight_decay or 0)") : weight;
    u.replace(own.weight, weight, b.apply(Sub, {kept, step}));
    u.replace(own.weight, average, b.apply(Add, {average, times(gap, "1 - beta2")}));
  }
  return {};
}

void kerfRegisterBackends(BackendRegistry &) { addOptimizer("lion", stepWithLion); }
