// Sliding windows, the pools that are made of them, and PyTorch's convolutions.

#include "kerf/Import/Windows.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Shaping.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::nn {

using llvm::formatv;

static int64_t spanOf(const Window &window) {
  return boundedProduct(window.size - 1, window.dilation) + 1;
}

static bool checkWindow(const Tensor &x, const Window &window) {
  auto within = [](int64_t value, int64_t low) {
    return value >= low && value <= limits::elements;
  };
  if (within(window.size, 1) && within(window.stride, 1) && within(window.dilation, 1) &&
      within(window.padBefore, -limits::elements) && within(window.padAfter, -limits::elements))
    return bool(x);
  x.fail(formatv("a window of size {0}, stride {1}, dilation {2} and padding {3} is not valid",
                 window.size, window.stride, window.dilation, window.padBefore));
  return false;
}

/// How many windows fit along `dim`.
static std::optional<int64_t> countWindows(const Tensor &x, int64_t dim, const Window &window) {
  if (!x.axis(dim) || !checkWindow(x, window))
    return std::nullopt;
  int64_t room = x.size(dim) + window.padBefore + window.padAfter - spanOf(window);
  if (window.ceilMode)
    room += window.stride - 1;
  if (room < 0) {
    x.fail(formatv("a window that spans {0} does not fit dimension {1} of {2}", spanOf(window), dim,
                   x.str()));
    return std::nullopt;
  }
  int64_t last = room / window.stride;
  return window.ceilMode && last * window.stride >= x.size(dim) + window.padBefore ? last
                                                                                   : last + 1;
}

/// The index that each place of each window reads.
static Tensor windowIndices(ModelBuilder &model, int64_t count, const Window &window) {
  Shape shape{count, window.size};
  Tensor start = model.iota(shape, 0) * window.stride - window.padBefore;
  return start + model.iota(shape, 1) * window.dilation;
}

Tensor slidingWindows(const Tensor &x, int64_t dim, const Window &window) {
  std::optional<int64_t> count = countWindows(x, dim, window);
  if (!count)
    return {};
  const int64_t axis = *x.axis(dim);
  const bool isWhole = window.padBefore == 0 && window.dilation == 1 &&
                       (window.size == 1 ? window.stride == 1 && *count == x.size(dim)
                                         : *count == 1 && window.size == x.size(dim));
  if (isWhole)
    return unflatten(x, axis, {*count, window.size});
  Shape shape = x.shape();
  shape[axis] = *count;
  shape.insert(shape.begin() + axis + 1, window.size);
  if (x.isEmpty())
    return x.builder().full(shape, 0, x.element());
  return x.builder().emit(shape, x.element(), [&](TensorBuilder &b) -> Value {
    return UnfoldOp::create(b.builder, b.location, RankedTensorType::get(shape, x.element()),
                            x.value(), axis, window.stride, window.dilation, window.padBefore);
  });
}

static ConvolutionSpec channelsFirst(int64_t spatial, int64_t groups) {
  const ConvolutionDims dims{0, 1, dimRange(2, 2 + spatial)};
  return {.input = dims, .kernel = dims, .output = dims, .featureGroups = groups};
}

static bool checkConvolution(const Tensor &x, const Tensor &weight, size_t spatial,
                             int64_t groups) {
  if (spatial >= 1 && spatial <= 3 && x.rank() == spatial + 2 && weight.rank() == x.rank() &&
      groups > 0 && weight.size(0) % groups == 0)
    return true;
  x.fail(formatv("{0} cannot be convolved with {1} in {2} groups", x.str(), weight.str(), groups));
  return false;
}

Tensor convolution(const Tensor &x, const Tensor &weight, ArrayRef<Window> windows,
                   int64_t groups) {
  if (!checkConvolution(x, weight, windows.size(), groups))
    return {};
  if (boundedProduct(weight.size(1), groups) != x.size(1))
    return x.fail(formatv("{0} does not have the channels of {1} in {2} groups", x.str(),
                          weight.str(), groups));
  ConvolutionSpec spec = channelsFirst(windows.size(), groups);
  for (auto [dim, given] : llvm::zip_equal(spec.input.spatial, windows)) {
    Window window = given;
    window.size = weight.size(dim);
    if (!countWindows(x, dim, window))
      return {};
    spec.windows.push_back({window.stride, window.padBefore, window.padAfter, 1, window.dilation});
  }
  return generalConvolution(x, weight, spec);
}

