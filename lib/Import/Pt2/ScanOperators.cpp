// Operators that walk along one dimension: running extremes, integrals and searches.

#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Scan.h"

#include <cmath>

namespace kerf::pt2 {

using namespace nn;

static Tensor runningMaximum(const Tensor &x, int64_t dim) {
  return scan(x, dim, lowest(x.element()),
              [](const Tensor &a, const Tensor &b) { return maximum(a, b); });
}

/// Of elements that tie, the last is chosen. A NaN beats every number.
static Results runningExtremum(Node &n, bool largest) {
  const Tensor x = n.self();
  const int64_t dim = n.integer("dim");
  if (x.rank() == 0)
    return {x, n.model.full({}, 0, n.model.i64())};
  const Tensor keys = largest ? x : reverseOrder(x);
  const Tensor isRecord = equal(keys, runningMaximum(keys, dim)) | isNan(x);
  const Tensor place = n.model.iota(x.shape(), x.axis(dim).value_or(0));
  const Tensor indices = runningMaximum(where(isRecord, place, 0), dim);
  return {takeAlong(x, dim, indices), indices};
}

static Tensor integrate(Node &n, bool isCumulative) {
  const Tensor y = toFloat(n.tensor("y"));
  const int64_t dim = y.axis(n.integer("dim", -1)).value_or(0);
  auto ends = [&](const Tensor &points, bool isRight) {
    return slice(points, dim, isRight ? 1 : 0, points.size(dim) - 1);
  };
  Operand widths = n.real("dx", 1);
  if (std::optional<Tensor> x = n.optionalTensor("x")) {
    // A vector lies along `dim`. Anything else broadcasts as usual.
    Shape shape = x->shape();
    if (x->rank() == 1)
      shape.append(std::max<int64_t>(y.rank() - dim - 1, 0), 1);
    shape.insert(shape.begin(), std::max<int64_t>(y.rank() - std::ssize(shape), 0), 1);
    const Tensor places = reshape(*x, shape);
    widths = ends(places, true) - ends(places, false);
  }
  const Tensor areas = (ends(y, false) + ends(y, true)) * widths / 2;
  return isCumulative ? cumsum(areas, dim) : sum(areas, dim);
}

/// A binary search for each element of `self` in the last dimension of `sorted`.
static Tensor search(Node &n, Tensor sorted) {
  const Tensor x = n.self();
  const StringRef side = n.choice("side", {"left", "right"});
  const bool isRight = n.flag("right") || side == "right";
  const int64_t length = sorted.size(-1);
  if (n.has("sorter"))
    sorted = takeAlong(sorted, -1, checkIndex(n.tensor("sorter"), length));
  Tensor low = n.model.full(x.shape(), 0, n.model.i64()), high = low + length;
  for (int64_t left = length; left > 0; left /= 2) {
    const Tensor middle = apply(Function::Div, {low + high, 2});
    const Tensor probe =
        sorted.rank() == 1 ? take(sorted, 0, middle) : takeAlong(sorted, -1, middle);
    const Tensor isBelow = (low >= high) | (isRight ? probe > x : probe >= x);
    low = where(isBelow, low, middle + 1);
    high = where(isBelow, middle, high);
  }
  return n.flag("out_int32") ? convert(low, IntegerType::get(&n.model.context(), 32)) : low;
}

static Tensor isAmong(Node &n) {
  n.ignore("assume_unique");
  const Tensor x = n.tensor("elements");
  const Tensor found =
      n.has("test_element")
          ? equal(x, n.operand("test_element"))
          : amax(equal(unsqueeze(x, -1), flatten(n.tensor("test_elements"), 0, -1)), -1);
  return n.flag("invert") ? ~found : found;
}

void addScanOperators(OperatorTable &table) {
  table.add("cummax", [](Node &n) { return runningExtremum(n, /*largest=*/true); });
  table.add("cummin", [](Node &n) { return runningExtremum(n, /*largest=*/false); });
  table.addWide("logcumsumexp",
                [](Node &n) { return scan(n.self(), n.integer("dim"), -HUGE_VAL, logAddExp); });
  table.addWide("trapezoid.x trapezoid.dx",
                [](Node &n) { return integrate(n, /*isCumulative=*/false); });
  table.addWide("cumulative_trapezoid.x cumulative_trapezoid.dx",
                [](Node &n) { return integrate(n, /*isCumulative=*/true); });
  table.add("searchsorted.Tensor", [](Node &n) { return search(n, n.tensor("sorted_sequence")); });
  table.add("bucketize.Tensor", [](Node &n) { return search(n, n.tensor("boundaries")); });
  table.add("isin.Tensor_Tensor isin.Tensor_Scalar", isAmong);
}

} // namespace kerf::pt2
