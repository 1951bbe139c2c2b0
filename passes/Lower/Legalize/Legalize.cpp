// Afterwards every op is a view, part of a kernel, or the exact form of a library call.
//
//   einsum "bsd,fd->bsf"   =>   reshape(einsum "bmk,bkn->bmn" reshape(x), reshape(transpose(w)))
//
// The views that this adds cost nothing wherever strides can express them.

#include "Concatenate.h"
#include "LibraryOps.h"
#include "ModelPass.h"
#include "Raising.h"
#include "SplitCollectives.h"
#include "Strides.h"
#include "Verifiers.h"

#include "kerf/Dialect/Exec.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Subscripts.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {
#define GEN_PASS_DEF_LEGALIZEPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

/// An einsum's letters by role, with their sizes.
struct Product {
  explicit Product(EinsumOp op)
      : spec(Subscripts::parse(op.getSpec())), lhs(op.getLhs()), rhs(op.getRhs()) {
    for (auto [letter, factor] : llvm::zip_equal(spec.letters(), op.getShardingRule().factors))
      sizes[letter] = factor.size;
    // The result is written as [batch, rows, columns], so the operand whose letters lead goes left.
    auto lead =
        llvm::find_if(spec.result(), [&](char c) { return spec.has(0, c) != spec.has(1, c); });
    if (lead != spec.result().end() && spec.has(1, *lead)) {
      std::swap(lhs, rhs);
      std::swap(spec.tensors[0], spec.tensors[1]);
    }
    for (char letter : spec.result())
      (!spec.has(1, letter) ? rows : !spec.has(0, letter) ? columns : batch) += letter;
    // If the operands order the summed letters differently, the one that is copied is not a weight.
    for (char letter : spec.tensors[isa<BlockArgument>(rhs) ? 1 : 0])
      if (!spec.inResult(letter))
        summed += letter;
  }

  SmallVector<int64_t> shape(StringRef letters) const {
    return llvm::map_to_vector(letters, [&](char letter) { return sizes.lookup(letter); });
  }
  int64_t size(StringRef letters) const { return llvm::product_of(shape(letters)); }

  Subscripts spec;
  Value lhs, rhs;
  std::string batch, rows, columns, summed;
  llvm::SmallDenseMap<int, int64_t, 8> sizes;
};

} // namespace

static Value legalizeEinsum(TensorBuilder &b, EinsumOp op) {
  Product p(op);
  // A dot product or an outer product is bound by memory, and fuses with its neighbours.
  if (!isa<FloatType>(elementTypeOf(op)) || p.size(p.summed) == 1 ||
      p.size(p.rows + p.columns) == 1) {
    std::string all = p.spec.result() + p.summed;
    Value terms =
        b.apply(Function::Mul, {b.rearrange(p.lhs, p.spec.tensors[0], all, p.shape(all)),
                                b.rearrange(p.rhs, p.spec.tensors[1], all, p.shape(all))});
    return b.reduce(Reduction::Sum, terms,
                    llvm::to_vector(llvm::seq<int64_t>(rankOf(op), all.size())));
  }
  auto matrix = [&](Value value, StringRef letters, const std::string &first,
                    const std::string &second) {
    // Dimensions are merged in the value's own order, and only then transposed. So all the products
    // that read a value share one matrix, and at most one copy.
    const bool isTransposed = StringRef(first).contains(letters.back());
    const std::string &major = isTransposed ? second : first,
                      &minor = isTransposed ? first : second;
    std::string order = p.batch + major + minor;
    Value stored = b.reshape(b.rearrange(value, letters, order, p.shape(order)),
                             {p.size(p.batch), p.size(major), p.size(minor)});
    return isTransposed ? b.transpose(stored, {0, 2, 1}) : stored;
  };
  Value product = b.einsum(matmulSpec, matrix(p.lhs, p.spec.tensors[0], p.rows, p.summed),
                           matrix(p.rhs, p.spec.tensors[1], p.summed, p.columns));
  std::string order = p.batch + p.rows + p.columns;
  return b.rearrange(b.reshape(product, p.shape(order)), order, p.spec.result(), shapeOf(op));
}

