// Operators that cut a tensor into views.

#include "OperatorTable.h"

namespace kerf::pt2 {

using namespace nn;

/// One view for each result. The archive's list bounds their number, whatever the sizes say.
static Results views(Node &n, int64_t count, function_ref<View(int64_t)> viewOf) {
  if (count != std::ssize(n.resultNames()))
    return n.fail("it has " + Twine(count) + " results, but the archive lists " +
                  Twine(n.resultNames().size()));
  Results results;
  for (int64_t index = 0; index < count && !n.failed(); ++index)
    results.views.push_back(n.view(viewOf(index)));
  return results;
}

static Results splitEvenly(Node &n, int64_t piece) {
  int64_t dim = n.integer("dim", 0), size = n.self().size(dim);
  if (piece < 1)
    return n.fail("the pieces must have a positive size");
  return views(n, std::max<int64_t>((size + piece - 1) / piece, 1), [&](int64_t index) {
    return View::sliced(dim, index * piece, std::min(piece, size - index * piece));
  });
}

static Results splitBySizes(Node &n) {
  Shape sizes = n.integers(n.has("split_size") ? "split_size" : "split_sizes");
  int64_t dim = n.integer("dim", 0), end = 0;
  Results pieces = views(n, std::ssize(sizes), [&](int64_t index) {
    return View::sliced(dim, std::exchange(end, end + sizes[index]), sizes[index]);
  });
  return end == n.self().size(dim) ? pieces : n.fail("the pieces do not add up to the dimension");
}

/// NumPy's split: into `sections` whose sizes differ by at most 1, or at `indices`.
static Results splitLikeNumPy(Node &n, int64_t dim) {
  const int64_t size = n.self().size(dim);
  if (n.has("sections")) {
    const int64_t count = n.integer("sections");
    if (count < 1)
      return n.fail("there must be at least one section");
    const int64_t least = size / count, longer = size % count;
    return views(n, count, [&](int64_t index) {
      return View::sliced(dim, index * least + std::min(index, longer), least + (index < longer));
    });
  }
  Shape bounds{0};
  for (int64_t index : n.integers("indices"))
    bounds.push_back(std::clamp<int64_t>(index < 0 ? index + size : index, 0, size));
  bounds.push_back(size);
  return views(n, std::ssize(bounds) - 1, [&](int64_t index) {
    return View::sliced(dim, bounds[index],
                        std::max<int64_t>(bounds[index + 1] - bounds[index], 0));
  });
}

void addSplitOperators(OperatorTable &table) {
  table.add("split.Tensor", [](Node &n) { return splitEvenly(n, n.integer("split_size")); });
  table.add("split.sizes split_with_sizes", splitBySizes);
  table.add("chunk", [](Node &n) {
    int64_t chunks = n.integer("chunks"), size = n.self().size(n.integer("dim", 0));
    return splitEvenly(n, chunks > 0 ? (size + chunks - 1) / chunks : 0);
  });
  table.add("unbind.int", [](Node &n) {
    int64_t dim = n.integer("dim", 0);
    return views(n, n.self().size(dim), [&](int64_t index) { return View::selected(dim, index); });
  });
  table.add("tensor_split.sections tensor_split.indices",
            [](Node &n) { return splitLikeNumPy(n, n.integer("dim", 0)); });
  table.add("vsplit.int vsplit.array", [](Node &n) { return splitLikeNumPy(n, 0); });
  table.add("hsplit.int hsplit.array",
            [](Node &n) { return splitLikeNumPy(n, n.self().rank() > 1 ? 1 : 0); });
  table.add("dsplit.int dsplit.array", [](Node &n) { return splitLikeNumPy(n, 2); });
}

} // namespace kerf::pt2
