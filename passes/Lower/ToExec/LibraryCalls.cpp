#include "LibraryCalls.h"

#include "kerf/Dialect/Exec.h"
#include "kerf/Dialect/Subscripts.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {
namespace {

struct CallBuilder {
  Value view(Value buffer, ArrayRef<int64_t> shape, ArrayRef<int64_t> steps, int64_t offset) {
    auto type = MemRefType::get(shape, cast<MemRefType>(buffer.getType()).getElementType(),
                                StridedLayoutAttr::get(builder.getContext(), offset, steps));
    return exec::ViewOp::create(builder, buffer.getLoc(), type, buffer);
  }

  /// A view with one more dimension, of size 1, since attention takes only matrices.
  Value column(Value buffer, ArrayRef<int64_t> shape, ArrayRef<int64_t> steps, int64_t offset) {
    SmallVector<int64_t> longerShape(shape), longerSteps(steps);
    longerShape.push_back(1);
    longerSteps.push_back(1);
    return view(buffer, longerShape, longerSteps, offset);
  }

  Value scratchFloats(Location location, int64_t count) {
    return exec::BufferOp::create(builder, location, MemRefType::get(count, builder.getF32Type()),
                                  exec::BufferRole::Scratch);
  }

  /// One number for each row of the view `out`.
  Value perQuery(Value buffer, Value out) {
    ArrayRef<int64_t> shape = cast<MemRefType>(out.getType()).getShape().drop_back();
    return column(buffer, shape, computeSuffixProduct(shape), 0);
  }

  Value rowMajor(Value buffer, Value value) {
    return view(buffer, shapeOf(value), computeSuffixProduct(shapeOf(value)), 0);
  }

  void emit(EinsumOp op) {
    auto matrix = [&](Value value) {
      auto [base, strides] = views.of(value);
      ArrayRef<int64_t> shape = shapeOf(value);
      SmallVector<int64_t> &steps = strides.steps;
      // BLAS wants a valid stride even along a dimension of size 1.
      bool isRowMajor = shape[2] == 1 || steps[2] == 1;
      unsigned minor = isRowMajor ? 2 : 1, major = 3 - minor;
      steps[minor] = 1;
      if (shape[major] == 1)
        steps[major] = shape[minor];
      return view(buffers.read(base), shape, steps, strides.offset);
    };
    Value lhs = matrix(op.getLhs()), rhs = matrix(op.getRhs());
    ArrayRef<int64_t> shape = shapeOf(op);
    const SmallVector<int64_t> dense = computeSuffixProduct(shape), oneRow{0, 0, 1};
    Value out = views.of(op).base, addend;
    if (definedBy(out, Function::Add)) {
      auto [base, strides] = views.of(out.getDefiningOp()->getOperand(1));
      addend =
          view(buffers.read(base), shape, strides.steps == oneRow ? oneRow : dense, strides.offset);
    }
    exec::MatmulOp::create(builder, op.getLoc(), lhs, rhs, addend,
                           view(buffers.write(out), shape, dense, 0),
                           bool(out.getDefiningOp<dist::AccumulateOp>()));
  }