/// The indices become one, over all the table's looked-up dimensions.
static Value legalizeScatterAdd(TensorBuilder &b, ScatterAddOp op) {
  Subscripts spec = Subscripts::parse(op.getSpec());
  ShardingRule rule = op.getShardingRule();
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
  for (auto [at, index, bound] : llvm::enumerate(op.getIndices(), shape(rows))) {
    Value own = b.rearrange(index, spec.tensors[at + 1], batch + count, shapeOf(row));
    row = at == 0 ? own : b.apply(Function::Add, {b.apply(Function::Mul, row, bound), own});
    Value fits =
        b.apply(Function::And, {b.apply(Function::Ge, own, 0), b.apply(Function::Lt, own, bound)});
    isInside = isInside ? b.apply(Function::And, {isInside, fits}) : fits;
  }
  if (rows.size() > 1)
    row = b.apply(Function::Select, {isInside, row, b.splatLike(-1, row)});

  std::string order = batch + count + width;
  Value updates = b.widen(b.rearrange(op.getUpdates(), spec.tensors[0], order, shape(order)));
  Value sums = ScatterAddOp::create(
      b.builder, b.location, typeOf(updates).clone({size(batch), size(rows), size(width)}),
      scatterSpec, b.reshape(updates, {size(batch), size(count), size(width)}),
      b.reshape(row, {size(batch), size(count)}));
  order = batch + rows + width;
  return b.cast(b.rearrange(b.reshape(sums, shape(order)), order, spec.result(), shapeOf(op)),
                elementTypeOf(op));
}

/// The library writes each value vector contiguously.
static Value putValueDimLast(TensorBuilder &b, AttentionOp op) {
  Subscripts spec = Subscripts::parse(op.getSpec());
  std::string wanted = spec.result();
  size_t dim = wanted.find('e');
  if (dim + 1 == wanted.size())
    return {};
  SmallVector<int64_t> shape(shapeOf(op));
  std::rotate(shape.begin() + dim, shape.begin() + dim + 1, shape.end());
  spec.result().erase(dim, 1) += 'e';
  auto copy = cast<AttentionOp>(b.builder.clone(*op));
  copy.setSpec(spec.str());
  copy.getResult().setType(typeOf(op).clone(shape));
  return b.rearrange(copy, spec.result(), wanted, shapeOf(op));
}

/// Moves dimension `from` to position `to`.
static Value moveDim(TensorBuilder &b, Value value, int64_t from, int64_t to) {
  auto order = llvm::to_vector(llvm::seq(rankOf(value)));
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return b.transpose(value, order);
}

/// Rewrites a collective so that the members' pieces are contiguous, as the libraries want them.
static Value onLeadingDim(TensorBuilder &b, Operation *op, dist::AxesAttr axes,
                          std::optional<int64_t> joinDim, std::optional<int64_t> splitDim,
                          function_ref<void(Operation *)> renumber) {
  int64_t members = numPieces(LayoutTable(op).fromAttr(axes));
  Value input = op->getOperand(0);
  SmallVector<int64_t> piece(shapeOf(input));
  if (splitDim) {
    piece[*splitDim] /= members;
    SmallVector<int64_t> cut = piece;
    cut.insert(cut.begin() + *splitDim, members);
    input = moveDim(b, b.reshape(input, cut), *splitDim, 0);
  }
  // Dimension 0 is joined, and dimension 1 is split.
  auto framed = [&](int64_t joined, int64_t split) {
    SmallVector<int64_t> shape{joined, split};
    llvm::append_range(shape, piece);
    return shape;
  };
  input = b.reshape(input, framed(1, splitDim ? members : 1));
  Operation *copy = b.builder.clone(*op);
  copy->setOperand(0, input);
  copy->getResult(0).setType(typeOf(input).clone(framed(joinDim ? members : 1, 1)));
  renumber(copy);
  Value result = copy->getResult(0);
  if (joinDim)
    result = moveDim(b, result, 0, *joinDim + 1);
  return b.reshape(result, shapeOf(op->getResult(0)));
}

