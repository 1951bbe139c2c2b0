// Operators that make, copy or convert a tensor, and assertions.

#include "NodeList.h"
#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Shaping.h"

#include <cmath>

namespace kerf::pt2 {

using namespace nn;

/// A factory's default type is a global setting of the exporting process, which only the archive's
/// record of the result shows.
static Type factoryType(Node &n) {
  n.ignore("dtype");
  return n.recorded().type.element;
}

static Tensor filled(Node &n, Number number) {
  Tensor like = n.has("self") ? n.self() : Tensor();
  return n.model.full(n.has("size") || !like ? n.integers("size") : like.shape(), number,
                      factoryType(n));
}

static Tensor arange(Node &n) {
  Number start = n.number("start", 0), end = n.number("end"), step = n.number("step", 1);
  double count = std::ceil((end.real() - start.real()) / step.real());
  if (!(count >= 0))
    return n.fail("the step does not lead from the start to the end");
  Tensor values = n.model.arange(Number(count).integer());
  // Like PyTorch, this rounds each element once.
  if (start.kind() == Number::Kind::Real || step.kind() == Number::Kind::Real)
    values = convert(values, n.model.f64());
  if (step.real() != 1)
    values = values * step;
  if (start.real() != 0)
    values = values + start;
  return convert(values, factoryType(n));
}

/// The points of `linspace`, in f64.
static Tensor evenlySpaced(Node &n, bool hasWholeEnds) {
  int64_t steps = n.integer("steps");
  auto endpoint = [&](StringRef name) {
    return hasWholeEnds ? std::trunc(n.real(name)) : n.real(name);
  };
  double start = endpoint("start"), end = endpoint("end");
  double step = (end - start) / static_cast<double>(std::max<int64_t>(steps - 1, 1));
  // Each half counts from its own end, so that both ends are exact.
  Tensor index = convert(n.model.arange(steps), n.model.f64());
  Tensor rising = start + index * step, falling = end - (steps - 1 - index) * step;
  return where(index < std::max<int64_t>(steps / 2, 1), rising, falling);
}

static Tensor triangle(Node &n, Function keeps) {
  Tensor x = n.self();
  Shape matrix{x.size(-2), x.size(-1)};
  Tensor row = n.model.iota(matrix, 0), column = n.model.iota(matrix, 1);
  int64_t offset = n.integer("diagonal", 0);
  return where(apply(keeps, {column, offset == 0 ? row : row + offset}), x, false);
}

/// Whether the result has the operand's layout in memory, in which case PyTorch made no copy.
static bool keepsStrides(Node &n) {
  Shape before = n.strides("self"), after = n.resultStrides();
  Tensor x = n.self();
  return llvm::all_of(llvm::zip(x.shape(), before, after), [](auto dim) {
    return std::get<0>(dim) == 1 || std::get<1>(dim) == std::get<2>(dim);
  });
}

static Results convertOrAlias(Node &n) {
  Tensor x = n.self();
  Tensor converted = n.has("other") ? convert(x, n.tensor("other").element()) : n.withDType(x);
  bool copies = n.flag("copy") || !keepsStrides(n) ||
                n.recorded().type.dtype != n.recordedOperand("self").type.dtype;
  if (!copies && n.has("other") && n.variable())
    n.variable()->stateType();
  return copies ? Results(converted) : Results(n.variable());
}

static Tensor overwritten(Node &n, const Tensor &source) {
  return broadcastTo(convert(source, n.self().element()), n.self().shape());
}

/// run_decompositions() begins `one_hot(x, classes)` by asserting that no `x >= 0` is false, and
/// then that no `x < classes` is. At the second, `x` becomes an index, which the run checks for
/// both. False for any other assertion.
static bool takeAsCheckOfClasses(Node &n) {
  if (!n.has("assert_msg") || !n.text("assert_msg").starts_with("one_hot: "))
    return false;
  const Json *step = n.scope.producerOf(n.operandName("self"));
  for (StringRef target : {"aten.logical_not.", "aten.any.", "aten.logical_not."}) {
    if (!step || !targetOf(*step).starts_with(target) || operandNamesOf(*step).empty())
      return false;
    step = n.scope.producerOf(operandNamesOf(*step).front());
  }
  if (!step || targetOf(*step) != "aten.lt.Scalar")
    return step && targetOf(*step) == "aten.ge.Scalar";
  Node comparison(*step, n.scope, /*underAutocast=*/false);
  const Tensor checked = checkIndex(comparison.self(), comparison.integer("other"));
  n.scope.redefine(comparison.operandName("self"), checked);
  return true;
}

static void addAssertions(OperatorTable &table) {
  // Every result is compared with the archive's record anyway. But this comes before each `to`,
  // and in a decomposed export it is all that is left of one that changes nothing.
  table.add("_assert_tensor_metadata", [](Node &n) {
    for (StringRef name : {"size", "stride", "dtype"})
      n.ignore(name);
    if (Variable *converted = n.variable("a"))
      converted->stateType();
    return Results();
  });
  table.add("sym_constrain_range_for_size", [](Node &n) {
    for (StringRef name : {"size", "min", "max"})
      n.ignore(name);
    return Results();
  });
  table.add("_assert_scalar", [](Node &n) {
    StringRef message = n.text("assert_msg");
    if (n.real("self") == 0)
      n.fail("the sizes break an assumption of the export: " + message,
             "export the model again with these sizes");
    return Results();
  });
  // Where one fails, PyTorch gives no result, and the rest of the graph may count on that.
  table.add("_assert_async _assert_async.msg", [](Node &n) {
    n.ignore("assert_msg");
    Tensor condition = n.self();
    const bool alwaysHolds =
        condition && !condition.isEmpty() && splatValue(condition.value()).value_or(0) != 0;
    if (!alwaysHolds && !takeAsCheckOfClasses(n))
      n.fail("an assertion about a tensor's values cannot be checked, and the results would be "
             "wrong where it fails",
             "check the data beforehand, and export the model without the assertion");
    return Results();
  });
}

void addFactoryOperators(OperatorTable &table) {
  table.add("zeros zeros_like new_zeros empty.memory_format empty_like new_empty",
            [](Node &n) { return filled(n, 0); });
  table.add("empty_strided empty_permuted", [](Node &n) {
    n.ignore("stride");
    n.ignore("physical_layout");
    return filled(n, 0);
  });
  table.add("ones ones_like new_ones", [](Node &n) { return filled(n, 1); });
  table.add("full full_like new_full", [](Node &n) { return filled(n, n.number("fill_value")); });
  table.add("scalar_tensor",
            [](Node &n) { return n.model.full({}, n.number("s"), factoryType(n)); });
  table.add("arange arange.start arange.start_step", arange);
  table.add("linspace", [](Node &n) {
    return convert(evenlySpaced(n, !isa<FloatType>(factoryType(n))), factoryType(n));
  });
  table.add("logspace", [](Node &n) {
    return convert(power(n.real("base", 10), evenlySpaced(n, /*hasWholeEnds=*/false)),
                   factoryType(n));
  });
  table.add("eye eye.m", [](Node &n) {
    Shape shape{n.integer("n"), n.integer("m", n.integer("n"))};
    return convert(equal(n.model.iota(shape, 0), n.model.iota(shape, 1)), factoryType(n));
  });
  table.add("one_hot", [](Node &n) {
    int64_t classes = n.integer("num_classes", -1);
    if (classes < 0)
      return n.fail("the number of classes depends on the data", "pass num_classes");
    Tensor hot = equal(unsqueeze(checkIndex(n.self(), classes), -1), n.model.arange(classes));
    return convert(hot, n.model.i64());
  });
  table.add("triu", [](Node &n) { return triangle(n, Function::Ge); });
  table.add("tril", [](Node &n) { return triangle(n, Function::Le); });

  table.add("clone lift_fresh_copy _to_copy", [](Node &n) { return n.withDType(n.self()); });
  table.add("to.dtype to.dtype_layout to.device to.other type_as contiguous", convertOrAlias);
  table.add("copy", [](Node &n) { return overwritten(n, n.tensor("src")); });
  table.add("fill.Tensor", [](Node &n) { return overwritten(n, n.tensor("value")); });
  table.add("fill.Scalar", [](Node &n) { return filled(n, n.number("value")); });
  table.add("zero", [](Node &n) { return filled(n, 0); });
  addAssertions(table);
}

} // namespace kerf::pt2
