// Sampling at a grid, as a weighted sum of one gather for each neighbour. The batch is a dimension
// that a gather's table and indices share, so it can be split. An image must be whole.

#include "kerf/Import/GridSampling.h"

#include "Taps.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Shaping.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::nn {

static Tensor lastAt(const Tensor &x, int64_t index) {
  return unflatten(slice(x, -1, index, 1), -1, {});
}

/// Moves a coordinate in pixels to the one whose value the padding has there.
static Tensor padded(Tensor coordinate, int64_t size, const GridOptions &options) {
  if (options.padding == GridOptions::Zeros)
    return coordinate;
  if (options.padding == GridOptions::Reflection && size > 1) {
    const double mirror = options.alignCorners ? 0 : -0.5, span = size - 1 - 2 * mirror;
    const Tensor phase =
        apply(Function::Rem, {apply(Function::Abs, {coordinate - mirror}), 2 * span});
    coordinate = where(phase > span, 2 * span - phase, phase) + mirror;
  }
  // A NaN becomes 0, and as in PyTorch the border itself has no slope.
  return where(coordinate > 0, minimum(coordinate, size - 1), 0);
}

/// The taps along a dimension of `size`, for coordinates from -1 to 1.
static SmallVector<Tap, 4> tapsAt(const Tensor &given, int64_t size, const GridOptions &options) {
  ModelBuilder &model = given.builder();
  const Tensor pixels =
      options.alignCorners ? (given + 1) * ((size - 1) / 2.0) : (given + 1) * (size / 2.0) - 0.5;
  SmallVector<Tap, 4> taps;
  if (options.mode == GridOptions::Nearest)
    taps.push_back({apply(Function::Round, {padded(pixels, size, options)}),
                    model.full(given.shape(), 1, given.element())});
  else if (options.mode == GridOptions::Linear)
    taps = tapsAround(padded(pixels, size, options), /*isCubic=*/false);
  else
    taps = tapsAround(pixels, /*isCubic=*/true);
  for (Tap &tap : taps) {
    const Tensor place =
        options.mode == GridOptions::Cubic ? padded(tap.place, size, options) : tap.place;
    // An index of -1 reads zero. No integer may be made of an infinite coordinate.
    tap.place = convert(where((place >= 0) & (place < size), place, -1), model.i64());
    // Only in a volume does PyTorch skip such a tap, whose weight may be NaN.
    const bool isVolume = given.rank() == 4;
    tap.weight = unsqueeze(isVolume ? where(tap.place < 0, 0, tap.weight) : tap.weight, 1);
  }
  return taps;
}

/// Sums over the taps of the dimensions that remain. `places` has an index for each earlier one.
static Tensor sumOverTaps(const Tensor &x, ArrayRef<SmallVector<Tap, 4>> remaining,
                          SmallVector<Value, 3> places, const Shape &shape) {
  if (remaining.empty())
    return x.builder().emit(shape, x.element(), [&](TensorBuilder &ops) {
      return ops.gather(places.size() == 2 ? "bchw,bij,bij->bcij" : "bcdhw,bijk,bijk,bijk->bcijk",
                        x.value(), places);
    });
  std::optional<Tensor> total;
  places.emplace_back();
  for (const Tap &tap : remaining.front()) {
    places.back() = tap.place.value();
    const Tensor term = sumOverTaps(x, remaining.drop_front(), places, shape) * tap.weight;
    total = total ? *total + term : term;
  }
  return *total;
}

Tensor sampleGrid(const Tensor &x, const Tensor &grid, const GridOptions &options) {
  const int64_t count = x.rank() - 2;
  if (count < 2 || count > 3 || grid.rank() != x.rank() || grid.size(0) != x.size(0) ||
      grid.size(-1) != count || !x.isFloat() || !grid.isFloat() || x.isEmpty())
    return x.fail(x.str() + " cannot be sampled at the grid " + grid.str());
  SmallVector<SmallVector<Tap, 4>, 3> taps;
  for (int64_t dim : llvm::seq(count)) {
    const Tensor coordinates = lastAt(grid, count - 1 - dim);
    if (!coordinates)
      return {};
    taps.push_back(tapsAt(coordinates, x.size(2 + dim), options));
  }
  Shape shape(ArrayRef(grid.shape()).drop_back());
  shape.insert(shape.begin() + 1, x.size(1));
  return sumOverTaps(x, taps, {}, shape);
}

Tensor affineGrid(const Tensor &theta, ArrayRef<int64_t> sizes, bool alignCorners) {
  const int64_t count = std::ssize(sizes);
  if (!theta.isFloat() || theta.shape() != Shape{theta.size(0), count, count + 1})
    return theta.fail(
        llvm::formatv("{0} does not hold affine maps of {1} coordinates", theta.str(), count));
  Shape perExample(count + 2, 1);
  perExample.front() = theta.size(0);
  perExample.back() = count;
  Tensor grid = reshape(lastAt(theta, count), perExample);
  for (auto [index, size] : llvm::enumerate(llvm::reverse(sizes))) {
    Shape along(index + 2, 1);
    along[0] = size;
    const Tensor pixel = convert(theta.builder().iota(along, 0), theta.element());
    const Tensor coordinate =
        (pixel * 2 - (size - 1)) / (alignCorners && size > 1 ? size - 1 : size);
    grid = grid + coordinate * reshape(lastAt(theta, index), perExample);
  }
  return grid;
}

} // namespace kerf::nn
