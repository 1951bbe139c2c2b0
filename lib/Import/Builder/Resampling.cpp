// Interpolation, as a weighted sum of a few gathers.

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Windows.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::nn {

/// Keys' cubic kernel with PyTorch's parameter, at a distance of at most 1 or between 1 and 2.
static Tensor cubicWeight(const Tensor &distance, bool isNear) {
  constexpr double a = -0.75;
  if (isNear)
    return (distance * (a + 2) - (a + 3)) * distance * distance + 1;
  return ((distance * a - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

namespace {

/// One of the inputs that each output is a weighted sum of.
struct Tap {
  Tensor place;
  Tensor weight;
};

/// Where the outputs along one dimension lie among the inputs.
class Sampler {
public:
  Sampler(const Tensor &x, int64_t dim, int64_t size, std::optional<double> scale)
      : x(x), dim(dim), from(x.size(dim)), size(size),
        ratio(scale && *scale > 0 ? 1 / *scale : static_cast<double>(from) / size) {}

  bool check() const {
    if (x.axis(dim) && size >= 1 && from >= 1)
      return true;
    x.fail(llvm::formatv("dimension {0} of {1} cannot be resized to {2}", dim, x.str(), size));
    return false;
  }

  /// An f64 holds the products exactly, so each `convert` is one of PyTorch's roundings.
  Tensor nearest(bool exact, bool channelsLastKernel) const {
    const Type f32 = x.builder().f32(), f64 = x.builder().f64();
    const Type real = x.element().isF64() && !channelsLastKernel ? f64 : f32;
    Tensor target = convert(x.builder().arange(size), f64);
    Tensor source =
        (exact ? target + 0.5 : target) * (real == f64 ? ratio : static_cast<float>(ratio));
    if (exact && !channelsLastKernel)
      source = convert(convert(source - 0.5, real), f64) + 0.5;
    return take(x, dim, placeAt(convert(source, f32)));
  }

  /// The coordinates and the weights are of type `real`.
  SmallVector<Tap, 4> taps(bool isCubic, bool alignCorners, Type real) const {
    Tensor target = convert(x.builder().arange(size), real);
    Tensor source = (target + 0.5) * ratio - 0.5;
    if (alignCorners)
      source = target * (size > 1 ? static_cast<double>(from - 1) / (size - 1) : 0.0);
    Tensor left = apply(Function::Floor, {source}), fraction = source - left;
    SmallVector<Tap, 4> found;
    for (int tap = isCubic ? -1 : 0; tap <= (isCubic ? 2 : 1); ++tap) {
      Tensor distance = tap > 0 ? tap - fraction : fraction - tap;
      found.push_back({placeAt(left + tap),
                       isCubic ? cubicWeight(distance, tap == 0 || tap == 1) : 1 - distance});
    }
    return found;
  }

  Tensor sum(const Tensor &table, ArrayRef<Tap> terms) const {
    Shape aligned(x.rank() - x.axis(dim).value_or(0), 1);
    aligned[0] = size;
    std::optional<Tensor> total;
    for (const Tap &tap : terms) {
      Tensor term = take(table, dim, tap.place) * reshape(tap.weight, aligned);
      total = total ? *total + term : term;
    }
    return total.value_or(Tensor());
  }

private:
  Tensor placeAt(const Tensor &coordinate) const {
    return clamp(convert(coordinate, x.builder().i64()), 0, from - 1);
  }

  Tensor x;
  int64_t dim, from, size;
  double ratio;
};

} // namespace

Tensor resampleNearest(const Tensor &x, int64_t dim, int64_t size, const NearestOptions &options) {
  const bool ignoresScale = options.channelsLastKernel && !options.exact &&
                            (size == x.size(dim) || size == 2 * x.size(dim));
  const Sampler sampler(x, dim, size, ignoresScale ? std::nullopt : options.scale);
  return sampler.check() ? sampler.nearest(options.exact, options.channelsLastKernel) : Tensor();
}

Tensor resample(const Tensor &x, int64_t dim, int64_t size, Interpolation mode, bool alignCorners,
                std::optional<double> scale) {
  const Sampler sampler(x, dim, size, scale);
  if (!sampler.check())
    return {};
  // Only in this mode does PyTorch copy a dimension that keeps its size, whatever the scale.
  if (mode == Interpolation::Linear && size == x.size(dim))
    return x;
  Tensor wide = widen(x);
  SmallVector<Tap, 4> taps =
      sampler.taps(mode == Interpolation::Cubic, alignCorners, wide.element());
  return convert(sampler.sum(wide, taps), x.element());
}

Tensor resampleBytes(const Tensor &x, int64_t dim, int64_t size, Interpolation mode,
                     bool alignCorners, std::optional<double> scale) {
  const Sampler sampler(x, dim, size, scale);
  if (!sampler.check())
    return {};
  if (size == x.size(dim))
    return x;
  ModelBuilder &model = x.builder();
  SmallVector<Tap, 4> taps = sampler.taps(mode == Interpolation::Cubic, alignCorners, model.f64());

  // At an edge several taps read one input, and their weights are summed before they are rounded.
  Tensor largest = amax(taps[0].weight, 0);
  for (auto [tap, next] : llvm::zip(taps, llvm::drop_begin(taps))) {
    Tensor isSame = equal(tap.place, next.place);
    next.weight = next.weight + where(isSame, tap.weight, 0);
    tap.weight = where(isSame, 0, tap.weight);
    largest = maximum(largest, amax(next.weight, 0));
  }
  // The weights have as many bits after the point as fit an int16. The largest is from 0.5 to 2.
  Tensor one = where(largest * 0x1p15 + 0.5 < 0x1p15, 1 << 15, 1 << 14);
  for (Tap &tap : taps) {
    Tensor scaled = tap.weight * one;
    tap.weight = convert(where(scaled < 0, scaled - 0.5, scaled + 0.5), model.i64());
  }
  Tensor total = sampler.sum(x, taps) + apply(Function::Div, {one, 2});
  return convert(clamp(apply(Function::Div, {total, one}), 0, UINT8_MAX), x.element());
}

} // namespace kerf::nn