  void emit(AttentionOp op) {
    Subscripts spec = Subscripts::parse(op.getSpec());
    ShardingRule rule = op.getShardingRule();
    std::string all = spec.letters(), batch = spec.result();
    llvm::erase_if(batch, [](char letter) { return letter == 's' || letter == 'e'; });
    auto arrange = [&](Value value, StringRef own, const char *matrix) -> Value {
      if (!value)
        return {};
      auto [base, strides] = views.of(value);
      SmallVector<int64_t> shape, steps;
      for (char letter : batch + matrix) {
        shape.push_back(rule.factors[all.find(letter)].size);
        bool isVector = letter == 'd' || letter == 'e';
        steps.push_back(isVector ? 1 : own.contains(letter) ? strides.steps[own.find(letter)] : 0);
      }
      if (value == op.getRowState())
        return column(buffers.read(base), shape, steps, strides.offset);
      return view(value == op.getResult() ? buffers.write(value) : buffers.read(base), shape, steps,
                  strides.offset);
    };
    Value query = arrange(op.getQuery(), spec.tensors[0], "sd");
    Value key = arrange(op.getKey(), spec.tensors[1], "td");
    Value value = arrange(op.getValue(), spec.tensors[2], "te");
    Value mask = arrange(op.getMask(), spec.tensors[3], "st");
    Value rowState = arrange(op.getRowState(), spec.tensors[spec.tensors.size() - 2], "s");
    Value first =
        op.getFirstPosition() ? buffers.read(views.of(op.getFirstPosition()).base) : Value();
    Value out = arrange(op, spec.result(), "se"), logSumExp;
    if (auto found = kept.find(op); found != kept.end()) {
      const int64_t queries = llvm::product_of(shapeOf(op).drop_back());
      found->second = {out.getType(), scratchFloats(op.getLoc(), queries)};
      logSumExp = perQuery(found->second.logSumExp, out);
    }
    exec::AttentionOp::create(builder, op.getLoc(), query, key, value, mask, rowState, first, out,
                              logSumExp, op.getScale(), op.getCausal(), op.getWindow(),
                              rowState ? op.getDropoutAttr() : FloatAttr());
  }

  void emit(AttentionGradOp op) {
    auto input = [&](Value value) -> Value {
      if (!value)
        return {};
      auto [base, strides] = views.of(value);
      if (value == op.getRowState())
        return column(buffers.read(base), shapeOf(value), strides.steps, strides.offset);
      if (value != op.getMask())
        strides.steps.back() = 1;
      return view(buffers.read(base), shapeOf(value), strides.steps, strides.offset);
    };
    auto inputs = llvm::map_to_vector(op.getOperands().take_front(5), input);
    Value mask = input(op.getMask()), rowState = input(op.getRowState());
    auto outputs = llvm::map_to_vector(op.getResults(), [&](Value result) {
      auto [base, strides] = views.of(result);
      strides.steps.back() = 1;
      return view(buffers.write(base), shapeOf(result), strides.steps, strides.offset);
    });
    const LibraryCalls::Kept forward = kept.lookup(views.of(op.getOut()).base);
    Value logSumExp =
        forward.out == inputs[3].getType() ? perQuery(forward.logSumExp, inputs[3]) : Value();
    Value scratch =
        scratchFloats(op.getLoc(), 2 * llvm::product_of(shapeOf(op.getQuery()).drop_back()));
    exec::AttentionGradOp::create(builder, op.getLoc(), inputs[0], inputs[1], inputs[2], inputs[3],
                                  inputs[4], mask, rowState, logSumExp, outputs[0], outputs[1],
                                  outputs[2], scratch, op.getScale(), op.getCausal(),
                                  op.getWindow(), rowState ? op.getDropoutAttr() : FloatAttr());
  }

  void emit(ScatterAddOp op) {
    auto inputs = llvm::map_to_vector(op.getOperands(), [&](Value value) {
      return rowMajor(buffers.read(views.of(value).base), value);
    });
    exec::ScatterAddOp::create(builder, op.getLoc(), inputs[0], inputs[1],
                               rowMajor(buffers.write(op), op));
  }

  OpBuilder &builder;
  const Views &views;
  BufferAccess buffers;
  DenseMap<Value, LibraryCalls::Kept> &kept;
};

} // namespace

LibraryCalls::LibraryCalls(func::FuncOp model, const Views &views) : views(views) {
  for (AttentionGradOp gradient : model.getOps<AttentionGradOp>())
    kept.try_emplace(views.of(gradient.getOut()).base);
}

void LibraryCalls::emit(OpBuilder &builder, Operation *op, BufferAccess buffers) {
  TypeSwitch<Operation *>(op).Case<EinsumOp, ScatterAddOp, AttentionOp, AttentionGradOp>(
      [&](auto typed) { CallBuilder{builder, views, buffers, kept}.emit(typed); });
}

} // namespace kerf
