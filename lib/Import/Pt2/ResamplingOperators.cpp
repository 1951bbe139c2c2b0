// Resizing an image, and sampling it at a grid.

#include "OperatorTable.h"
#include "kerf/Import/GridSampling.h"
#include "kerf/Import/Windows.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::pt2 {

using namespace nn;

static Tensor sampleGridOf(Node &n) {
  const int64_t mode = n.integer("interpolation_mode"), padding = n.integer("padding_mode");
  if (mode < 0 || mode > GridOptions::Cubic || padding < 0 || padding > GridOptions::Reflection)
    return n.fail("its mode or its padding is not one of PyTorch's");
  return sampleGrid(
      n.tensor("input"), n.tensor("grid"),
      {GridOptions::Mode(mode), GridOptions::Padding(padding), n.flag("align_corners")});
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
  if (!n.has("scale_factors")) {
    Resizing resizing{perDim(n, "output_size", count, {}), {}};
    static constexpr StringLiteral names[] = {"scales_d", "scales_h", "scales_w"};
    for (StringRef name : ArrayRef(names).take_back(count))
      resizing.scales.push_back(n.has(name) ? std::optional(n.real(name)) : std::nullopt);
    return resizing;
  }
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

void addResamplingOperators(OperatorTable &table) {
  for (int64_t count : {1, 2, 3}) {
    table.add(llvm::formatv("upsample_nearest{0}d.vec", count).str(),
              [=](Node &n) { return upsampleNearest(n, count, false); });
    table.add(llvm::formatv("_upsample_nearest_exact{0}d.vec", count).str(),
              [=](Node &n) { return upsampleNearest(n, count, true); });
  }

  using enum Interpolation;
  table.addWide("upsample_linear1d.vec", [](Node &n) { return upsample(n, 1, Linear); });
  table.addWide("upsample_bilinear2d.vec", [](Node &n) { return upsample(n, 2, Linear); });
  table.addWide("upsample_trilinear3d.vec", [](Node &n) { return upsample(n, 3, Linear); });
  table.addWide("upsample_bicubic2d.vec", [](Node &n) { return upsample(n, 2, Cubic); });
  table.addWide("_upsample_bilinear2d_aa _upsample_bilinear2d_aa.vec",
                [](Node &n) { return upsample(n, 2, AntialiasedLinear); });
  table.addWide("_upsample_bicubic2d_aa _upsample_bicubic2d_aa.vec",
                [](Node &n) { return upsample(n, 2, AntialiasedCubic); });
  table.addWide("grid_sampler grid_sampler_2d grid_sampler_3d", sampleGridOf);
  table.addWide("affine_grid_generator", [](Node &n) {
    const Shape size = n.integers("size");
    return affineGrid(n.tensor("theta"),
                      ArrayRef(size).drop_front(std::min<size_t>(size.size(), 2)),
                      n.flag("align_corners"));
  });
}

} // namespace kerf::pt2
