// Routed experts and their gradients, against a loop over each token's choices. A GPU takes 16-bit
// floats to its tensor cores if the width and the hidden size are multiples of 8.

#include "Files.h"
#include "RunAlone.h"

#include <cmath>
#include <map>

namespace kerf::rt {
namespace {

struct Case {
  DType dtype = DType::F32;
  int64_t tokens = 11, choices = 2, experts = 3, width = 16, hidden = 8;
  int64_t roundRows = 0; ///< 0 stands for a single round.
  Gating gating = {};
  bool hasUp = true, hasBiases = false, transposed = false, keeps = false, isFrozen = false;
  std::vector<int64_t> routes = {}; ///< The entries choose these in turn, or else at random.
};

double activate(const Gating &gating, double x) {
  switch (gating.activation) {
  case Activation::Swish:
    return x / (1 + std::exp(-gating.slope * x));
  case Activation::Gelu:
    return x * (1 + std::erf(x / std::sqrt(2))) / 2;
  case Activation::GeluTanh:
    return x * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2;
  case Activation::Relu:
    return std::max(x, 0.0);
  case Activation::ReluSquared:
    return x * std::max(x, 0.0);
  }
  return NAN;
}

class Mixture {
public:
  explicit Mixture(const Case &given)
      : c(given), op{{c.tokens, c.choices, c.experts, c.width, c.hidden,
                      c.roundRows > 0 ? c.roundRows : c.tokens * c.choices},
                     c.dtype,
                     c.gating,
                     c.transposed} {
    op.layers = addLayers();
    op.input = add(c.tokens * c.width);
    op.shares = add(op.entries());
    op.out = add(c.tokens * c.width);
    op.chosen = arena.add(DType::I64, op.entries());
    for (int64_t i = 0; i < op.entries(); ++i)
      arena.set(DType::I64, op.chosen, i,
                c.routes.empty() ? std::fmod(chosen(i) + 32, c.experts)
                                 : double(c.routes[i % c.routes.size()]));
    op.scratch = arena.add(DType::U8, op.partsOfScratch(c.dtype).end);
    if (c.keeps)
      op.kept = arena.add(DType::U8, op.innerLayers() * op.innerBytes(c.dtype));
    grads = {add(c.tokens * c.width), add(op.entries()), addLayers()};
    inputGrad = add(c.tokens * c.width);
  }

  void expectRight() {
    for (int64_t entry = 0; entry < op.entries(); ++entry)
      if (const double expert = chosen(entry); expert >= 0 && expert < double(c.experts))
        addEntry(entry, int64_t(expert));
    ASSERT_EQ(errorOf(runAlone({op}, arena)), "");
    expectNear("the output", op.out);

    // The gradient may rely on nothing that the forward pass left in the scratch.
    std::fill_n(&arena.bytes[op.scratch], op.partsOfScratch(c.dtype).end, char(0xff));
    op.out = inputGrad;
    op.gradients = grads;
    if (c.isFrozen)
      op.gradients->layers.clear();
    ASSERT_EQ(errorOf(runAlone({op}, arena)), "");
    expectNear("the input's gradient", inputGrad);
    expectNear("the shares' gradient", grads.sharesGrad);
    for (const ExpertLayer &layer : op.gradients->layers) {
      expectNear("a weight's gradient", layer.weight);
      if (layer.bias)
        expectNear("a bias's gradient", *layer.bias);
    }
  }

private:
  using Vector = std::vector<double>;

  int64_t add(int64_t count) {
    const int64_t offset = arena.add(c.dtype, count);
    for (int64_t i = 0; i < count; ++i)
      given[offset].push_back(arena.get(c.dtype, offset, i) / 2);
    for (int64_t i = 0; i < count; ++i)
      arena.set(c.dtype, offset, i, given[offset][i]);
    sums[offset].resize(count);
    return offset;
  }

  std::vector<ExpertLayer> addLayers() {
    std::vector<ExpertLayer> layers(c.hasUp ? 3 : 2);
    for (ExpertLayer &layer : layers) {
      layer.weight = add(c.experts * c.width * c.hidden);
      if (c.hasBiases)
        layer.bias = add(c.experts * (&layer == &layers.back() ? c.width : c.hidden));
    }
    return layers;
  }

