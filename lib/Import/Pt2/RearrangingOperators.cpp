// Operators that copy elements to new places: repeating, padding and shifting.

#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Shaping.h"

namespace kerf::pt2 {

using namespace nn;

static Tensor quarterTurns(Node &n) {
  Tensor x = n.self();
  const Shape dims = n.integersOr("dims", {0, 1});
  if (dims.size() != 2)
    return n.fail("a rotation needs two dimensions");
  for (int64_t turns = llvm::mod(n.integer("k", 1), 4); turns > 0; --turns)
    x = transpose(flip(x, dims[1]), dims[0], dims[1]);
  return x;
}

/// `times` aligns with the last dimensions, and adds leading ones if it is longer.
static Tensor repeat(Tensor x, const Shape &times) {
  while (x && x.rank() < std::ssize(times))
    x = unsqueeze(x, 0);
  for (auto [index, count] : llvm::enumerate(times))
    x = tile(x, static_cast<int64_t>(index) - std::ssize(times), count);
  return x;
}

static Tensor rollAlong(const Tensor &x, int64_t dim, int64_t shift) {
  int64_t size = x.size(dim);
  if (size == 0)
    return x;
  int64_t wrapped = llvm::mod(shift, size);
  return concat({slice(x, dim, size - wrapped, wrapped), slice(x, dim, 0, size - wrapped)}, dim);
}

static Tensor roll(Node &n) {
  Tensor x = n.self();
  Shape shifts = n.integers("shifts"), dims = n.integersOr("dims", {});
  if (dims.empty() && shifts.size() == 1)
    return reshape(rollAlong(flatten(x, 0, -1), 0, shifts[0]), x.shape());
  if (shifts.size() != dims.size())
    return n.fail("there must be one shift for each dimension");
  for (auto [dim, shift] : llvm::zip(dims, shifts))
    x = rollAlong(x, dim, shift);
  return x;
}

/// Moves element 0 of each dimension to the middle, or back for a `direction` of -1.
static Tensor rollByHalf(Node &n, int64_t direction) {
  Tensor x = n.self();
  for (int64_t dim : n.integersOr("dim", x.allDims()))
    x = rollAlong(x, dim, x.size(dim) / 2 * direction);
  return x;
}

/// Pads with the tensor's own elements.
static Tensor extend(const Tensor &x, int64_t dim, int64_t before, int64_t after, StringRef mode) {
  // Negative amounts crop. Only circular padding then draws on what is left.
  if (mode == "circular" && std::min(before, after) < 0) {
    Tensor cropped = pad(x, dim, std::min<int64_t>(before, 0), std::min<int64_t>(after, 0));
    return extend(cropped, dim, std::max<int64_t>(before, 0), std::max<int64_t>(after, 0), mode);
  }
  int64_t size = x.size(dim), last = size - 1;
  int64_t most = mode == "reflect" ? last : mode == "circular" ? size : limits::elements;
  if (!x || size == 0 || std::max(before, after) > most)
    return x.fail("the padding is too wide for " + x.str());
  Tensor place = x.builder().arange(before + size + after) - before;
  if (mode == "reflect")
    return take(x, dim, last - apply(Function::Abs, {last - apply(Function::Abs, {place})}));
  return take(x, dim, mode == "circular" ? modulo(place, size) : clamp(place, 0, last));
}

static Tensor padLastDims(Node &n, StringRef amountsName, StringRef mode) {
  Tensor x = n.self();
  Shape amounts = n.integers(amountsName);
  if (amounts.size() % 2 != 0)
    return n.fail("the padding must come in pairs");
  Number fill = n.number("value", 0);
  for (int64_t pair = 0; pair < std::ssize(amounts) / 2; ++pair) {
    int64_t before = amounts[2 * pair], after = amounts[2 * pair + 1], dim = -1 - pair;
    if (before != 0 || after != 0)
      x = mode == "constant" ? pad(x, dim, before, after, fill)
                             : extend(x, dim, before, after, mode);
  }
  return x;
}

static Tensor difference(Node &n) {
  int64_t dim = n.integer("dim", -1);
  SmallVector<Tensor> parts;
  for (StringRef name : {"prepend", "self", "append"})
    if (name == "self" || n.has(name))
      parts.push_back(n.tensor(name));
  int64_t order = n.integer("n", 1);
  Tensor x = order == 0 ? n.self() : concat(parts, dim);
  for (; x && order > 0 && x.size(dim) > 0; --order) {
    int64_t count = x.size(dim) - 1;
    Tensor later = slice(x, dim, 1, count), earlier = slice(x, dim, 0, count);
    x = x.isBool() ? notEqual(later, earlier) : later - earlier;
  }
  return x;
}

static Results meshgrid(Node &n) {
  SmallVector<Tensor> axes = n.tensors("tensors");
  if (std::ssize(axes) > limits::rank)
    return n.fail("it has too many operands");
  bool swaps = n.choice("indexing", {"ij", "xy"}) == "xy" && axes.size() > 1;
  Shape shape(llvm::map_range(axes, [](const Tensor &axis) { return axis.numElements(); }));
  Results grids;
  for (auto [dim, axis] : llvm::enumerate(n.variables("tensors"))) {
    Shape aligned(axes.size(), 1);
    aligned[dim] = shape[dim];
    grids.views.push_back(n.viewOf(axis, {[=](const Tensor &base) {
                                     Tensor grid = broadcastTo(reshape(base, aligned), shape);
                                     return swaps ? transpose(grid, 0, 1) : grid;
                                   }}));
  }
  return grids;
}

void addRearrangingOperators(OperatorTable &table) {
  table.add("broadcast_tensors", [](Node &n) {
    Results results;
    Shape shape;
    for (const Tensor &x : n.tensors("tensors"))
      shape = broadcastShapes(shape, x.shape()).value_or(shape);
    for (Variable *base : n.variables("tensors"))
      results.views.push_back(
          n.viewOf(base, {[=](const Tensor &x) { return broadcastTo(x, shape); }}));
    return results;
  });
  table.add("repeat", [](Node &n) { return repeat(n.self(), n.integers("repeats")); });
  table.add("tile", [](Node &n) { return repeat(n.self(), n.integers("dims")); });
  table.add("repeat_interleave.self_int", [](Node &n) {
    n.ignore("output_size");
    Tensor x = n.has("dim") ? n.self() : flatten(n.self(), 0, -1);
    return repeatEach(x, n.integer("dim", 0), n.integer("repeats"));
  });
  table.add("roll", roll);
  table.add("flip", [](Node &n) {
    Tensor x = n.self();
    Shape dims = x.axes(n.integers("dims")).value_or(Shape());
    for (int64_t dim : dims)
      x = flip(x, dim);
    return x;
  });
  table.add("flipud", [](Node &n) { return flip(n.self(), 0); });
  table.add("fliplr", [](Node &n) { return flip(n.self(), 1); });
  table.add("rot90", quarterTurns);
  table.add("fft_fftshift", [](Node &n) { return rollByHalf(n, 1); });
  table.add("fft_ifftshift", [](Node &n) { return rollByHalf(n, -1); });
  table.add("diff", difference);
  table.add("meshgrid meshgrid.indexing", meshgrid);

  table.add("pad constant_pad_nd", [](Node &n) {
    return padLastDims(n, "pad",
                       n.choice("mode", {"constant", "reflect", "replicate", "circular"}));
  });
  table.add("reflection_pad1d reflection_pad2d reflection_pad3d",
            [](Node &n) { return padLastDims(n, "padding", "reflect"); });
  table.add("replication_pad1d replication_pad2d replication_pad3d",
            [](Node &n) { return padLastDims(n, "padding", "replicate"); });

  table.add("channel_shuffle", [](Node &n) {
    return flatten(transpose(unflatten(n.self(), 1, {n.integer("groups"), -1}), 1, 2), 1, 2);
  });
  table.add("pixel_shuffle", [](Node &n) {
    int64_t factor = n.integer("upscale_factor");
    // [..., c, i, j, h, w] becomes [..., c, h, i, w, j].
    Tensor x = moveDim(moveDim(unflatten(n.self(), -3, {-1, factor, factor}), -3, -1), -4, -3);
    return flatten(flatten(x, -4, -3), -2, -1);
  });
  table.add("pixel_unshuffle", [](Node &n) {
    int64_t factor = n.integer("downscale_factor");
    Tensor x = unflatten(unflatten(n.self(), -2, {-1, factor}), -1, {-1, factor});
    return flatten(moveDim(moveDim(x, -3, -4), -1, -3), -5, -3);
  });
}

} // namespace kerf::pt2
