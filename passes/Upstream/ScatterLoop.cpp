// linalg cannot write at an index that it has read, so a scatter is handed back as `scf` loops.

#include "Export.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace kerf {

static Value combine(ScalarBuilder &b, Combiner combiner, Value old, Value update) {
  switch (combiner) {
  case Combiner::Replace:
    return update;
  case Combiner::Add:
    return b.apply(Function::Add, {old, update});
  case Combiner::Mul:
    return b.apply(Function::Mul, {old, update});
  case Combiner::Max:
    return b.apply(Function::Max, {old, update});
  }
  llvm_unreachable("every combiner is handled");
}

Value scatterUpstream(ScalarBuilder &b, Combiner combiner, Value updates, Value indices,
                      Value table) {
  auto constant = [&](int64_t size) -> Value { return arith::ConstantIndexOp::create(b, size); };
  const SmallVector<Value> starts(3, constant(0)), steps(3, constant(1));
  const SmallVector<Value> ends = llvm::map_to_vector(shapeOf(updates), constant);
  auto body = [&](OpBuilder &builder, Location location, ValueRange at,
                  ValueRange carried) -> scf::ValueVector {
    ScalarBuilder in(location, builder);
    Value row = tensor::ExtractOp::create(in, indices, at.drop_back());
    Value isInside = in.both(in.apply(Function::Ge, {row, in.index(0)}),
                             in.apply(Function::Lt, {row, in.index(shapeOf(table)[1])}));
    // An update that is dropped writes row 0 back as it was.
    row = in.apply(Function::Select, {isInside, row, in.index(0)});
    const SmallVector<Value> target{at[0], arith::IndexCastOp::create(in, in.getIndexType(), row),
                                    at[2]};
    Value old = tensor::ExtractOp::create(in, carried[0], target);
    Value met = combine(in, combiner, old, tensor::ExtractOp::create(in, updates, at));
    return {tensor::InsertOp::create(in, arith::SelectOp::create(in, isInside, met, old),
                                     carried[0], target)};
  };
  return scf::buildLoopNest(b, b.getLoc(), starts, ends, steps, table, body).results[0];
}

} // namespace kerf
