// Operators that write along one dimension, at the positions that a tensor gives.

#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

namespace kerf::pt2 {

using namespace nn;

/// PyTorch takes a scalar for a vector of one element.
static Tensor withADim(const Tensor &x) { return x.rank() == 0 ? unsqueeze(x, 0) : x; }

namespace {

/// The operands of one operator, which can write other values to the same places too.
struct Scattering {
  Tensor base, index, source;
  int64_t dim;
  bool writesSlices;

  Tensor write(const Tensor &into, const Tensor &values, Write how) const {
    return writesSlices ? putAt(into, dim, index, dim, values, how)
                        : scatter(into, dim, index, values, how);
  }
  Tensor filled(Number number, Type element) const {
    return base ? base.builder().full(source.shape(), number, element) : Tensor();
  }
};

} // namespace

/// The `value` argument in every element.
static Tensor filledWithValue(Node &n, const Shape &shape) {
  Operand value = n.operand("value");
  return value.number ? n.model.full(shape, *value.number, n.self().element())
                      : broadcastTo(value.tensor, shape);
}

/// `scatter` and its kin have an index for each element.
static Scattering ofElements(Node &n) {
  Tensor x = withADim(n.self());
  int64_t dim = x.axis(n.integer("dim")).value_or(0);
  Tensor index = withADim(n.tensor("index"));
  Tensor source = n.has("src") ? withADim(n.tensor("src")) : filledWithValue(n, index.shape());
  // An index with no elements need not have the right shape.
  if (index && index.isEmpty())
    index = source = slice(x, dim, 0, 0);
  for (int64_t other : index.allDims())
    source = slice(source, other, 0, index.size(other));
  index = index.isEmpty() ? convert(index, n.model.i64()) : checkIndex(index, x.size(dim));
  return {x, index, source, dim, /*writesSlices=*/false};
}

/// `index_add` and its kin have an index for each slice. Only `index_fill` takes a negative one.
static Scattering ofSlices(Node &n) {
  Tensor x = withADim(n.self()), index = flatten(n.tensor("index"), 0, -1);
  int64_t dim = x.axis(n.integer("dim")).value_or(0);
  if (n.has("source"))
    return {x, checkIndex(index, x.size(dim)), withADim(n.tensor("source")), dim, true};
  return {x, wrapIndex(index, x.size(dim)), filledWithValue(n, {}), dim, true};
}

static Tensor written(Node &n, const Scattering &s, Write how) {
  return reshape(s.write(s.base, s.source, how), n.self().shape());
}

/// `scatter_reduce` and `index_reduce`.
static Tensor reduced(Node &n, const Scattering &s) {
  const StringRef name = n.choice("reduce", {"sum", "prod", "mean", "amax", "amin"});
  const Write how = name == "prod"   ? Write::Multiply
                    : name == "amax" ? Write::Max
                    : name == "amin" ? Write::Min
                                     : Write::Add;
  const bool includesSelf = n.flag("include_self", true);
  const Type element = s.base.element();
  Tensor start = s.base;
  if (!includesSelf) {
    Tensor identity = s.filled(how == Write::Add        ? Number(0)
                               : how == Write::Multiply ? Number(1)
                                                        : lowest(element),
                               element);
    start = s.write(start, how == Write::Min ? reverseOrder(identity) : identity, Write::Replace);
  }
  Tensor result = s.write(start, s.source, how);
  if (name == "mean") {
    Tensor own = n.model.full(s.base.shape(), includesSelf, n.model.i64());
    Tensor count = maximum(s.write(own, s.filled(1, n.model.i64()), Write::Add), 1);
    result =
        convert(result.isFloat() ? widen(result) / count : floorDivide(result, count), element);
  }
  return reshape(result, n.self().shape());
}

static Tensor put(Node &n) {
  Tensor x = flatten(n.self(), 0, -1);
  Tensor index = wrapIndex(flatten(n.tensor("index"), 0, -1), x.numElements());
  return written(n, {x, index, flatten(n.tensor("source"), 0, -1), 0, true},
                 n.flag("accumulate") ? Write::Add : Write::Replace);
}

/// The places that the mask marks take the source's elements in turn, which is a lookup.
static Tensor maskedScatter(Node &n) {
  Tensor x = n.self(), mask = n.tensor("mask"), source = flatten(n.tensor("source"), 0, -1);
  const Shape shape = broadcastShapes(x.shape(), mask.shape()).value_or(x.shape());
  mask = broadcastTo(mask, shape);
  Tensor place = reshape(cumsum(flatten(mask, 0, -1), 0), shape) - 1;
  // An index of -1 is let through for the places that the mask leaves, even if the source is empty.
  place = checkIndex(where(mask, place, -1) + 1, source.numElements() + 1) - 1;
  return where(mask, take(source, 0, place), x);
}

void addScatterOperators(OperatorTable &table) {
  table.add("scatter.src scatter.value",
            [](Node &n) { return written(n, ofElements(n), Write::Replace); });
  table.add("scatter.reduce scatter.value_reduce", [](Node &n) {
    const bool adds = n.choice("reduce", {"add", "multiply"}) == "add";
    return written(n, ofElements(n), adds ? Write::Add : Write::Multiply);
  });
  table.add("scatter_add", [](Node &n) { return written(n, ofElements(n), Write::Add); });
  table.add("scatter_reduce.two", [](Node &n) { return reduced(n, ofElements(n)); });

  table.add("index_copy index_fill.int_Scalar index_fill.int_Tensor",
            [](Node &n) { return written(n, ofSlices(n), Write::Replace); });
  table.add("index_add", [](Node &n) {
    Scattering s = ofSlices(n);
    s.source = s.source * n.number("alpha", 1);
    return written(n, s, Write::Add);
  });
  table.add("index_reduce", [](Node &n) { return reduced(n, ofSlices(n)); });

  table.add("put", put);
  table.add("masked_scatter", maskedScatter);
}

} // namespace kerf::pt2
