// Rotary position embedding, and the ways to stretch it over longer sequences. No checkpoint holds
// the frequencies, so the graph computes them, in f32 as transformers does.

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/HuggingFace/Layers.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Support/ErrorCode.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numbers>

namespace kerf::hf {
namespace {

constexpr double turn = 2 * std::numbers::pi;
constexpr int64_t maxHeadSize = 4096;

struct Frequencies {
  /// Radians per position, for each pair of a head's elements.
  Tensor values;
  /// Multiplies queries and keys.
  double gain = 1;
};

/// Each of transformers' rope types is the member of that name.
struct Rope {
  Tensor pairIndices() const { return nn::convert(builder.arange(headSize / 2), builder.f32()); }
  Tensor geometric(const nn::Operand &base) const {
    return 1.0 / nn::power(base, pairIndices() * 2 / headSize);
  }

  /// The length that the model had before it was stretched.
  double originalPositions() const {
    StringRef key = "original_max_position_embeddings";
    return config.positive(key, options.positive(key, trainedPositions));
  }
  double stretch() const {
    return options.positive("factor", trainedPositions / originalPositions());
  }

  /// One more than the largest given position of the whole batch.
  Tensor reach() const { return nn::convert(nn::amax(*given, {0, 1}) + 1, builder.f32()); }

  Frequencies plain() const { return {geometric(theta)}; }

  Frequencies linear() const { return {geometric(theta) / options.positive("factor")}; }

  Frequencies dynamic() const {
    double factor = options.positive("factor");
    double exponent = headSize / std::max(headSize - 2.0, 1.0);
    if (given) {
      Tensor excess = nn::maximum(reach() / trainedPositions, 1.0) * factor - (factor - 1);
      return {geometric(nn::power(excess, exponent) * theta)};
    }
    double excess = factor * std::max(positions / trainedPositions, 1.0) - (factor - 1);
    return {geometric(theta * std::pow(excess, exponent))};
  }

  Frequencies llama3() const {
    double low = options.positive("low_freq_factor"), high = options.positive("high_freq_factor");
    if (high < low)
      options.refuse("high_freq_factor", "must not be less than 'low_freq_factor'");
    Tensor unscaled = geometric(theta);
    Tensor turns = unscaled * (originalPositions() / turn);
    // With equal factors the ramp is a step.
    Tensor kept = high == low ? nn::convert(turns > low, builder.f32())
                              : nn::clamp((turns - low) / (high - low), 0, 1);
    return {blend(unscaled, kept, options.positive("factor"))};
  }

  Frequencies yarn() const {
    // transformers takes a zero here for a missing value.
    auto nonZero = [&](StringRef key, double fallback) {
      double value = options.optionalReal(key).value_or(0);
      return value == 0 ? fallback : value;
    };
    auto pairThatMakes = [&](double turns) {
      return headSize * std::log(originalPositions() / (turns * turn)) / (2 * std::log(theta));
    };
    double first = pairThatMakes(nonZero("beta_fast", 32));
    double last = pairThatMakes(nonZero("beta_slow", 1));
    if (options.flag("truncate", true)) {
      first = std::floor(first);
      last = std::ceil(last);
    }
    first = std::max(first, 0.0);
    last = std::min(last, headSize - 1.0);
    Tensor ramp = nn::clamp((pairIndices() - first) / (first == last ? 0.001 : last - first), 0, 1);

    auto magnitude = [&](double weight) { return yarnMagnitude(stretch(), weight); };
    double above = nonZero("mscale", 0), below = nonZero("mscale_all_dim", 0);
    double gain = above != 0 && below != 0 ? magnitude(above) / magnitude(below) : magnitude(1);
    Tensor kept = 1.0 - ramp;
    return {blend(geometric(theta), kept, stretch()), options.positive("attention_factor", gain)};
  }

  Frequencies longrope() const {
    auto read = [&](StringRef key) {
      SmallVector<Tensor> factors;
      for (double factor : options.positives(key, headSize / 2))
        factors.push_back(builder.full({1}, factor, builder.f32()));
      return nn::concat(factors, 0);
    };
    Tensor divisors =
        read(!given && positions > originalPositions() ? "long_factor" : "short_factor");
    if (given) {
      Tensor isLong = reach() > originalPositions();
      divisors = nn::where(isLong, read("long_factor"), divisors);
    }
    double gain =
        stretch() <= 1 ? 1 : std::sqrt(1 + std::log(stretch()) / std::log(originalPositions()));
    return {geometric(theta) / divisors, options.positive("attention_factor", gain)};
  }

  Frequencies proportional() const {
    Tensor rotates = pairIndices() < std::floor(rotatedShare * headSize / 2);
    return {nn::where(rotates, geometric(theta) / options.positive("factor", 1), 0.0)};
  }