Tensor transposedConvolution(const Tensor &x, const Tensor &weight, ArrayRef<Window> windows,
                             int64_t groups) {
  if (!checkConvolution(x, weight, windows.size(), groups))
    return {};
  // The same as a plain convolution of the input, spread out with zeros, with the mirrored kernel.
  ConvolutionSpec spec = channelsFirst(windows.size(), groups);
  for (auto [dim, given] : llvm::zip_equal(spec.input.spatial, windows)) {
    Window window = given;
    window.size = weight.size(dim);
    if (!checkWindow(x, window))
      return {};
    spec.windows.push_back({.padBefore = spanOf(window) - 1 - window.padBefore,
                            .padAfter = spanOf(window) - 1 - window.padAfter,
                            .inputDilation = window.stride,
                            .kernelDilation = window.dilation,
                            .reversed = true});
  }
  if (groups > 1)
    return generalConvolution(x, flatten(transpose(unflatten(weight, 0, {groups, -1}), 1, 2), 0, 1),
                              spec);
  std::swap(spec.kernel.batch, spec.kernel.feature);
  return generalConvolution(x, weight, spec);
}

Selection maxPool(const Tensor &x, ArrayRef<Window> windows) {
  // Starting with the last dimension makes a tie go to the first element in row-major order.
  Selection pooled{x};
  int64_t dim = x.rank(), stride = 1;
  for (const Window &window : llvm::reverse(windows)) {
    if (--dim < 0)
      return {x.fail(x.str() + " has too few dimensions to pool")};
    std::optional<int64_t> count = countWindows(pooled.values, dim, window);
    if (!count)
      return {};
    Tensor places = windowIndices(x.builder(), *count, window);
    Shape aligned = places.shape();
    aligned.append(x.rank() - dim - 1, 1);
    places = reshape(places, aligned);
    Tensor candidates = slidingWindows(pooled.values, dim, window);
    if (window.padBefore > 0 || window.padAfter > 0 || window.ceilMode)
      candidates = where((places >= 0) & (places < x.size(dim)), candidates, lowest(x.element()));

    Tensor offsets = places * stride;
    if (dim + 1 < x.rank())
      offsets = offsets + slidingWindows(pooled.indices, dim, window);
    Tensor best = extremum(candidates, dim + 1).indices;
    Tensor chosen = takeAlong(broadcastTo(offsets, candidates.shape()), dim + 1, best);
    pooled = {amax(candidates, dim + 1), unflatten(chosen, dim + 1, {})};
    stride = boundedProduct(stride, x.size(dim));
  }
  return pooled;
}

Tensor sumPool(const Tensor &x, ArrayRef<Window> windows) {
  if (std::ssize(windows) > x.rank())
    return x.fail(x.str() + " has too few dimensions to pool");
  Tensor total = x;
  int64_t dim = x.rank() - std::ssize(windows);
  for (const Window &window : windows) {
    total = sum(slidingWindows(total, dim, window), dim + 1);
    ++dim;
  }
  return total;
}

Tensor averagePool(const Tensor &x, ArrayRef<Window> windows, bool countPadding) {
  Tensor total = sumPool(x.isFloat() ? widen(x) : x, windows);
  if (!total)
    return {};
  Tensor counts = x.builder().full({}, 1, x.builder().i64());
  int64_t dim = x.rank() - std::ssize(windows);
  for (const Window &window : windows) {
    Tensor places = windowIndices(x.builder(), total.size(dim), window);
    Tensor counted = countPadding ? places < x.size(dim) + window.padAfter
                                  : (places >= 0) & (places < x.size(dim));
    counts = unsqueeze(counts, -1) * sum(counted, 1);
    ++dim;
  }
  return convert(apply(Function::Div, {total, counts}), x.element());
}

Tensor adaptiveAveragePool(const Tensor &x, int64_t dim, int64_t size) {
  std::optional<int64_t> axis = x.axis(dim);
  int64_t from = x.size(dim);
  if (!axis || size < 1 || from < 1 || boundedProduct(from, size) > limits::elements)
    return x.fail(formatv("dimension {0} of {1} cannot be pooled to size {2}", dim, x.str(), size));
  if (from % size == 0)
    return mean(unflatten(x, dim, {size, -1}), *axis + 1);

  // Output i averages the inputs from floor(i * from / size) to ceil((i + 1) * from / size).
  Shape shape{size, std::min(from, from / size + 2)};
  Tensor scaled = x.builder().iota(shape, 0) * from;
  Tensor places = apply(Function::Div, {scaled, size}) + x.builder().iota(shape, 1);
  Tensor counted = places * size < scaled + from;
  Tensor total = sum(take(widen(x), dim, where(counted, places, -1)), *axis + 1);
  Shape aligned(x.rank() - *axis, 1);
  aligned[0] = size;
  return convert(total / reshape(sum(counted, 1), aligned), x.element());
}

} // namespace kerf::nn
