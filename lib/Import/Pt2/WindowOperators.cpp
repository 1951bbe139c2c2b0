// Convolution, pooling, and cutting an image into patches.

#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Windows.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::pt2 {

using namespace nn;
using llvm::formatv;

Shape perDim(Node &n, StringRef name, int64_t count, const Shape &fallback) {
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

/// Windows that overlap or differ in size are first laid side by side. A short one repeats its end.
static Selection adaptiveMaxPoolOf(Node &n, int64_t count) {
  Tensor x = n.self();
  Shape image;
  for (int64_t dim = -count; dim < 0; ++dim)
    image.push_back(x.size(dim));
  Tensor origins = reshape(n.model.arange(boundedProduct(image)), image);
  SmallVector<Window, 3> windows;
  int64_t dim = -count;
  for (int64_t size : perDim(n, "output_size", count, {})) {
    const int64_t from = x.size(dim);
    if (size < 1)
      return {n.fail(formatv("an output size of {0} is not positive", size))};
    const int64_t width = from / size + (from % size == 0 ? 0 : 2);
    if (from % size != 0) {
      const Tensor window = n.model.iota({size, width}, 0);
      const Tensor first = floorDivide(window * from, size);
      const Tensor last = floorDivide((window + 1) * from - 1, size);
      const Tensor places = flatten(minimum(first + n.model.arange(width), last), 0, 1);
      x = take(x, dim, places);
      origins = take(origins, dim, places);
    }
    windows.push_back({.size = width, .stride = width});
    ++dim;
  }
  Selection pooled = maxPool(x, windows);
  if (origins.shape() != image)
    pooled.indices = take(flatten(origins, 0, -1), 0, pooled.indices);
  return pooled;
}

/// F.unfold: [..., c, h, w] becomes [..., c * kh * kw, windows].
static Tensor imageToColumns(Node &n) {
  SmallVector<Window, 3> windows = windowsOf(n, perDim(n, "kernel_size", 2, {}), {1});
  Tensor patches = slidingWindows(slidingWindows(n.self(), -2, windows[0]), -1, windows[1]);
  patches = moveDim(moveDim(patches, -3, -4), -1, -3);
  return flatten(flatten(patches, -5, -3), -2, -1);
}

/// F.fold: adds each element to the place that `imageToColumns` would have read it from.
static Tensor columnsToImage(Node &n) {
  const Tensor x = n.self();
  const Shape sizes = perDim(n, "output_size", 2, {});
  SmallVector<Window, 3> windows = windowsOf(n, perDim(n, "kernel_size", 2, {}), {1});
  // As [place in the window, 1, window]. Padding has the index -1, where nothing is written.
  auto placesAlong = [&](int64_t dim) {
    return unsqueeze(
        transpose(slidingWindows(n.model.arange(sizes[dim]) + 1, 0, windows[dim]) - 1, 0, 1), 1);
  };
  const Tensor rows = placesAlong(0), columns = placesAlong(1);
  const Tensor patches = unflatten(unflatten(x, -2, {-1, rows.size(0), columns.size(0)}), -1,
                                   {rows.size(2), columns.size(2)});
  if (!patches)
    return {};
  Shape shape(ArrayRef(patches.shape()).drop_back(4));
  const int64_t first = std::ssize(shape);
  shape.append(sizes);
  return putAt(n.model.full(shape, 0, x.element()), {first, first + 1},
               {unsqueeze(rows, -1), columns}, first, patches, Write::Add);
}

static Tensor unpool(Node &n, int64_t count) {
  n.ignore("stride");
  n.ignore("padding");
  const Shape sizes = perDim(n, "output_size", count, {});
  const Tensor x = flatten(n.self(), -count, -1), places = flatten(n.tensor("indices"), -count, -1);
  if (!x)
    return {};
  Shape shape = x.shape();
  shape.back() = boundedProduct(sizes);
  const Tensor zeros = n.model.full(shape, 0, x.element());
  return unflatten(scatter(zeros, -1, checkIndex(places, shape.back()), x, Write::Replace), -1,
                   sizes);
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
}

void addWindowOperators(OperatorTable &table) {
  for (int64_t count : {1, 2, 3})
    addOperatorsOfRank(table, count);
  table.add("convolution", [](Node &n) { return convolve(n, n.flag("transposed"), false); });
  table.add("im2col", imageToColumns);
  table.addWide("col2im", columnsToImage);
  table.add("max_unpool2d", [](Node &n) { return unpool(n, 2); });
  table.add("max_unpool3d", [](Node &n) { return unpool(n, 3); });
}

} // namespace kerf::pt2
