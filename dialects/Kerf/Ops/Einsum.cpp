// The einsum, which is legalized to a batched matmul and views:
//
//   einsum "bsd,fd->bsf"   =>   reshape(einsum "bmk,bkn->bmn" reshape(x), reshape(transpose(w)))
//
// The views cost nothing wherever strides can express them.

#include "Rules.h"
#include "Verifiers.h"

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/CallEmitter.h"
#include "kerf/Dialect/Subscripts.h"
#include "kerf/Dialect/TensorBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {

LogicalResult EinsumOp::verify() {
  if (failed(verifySubscripts(*this, getSpec(), operandAndResultTypes(*this))) ||
      failed(verifySameElements(*this, getOperands())))
    return failure();
  Subscripts subscripts = Subscripts::parse(getSpec());
  for (char letter : subscripts.letters())
    if (subscripts.has(0, letter) + subscripts.has(1, letter) + subscripts.inResult(letter) < 2)
      return emitOpError() << "has '" << letter << "' in one tensor only; use kerf.reduce or "
                           << "kerf.broadcast for it";
  return verifyNumeric(*this, *this);
}

ShardingRule EinsumOp::getShardingRule() {
  ShardingRule rule = ruleFromSpec(*this, getSpec(), 2);
  rule.linearity = Linearity::Separate;
  rule.weightUse = WeightUse::Product;
  return rule;
}

void EinsumOp::splitFactors(const ShardingRule &, ArrayRef<unsigned> parts) {
  setSpec(Subscripts::parse(getSpec()).split(parts).str());
}

Value EinsumOp::gradient(Backward &b, unsigned operand) {
  Subscripts spec = Subscripts::parse(getSpec());
  return b.einsum(spec.result() + "," + spec.tensors[1 - operand] + "->" + spec.tensors[operand],
                  b.incoming, b.saved(getOperand(1 - operand)));
}

OpKind EinsumOp::getKind() { return OpKind::Matmul; }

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

bool EinsumOp::isLegal() { return getSpec() == matmulSpec; }

Value EinsumOp::legalize(TensorBuilder &b) {
  Product p(*this);
  // A dot product or an outer product is bound by memory, and fuses with its neighbours.
  if (!isa<FloatType>(elementTypeOf(*this)) || p.size(p.summed) == 1 ||
      p.size(p.rows + p.columns) == 1) {
    std::string all = p.spec.result() + p.summed;
    Value terms =
        b.apply(Function::Mul, {b.rearrange(p.lhs, p.spec.tensors[0], all, p.shape(all)),
                                b.rearrange(p.rhs, p.spec.tensors[1], all, p.shape(all))});
    return b.reduce(Reduction::Sum, terms,
                    llvm::to_vector(llvm::seq<int64_t>(rankOf(*this), all.size())));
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
  return b.rearrange(b.reshape(product, p.shape(order)), order, p.spec.result(), shapeOf(*this));
}

bool EinsumOp::takesView(OpOperand &operand, const View &view) {
  const ArrayRef<int64_t> shape = shapeOf(operand.get()), steps = view.strides.steps;
  auto runsAlong = [&](unsigned minor, unsigned major) {
    return (shape[minor] == 1 || steps[minor] == 1) &&
           (shape[major] == 1 || steps[major] >= shape[minor]);
  };
  return runsAlong(2, 1) || runsAlong(1, 2);
}

/// The result may lie in the buffer of a sum that follows it, and the matmul then does that too.
void EinsumOp::emitCall(CallEmitter &call) {
  auto matrix = [&](Value value) {
    auto [base, strides] = call.viewOf(value);
    ArrayRef<int64_t> shape = shapeOf(value);
    SmallVector<int64_t> &steps = strides.steps;
    // BLAS wants a valid stride even along a dimension of size 1.
    bool isRowMajor = shape[2] == 1 || steps[2] == 1;
    unsigned minor = isRowMajor ? 2 : 1, major = 3 - minor;
    steps[minor] = 1;
    if (shape[major] == 1)
      steps[major] = shape[minor];
    return call.view(call.read(base), shape, steps, strides.offset);
  };
  Value lhs = matrix(getLhs()), rhs = matrix(getRhs());
  ArrayRef<int64_t> shape = shapeOf(*this);
  const SmallVector<int64_t> dense = computeSuffixProduct(shape), oneRow{0, 0, 1};
  Value out = call.viewOf(*this).base, addend;
  bool accumulates = out.getDefiningOp<dist::AccumulateOp>();
  if (definedBy(out, Function::Add)) {
    // All the terms of a running sum lie in its buffer. Each but the first is a second operand.
    OpOperand *use = &*getResult().use_begin();
    while (!definedBy(use->getOwner()->getResult(0), Function::Add))
      use = &*use->getOwner()->use_begin();
    accumulates = use->getOperandNumber() == 1;
    if (auto [base, strides] = call.viewOf(use->getOwner()->getOperand(1)); base != out)
      addend = call.view(call.read(base), shape, strides.steps == oneRow ? oneRow : dense,
                         strides.offset);
  }
  exec::MatmulOp::create(call.builder, getLoc(), lhs, rhs, addend,
                         call.view(call.write(out), shape, dense, 0), accumulates);
}

} // namespace kerf
