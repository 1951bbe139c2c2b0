// What the specification asks of gathers, scatters and sorts.

#include "Syntax/OpChecker.h"

namespace kerf::foreign {

constexpr int many = OpConstraints::many;

namespace {

/// A gather's result and a scatter's update hold one window of the operand for each index.
struct Windows {
  /// The dimensions of the result or update that run within a window.
  Integers dims;
  /// The operand's dimensions that no window has.
  Integers dropped;
  /// The sizes of the other dimensions of the result or update.
  Sizes positions;
};

} // namespace

/// The two ops have one set of dimension numbers under different `names`.
static Windows checkNumbers(OpChecker &c, const Fields &all, ArrayRef<StringRef> names,
                            Value index) {
  const ArrayRef<int64_t> window = all.list(names[0]), collapsed = all.list(names[1]),
                          batch = all.list(names[2]), indexBatch = all.list(names[3]),
                          targets = all.list(names[4]);
  const int64_t vectorDim = all.integer(names[5]);
  const Sizes operand(c.in()), indices(index);
  Windows windows{Integers(window), joined(collapsed, batch), indices.without(vectorDim)};
  c.hasElements(index, Int);
  c.flag("indices_are_sorted");
  c.require(vectorDim >= 0 && vectorDim <= indices.rank(), "has an 'index_vector_dim' outside ",
            index.getType());
  c.require(window.size() + windows.dropped.size() == operand.size(), "needs '", names[0], "', '",
            names[1], "' and '", names[2], "' to have ", operand.rank(), " dimensions in all");
  for (const StringRef name : names.take_front(3))
    c.require(llvm::is_sorted(all.list(name)), "needs '", name, "' in rising order");
  c.areDimensions(names[0], window, windows.positions.rank() + std::ssize(window));
  c.areDimensions(names[1], windows.dropped, operand.rank());
  c.areDimensions(names[3], indexBatch, indices.rank());
  c.areDimensions(names[4], joined(targets, batch), operand.rank());
  c.require(agree(std::ssize(targets), vectorDim == indices.rank() ? 1 : indices.at(vectorDim)),
            "needs one dimension in '", names[4], "' for each part of an index");
  c.require(!llvm::is_contained(indexBatch, vectorDim) &&
                agree(operand.only(batch), indices.only(indexBatch)),
            "pairs batching dimensions that differ in number or size");
  return windows;
}

static Sizes interleave(const Windows &windows, ArrayRef<int64_t> window) {
  Sizes sizes = windows.positions;
  for (auto [dim, size] : llvm::zip(windows.dims, window))
    sizes.insert(sizes.begin() + dim, size);
  return sizes;
}

static void fit(OpChecker &c, ArrayRef<int64_t> window, ArrayRef<int64_t> sizes) {
  for (auto [part, size] : llvm::zip(window, sizes))
    c.require(agree(part, size) || (part >= 0 && part <= size), "cannot fit a window of ", part,
              " in a size of ", size);
}

static void checkGather(OpChecker &c) {
  constexpr StringRef names[] = {"offset_dims",           "collapsed_slice_dims",
                                 "operand_batching_dims", "start_indices_batching_dims",
                                 "start_index_map",       "index_vector_dim"};
  const Windows windows =
      checkNumbers(c, c.fields("dimension_numbers", "gather", names), names, c.in(1));
  const Sizes operand(c.in());
  Sizes slice(operand.size(), unknownSize);
  if (c.op->getNumOperands() == 2) {
    slice.assign(c.integers("slice_sizes", operand.rank()));
  } else {
    c.hasElements(c.in(2), Int);
    c.is(c.in(2), operand.rank());
  }
  fit(c, slice, operand);
  for (const int64_t size : slice.only(windows.dropped))
    c.require(size <= 1, "drops a dimension whose slice has a size of ", size);
  if (c.ok())
    c.is(c.out(), interleave(windows, slice.without(windows.dropped)), c.element(c.in()));
}

/// The operands are inputs of one shape, the indices, and an update for each input.
static void checkScatter(OpChecker &c) {
  constexpr StringRef names[] = {"update_window_dims",           "inserted_window_dims",
                                 "input_batching_dims",          "scatter_indices_batching_dims",
                                 "scatter_dims_to_operand_dims", "index_vector_dim"};
  const unsigned count = c.op->getNumResults();
  if (!c.require(count > 0 && c.op->getNumOperands() == 2 * count + 1,
                 "needs the indices, and an input and an update for each result"))
    return;
  c.flag("unique_indices");
  const Windows windows =
      checkNumbers(c, c.fields("scatter_dimension_numbers", "scatter", names), names, c.in(count));
  if (!c.ok())
    return;
  const Sizes operand(c.in()), window = Sizes(c.in(count + 1)).only(windows.dims);
  fit(c, window, operand.without(windows.dropped));
  const SmallVector<Type> elements = c.combiner(0, c.op->getOperands().take_front(count));
  for (unsigned i = 0; i < count; ++i) {
    c.is(c.in(i), operand);
    c.is(c.in(count + 1 + i), interleave(windows, window), c.element(c.in(i)));
    c.is(c.out(i), operand, elements[i]);
  }
}

static void checkIndexSelect(OpChecker &c) {
  const Sizes operand(c.in()), index(c.in(1));
  const int64_t dim = c.dimension("dim", operand.rank()), batch = c.integer("batch_dims");
  c.hasElements(c.in(1), Int);
  if (!c.require(batch >= 0 && batch <= dim && batch <= index.rank() &&
                     agree(ArrayRef<int64_t>(operand).take_front(batch),
                           ArrayRef<int64_t>(index).take_front(batch)),
                 "needs 'batch_dims' to count dimensions before 'dim' that both operands have"))
    return;
  const Integers front = joined(ArrayRef<int64_t>(operand).take_front(dim),
                                ArrayRef<int64_t>(index).drop_front(batch));
  c.is(c.out(), joined(front, ArrayRef<int64_t>(operand).drop_front(dim + 1)), c.element(c.in()));
}

static void checkSort(OpChecker &c) {
  if (!c.require(c.op->getNumOperands() > 0, "needs an operand"))
    return;
  const Sizes sizes(c.in());
  const int64_t dim = c.integer("dimension", -1);
  c.areDimensions("dimension", dim < 0 ? dim + sizes.rank() : dim, sizes.rank());
  c.flag("is_stable");
  c.match("results", c.op->getResultTypes(), c.op->getOperandTypes());
  SmallVector<Type> pairs;
  for (const Value value : c.op->getOperands()) {
    c.is(value, sizes);
    pairs.append(2, c.scalar(c.element(value)));
  }
  c.body(0, pairs, c.scalar(c.boolean()));
}

static void checkTopK(OpChecker &c) {
  Sizes sizes(c.in());
  const int64_t count = c.integer("k");
  if (!c.require(!sizes.empty() && count >= 0 &&
                     (sizes.back() == unknownSize || count <= sizes.back()),
                 "cannot take the top ", count, " of ", c.in().getType()))
    return;
  sizes.back() = count;
  c.is(c.out(0), sizes, c.element(c.in()));
  c.is(c.out(1), sizes);
  c.hasElements(c.out(1), Int);
}

static constexpr OpConstraints table[] = {
    {"gather", 2, 1, 0, checkGather},
    {"dynamic_gather", 3, 1, 0, checkGather},
    {"torch_index_select", 2, 1, 0, checkIndexSelect},
    {"scatter", many, many, 1, checkScatter},
    {"sort", many, many, 1, checkSort},
    {"chlo.top_k", 1, 2, 0, checkTopK},
};

ArrayRef<OpConstraints> indexingConstraints() { return table; }

} // namespace kerf::foreign
