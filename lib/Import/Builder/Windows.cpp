// Sliding windows, and the convolutions and pools that are made of them.

#include "kerf/Import/Windows.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Products.h"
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
  bool inside =
      window.padBefore == 0 && (*count - 1) * window.stride + spanOf(window) <= x.size(dim);
  if (inside && window.size == 1)
    return unflatten(slice(x, dim, 0, *count, window.stride), dim, {*count, 1});
  if (inside && window.dilation == 1 && (window.size == window.stride || *count == 1))
    return unflatten(slice(x, dim, 0, *count * window.size), dim, {*count, window.size});
  return take(x, dim, windowIndices(x.builder(), *count, window));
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
  StringRef outer = StringRef("zyx").take_back(windows.size());
  StringRef inner = StringRef("ijk").take_front(windows.size());
  Tensor patches = x;
  std::string space;
  for (size_t index = 0; index < windows.size(); ++index) {
    Window window = windows[index];
    window.size = weight.size(index + 2);
    patches = slidingWindows(patches, 2 + 2 * index, window);
    space += {outer[index], inner[index]};
  }
  if (groups == 1)
    return einsum(formatv("bc{0},oc{1}->bo{2}", space, inner, outer).str(), {patches, weight});
  Tensor grouped =
      einsum(formatv("bgc{0},goc{1}->bgo{2}", space, inner, outer).str(),
             {unflatten(patches, 1, {groups, -1}), unflatten(weight, 0, {groups, -1})});
  return flatten(grouped, 1, 2);
}

Tensor transposedConvolution(const Tensor &x, const Tensor &weight, ArrayRef<Window> windows,
                             int64_t groups) {
  if (!checkConvolution(x, weight, windows.size(), groups))
    return {};
  // The same as a plain convolution of the input, spread out with zeros, with the mirrored kernel.
  Tensor input = x;
  Tensor kernel = flatten(transpose(unflatten(weight, 0, {groups, -1}), 1, 2), 0, 1);
  SmallVector<Window, 3> plain;
  for (Window window : windows) {
    int64_t dim = 2 + std::ssize(plain);
    window.size = weight.size(dim);
    if (!checkWindow(x, window))
      return {};
    input = spread(input, dim, window.stride);
    kernel = flip(kernel, dim);
    plain.push_back({.dilation = window.dilation,
                     .padBefore = spanOf(window) - 1 - window.padBefore,
                     .padAfter = spanOf(window) - window.stride - window.padAfter});
  }
  return convolution(input, kernel, plain, groups);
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
