// Interpolation, as a weighted sum of a few gathers.

#include "Taps.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Windows.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace kerf::nn {

/// Keys' cubic kernel with the parameter `a`, at a distance of at most 1 or between 1 and 2.
static Tensor cubicWeight(const Tensor &distance, bool isNear, double a) {
  if (isNear)
    return (distance * (a + 2) - (a + 3)) * distance * distance + 1;
  return ((distance * a - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

SmallVector<Tap, 4> tapsAround(const Tensor &coordinate, bool isCubic) {
  Tensor left = apply(Function::Floor, {coordinate}), fraction = coordinate - left;
  SmallVector<Tap, 4> found;
  for (int tap = isCubic ? -1 : 0; tap <= (isCubic ? 2 : 1); ++tap) {
    Tensor distance = tap > 0 ? tap - fraction : fraction - tap;
    found.push_back(
        {left + tap, isCubic ? cubicWeight(distance, tap == 0 || tap == 1, -0.75) : 1 - distance});
  }
  return found;
}

/// The filters of Pillow, which PyTorch's antialiasing follows.
static Tensor antialiasingWeight(const Tensor &distance, bool isCubic) {
  if (!isCubic)
    return relu(1 - distance);
  return where(distance < 1, cubicWeight(distance, true, -0.5),
               where(distance < 2, cubicWeight(distance, false, -0.5), 0));
}

namespace {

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
  SmallVector<Tap, 4> taps(Interpolation mode, bool alignCorners, Type real) const {
    using enum Interpolation;
    Tensor target = convert(x.builder().arange(size), real);
    const double step = !alignCorners ? ratio
                        : size > 1    ? static_cast<double>(from - 1) / (size - 1)
                                      : 0;
    if (mode == AntialiasedLinear || mode == AntialiasedCubic)
      return {filterTaps((target + 0.5) * step, step, mode == AntialiasedCubic)};
    SmallVector<Tap, 4> found =
        tapsAround(alignCorners ? target * step : (target + 0.5) * step - 0.5, mode == Cubic);
    for (Tap &tap : found)
      tap.place = placeAt(tap.place);
    return found;
  }

  /// A term with two dimensions holds several taps for each output.
  Tensor sum(const Tensor &table, ArrayRef<Tap> terms) const {
    const int64_t axis = x.axis(dim).value_or(0);
    std::optional<Tensor> total;
    for (const Tap &tap : terms) {
      Shape aligned = tap.weight.shape();
      aligned.append(x.rank() - axis - 1, 1);
      Tensor term = take(table, dim, tap.place) * reshape(tap.weight, aligned);
      if (tap.place.rank() == 2)
        term = nn::sum(term, axis + 1);
      total = total ? *total + term : term;
    }
    return total.value_or(Tensor());
  }

private:
  /// All the inputs under the filter at each centre, as [size, taps]. Their weights sum to 1.
  Tap filterTaps(const Tensor &centres, double step, bool isCubic) const {
    const double stretch = step > 1 ? step : 1, reach = stretch * (isCubic ? 2 : 1);
    const int64_t count = std::min(from, Number(2 * std::ceil(reach) + 1).integer());
    const Tensor centre = unsqueeze(centres, 1);
    const Tensor place =
        relu(apply(Function::Floor, {centre - reach + 0.5})) + x.builder().arange(count);
    const Tensor isRead = place < minimum(apply(Function::Floor, {centre + reach + 0.5}), from);
    const Tensor distance = apply(Function::Abs, {(place - centre + 0.5) / stretch});
    const Tensor weight = where(isRead, antialiasingWeight(distance, isCubic), 0);
    const Tensor total = nn::sum(weight, 1, /*keep=*/true);
    return {convert(where(isRead, place, -1), x.builder().i64()),
            weight / where(equal(total, 0), 1, total)};
  }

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
  // In every other mode PyTorch copies a dimension that keeps its size, whatever the scale.
  if (mode != Interpolation::Cubic && size == x.size(dim))
    return x;
  Tensor wide = widen(x);
  SmallVector<Tap, 4> taps = sampler.taps(mode, alignCorners, wide.element());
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
  SmallVector<Tap, 4> taps = sampler.taps(mode, alignCorners, model.f64());

  // At an edge several taps read one input, and their weights are summed before they are rounded.
  Tensor largest = amax(taps[0].weight, taps[0].weight.allDims());
  for (auto [tap, next] : llvm::zip(taps, llvm::drop_begin(taps))) {
    Tensor isSame = equal(tap.place, next.place);
    next.weight = next.weight + where(isSame, tap.weight, 0);
    tap.weight = where(isSame, 0, tap.weight);
    largest = maximum(largest, amax(next.weight, 0));
  }
  // The weights have as many bits after the point as fit an int16, and at most 22.
  Tensor units = apply(Function::Shl, {1, model.arange(23)});
  Tensor one = amax(where(largest * units + 0.5 < 0x1p15, units, 1), 0);
  for (Tap &tap : taps) {
    Tensor scaled = tap.weight * one;
    tap.weight = convert(where(scaled < 0, scaled - 0.5, scaled + 0.5), model.i64());
  }
  Tensor total = sampler.sum(x, taps) + apply(Function::Div, {one, 2});
  return convert(clamp(apply(Function::Div, {total, one}), 0, UINT8_MAX), x.element());
}

} // namespace kerf::nn
