// Operators whose results share their operand's elements.

#include "OperatorTable.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Windows.h"

namespace kerf::pt2 {

using namespace nn;

/// Whether PyTorch can give `shape` to a tensor with these sizes and strides without copying: no
/// new dimension may span two old ones, unless those are adjacent in memory.
static bool reshapesInPlace(const Shape &sizes, const Shape &strides, const Shape &shape) {
  SmallVector<int64_t> boundaries;
  for (size_t dim = 0; dim < shape.size(); ++dim)
    boundaries.push_back(boundedProduct(ArrayRef(shape).drop_front(dim)));
  int64_t inner = 1, adjacentStride = 0;
  for (auto [size, stride] : llvm::zip(llvm::reverse(sizes), llvm::reverse(strides))) {
    if (size == 1)
      continue;
    if (inner > 1 && stride != adjacentStride && !llvm::is_contained(boundaries, inner))
      return false;
    inner *= size;
    adjacentStride = boundedProduct(size, stride);
  }
  return true;
}

/// The operand in the shape of `reshaped`, as a view.
static Variable *viewAs(Node &n, const Tensor &reshaped) {
  return n.view(View::reshaped(reshaped.shape()));
}

static Results viewOrCopy(Node &n, const Tensor &reshaped) {
  if (reshapesInPlace(n.self().shape(), n.strides("self"), reshaped.shape()))
    return viewAs(n, reshaped);
  return reshaped;
}

/// Unlike `flatten`, this copies an operand with gaps between its elements.
static Results ravel(Node &n) {
  const Tensor x = n.self(), flat = flatten(x, 0, -1);
  bool hasGaps = x.numElements() > 1;
  for (auto [size, stride] : llvm::zip(x.shape(), n.strides("self")))
    hasGaps &= size == 1 || stride != 1;
  return hasGaps ? Results(flat) : viewOrCopy(n, flat);
}

static Variable *squeeze(Node &n) {
  Tensor x = n.self();
  Shape dims = x.axes(n.integersOr("dim", x.allDims())).value_or(Shape());
  Shape shape;
  for (int64_t dim : llvm::seq(x.rank()))
    if (x.size(dim) != 1 || !llvm::is_contained(dims, dim))
      shape.push_back(x.size(dim));
  return n.view(View::reshaped(shape));
}

static Variable *expand(Node &n, Shape shape) {
  Tensor x = n.self();
  for (auto [size, old] : llvm::zip(llvm::reverse(shape), llvm::reverse(x.shape())))
    if (size == -1)
      size = old;
  if (boundedProduct(shape) == x.numElements())
    return viewAs(n, broadcastTo(x, shape));
  return n.view({[shape](const Tensor &base) { return broadcastTo(base, shape); }});
}

static Variable *swapDims(Node &n, int64_t a, int64_t b) {
  if (n.self().rank() == 0)
    return n.variable();
  return n.view({[=](const Tensor &base) { return transpose(base, a, b); },
                 [=](const Tensor &, const Tensor &part) { return transpose(part, a, b); }});
}

static Variable *reverseDims(Node &n) {
  Shape dims = n.self().allDims();
  return n.view(View::permuted(Shape(llvm::reverse(dims))));
}

static Variable *moveDims(Node &n) {
  Tensor x = n.self();
  Shape sources = n.integers("source"), targets = n.integers("destination");
  std::optional<Shape> moved = x.axes(sources);
  if (!moved || !x.axes(targets) || sources.size() != targets.size())
    n.fail("the source and destination do not match");
  if (n.failed() || x.rank() == 0)
    return n.variable();
  Shape order(x.rank(), -1);
  for (auto [source, target] : llvm::zip(sources, targets))
    order[*x.axis(target)] = *x.axis(source);
  for (int64_t dim : llvm::seq(x.rank()))
    if (!llvm::is_contained(*moved, dim))
      *llvm::find(order, -1) = dim;
  return n.view(View::permuted(order));
}

/// Python's start:end:step.
static View sliceOf(Node &n) {
  int64_t dim = n.integer("dim", 0), size = n.self().size(dim), step = n.integer("step", 1);
  auto bound = [&](StringRef name, int64_t fallback) {
    int64_t index = n.number(name, fallback).integer();
    return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
  };
  int64_t start = bound("start", 0), end = std::max(bound("end", size), start);
  return View::sliced(dim, start, step > 0 ? (end - start + step - 1) / step : 0, step);
}

static int64_t position(Node &n, StringRef name) {
  int64_t index = n.integer(name);
  return index < 0 ? index + n.self().size(n.integer("dim")) : index;
}

static View selectionOf(Node &n) { return View::selected(n.integer("dim"), position(n, "index")); }

/// Decompositions use as_strided to give a tensor another layout in memory. That is a permutation,
/// if each new dimension has the size and stride of an old one.
static Variable *restride(Node &n) {
  Tensor x = n.self();
  Shape sizes = n.integers("size"), strides = n.integers("stride"), oldStrides = n.strides("self");
  Shape order;
  for (auto [size, stride] : llvm::zip(sizes, strides))
    for (int64_t dim = 0; size != 1 && dim < std::ssize(oldStrides); ++dim)
      if (x.size(dim) == size && oldStrides[dim] == stride)
        order.push_back(dim);
  for (int64_t dim : x.allDims())
    if (x.size(dim) == 1)
      order.push_back(dim);
  if (std::ssize(order) != x.rank() || boundedProduct(sizes) != x.numElements())
    n.fail("only strides that reorder the operand's dimensions are supported");
  View permuted = View::permuted(order);
  return n.view({[=](const Tensor &base) { return reshape(permuted.read(base), sizes); },
                 [=](const Tensor &base, const Tensor &part) {
                   return permuted.write(base, reshape(part, permuted.read(base).shape()));
                 }});
}

static void addReshapes(OperatorTable &table) {
  table.add("view _unsafe_view",
            [](Node &n) { return n.view(View::reshaped(n.integers("size"))); });
  table.add("view_as", [](Node &n) { return viewAs(n, n.tensor("other")); });
  table.add("reshape",
            [](Node &n) { return viewOrCopy(n, reshape(n.self(), n.integers("shape"))); });
  table.add("reshape_as",
            [](Node &n) { return viewOrCopy(n, reshape(n.self(), n.tensor("other").shape())); });
  table.add("flatten.using_ints", [](Node &n) {
    return viewOrCopy(n, flatten(n.self(), n.integer("start_dim", 0), n.integer("end_dim", -1)));
  });
  table.add("ravel", ravel);
  table.add("unflatten.int", [](Node &n) {
    return viewAs(n, unflatten(n.self(), n.integer("dim"), n.integers("sizes")));
  });
  table.add("unsqueeze", [](Node &n) { return viewAs(n, unsqueeze(n.self(), n.integer("dim"))); });
  table.add("squeeze squeeze.dim squeeze.dims", squeeze);
  table.add("expand broadcast_to", [](Node &n) {
    n.ignore("implicit");
    return expand(n, n.integers("size"));
  });
  table.add("expand_as", [](Node &n) { return expand(n, n.tensor("other").shape()); });
}

static void addSlices(OperatorTable &table) {
  table.add("slice.Tensor", [](Node &n) { return n.view(sliceOf(n)); });
  table.add("select.int", [](Node &n) { return n.view(selectionOf(n)); });
  table.add("narrow", [](Node &n) {
    return n.view(View::sliced(n.integer("dim"), position(n, "start"), n.integer("length")));
  });
  // The decomposed form of assigning to a slice.
  table.add("slice_scatter", [](Node &n) { return sliceOf(n).write(n.self(), n.tensor("src")); });
  table.add("select_scatter",
            [](Node &n) { return selectionOf(n).write(n.self(), n.tensor("src")); });
}

void addViewOperators(OperatorTable &table) {
  addReshapes(table);
  addSlices(table);
  table.add("alias", [](Node &n) { return n.variable(); });
  table.add("detach", [](Node &n) { return n.view(View::detached()); });
  table.add("permute", [](Node &n) { return n.view(View::permuted(n.integers("dims"))); });
  table.add("transpose.int swapdims",
            [](Node &n) { return swapDims(n, n.integer("dim0"), n.integer("dim1")); });
  table.add("swapaxes",
            [](Node &n) { return swapDims(n, n.integer("axis0"), n.integer("axis1")); });
  table.add("mT", [](Node &n) { return swapDims(n, -2, -1); });
  table.add("as_strided", restride);
  table.add("t numpy_T", reverseDims);
  table.add("movedim.int movedim.intlist", moveDims);

  table.add("unfold", [](Node &n) {
    int64_t dim = n.self().axis(n.integer("dimension")).value_or(0);
    Window window{.size = n.integer("size"), .stride = n.integer("step")};
    return n.view({[=](const Tensor &base) {
      return moveDim(slidingWindows(base, dim, window), dim + 1, -1);
    }});
  });
}

} // namespace kerf::pt2
