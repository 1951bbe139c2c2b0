// Activation functions, softmax and dropout.

#include "OperatorTable.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Training.h"

#include <cmath>

namespace kerf::pt2 {

using namespace nn;
using enum Function;

Tensor softplus(const Tensor &x) {
  // Both terms take the same side at 0, where a logit often starts, so the slope there is a half.
  const Tensor isPositive = x > 0;
  return where(isPositive, x, 0) + apply(Log1p, {apply(Exp, {where(isPositive, -x, x)})});
}

static Tensor hardSigmoid(const Tensor &x) { return clamp(x + 3, 0, 6) / 6; }

static Tensor elu(const Tensor &x, double alpha, double scale, double inputScale) {
  return where(x > 0, x, apply(Expm1, {x * inputScale}) * alpha) * scale;
}

static Tensor softmaxOperand(Node &n) {
  Tensor x = n.withDType(n.self());
  return n.flag("half_to_float") ? widen(x) : x;
}

/// In evaluation mode the result is the operand itself, so a write to one changes the other.
static Results dropped(Node &n) {
  double rate = n.real("p");
  Drops when = n.flag("train", true) ? Drops::Always : Drops::Never;
  if (when == Drops::Always && rate != 0)
    return dropout(n.tensor(n.firstArgument()), rate, when);
  return n.view({[=](const Tensor &x) { return dropout(x, rate, when); },
                 [](const Tensor &, const Tensor &part) { return part; }},
                n.firstArgument());
}

static Variable *inactiveDropout(Node &n) {
  double rate = n.real("p");
  if (n.flag("train", true) && rate != 0)
    n.fail("this kind of dropout is implemented only where it is inactive",
           "call eval() on that module before torch.export.export");
  return n.variable(n.firstArgument());
}

void addActivationOperators(OperatorTable &table) {
  auto add = [&](StringRef names, Tensor (*function)(const Tensor &)) {
    table.addWide(names, [=](Node &n) { return function(n.self()); });
  };
  table.add("relu", [](Node &n) { return relu(n.self()); });
  table.add("relu6", [](Node &n) { return clamp(n.self(), 0, 6); });
  table.add("silu", [](Node &n) { return silu(n.self()); });
  add("hardsigmoid", hardSigmoid);
  add("hardswish", [](const Tensor &x) { return x * hardSigmoid(x); });
  add("mish", [](const Tensor &x) { return x * apply(Tanh, {softplus(x)}); });
  add("log_sigmoid", [](const Tensor &x) { return -softplus(-x); });
  add("selu", [](const Tensor &x) { return elu(x, 1.6732632423543772, 1.0507009873554805, 1); });

  table.add("gelu", [](Node &n) {
    return n.choice("approximate", {"none", "tanh"}) == "tanh" ? geluTanh(n.self())
                                                               : gelu(n.self());
  });
  table.add("hardtanh", [](Node &n) {
    return convert(clamp(n.self(), n.number("min_val", -1), n.number("max_val", 1)),
                   n.self().element());
  });
  table.add("leaky_relu", [](Node &n) {
    return where(n.self() > 0, n.self(), n.self() * n.real("negative_slope", 0.01));
  });
  table.addAutocast("prelu", [](Node &n) {
    Tensor x = n.self();
    Shape perChannel(std::max<int64_t>(x.rank() - 1, 1), 1);
    perChannel[0] = -1;
    return where(x > 0, x, x * reshape(n.tensor("weight"), x.rank() > 0 ? perChannel : Shape()));
  });
  table.addWide("elu", [](Node &n) {
    return elu(n.self(), n.real("alpha", 1), n.real("scale", 1), n.real("input_scale", 1));
  });
  table.addWide("celu", [](Node &n) {
    const double alpha = n.real("alpha", 1);
    return elu(n.self(), alpha, 1, 1 / alpha);
  });
  for (bool isSoft : {false, true})
    table.add(isSoft ? "softshrink" : "hardshrink", [=](Node &n) {
      const Tensor x = n.self();
      const double bound = n.real("lambd", 0.5);
      return where(apply(Abs, {x}) <= bound, 0, isSoft ? where(x > 0, x - bound, x + bound) : x);
    });
  table.addWide("softplus", [](Node &n) {
    double beta = n.real("beta", 1);
    Tensor scaled = n.self() * beta;
    return where(scaled > n.real("threshold", 20), n.self(), softplus(scaled) / beta);
  });
  table.add("threshold", [](Node &n) {
    return where(n.self() <= n.operandBeside("threshold", "self"), n.number("value"), n.self());
  });
  table.add("glu", [](Node &n) {
    Tensor x = n.self();
    int64_t dim = n.integer("dim", -1), size = x.size(dim), half = size / 2;
    return slice(x, dim, 0, half) * apply(Sigmoid, {slice(x, dim, half, size - half)});
  });

  table.add("softmax.int _softmax",
            [](Node &n) { return softmax(softmaxOperand(n), n.integer("dim")); });
  table.add("log_softmax.int _log_softmax",
            [](Node &n) { return logSoftmax(softmaxOperand(n), n.integer("dim")); });
  table.add("_safe_softmax", [](Node &n) {
    Tensor x = softmaxOperand(n);
    int64_t dim = n.integer("dim");
    return where(amax(notEqual(x, -HUGE_VAL), dim, /*keep=*/true), softmax(x, dim), 0);
  });

  table.add("dropout", dropped);
  table.add("feature_dropout alpha_dropout", inactiveDropout);
  table.add("native_dropout", [](Node &n) -> Results {
    Tensor x = n.tensor("input");
    Drops when = n.flag("train", true) ? Drops::Always : Drops::Never;
    double rate = n.real("p");
    Tensor factors = dropout(n.model.full(x.shape(), 1, x.element()), rate, when);
    return {x * factors, notEqual(factors, 0)};
  });
}

} // namespace kerf::pt2