  double chosen(int64_t entry) const { return arena.get(DType::I64, op.chosen, entry); }

  int64_t place(int64_t expert, int64_t in, int64_t ins, int64_t out, int64_t outs) const {
    return expert * ins * outs + (c.transposed ? in * outs + out : out * ins + in);
  }

  Vector forward(size_t layer, int64_t expert, const Vector &x, int64_t outs) const {
    const auto &[weight, bias] = op.layers[layer];
    const Vector &matrices = given.at(weight);
    Vector y(outs);
    for (int64_t out = 0; out < outs; ++out) {
      y[out] = bias ? given.at(*bias)[expert * outs + out] : 0;
      for (int64_t in = 0; in < std::ssize(x); ++in)
        y[out] += x[in] * matrices[place(expert, in, std::ssize(x), out, outs)];
    }
    return y;
  }

  /// Adds to the layer's gradients, and to the input's at `xGrad`.
  void backward(size_t layer, int64_t expert, const Vector &x, const Vector &yGrad, double *xGrad) {
    const auto &[weight, bias] = grads.layers[layer];
    const Vector &matrices = given[op.layers[layer].weight];
    Vector &matrixGrads = sums[weight];
    for (int64_t out = 0; out < std::ssize(yGrad); ++out) {
      if (bias)
        sums[*bias][expert * std::ssize(yGrad) + out] += yGrad[out];
      for (int64_t in = 0; in < std::ssize(x); ++in) {
        const int64_t at = place(expert, in, std::ssize(x), out, std::ssize(yGrad));
        matrixGrads[at] += x[in] * yGrad[out];
        xGrad[in] += matrices[at] * yGrad[out];
      }
    }
  }

  double gated(double gate, double up) const {
    const double limit = c.gating.limit > 0 ? c.gating.limit : INFINITY;
    return activate(c.gating, std::min(gate, limit)) *
           (c.hasUp ? std::clamp(up, -limit, limit) + c.gating.shift : 1);
  }

  void addEntry(int64_t entry, int64_t expert) {
    const int64_t row = entry / c.choices * c.width;
    const size_t down = op.layers.size() - 1;
    const double share = given[op.shares][entry];
    const Vector x(given[op.input].begin() + row, given[op.input].begin() + row + c.width);
    Vector gate = forward(0, expert, x, c.hidden), up = forward(down - 1, expert, x, c.hidden);
    Vector hidden(c.hidden), hiddenGrad(c.hidden), yGrad(c.width);
    for (int64_t i = 0; i < c.hidden; ++i)
      hidden[i] = gated(gate[i], up[i]);
    const Vector y = forward(down, expert, hidden, c.width);
    for (int64_t i = 0; i < c.width; ++i) {
      const double outGrad = given[grads.outGrad][row + i];
      sums[op.out][row + i] += share * y[i];
      sums[grads.sharesGrad][entry] += outGrad * y[i];
      yGrad[i] = share * outGrad;
    }
    backward(down, expert, hidden, yGrad, hiddenGrad.data());

    // Differences from the left, so that ReLU has no slope at 0.
    constexpr double step = 1e-7;
    Vector gateGrad(c.hidden), upGrad(c.hidden);
    for (int64_t i = 0; i < c.hidden; ++i) {
      gateGrad[i] = hiddenGrad[i] * (hidden[i] - gated(gate[i] - step, up[i])) / step;
      upGrad[i] = hiddenGrad[i] * (hidden[i] - gated(gate[i], up[i] - step)) / step;
    }
    backward(0, expert, x, gateGrad, &sums[inputGrad][row]);
    if (c.hasUp)
      backward(1, expert, x, upGrad, &sums[inputGrad][row]);
  }

  void expectNear(const char *name, int64_t offset) const {
    const Vector &expected = sums.at(offset);
    double largest = 0;
    for (double value : expected)
      largest = std::max(largest, std::abs(value));
    const double error = c.dtype == DType::BF16 ? 2e-2 : c.dtype == DType::F16 ? 3e-3 : 1e-5;
    for (int64_t i = 0; i < std::ssize(expected); ++i)
      ASSERT_NEAR(arena.get(c.dtype, offset, i), expected[i], error * largest)
          << "element " << i << " of " << name << ", in " << dtypeName(c.dtype) << " with "
          << keywordOf(c.gating.activation) << ", " << c.width << " by " << c.hidden;
  }

