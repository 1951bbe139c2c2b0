// Scatter-add, which is the gradient of a lookup.

#include "Rules.h"
#include "Verifiers.h"

#include "kerf/Dialect/CallEmitter.h"
#include "kerf/Dialect/ExportBuilder.h"
#include "kerf/Dialect/Subscripts.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// The one form that the libraries take.
constexpr StringLiteral legalSpec = "bid,bi->bvd";

LogicalResult ScatterAddOp::verify() {
  if (failed(verifySubscripts(*this, getSpec(), operandAndResultTypes(*this))))
    return failure();
  Subscripts subscripts = Subscripts::parse(getSpec());
  std::swap(subscripts.tensors.front(), subscripts.result());
  return verifyLookup(*this, subscripts, "the updates");
}

/// Each rank adds up the updates that fall into its own rows.
ShardingRule ScatterAddOp::getShardingRule() {
  Subscripts spec = Subscripts::parse(getSpec());
  ShardingRule rule = ruleFromSpec(*this, getSpec(), getNumOperands());
  for (auto [letter, factor] : llvm::zip_equal(spec.letters(), rule.factors))
    factor.atomic = !spec.has(0, letter);
  return rule;
}

void ScatterAddOp::localize(OpBuilder &builder, FactorOffsets offsetOf) {
  ShardingRule rule = getShardingRule();
  shiftIndices(builder, *this, rule, rule.tensors.back(), offsetOf);
}

OpKind ScatterAddOp::getKind() { return OpKind::Scatter; }

bool ScatterAddOp::isLegal() { return getSpec() == legalSpec; }

/// The indices become one, over all the table's looked-up dimensions.
Value ScatterAddOp::legalize(TensorBuilder &b) {
  Subscripts spec = Subscripts::parse(getSpec());
  ShardingRule rule = getShardingRule();
  std::string all = spec.letters(), batch, count, rows, width;
  std::string indexed = llvm::join(ArrayRef(spec.tensors).drop_front().drop_back(), "");
  for (char letter : all)
    (!spec.inResult(letter)                ? count
     : !spec.has(0, letter)                ? rows
     : StringRef(indexed).contains(letter) ? batch
                                           : width) += letter;
  auto shape = [&](const std::string &letters) {
    return llvm::map_to_vector(letters,
                               [&](char letter) { return rule.factors[all.find(letter)].size; });
  };
  auto size = [&](const std::string &letters) { return llvm::product_of(shape(letters)); };

  Value row = b.integerSplat(0, shape(batch + count), b.builder.getI64Type()), isInside;
  for (auto [at, index, bound] : llvm::enumerate(getIndices(), shape(rows))) {
    Value own = b.rearrange(index, spec.tensors[at + 1], batch + count, shapeOf(row));
    row = at == 0 ? own : b.apply(Function::Add, {b.apply(Function::Mul, row, bound), own});
    Value fits =
        b.apply(Function::And, {b.apply(Function::Ge, own, 0), b.apply(Function::Lt, own, bound)});
    isInside = isInside ? b.apply(Function::And, {isInside, fits}) : fits;
  }
  if (rows.size() > 1)
    row = b.apply(Function::Select, {isInside, row, b.splatLike(-1, row)});

  std::string order = batch + count + width;
  Value updates = b.widen(b.rearrange(getUpdates(), spec.tensors[0], order, shape(order)));
  Value sums = ScatterAddOp::create(
      b.builder, b.location, typeOf(updates).clone({size(batch), size(rows), size(width)}),
      legalSpec, b.reshape(updates, {size(batch), size(count), size(width)}),
      b.reshape(row, {size(batch), size(count)}));
  order = batch + rows + width;
  return b.cast(b.rearrange(b.reshape(sums, shape(order)), order, spec.result(), shapeOf(*this)),
                elementTypeOf(*this));
}

void ScatterAddOp::emitCall(CallEmitter &call) {
  Value updates = call.readWhole(getUpdates()), indices = call.readWhole(getIndices()[0]);
  exec::ScatterAddOp::create(call.builder, getLoc(), updates, indices, call.writeWhole(*this));
}

/// linalg cannot write at an index that it has read, so each row looks at every update.
SmallVector<Value> ScatterAddOp::exportUpstream(ExportBuilder &b) {
  const ShardingRule rule = getShardingRule();
  return {b.loopNest(
      *this, [&](ScalarBuilder &in, ValueRange x, function_ref<Value(unsigned)> indexOf) {
        Value isHere;
        unsigned operand = 0;
        for (unsigned factor : rule.tensors.back())
          if (!rule.dimOf(0, factor))
            isHere = in.both(isHere, in.apply(Function::Eq, {x[++operand], indexOf(factor)}));
        Value sum = in.apply(Function::Add, {x.back(), in.fromStorage(x[0])});
        return isHere ? in.apply(Function::Select, {isHere, sum, x.back()}) : sum;
      })};
}

} // namespace kerf