  /// Slows each frequency by `factor`, apart from the share of it that is `kept`.
  static Tensor blend(const Tensor &frequencies, const Tensor &kept, double factor) {
    Tensor slowed = frequencies / factor;
    Tensor slowedPart = slowed * (1.0 - kept);
    return slowedPart + frequencies * kept;
  }

  nn::ModelBuilder &builder;
  const Config &config;
  const Config &options;
  int64_t positions, headSize;
  double trainedPositions, theta, rotatedShare;
  const std::optional<Tensor> &given;
};

constexpr std::pair<const char *, Frequencies (Rope::*)() const> ropeTypes[] = {
    {"default", &Rope::plain},
    {"linear", &Rope::linear},
    {"dynamic", &Rope::dynamic},
    {"llama3", &Rope::llama3},
    {"yarn", &Rope::yarn},
    {"longrope", &Rope::longrope},
    {"proportional", &Rope::proportional}};

Frequencies readFrequencies(Model &model, int64_t positions, int64_t headSize,
                            double trainedPositions, double defaultTheta,
                            const std::optional<Tensor> &given, const RopeSource &source) {
  const Config &config = model.config;
  Config options = source.options
                       ? *source.options
                       : config.child(config.spelling("rope_scaling", "rope_parameters"));
  for (StringRef layerType : {"full_attention", "sliding_attention"})
    if (options.has(layerType))
      options.refuse(layerType, "a rotation for each type of layer is not implemented");
  std::string type =
      options.choice(options.spelling("rope_type", "type"), "default",
                     llvm::to_vector_of<std::string>(llvm::make_first_range(ropeTypes)));
  if (options.has("factor") && !options.has("rope_type") && !options.has("type"))
    options.refuse("factor", "no 'rope_type' says what it scales", "add one, such as \"linear\"");

  // Older versions keep these two beside the options, and newer ones among them.
  auto holderOf = [&](StringRef key) -> const Config & {
    return options.has(key) ? options : config;
  };
  StringRef thetaKey = options.has("rope_theta") ? "rope_theta" : source.thetaKey,
            shareKey = "partial_rotary_factor";
  double theta = holderOf(thetaKey).positive(thetaKey, defaultTheta);
  double share = holderOf(shareKey).positive(shareKey, 1);
  if (theta <= 1)
    holderOf(thetaKey).refuse(thetaKey, "must be more than 1");
  if (share > 1 || (share < 1 && type != "proportional"))
    holderOf(shareKey).refuse(shareKey, "this architecture rotates the whole of each head",
                              "only the rope type 'proportional' takes a factor below 1");

  Rope rope{model.builder,    config, options, positions, headSize,
            trainedPositions, theta,  share,   given};
  if (model.decodes() && (type == "dynamic" || type == "longrope"))
    if (const double most = type == "dynamic" ? trainedPositions : rope.originalPositions();
        positions > most)
      model.builder.fail(llvm::formatv("the rope type '{0}' turns all keys differently once there "
                                       "are more than {1:F0}, which a cache cannot follow",
                                       type, most),
                         "use a smaller --seq-len", ErrorCode::SeqLenDoesNotFit);
  for (auto [name, compute] : ropeTypes)
    if (type == name)
      return (rope.*compute)();
  return {};
}

} // namespace

Rotary rotaryEmbedding(Model &model, StringRef name, int64_t positions, int64_t headSize,
                       int64_t trainedPositions, double defaultTheta,
                       const std::optional<Tensor> &given, const RopeSource &source) {
  nn::ModelBuilder &builder = model.builder;
  if (headSize < 2 || headSize > maxHeadSize || headSize % 2 != 0)
    return {builder.fail("the config gives heads of size " + Twine(headSize) +
                             ", but rotary embedding needs an even size from 2 to " +
                             Twine(maxHeadSize),
                         "check 'head_dim', 'hidden_size' and 'num_attention_heads'")};
  Module module(model, name);
  auto [frequencies, gain] =
      readFrequencies(model, positions, headSize, trainedPositions, defaultTheta, given, source);
  Tensor places =
      given ? nn::reshape(*given, {-1, 1, positions, 1}) : builder.iota({positions, 1}, 0);
  Tensor angles = nn::convert(places, builder.f32()) * frequencies;
  angles = nn::concat({angles, angles}, -1);
  return {nn::convert(nn::apply(Function::Cos, {angles}) * gain, model.element),
          nn::convert(nn::apply(Function::Sin, {angles}) * gain, model.element)};
}

Tensor Rotary::operator()(const Tensor &x) const {
  int64_t half = x.size(-1) / 2;
  Tensor straight = x * cos;
  Tensor turned = nn::concat({-nn::slice(x, -1, half, half), nn::slice(x, -1, 0, half)}, -1);
  return straight + turned * sin;
}

} // namespace kerf::hf
