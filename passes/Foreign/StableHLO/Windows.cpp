// Reductions over sliding windows: pools, their gradients, and cumulative sums. They work one
// dimension at a time, so a window of k x k costs 2k, and the other dimensions still shard.

#include "Combiner.h"

#include "kerf/Import/Reductions.h"
#include "kerf/Import/Windows.h"

namespace kerf::hlo {

/// A window that covers each element more often than this is built by doubling.
constexpr int64_t mostOverlap = 8;

static SmallVector<Window> windowsOf(Node &n, int64_t rank) {
  const Shape sizes = n.integers("window_dimensions", rank, 1);
  const Shape strides = n.integers("window_strides", rank, 1);
  const Shape dilations = n.integers("window_dilations", rank, 1);
  const Shape padding = n.integers("padding", 2 * rank, 0);
  SmallVector<Window> windows;
  for (int64_t dim : llvm::seq(rank)) {
    windows.push_back(
        {sizes[dim], strides[dim], dilations[dim], padding[2 * dim], padding[2 * dim + 1]});
    n.require(sizes[dim] > 0 && strides[dim] > 0 && dilations[dim] > 0,
              "a window's size, stride and dilation must be positive");
  }
  return windows;
}

static bool isPadded(const Window &window) { return window.padBefore > 0 || window.padAfter > 0; }

static bool isTrivial(const Window &window) {
  return window.size == 1 && window.stride == 1 && window.padBefore == 0 && window.padAfter == 0;
}

/// The index that each element of `windows` was read from. They are at `dim` and `dim + 1`.
static Tensor placesIn(const Tensor &windows, int64_t dim, const Window &window) {
  return placesAlong(windows, dim) * window.stride - window.padBefore +
         placesAlong(windows, dim + 1) * window.dilation;
}

static Tensors padAll(ArrayRef<Tensor> values, ArrayRef<Tensor> fills, int64_t dim, int64_t before,
                      int64_t after, int64_t between = 0) {
  Tensors padded;
  for (auto [x, fill] : llvm::zip(values, fills))
    padded.push_back(padWith(x, fill, dim, before, after, between));
  return padded;
}

/// Each round doubles the length of the run that an element stands for. A window is then one run
/// for each bit of its size.
static Tensors slideByDoubling(const Combiner &combiner, Tensors runs, int64_t dim,
                               const Window &window) {
  auto cut = [&](ArrayRef<Tensor> from, int64_t start, int64_t count, int64_t step = 1) {
    return each(from, [&](const Tensor &x) { return slice(x, dim, start, count, step); });
  };
  const int64_t room = runs[0].size(dim) - boundedProduct(window.size - 1, window.dilation);
  const int64_t count = llvm::divideCeilSigned(room, window.stride);
  Tensors total;
  for (int64_t length = 1, done = 0; length <= window.size && runs[0]; length *= 2) {
    if (window.size & length) {
      const Tensors next = cut(runs, boundedProduct(done, window.dilation), count, window.stride);
      total = done == 0 ? next : combiner(total, next);
      done += length;
    }
    if (const int64_t shift = boundedProduct(length, window.dilation); 2 * length <= window.size) {
      const Tensors left = cut(runs, 0, runs[0].size(dim) - shift);
      runs = combiner(left, cut(runs, shift, runs[0].size(dim) - shift));
    }
  }
  return runs[0] ? total : runs;
}

static Tensors slide(const Combiner &combiner, const Tensors &values, ArrayRef<Tensor> identity,
                     int64_t dim, const Window &window) {
  const int64_t size = values[0].size(dim);
  const bool isRunning = window.size == size && window.stride == 1 && window.dilation == 1 &&
                         window.padBefore + window.padAfter == size - 1;
  if (combiner.kind == Write::Add && isRunning && window.padAfter == 0)
    return each(values, [&](const Tensor &x) { return cumsum(x, dim); });
  if (combiner.kind == Write::Add && isRunning && window.padBefore == 0)
    return each(values, [&](const Tensor &x) { return flip(cumsum(flip(x, dim), dim), dim); });
  const bool isSingle = size + window.padBefore + window.padAfter == window.size;
  if (window.size / window.stride > mostOverlap && !isSingle)
    return slideByDoubling(
        combiner, padAll(values, identity, dim, window.padBefore, window.padAfter), dim, window);

  Tensors windows = each(values, [&](const Tensor &x) { return slidingWindows(x, dim, window); });
  if (isPadded(window) && combiner.kind != Write::Add) {
    const Tensor places = placesIn(windows[0], dim, window);
    windows = choose((places >= 0) & (places < size), windows, identity);
  }
  return combiner.reduce(windows, dim + 1);
}

static Results reduceWindow(Node &n) {
  const int64_t count = n.numOperands() / 2;
  const Combiner combiner(n, 0, count);
  if (!combiner)
    return {};
  Tensors values = combiner.promote(0);
  const Tensors initial = combiner.promote(count), identity = combiner.identity(initial);
  const int64_t rank = values[0].rank();
  const SmallVector<Window> windows = windowsOf(n, rank);
  const Shape spacings = n.integers("base_dilations", rank, 1);
  for (int64_t dim = rank - 1; dim >= 0 && !n.model.failed(); --dim) {
    values = padAll(values, identity, dim, 0, 0, spacings[dim] - 1);
    if (!isTrivial(windows[dim]))
      values = slide(combiner, values, identity, dim, windows[dim]);
  }
  return combiner.finish(initial, values);
}

/// Replaces `values` with the choice of each window along `dim`, and gives that one's index, or -1
/// if the window holds only padding. `isReal` says which elements are not such choices themselves.
static Tensor selectAlong(Node &n, Block &select, Tensor &values, std::optional<Tensor> isReal,
                          int64_t dim, const Window &window) {
  const Tensor windows = slidingWindows(values, dim, window);
  Tensor places = placesIn(windows, dim, window);
  if (isReal)
    places = where(slidingWindows(*isReal, dim, window), places, -1);
  else if (isPadded(window))
    places = where((places >= 0) & (places < values.size(dim)), places, -1);
  const Tensors chosen =
      reducePairwise({windows, stretchTo(places, windows.shape())}, dim + 1,
                     [&](ArrayRef<Tensor> left, ArrayRef<Tensor> right) {
                       const Tensor stays = n.evaluate(select, {left[0], right[0]})[0];
                       return choose((right[1] < 0) | ((left[1] >= 0) & stays), left, right);
                     });
  values = chosen[0];
  return chosen[1];
}

/// Each of the `size` elements along `dim` collects from the few windows that cover it.
static Tensor collectAlong(const Combiner &combiner, const Tensor &source, const Tensor &chosen,
                           ArrayRef<Tensor> identity, int64_t dim, int64_t size,
                           const Window &window) {
  if (!source)
    return source;
  ModelBuilder &model = source.builder();
  const Shape shape{size, llvm::divideCeilSigned(window.size, window.stride)};
  const Tensor covering =
      apply(Function::Div, {model.iota(shape, 0) + window.padBefore, window.stride}) -
      model.iota(shape, 1);
  // A window that does not exist reads as zero, which is no index once 1 is added.
  const Tensor targets = take(chosen + 1, dim, covering);
  const Tensor isHit = equal(targets, placesAlong(targets, dim) + 1);
  return combiner.reduce(choose(isHit, take(source, dim, covering), identity), dim + 1)[0];
}

static Tensor selectAndScatter(Node &n) {
  const Tensor operand = n.operand(0);
  Block *select = n.body(0, 2, 1);
  const Combiner combiner(n, 1, 1);
  const SmallVector<Window> windows = windowsOf(n, operand.rank());
  if (n.model.failed())
    return {};
  Tensor values = operand, source = combiner.promote(1)[0];
  const Tensors initial = combiner.promote(2), identity = combiner.identity(initial);
  if (source.isEmpty())
    return stretchTo(initial[0], operand.shape());

  // Starting with the last dimension keeps the candidates in row-major order.
  SmallVector<std::pair<int64_t, Tensor>> choices;
  std::optional<Tensor> isReal;
  for (int64_t dim : llvm::reverse(llvm::seq(operand.rank()))) {
    const Window &window = windows[dim];
    if (isTrivial(window))
      continue;
    choices.emplace_back(dim, selectAlong(n, *select, values, isReal, dim, window));
    if (isReal || std::max(window.padBefore, window.padAfter) >= window.size)
      isReal = choices.back().second >= 0;
  }
  if (!n.require(values.shape() == source.shape(),
                 "its source must have an element for each window"))
    return {};
  for (const auto &[dim, chosen] : llvm::reverse(choices))
    source = collectAlong(combiner, source, chosen, identity, dim, operand.size(dim), windows[dim]);
  return combiner.finish(initial, {source})[0];
}

void addWindowOperators(OperatorTable &table) {
  table.add("reduce_window", reduceWindow, Halves::Together);
  table.add("select_and_scatter", selectAndScatter);
}

} // namespace kerf::hlo
