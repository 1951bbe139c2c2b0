// transformers' activation functions, by the names that configs use.

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/HuggingFace/Layers.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Support/Formatting.h"

#include <numbers>

namespace kerf::hf {
namespace {

using enum Function;
using nn::apply;

Tensor sigmoid(const Tensor &x) { return apply(Sigmoid, {x}); }

/// Written so that it cannot overflow.
Tensor softplus(const Tensor &x) {
  Tensor tail = apply(Log1p, {apply(Exp, {-apply(Abs, {x})})});
  return nn::relu(x) + tail;
}

Tensor leaky(const Tensor &x, const nn::Operand &slope) {
  Tensor positive = x > 0;
  return nn::where(positive, x, x * slope);
}

Tensor laplace(const Tensor &x) {
  constexpr double mean = 0.707107, deviation = 0.282095; // NOLINT(modernize-use-std-numbers)
  return (apply(Erf, {(x - mean) / (deviation * std::numbers::sqrt2)}) + 1.0) * 0.5;
}

constexpr std::pair<const char *, Tensor (*)(const Tensor &)> functions[] = {
    {"gelu", nn::gelu},
    {"gelu_10", [](const Tensor &x) { return nn::clamp(nn::gelu(x), -10, 10); }},
    {"gelu_accurate", nn::geluTanh},
    {"gelu_fast", nn::geluTanh},
    {"gelu_new", nn::geluTanh},
    {"gelu_python", nn::gelu},
    {"gelu_python_tanh", nn::geluTanh},
    {"gelu_pytorch_tanh", nn::geluTanh},
    {"hardswish", [](const Tensor &x) { return x * nn::clamp(x + 3, 0, 6) / 6; }},
    {"laplace", laplace},
    {"leaky_relu", [](const Tensor &x) { return leaky(x, 0.01); }},
    {"linear", [](const Tensor &x) { return x; }},
    {"mish", [](const Tensor &x) { return x * apply(Tanh, {softplus(x)}); }},
    {"quick_gelu", [](const Tensor &x) { return x * sigmoid(x * 1.702); }},
    {"relu", nn::relu},
    {"relu2", [](const Tensor &x) { return nn::power(nn::relu(x), 2); }},
    {"relu6", [](const Tensor &x) { return nn::clamp(x, 0, 6); }},
    {"sigmoid", sigmoid},
    {"silu", nn::silu},
    {"sqrtsoftplus", [](const Tensor &x) { return apply(Sqrt, {softplus(x)}); }},
    {"swish", nn::silu},
    {"tanh", [](const Tensor &x) { return apply(Tanh, {x}); }}};

/// The same function as the routed experts have it, if they do.
std::optional<rt::Gating> gatingNamed(StringRef function) {
  if (function == "quick_gelu")
    return rt::Gating{.slope = 1.702};
  if (function == "relu2")
    return rt::Gating{rt::Activation::ReluSquared};
  const std::pair<Tensor (*)(const Tensor &), rt::Activation> routed[] = {
      {nn::silu, rt::Activation::Swish},
      {nn::gelu, rt::Activation::Gelu},
      {nn::geluTanh, rt::Activation::GeluTanh},
      {nn::relu, rt::Activation::Relu}};
  for (auto [known, compute] : functions)
    for (auto [same, activation] : routed)
      if (function == known && compute == same)
        return rt::Gating{activation};
  return std::nullopt;
}

} // namespace

std::string readActivation(const Config &config, StringRef key, StringRef fallback) {
  auto names = llvm::to_vector_of<std::string>(llvm::make_first_range(functions));
  names.emplace_back("prelu");
  return config.choice(key, fallback, names);
}

Tensor activation(Model &model, StringRef name, const Tensor &x, StringRef function) {
  Module module(model, name);
  if (function == "prelu") {
    model.startAs({.weight = "weight", .mean = 0.25});
    return leaky(x, model.parameter("weight", {1}));
  }
  for (auto [known, compute] : functions)
    if (function == known)
      return compute(x);
  return model.builder.fail("the activation function " + quote(function) + " is not implemented");
}

Tensor gatedExperts(Model &model, StringRef name, const Tensor &x, const nn::Selection &routes,
                    int64_t experts, int64_t hidden, StringRef function) {
  Module module(model, name);
  Tensor inner = model.parameter("gate_up_proj", {experts, 2 * hidden, x.size(-1)});
  Tensor gate = nn::slice(inner, 1, 0, hidden), up = nn::slice(inner, 1, hidden, hidden);
  Tensor down = model.parameter("down_proj", {experts, x.size(-1), hidden});
  if (std::optional<rt::Gating> gating = gatingNamed(function))
    return nn::experts(x, routes.indices, routes.values, {gate, up, down}, *gating);

  emitWarning(UnknownLoc::get(&model.builder.context()))
      << "kerf's routed experts lack the activation " << quote(function)
      << ", so every expert computes every token";
  Tensor isChosen = nn::equal(nn::unsqueeze(routes.indices, -1), model.builder.arange(experts));
  Tensor shares = nn::sum(nn::where(isChosen, nn::unsqueeze(routes.values, -1), 0), -2);
  shares = nn::unsqueeze(nn::convert(shares, x.element()), -1);
  Tensor y = activation(model, "act_fn", nn::einsum("...d,efd->...ef", {x, gate}), function);
  y = y * nn::einsum("...d,efd->...ef", {x, up});
  // An expert that was not chosen may overflow, and zero times infinity is not zero.
  y = nn::where(nn::unsqueeze(nn::amax(isChosen, -2), -1), y, 0) * shares;
  return nn::einsum("...ef,edf->...d", {y, down});
}

} // namespace kerf::hf
