// What an expert does between its layers: activation(min(gate, limit)) * (clamp(up, ±limit) +
// shift).

#ifndef KERF_RUNTIME_GATING_H
#define KERF_RUNTIME_GATING_H

#include "kerf/Support/HostDevice.h"

#include <cmath>
#include <string_view>

namespace kerf::rt {

/// Swish is x * sigmoid(slope * x).
enum class Activation { Swish, Gelu, GeluTanh, Relu, ReluSquared };

/// The word in the program's JSON. It is empty for a number past the last case.
constexpr std::string_view keywordOf(Activation activation) {
  constexpr std::string_view words[] = {"swish", "gelu", "gelu_tanh", "relu", "relu_squared"};
  return activation <= Activation::ReluSquared ? words[int(activation)] : std::string_view();
}

struct Gating {
  Activation activation = Activation::Swish;
  double slope = 1;
  double limit = 0; ///< 0 stands for none.
  double shift = 0;

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    f("activation", x.activation)("slope", x.slope)("limit", x.limit)("shift", x.shift);
  }
};

struct Gated {
  float value, byGate, byUp; ///< And its derivatives.
};

/// A `Gating` as a kernel computes it. An expert with no up layer passes 0 for `up`.
class Gate {
public:
  /// Swish and the tanh form of GELU are both x * sigmoid(linear * x + cubic * x^3).
  static constexpr float geluLinear = 1.5957691216F, geluCubic = 0.044715F * geluLinear;

  Gate(const Gating &gating, bool hasUp)
      : activation(gating.activation),
        linear(activation == Activation::GeluTanh ? geluLinear : float(gating.slope)),
        cubic(activation == Activation::GeluTanh ? geluCubic : 0),
        limit(gating.limit > 0 ? float(gating.limit) : INFINITY),
        shift(hasUp ? float(gating.shift) : 1) {}

  KERF_HOST_DEVICE bool usesSigmoid() const {
    return activation == Activation::Swish || activation == Activation::GeluTanh;
  }
  /// The number of which `apply` needs the sigmoid.
  KERF_HOST_DEVICE float exponent(float gate) const {
    const float x = gate > limit ? limit : gate;
    return x * (linear + cubic * x * x);
  }

  template <bool UsesSigmoid>
  KERF_HOST_DEVICE Gated apply(float gate, float up, float sigmoid) const {
    const float x = gate > limit ? limit : gate, positive = x < 0 ? 0 : x;
    float y = positive, slope = x > 0 ? 1 : 0;
    if constexpr (UsesSigmoid) {
      y = x * sigmoid;
      slope = sigmoid + y * (1 - sigmoid) * (linear + 3 * cubic * x * x);
    } else if (activation == Activation::Gelu) {
      const float below = 0.5F * erfcf(-0.70710678F * x);
      y = x * below;
      slope = below + x * 0.39894228F * expf(-0.5F * x * x);
    } else if (activation == Activation::ReluSquared) {
      y = positive * positive;
      slope = 2 * positive;
    }
    const float factor = (up > limit ? limit : up < -limit ? -limit : up) + shift;
    return {y * factor, gate > limit ? 0 : slope * factor, fabsf(up) > limit ? 0 : y};
  }

  KERF_HOST_DEVICE Gated operator()(float gate, float up) const {
    return usesSigmoid() ? apply<true>(gate, up, 1 / (1 + expf(-exponent(gate))))
                         : apply<false>(gate, up, 0);
  }

private:
  Activation activation;
  float linear, cubic, limit, shift;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_GATING_H