  Case c;
  Arena arena;
  Experts op;
  ExpertGradients grads{};
  int64_t inputGrad = 0;
  std::map<int64_t, Vector> given, sums; ///< By a buffer's offset.
};

void check(Case c) {
  for (DType dtype : {DType::F32, DType::BF16}) {
    c.dtype = dtype;
    Mixture(c).expectRight();
  }
}

TEST(ExpertsTest, TakesF16) {
  Mixture({.dtype = DType::F16, .hasBiases = true}).expectRight();
  Mixture({.dtype = DType::F16, .width = 5, .hidden = 3}).expectRight();
}

TEST(ExpertsTest, TakesEachActivation) {
  using enum Activation;
  for (Activation activation : {Swish, Gelu, GeluTanh, Relu, ReluSquared})
    check({.gating = {activation}});
}

// No rounding to 16 bits crosses this limit, and no product equals it.
TEST(ExpertsTest, ClampsAndShifts) {
  check({.gating = {.slope = 1.702, .limit = 1.00390625 + 1e-6, .shift = 1}, .hasBiases = true});
}

TEST(ExpertsTest, NeedsNoUpLayer) {
  check({.gating = {Activation::Gelu}, .hasUp = false});
  check({.gating = {.shift = 3}, .hasUp = false, .hasBiases = true, .keeps = true});
}

TEST(ExpertsTest, TakesTransposedMatrices) { check({.hasBiases = true, .transposed = true}); }

TEST(ExpertsTest, TakesSizesOfAnyAlignment) {
  check({.tokens = 1, .choices = 1, .experts = 1, .width = 1, .hidden = 1});
  for (bool transposed : {false, true})
    check({.width = 19, .hidden = 35, .hasBiases = true, .transposed = transposed});
}

TEST(ExpertsTest, CrossesTiles) {
  check({.tokens = 140, .choices = 1, .experts = 1, .width = 136, .hidden = 8});
  check({.tokens = 5, .experts = 2, .width = 72, .hidden = 136, .transposed = true});
}

TEST(ExpertsTest, TakesOneToken) {
  for (bool transposed : {false, true})
    check({.tokens = 1, .width = 136, .hidden = 72, .hasBiases = true, .transposed = transposed});
}

TEST(ExpertsTest, TakesMoreRowsThanTheCpuStreams) {
  for (bool transposed : {false, true})
    check({.tokens = 70, .choices = 1, .experts = 1, .hasBiases = true, .transposed = transposed});
}

TEST(ExpertsTest, SortsManyEntriesAmongManyExperts) {
  check({.tokens = 90, .choices = 3, .experts = 9, .width = 8});
  check({.experts = 300, .width = 1, .hidden = 1, .routes = {299, 0, 257, 31}});
}

TEST(ExpertsTest, AnExpertWithNoTokensGetsZeros) {
  check({.experts = 5, .hasBiases = true, .routes = {3, 1, 1}});
}

TEST(ExpertsTest, AChoiceOutsideTheRangeAddsNothing) {
  check({.hasBiases = true, .routes = {0, -1, 3, -5, 2, (int64_t{1} << 32) + 1, 1}});
  check({.roundRows = 9, .hasBiases = true, .keeps = true, .routes = {-1, 3}});
}

TEST(ExpertsTest, ACrowdedExpertTakesSeveralRounds) {
  for (bool keeps : {false, true}) {
    check({.roundRows = 9, .hasBiases = true, .keeps = keeps, .routes = {1}});
    check({.roundRows = 8, .hasBiases = true, .keeps = keeps, .routes = {2, 0, 7, 1, 2}});
  }
}

TEST(ExpertsTest, ReadsTheProductsThatItKept) { check({.keeps = true}); }

TEST(ExpertsTest, FrozenLayersStillPassGradientsOn) {
  check({.roundRows = 12, .hasBiases = true, .isFrozen = true});
}

} // namespace
} // namespace kerf::rt
