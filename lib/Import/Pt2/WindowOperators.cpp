// Convolution, pooling and resampling.

#include "OperatorTable.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Windows.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::pt2 {

using namespace nn;
using llvm::formatv;

/// Always `count` integers. One stands for all, and none for the default.
static Shape perDim(Node &n, StringRef name, int64_t count, const Shape &fallback) {
  Shape values = n.integersOr(name, {});
  if (values.empty())
    values = fallback;
  if (values.size() != 1 && std::ssize(values) != count)
    n.fail(formatv("argument {0} does not have {1} elements", quote(name), count));
  values.resize(count, values.empty() ? 1 : values.front());
  return values;
}

/// `padding` is a list, or "same" or "valid".
static SmallVector<Window, 3> windowsOf(Node &n, const Shape &sizes, const Shape &defaultStride,
                                        bool namedPadding = false) {
  int64_t count = std::ssize(sizes);
  Shape stride = perDim(n, "stride", count, defaultStride);
  Shape dilation = perDim(n, "dilation", count, {1});
  Shape padding = namedPadding ? Shape(count, 0) : perDim(n, "padding", count, {0});
  bool same = namedPadding && n.choice("padding", {"valid", "same"}) == "same";
  bool ceilMode = n.flag("ceil_mode");
  SmallVector<Window, 3> windows;
  for (int64_t dim : llvm::seq(count)) {
    int64_t total = same ? boundedProduct(sizes[dim] - 1, dilation[dim]) : 2 * padding[dim];
    windows.push_back(
        {sizes[dim], stride[dim], dilation[dim], total / 2, total - total / 2, ceilMode});
  }
  return windows;
}

static Tensor convolve(Node &n, bool transposed, bool namedPadding) {
  n.narrowUnderAutocast();
  Tensor x = n.tensor("input"), weight = n.tensor("weight");
  if (weight.rank() < 3)
    return n.fail("weight " + weight.str() + " has no spatial dimension");
  Shape sizes(ArrayRef(weight.shape()).drop_front(2));
  SmallVector<Window, 3> windows = windowsOf(n, sizes, {1}, namedPadding);
  for (auto [window, extra] : llvm::zip(windows, perDim(n, "output_padding", sizes.size(), {0})))
    if (transposed)
      window.padAfter -= extra;

  bool isBatched = x.rank() == weight.rank();
  auto *function = transposed ? transposedConvolution : convolution;
  Tensor result =
      function(isBatched ? x : unsqueeze(x, 0), weight, windows, n.integer("groups", 1));
  if (std::optional<Tensor> bias = n.optionalTensor("bias")) {
    Shape perChannel(sizes.size() + 1, 1);
    perChannel[0] = result.size(1);
    result = result + reshape(*bias, perChannel);
  }
  return isBatched ? result : unflatten(result, 0, {});
}

static SmallVector<Window, 3> poolWindows(Node &n, int64_t count) {
  Shape sizes = perDim(n, "kernel_size", count, {});
  return windowsOf(n, sizes, sizes);
}

static Tensor averagePoolOf(Node &n, int64_t count) {
  SmallVector<Window, 3> windows = poolWindows(n, count);
  bool countPadding = n.flag("count_include_pad", true);
  if (n.has("divisor_override"))
    return apply(Function::Div, {sumPool(n.self(), windows), n.integer("divisor_override")});
  return averagePool(n.self(), windows, countPadding);
}

static Selection adaptiveMaxPoolOf(Node &n, int64_t count) {
  Tensor x = n.self();
  SmallVector<Window, 3> windows;
  int64_t dim = -count;
  for (int64_t size : perDim(n, "output_size", count, {})) {
    int64_t from = x.size(dim++);
    if (size < 1 || from % size != 0)
      return {n.fail(formatv("an output size of {0} does not divide the input's {1}", size, from))};
    windows.push_back({.size = from / size, .stride = from / size});
  }
  return maxPool(x, windows);
}

/// F.unfold: [..., c, h, w] becomes [..., c * kh * kw, windows].
static Tensor imageToColumns(Node &n) {
  SmallVector<Window, 3> windows = windowsOf(n, perDim(n, "kernel_size", 2, {}), {1});
  Tensor patches = slidingWindows(slidingWindows(n.self(), -2, windows[0]), -1, windows[1]);
  patches = moveDim(moveDim(patches, -3, -4), -1, -3);
  return flatten(flatten(patches, -5, -3), -2, -1);
}

namespace {

/// What `interpolate` makes of each spatial dimension.
struct Resizing {
  Shape sizes;
  SmallVector<std::optional<double>> scales;
};

} // namespace

