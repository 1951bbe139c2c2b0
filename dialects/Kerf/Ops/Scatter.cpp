// Writing at indices: into a table, or into zeros, which is the gradient of a lookup.

#include "Rules.h"
#include "ScatterForm.h"
#include "Verifiers.h"

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/CallEmitter.h"
#include "kerf/Dialect/Subscripts.h"
#include "kerf/Runtime/Calls/Scatter.h"

namespace kerf {

using enum Function;

/// The spec of the lookup that reads what a scatter writes.
static Subscripts lookupOf(StringRef spec) {
  Subscripts subscripts = Subscripts::parse(spec);
  std::swap(subscripts.tensors.front(), subscripts.result());
  return subscripts;
}

/// `operands` are the updates and the indices.
static LogicalResult verifyScatter(Operation *op, StringRef spec, ValueRange operands) {
  auto types = llvm::to_vector(operands.getTypes());
  types.push_back(op->getResult(0).getType());
  if (failed(verifySubscripts(op, spec, types)))
    return failure();
  return verifyLookup(op, lookupOf(spec), "the updates");
}

/// Each rank takes the updates that fall into its own rows.
static ShardingRule scatterRule(Operation *op, StringRef spec) {
  Subscripts subscripts = Subscripts::parse(spec);
  ShardingRule rule = ruleFromSpec(op, spec, subscripts.tensors.size() - 1);
  for (auto [letter, factor] : llvm::zip_equal(subscripts.letters(), rule.factors))
    factor.atomic = !subscripts.has(0, letter);
  return rule;
}

LogicalResult ScatterAddOp::verify() {
  if (failed(verifyScatter(*this, getSpec(), getOperands())))
    return failure();
  return verifyNumeric(*this, getUpdates());
}

ShardingRule ScatterAddOp::getShardingRule() { return scatterRule(*this, getSpec()); }

void ScatterAddOp::splitFactors(const ShardingRule &, ArrayRef<unsigned> parts) {
  setSpec(Subscripts::parse(getSpec()).split(parts).str());
}

void ScatterAddOp::localize(OpBuilder &builder, FactorOffsets offsetOf) {
  ShardingRule rule = getShardingRule();
  shiftIndices(builder, *this, rule, rule.tensors.back(), offsetOf);
}

Value ScatterAddOp::gradient(Backward &b, unsigned) {
  return b.gather(lookupOf(getSpec()).str(), b.incoming,
                  llvm::map_to_vector(ValueRange(getIndices()), b.saved));
}

OpKind ScatterAddOp::getKind() { return OpKind::Scatter; }

bool ScatterAddOp::isLegal() {
  return getSpec() == ScatterForm::spec && isa<FloatType>(elementTypeOf(*this));
}

/// On a GPU, `exec.scatter_add` has a thread for each column, and every block reads all of its
/// batch's indices. That suits an embedding, but not many single numbers.
Value ScatterAddOp::legalize(TensorBuilder &b) {
  constexpr int64_t narrowestRow = 32, mostNarrowUpdates = 1 << 14;
  const ScatterForm form(*this, getSpec());
  Value updates = widenForCall(b, form.updates(b)), rows = form.rows(b);
  const ArrayRef<int64_t> shape = shapeOf(updates);
  const RankedTensorType type = typeOf(updates).clone(form.tableShape());
  Value sums;
  if (isa<FloatType>(type.getElementType()) &&
      (shape[2] >= narrowestRow || shape[0] * shape[1] <= mostNarrowUpdates))
    sums = ScatterAddOp::create(b.builder, b.location, type, ScatterForm::spec, updates, rows);
  else
    sums = b.scatter(Combiner::Add, ScatterForm::spec, updates, rows,
                     b.splat(0, type.getShape(), type.getElementType()));
  return form.result(b, sums);
}

void ScatterAddOp::emitCall(CallEmitter &call) {
  Value updates = call.readWhole(getUpdates()), indices = call.readWhole(getIndices()[0]);
  exec::ScatterAddOp::create(call.builder, getLoc(), updates, indices, call.writeWhole(*this));
}

SmallVector<Value> ScatterAddOp::exportUpstream(ExportBuilder &b) {
  const ScatterForm form(*this, getSpec());
  Value updates = widenForCall(b, form.updates(b));
  Value zeros = b.splat(0, form.tableShape(), elementTypeOf(updates));
  return {form.result(b, b.scatterLoop(Combiner::Add, updates, form.rows(b), zeros))};
}

LogicalResult ScatterOp::verify() {
  return verifyScatter(*this, getSpec(), getOperands().drop_back());
}

/// The order of the updates matters, and the table must count once, so only a maximum can be left
/// pending. That sends the whole table, so a few updates are gathered instead.
ShardingRule ScatterOp::getShardingRule() {
  ShardingRule rule = scatterRule(*this, getSpec());
  const bool pends = getCombiner() == Combiner::Max && !areFewUpdates(getUpdates(), getTable());
  for (Factor &factor : rule.factors)
    if (factor.isReduced())
      factor.kind = pends ? FactorKind::Max : FactorKind::Whole;
  rule.tensors.push_back(SmallVector<unsigned>(rule.tensors.back()));
  ++rule.numOperands;
  return rule;
}

void ScatterOp::splitFactors(const ShardingRule &, ArrayRef<unsigned> parts) {
  setSpec(Subscripts::parse(getSpec()).split(parts).str());
}

void ScatterOp::localize(OpBuilder &builder, FactorOffsets offsetOf) {
  ShardingRule rule = getShardingRule();
  shiftIndices(builder, *this, rule, rule.tensors.back(), offsetOf);
}

/// Which updates no later one replaces. The answer is the same along a letter that no index has.
static Value findWinners(Backward &b, ScatterOp op, ValueRange indices) {
  Subscripts spec = Subscripts::parse(op.getSpec());
  const std::string all = spec.tensors[0];
  const std::string indexed = llvm::join(ArrayRef(spec.tensors).drop_front().drop_back(), "");
  auto keepIndexed = [&](std::string &letters, Value tensor) {
    SmallVector<int64_t> shape;
    for (auto [letter, size] : llvm::zip_equal(std::exchange(letters, ""), shapeOf(tensor)))
      if (StringRef(indexed).contains(letter) || !StringRef(all).contains(letter)) {
        letters += letter;
        shape.push_back(size);
      }
    return shape;
  };
  const SmallVector<int64_t> shape = keepIndexed(spec.tensors[0], op.getUpdates());
  const SmallVector<int64_t> tableShape = keepIndexed(spec.result(), op.getTable());

  Value number = b.integerSplat(1, shape, b.builder.getI64Type());
  for (auto [dim, size] : llvm::enumerate(shape))
    if (!spec.inResult(spec.tensors[0][dim]))
      number = b.apply(Add, {b.apply(Mul, number, size), b.iota(shape, dim)});
  Value last = b.scatter(Combiner::Replace, spec.str(), number, indices,
                         b.integerSplat(0, tableShape, elementTypeOf(number)));
  Value wins = b.apply(Eq, {b.gather(lookupOf(spec.str()).str(), last, indices), number});
  return b.rearrange(wins, spec.tensors[0], all, shapeOf(op.getUpdates()));
}

Value ScatterOp::gradient(Backward &b, unsigned operand) {
  const bool isTable = operand != 0;
  const auto indices = llvm::map_to_vector(ValueRange(getIndices()), b.saved);
  auto read = [&](Value table) { return b.gather(lookupOf(getSpec()).str(), table, indices); };
  auto write = [&](Value updates, Value table) {
    return b.scatter(getCombiner(), getSpec(), updates, indices, table);
  };
  auto keep = [&](Value where, Value x) { return b.apply(Select, {where, x, b.splatLike(0, x)}); };
  // In integers, since a 16-bit float cannot count far.
  auto asCount = [&](Value flags) { return b.cast(flags, b.builder.getI32Type()); };
  auto tally = [&](Value flags) {
    return b.scatterAdd(getSpec(), asCount(flags), indices, shapeOf(*this));
  };

  switch (getCombiner()) {
  case Combiner::Add:
    return isTable ? b.incoming : read(b.incoming);
  case Combiner::Replace:
    return isTable ? write(b.splatLike(0, getUpdates()), b.incoming)
                   : keep(findWinners(b, *this, indices), read(b.incoming));
  case Combiner::Mul: {
    Value updates = b.saved(getUpdates());
    if (isTable)
      return write(updates, b.incoming);
    // The product of the other factors, with no division by zero.
    Value isZero = b.apply(Eq, updates, 0);
    Value safe = b.apply(Select, {isZero, b.splatLike(1, updates), updates});
    Value product = read(write(safe, b.apply(Mul, {b.saved(getTable()), b.incoming})));
    return keep(b.apply(Eq, {read(tally(isZero)), asCount(isZero)}), b.apply(Div, {product, safe}));
  }
  case Combiner::Max: {
    // All that equal the maximum share its gradient, as in PyTorch and JAX.
    // Operands that are computed again may be rounded otherwise, and then have other maxima.
    Value updates = b.saved(getUpdates()), table = b.saved(getTable());
    Value peak = updates == getUpdates() && table == getTable() ? b.saved(getResult())
                                                                : write(updates, table);
    Value updateTies = b.apply(Eq, {updates, read(peak)});
    Value tableTies = b.apply(Eq, {table, peak});
    Value ties = b.cast(b.apply(Add, {tally(updateTies), asCount(tableTies)}), elementTypeOf(peak));
    Value share = b.apply(Div, {b.incoming, ties});
    return isTable ? keep(tableTies, share) : keep(updateTies, read(share));
  }
  }
  llvm_unreachable("every combiner is handled");
}

OpKind ScatterOp::getKind() {
  return getCombiner() == Combiner::Add ? OpKind::Scatter : OpKind::Opaque;
}

bool ScatterOp::isLegal() {
  return getSpec() == ScatterForm::spec &&
         (getCombiner() == Combiner::Replace || byteWidth(elementTypeOf(*this)) >= 4);
}

/// Calls `run` with the updates, the rows and the table in the libraries' form.
static Value runInForm(TensorBuilder &b, ScatterOp op,
                       function_ref<Value(Value, Value, Value)> run) {
  const ScatterForm form(op, op.getSpec());
  auto widen = [&](Value x) {
    return op.getCombiner() == Combiner::Replace ? x : widenForCall(b, x);
  };
  Value updates = widen(form.updates(b)), rows = form.rows(b);
  return form.result(b, run(updates, rows, widen(form.table(b, op.getTable()))));
}

Value ScatterOp::legalize(TensorBuilder &b) {
  return runInForm(b, *this, [&](Value updates, Value rows, Value table) {
    return b.scatter(getCombiner(), ScatterForm::spec, updates, rows, table);
  });
}

void ScatterOp::emitCall(CallEmitter &call) {
  Value updates = call.readWhole(getUpdates()), indices = call.readWhole(getIndices()[0]);
  Value table = call.readWhole(getTable());
  const rt::Scatter sizes{.batch = shapeOf(getUpdates())[0], .count = shapeOf(getUpdates())[1]};
  Value scratch = call.scratchIfAny(getLoc(), sizes.scratchShape());
  exec::ScatterOp::create(call.builder, getLoc(), getCombiner(), updates, indices, table,
                          call.writeWhole(*this), scratch);
}

SmallVector<Value> ScatterOp::exportUpstream(ExportBuilder &b) {
  return {runInForm(b, *this, [&](Value updates, Value rows, Value table) {
    return b.scatterLoop(getCombiner(), updates, rows, table);
  })};
}

} // namespace kerf