static Value legalize(TensorBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](EinsumOp einsum) { return legalizeEinsum(b, einsum); })
      .Case([&](AttentionOp attention) { return putValueDimLast(b, attention); })
      .Case([&](ConcatOp concat) {
        return concat.getNumOperands() > maxConcatInputs
                   ? concatInGroups(b, concat.getInputs(), concat.getDim())
                   : Value();
      })
      .Case([&](ScatterAddOp scatter) { return legalizeScatterAdd(b, scatter); })
      .Case<DetachOp, DropoutOp>([](auto identity) { return identity.getInput(); })
      .Case([&](dist::AllReduceOp reduce) -> Value {
        LayoutTable layouts(op);
        if (!layouts.timeAxis() || layouts.fromAttr(reduce.getAxes()) != Axes{*layouts.timeAxis()})
          return {};
        return dist::AccumulateOp::create(b.builder, b.location, reduce.getType(),
                                          reduce.getInput(), reduce.getReduction());
      })
      .Case([&](dist::AllGatherOp gather) {
        return onLeadingDim(b, op, gather.getAxes(), gather.getDim(), {},
                            [](Operation *copy) { cast<dist::AllGatherOp>(copy).setDim(0); });
      })
      .Case([&](dist::ReduceScatterOp scatter) {
        return onLeadingDim(b, op, scatter.getAxes(), {}, scatter.getDim(),
                            [](Operation *copy) { cast<dist::ReduceScatterOp>(copy).setDim(1); });
      })
      .Case([&](dist::AllToAllOp exchange) {
        return onLeadingDim(b, op, exchange.getAxes(), exchange.getJoinDim(),
                            exchange.getSplitDim(), [](Operation *copy) {
                              cast<dist::AllToAllOp>(copy).setJoinDim(0);
                              cast<dist::AllToAllOp>(copy).setSplitDim(1);
                            });
      })
      .Default(Value());
}

/// Replaces each op for which `rewrite` builds a value. New ops are not visited.
static void rewriteEach(func::FuncOp model,
                        function_ref<Value(TensorBuilder &, Operation *)> rewrite) {
  OpBuilder builder(model.getContext());
  for (Operation &op : llvm::make_early_inc_range(model.front().without_terminator())) {
    builder.setInsertionPoint(&op);
    TensorBuilder b(builder, op.getLoc());
    if (Value replacement = rewrite(b, &op)) {
      op.getResult(0).replaceAllUsesWith(replacement);
      op.erase();
    }
  }
}

namespace {

struct Legalize : ModelPass<impl::LegalizePassBase<Legalize>, Stage::Local> {
  LogicalResult runOnModel(func::FuncOp model) override {
    // This is the last moment at which dimensions are the model's own.
    if (failed(verifyPadding(model)))
      return failure();
    for (Operation &op : model.front())
      for (StringRef name : {attr::layout, attr::shape})
        op.removeDiscardableAttr(name);
    if (failed(raiseForLowering(model)))
      return failure();
    splitMarkedCollectives(model);

    rewriteEach(model, [](TensorBuilder &b, Operation *op) {
      auto attention = dyn_cast<AttentionOp>(op);
      return attention && !fitsLibrary(attention) ? attention.decompose(b.builder) : Value();
    });
    rewriteEach(model, [](TensorBuilder &b, Operation *op) {
      auto composite = dyn_cast<CompositeOpInterface>(op);
      return composite && !isa<AttentionOp>(op) ? composite.decompose(b.builder) : Value();
    });
    rewriteEach(model, legalize);
    eraseDeadOps(model);
    return success();
  }
};

} // namespace
} // namespace kerf