static Resizing resizingOf(Node &n, int64_t count) {
  Tensor x = n.tensor(n.firstArgument());
  if (!n.has("scale_factors"))
    return {perDim(n, "output_size", count, {}), SmallVector<std::optional<double>>(count)};
  SmallVector<double> factors = n.reals("scale_factors");
  if (std::ssize(factors) != count)
    n.fail("there must be one scale factor for each dimension");
  factors.resize(count, 1);
  Resizing resizing;
  for (int64_t dim : llvm::seq(count)) {
    resizing.sizes.push_back(
        Number(static_cast<double>(x.size(dim - count)) * factors[dim]).integer());
    resizing.scales.push_back(factors[dim]);
  }
  return resizing;
}

static Tensor upsampleNearest(Node &n, int64_t count, bool exact) {
  constexpr int64_t smallImage = 128, fewChannels = 3;
  Tensor x = n.tensor(n.firstArgument());
  auto [sizes, scales] = resizingOf(n, count);
  Shape strides = n.strides(n.firstArgument());
  bool hasChannelsLast = strides.size() > 1 && strides[1] == 1 && x.size(1) > fewChannels;
  bool isSmall = count == 2 && sizes[1] > 0 && sizes[0] <= smallImage - sizes[1];
  for (int64_t dim : llvm::seq(count))
    x = resampleNearest(x, dim - count, sizes[dim],
                        {exact, count > 1 && (hasChannelsLast || isSmall), scales[dim]});
  return x;
}

static Tensor upsample(Node &n, int64_t count, Interpolation mode) {
  Tensor x = n.tensor(n.firstArgument());
  auto [sizes, scales] = resizingOf(n, count);
  bool alignCorners = n.flag("align_corners");
  auto *function = n.recorded().type.isByte() ? resampleBytes : resample;
  // Bytes are rounded after each dimension, so the order is PyTorch's.
  for (int64_t dim : llvm::reverse(llvm::seq(count)))
    x = function(x, dim - count, sizes[dim], mode, alignCorners, scales[dim]);
  return x;
}

/// The operators that exist for one, two and three spatial dimensions.
static void addOperatorsOfRank(OperatorTable &table, int64_t count) {
  auto add = [&](const char *pattern, const OperatorTable::Importer &importer) {
    table.add(formatv(pattern, count).str(), importer);
  };
  auto addWide = [&](const char *pattern, const OperatorTable::Importer &importer) {
    table.addWide(formatv(pattern, count).str(), importer);
  };
  add("conv{0}d", [](Node &n) { return convolve(n, false, false); });
  add("conv{0}d.padding", [](Node &n) { return convolve(n, false, true); });
  add(count == 1 ? "conv_transpose{0}d" : "conv_transpose{0}d.input",
      [](Node &n) { return convolve(n, true, false); });

  add("max_pool{0}d", [=](Node &n) { return maxPool(n.self(), poolWindows(n, count)).values; });
  add("max_pool{0}d_with_indices", [=](Node &n) -> Results {
    Selection pooled = maxPool(n.self(), poolWindows(n, count));
    return {pooled.values, pooled.indices};
  });
  add("adaptive_max_pool{0}d", [=](Node &n) -> Results {
    Selection pooled = adaptiveMaxPoolOf(n, count);
    return {pooled.values, pooled.indices};
  });
  addWide("avg_pool{0}d", [=](Node &n) { return averagePoolOf(n, count); });
  addWide(count == 1 ? "adaptive_avg_pool{0}d" : "adaptive_avg_pool{0}d _adaptive_avg_pool{0}d",
          [=](Node &n) {
            Tensor x = n.self();
            int64_t dim = -count;
            for (int64_t size : perDim(n, "output_size", count, {}))
              x = adaptiveAveragePool(x, dim++, size);
            return x;
          });

  add("upsample_nearest{0}d.vec", [=](Node &n) { return upsampleNearest(n, count, false); });
  add("_upsample_nearest_exact{0}d.vec", [=](Node &n) { return upsampleNearest(n, count, true); });
}

void addWindowOperators(OperatorTable &table) {
  for (int64_t count : {1, 2, 3})
    addOperatorsOfRank(table, count);
  table.add("convolution", [](Node &n) { return convolve(n, n.flag("transposed"), false); });
  table.add("im2col", imageToColumns);

  using enum Interpolation;
  table.addWide("upsample_linear1d.vec", [](Node &n) { return upsample(n, 1, Linear); });
  table.addWide("upsample_bilinear2d.vec", [](Node &n) { return upsample(n, 2, Linear); });
  table.addWide("upsample_trilinear3d.vec", [](Node &n) { return upsample(n, 3, Linear); });
  table.addWide("upsample_bicubic2d.vec", [](Node &n) { return upsample(n, 2, Cubic); });
}

} // namespace kerf::pt2
