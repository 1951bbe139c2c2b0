// Reductions, scans, softmaxes and orderings.

#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Reductions.h"

namespace kerf::onnx {

using namespace nn;
using enum Function;

/// Keeps the dimensions that it reduces.
using Reducer = Tensor (*)(const Tensor &, ArrayRef<int64_t>);

/// The axes are an attribute until opset 17, and an input from 18 on.
static Tensor reduceInput(Node &n, Reducer reducer) {
  Tensor x = n.tensor();
  Shape given = n.has(1) ? n.integers(1) : n.integers("axes", {});
  if (!n.flag("noop_with_empty_axes") && given.empty())
    given = x.allDims();
  std::optional<Shape> axes = x.axes(given);
  if (!axes)
    return {};
  Shape rest;
  for (int64_t dim : x.allDims())
    if (!llvm::is_contained(*axes, dim))
      rest.push_back(x.size(dim));
  Tensor result = convert(reducer(x, *axes), x.element());
  return n.flag("keepdims", true) ? result : reshape(result, rest);
}

static Tensor product(const Tensor &x, ArrayRef<int64_t> dims) {
  Tensor result = widenFloat(x);
  for (int64_t dim : dims)
    result = slice(cumprod(pad(result, dim, 1, 0, 1), dim), dim, x.size(dim), 1);
  return result;
}

static Tensor indexOfExtremum(Node &n, bool largest) {
  Tensor x = n.tensor();
  int64_t axis = n.integer("axis", 0);
  Tensor index = n.flag("select_last_index")
                     ? x.size(axis) - 1 - extremum(flip(x, axis), axis, largest).indices
                     : extremum(x, axis, largest).indices;
  return n.flag("keepdims", true) ? index : unflatten(index, axis, {});
}

static Tensor cumulativeSum(Node &n) {
  int64_t axis = n.scalar(1).integer();
  bool isReversed = n.flag("reverse");
  Tensor x = isReversed ? flip(n.tensor(), axis) : n.tensor();
  Tensor sums = cumsum(n.flag("exclusive") ? pad(x, axis, 1, -1) : x, axis);
  return isReversed ? flip(sums, axis) : sums;
}

static Results topElements(Node &n) {
  // Sorted results are valid either way.
  n.ignore("sorted");
  Selection top =
      topK(n.tensor(), n.integer("axis", -1), n.scalar(1).integer(), n.flag("largest", true));
  return {top.values, top.indices};
}

static Tensor length(const Tensor &x, ArrayRef<int64_t> dims) {
  Tensor wide = forComputing(x);
  return apply(Sqrt, {sum(wide * wide, dims, /*keep=*/true)});
}

static Tensor normalizeLength(Node &n) {
  Tensor x = n.tensor();
  int64_t axis = n.integer("axis", -1), p = n.integer("p", 2);
  if (p != 1 && p != 2)
    return n.fail("p must be 1 or 2");
  Tensor norm = p == 1 ? sum(apply(Abs, {widen(x)}), axis, /*keep=*/true) : length(x, axis);
  return convert(where(equal(norm, 0), 0, x / norm), x.element());
}

void addReductionOperators(OperatorTable &table) {
  using Dims = ArrayRef<int64_t>;
  auto add = [&](StringRef name, Reducer reducer) {
    table[name] = [reducer](Node &n) { return reduceInput(n, reducer); };
  };
  add("ReduceL1", [](const Tensor &x, Dims dims) { return sum(apply(Abs, {x}), dims, true); });
  add("ReduceL2", length);
  add("ReduceLogSum",
      [](const Tensor &x, Dims dims) { return apply(Log, {sum(forComputing(x), dims, true)}); });
  add("ReduceLogSumExp",
      [](const Tensor &x, Dims dims) { return logSumExp(forComputing(x), dims, true); });
  add("ReduceMax", [](const Tensor &x, Dims dims) { return amax(x, dims, true); });
  add("ReduceMean", [](const Tensor &x, Dims dims) { return mean(x, dims, true); });
  add("ReduceMin", [](const Tensor &x, Dims dims) { return amin(x, dims, true); });
  add("ReduceProd", product);
  add("ReduceSum", [](const Tensor &x, Dims dims) { return sum(x, dims, true); });
  add("ReduceSumSquare", [](const Tensor &x, Dims dims) {
    Tensor wide = widenFloat(x);
    return sum(wide * wide, dims, true);
  });

  table["ArgMax"] = [](Node &n) { return indexOfExtremum(n, /*largest=*/true); };
  table["ArgMin"] = [](Node &n) { return indexOfExtremum(n, /*largest=*/false); };
  table["CumSum"] = cumulativeSum;
  table["LogSoftmax"] = [](Node &n) { return logSoftmax(n.tensor(), n.integer("axis", -1)); };
  table["LpNormalization"] = normalizeLength;
  table["Softmax"] = [](Node &n) { return softmax(n.tensor(), n.integer("axis", -1)); };
  table["TopK"] = topElements;
}

} // namespace kerf::onnx
