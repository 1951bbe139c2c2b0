// Reductions, scans and orderings.

#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

#include <cmath>

namespace kerf::pt2 {

using namespace nn;

/// No dimensions means all of them.
static Shape reducedDims(Node &n) {
  Shape dims = n.integersOr("dim", {});
  return dims.empty() ? n.self().allDims() : dims;
}

static Tensor reduceWith(Node &n, Tensor (*reduce)(const Tensor &, ArrayRef<int64_t>, bool),
                         const Tensor &x) {
  return reduce(x, reducedDims(n), n.flag("keepdim"));
}

/// The operand of a sum or a product. Unless told otherwise, PyTorch accumulates integers in i64.
static Tensor accumulated(Node &n) {
  Tensor x = n.self();
  return n.has("dtype") || x.isFloat() ? n.withDType(x) : convert(x, n.model.i64());
}

/// A product is taken in many steps, which a `dtype` of 16 bits must not round.
static Tensor factorsOf(Node &n) {
  Tensor x = accumulated(n);
  return x.isFloat() ? widen(x) : x;
}

static Tensor dropUnlessKept(Node &n, const Tensor &x, int64_t dim) {
  return n.flag("keepdim") || x.rank() == 0 ? x : unflatten(x, dim, {});
}

/// Without a `dim`, applies `along` to the flattened tensor.
static Tensor reduceAlongOne(Node &n, const Tensor &x,
                             function_ref<Tensor(const Tensor &, int64_t)> along) {
  if (n.has("dim"))
    return dropUnlessKept(n, along(x, n.integer("dim")), n.integer("dim"));
  return reshape(along(flatten(x, 0, -1), 0), Shape(n.flag("keepdim") ? x.rank() : 0, 1));
}

static Tensor product(const Tensor &x, int64_t dim) {
  // Multiplies one half by the other until one element is left.
  Tensor rest = x.size(dim) == 0 ? pad(x, dim, 0, 1, 1) : x;
  while (rest.size(dim) > 1) {
    int64_t half = (rest.size(dim) + 1) / 2;
    rest = pad(rest, dim, 0, rest.size(dim) % 2, 1);
    rest = slice(rest, dim, 0, half) * slice(rest, dim, half, half);
  }
  return rest;
}

static Tensor anyOrAll(Node &n, Tensor (*reduce)(const Tensor &, ArrayRef<int64_t>, bool)) {
  // Unlike the other reductions, these take an empty list to mean no dimensions.
  Shape dims = n.integersOr("dim", n.self().allDims());
  Tensor result = reduce(convert(n.self(), n.model.boolean()), dims, n.flag("keepdim"));
  return n.recorded().type.isByte() ? convert(result, n.self().element()) : result;
}

static Tensor varianceOf(Node &n) {
  double correction = n.real("correction", n.flag("unbiased", true));
  return variance(n.self(), reducedDims(n), correction, n.flag("keepdim"));
}

Tensor vectorNorm(const Tensor &x, double order, ArrayRef<int64_t> dims, bool keep) {
  const Tensor wide = widen(x), magnitude = apply(Function::Abs, {wide});
  if (std::isinf(order))
    return (order > 0 ? amax : amin)(magnitude, dims, keep);
  if (order == 0)
    return convert(sum(notEqual(x, 0), dims, keep), wide.element());
  return power(sum(power(order == 2 ? wide : magnitude, order), dims, keep), 1 / order);
}

static Tensor vectorNorm(Node &n, double order) {
  const Tensor x = n.withDType(n.self());
  return convert(vectorNorm(x, order, reducedDims(n), n.flag("keepdim")), x.element());
}

/// Only the export knows how many bins there are, and only if the model has said so.
static Tensor countValues(Node &n) {
  n.ignore("minlength");
  const TensorRecord bins = n.recorded();
  if (bins.shape.size() != 1)
    return n.fail("its result is not a vector");
  const Tensor x = unsqueeze(checkIndex(n.self(), bins.shape[0]), -1);
  return sum(equal(x, n.model.arange(bins.shape[0])), 0);
}

static Tensor histogram(Node &n) {
  int64_t bins = n.integer("bins", 100);
  double low = n.real("min", 0), high = n.real("max", 0);
  if (!(low < high))
    return n.fail("the range of the bins depends on the data", "pass min and max");
  Tensor x = flatten(widen(n.self()), 0, -1);
  Tensor bin = minimum(apply(Function::Floor, {(x - low) * bins / (high - low)}), bins - 1);
  bin = convert(where((x >= low) & (x <= high), bin, -1), n.model.i64());
  Tensor counts = putAt(n.model.full({bins}, 0, n.model.i64()), 0, bin, 0,
                        n.model.full({}, 1, n.model.i64()), Write::Add);
  return convert(counts, n.self().element());
}

static Results withIndices(const Selection &selection) {
  return {selection.values, selection.indices};
}

static Selection sorted(Node &n) {
  n.ignore("stable");
  int64_t dim = n.integer("dim", -1);
  return topK(n.self(), dim, n.self().size(dim), n.flag("descending"));
}

/// The element that a sort puts at `place`, counted from 0.
static Results ranked(Node &n, const Tensor &x, int64_t dim, int64_t place) {
  Selection least = topK(x, dim, place + 1, /*largest=*/false);
  if (x.rank() > 0)
    least = {slice(least.values, dim, place, 1), slice(least.indices, dim, place, 1)};
  return {dropUnlessKept(n, least.values, dim), dropUnlessKept(n, least.indices, dim)};
}

/// The lower of the two middle elements, or the first NaN.
static Results median(Node &n, const Tensor &x, int64_t dim) {
  Results middle = ranked(n, x, dim, (x.size(dim) - 1) / 2);
  if (!x.isFloat())
    return middle;
  const Selection peak = extremum(x, dim);
  const Tensor value = dropUnlessKept(n, peak.values, dim);
  return {where(isNan(value), value, middle.tensors[0]),
          where(isNan(value), dropUnlessKept(n, peak.indices, dim), middle.tensors[1])};
}

/// The median of what is not NaN, which a sort puts first. `dim` keeps size 1.
static Selection medianOfNumbers(const Tensor &x, int64_t dim) {
  Selection sorted = topK(x, dim, x.size(dim), /*largest=*/false);
  if (x.rank() == 0)
    return sorted;
  const Tensor middle = apply(Function::Div, {sum(~isNan(x), dim, /*keep=*/true) - 1, 2});
  const Tensor index = takeAlong(sorted.indices, dim, middle);
  return {takeAlong(x, dim, index), index};
}

static Tensor sumOfNumbers(Node &n) {
  const Tensor x = accumulated(n);
  return convert(reduceWith(n, sum, where(isNan(x), false, x)), x.element());
}

static Tensor sumToSize(Node &n) {
  const Tensor x = n.self();
  const Shape shape = n.integers("size");
  Shape dims;
  for (int64_t dim = -x.rank(); dim < 0; ++dim)
    if (dim < -std::ssize(shape) || shape.end()[dim] != x.size(dim))
      dims.push_back(dim);
  return reshape(sum(convert(x, n.recorded().type.element), dims), shape);
}

static void addOrderings(OperatorTable &table) {
  for (bool largest : {true, false}) {
    table.add(largest ? "max.dim" : "min.dim", [=](Node &n) -> Results {
      int64_t dim = n.integer("dim");
      Selection best = extremum(n.self(), dim, largest);
      return {dropUnlessKept(n, best.values, dim), dropUnlessKept(n, best.indices, dim)};
    });
    table.add(largest ? "argmax" : "argmin", [=](Node &n) {
      return reduceAlongOne(n, n.self(), [&](const Tensor &x, int64_t dim) {
        return extremum(x, dim, largest).indices;
      });
    });
  }
  table.add("topk", [](Node &n) {
    n.ignore("sorted");
    return withIndices(
        topK(n.self(), n.integer("dim", -1), n.integer("k"), n.flag("largest", true)));
  });
  table.add("sort sort.stable", [](Node &n) { return withIndices(sorted(n)); });
  table.add("msort", [](Node &n) { return topK(n.self(), 0, n.self().size(0), false).values; });
  table.add("kthvalue",
            [](Node &n) { return ranked(n, n.self(), n.integer("dim", -1), n.integer("k") - 1); });
  table.add("median.dim", [](Node &n) { return median(n, n.self(), n.integer("dim")); });
  table.add("median", [](Node &n) { return median(n, flatten(n.self(), 0, -1), 0).tensors[0]; });
  table.add("nanmedian.dim", [](Node &n) -> Results {
    const int64_t dim = n.integer("dim");
    const Selection middle = medianOfNumbers(n.self(), dim);
    return {dropUnlessKept(n, middle.values, dim), dropUnlessKept(n, middle.indices, dim)};
  });
  table.add("nanmedian", [](Node &n) {
    return reshape(medianOfNumbers(flatten(n.self(), 0, -1), 0).values, {});
  });
  table.add("argsort argsort.stable", [](Node &n) { return sorted(n).indices; });
}

void addReductionOperators(OperatorTable &table) {
  table.add("sum sum.dim_IntList", [](Node &n) {
    Tensor x = accumulated(n);
    return convert(reduceWith(n, sum, x), x.element());
  });
  table.add("mean mean.dim", [](Node &n) { return reduceWith(n, mean, n.withDType(n.self())); });
  table.add("amax max", [](Node &n) { return reduceWith(n, amax, n.self()); });
  table.add("amin min", [](Node &n) { return reduceWith(n, amin, n.self()); });
  table.add("aminmax", [](Node &n) -> Results {
    return {reduceWith(n, amin, n.self()), reduceWith(n, amax, n.self())};
  });
  table.add("nansum", sumOfNumbers);
  table.addWide("nanmean",
                [](Node &n) { return sumOfNumbers(n) / reduceWith(n, sum, ~isNan(n.self())); });
  table.add("count_nonzero count_nonzero.dim_IntList",
            [](Node &n) { return reduceWith(n, sum, notEqual(n.self(), 0)); });
  table.add("sum_to_size", sumToSize);
  table.add("logsumexp", [](Node &n) { return reduceWith(n, logSumExp, n.self()); });
  table.add("any any.dim any.dims", [](Node &n) { return anyOrAll(n, amax); });
  table.add("all all.dim all.dims", [](Node &n) { return anyOrAll(n, amin); });
  table.addWide("prod prod.dim_int",
                [](Node &n) { return reduceAlongOne(n, factorsOf(n), product); });
  table.add("var var.dim var.correction", varianceOf);
  table.addWide("std std.dim std.correction",
                [](Node &n) { return apply(Function::Sqrt, {varianceOf(n)}); });
  table.addWide("std_mean std_mean.correction std_mean.dim", [](Node &n) -> Results {
    return {apply(Function::Sqrt, {varianceOf(n)}), reduceWith(n, mean, n.self())};
  });
  table.add("var_mean var_mean.correction var_mean.dim",
            [](Node &n) -> Results { return {varianceOf(n), reduceWith(n, mean, n.self())}; });
  table.add("linalg_vector_norm", [](Node &n) { return vectorNorm(n, n.real("ord", 2)); });
  table.add("norm.Scalar norm.ScalarOpt_dim",
            [](Node &n) { return vectorNorm(n, n.real("p", 2)); });
  table.add("cumsum", [](Node &n) { return cumsum(accumulated(n), n.integer("dim")); });
  table.addWide("cumprod", [](Node &n) { return cumprod(factorsOf(n), n.integer("dim")); });
  table.add("histc", histogram);
  table.add("bincount", countValues);
  addOrderings(table);
}

} // namespace kerf::pt2
