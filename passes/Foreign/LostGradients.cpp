#include "LostGradients.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace kerf::foreign {

void detachEstimators(func::FuncOp model) {
  for (ElementwiseOp sum : model.getOps<ElementwiseOp>()) {
    if (sum.getFunction() != Function::Add || !isa<FloatType>(elementTypeOf(sum)))
      continue;
    for (unsigned side : {0, 1})
      if (ElementwiseOp difference = definedBy(sum.getOperand(side), Function::Sub);
          difference && difference.getOperand(1) == sum.getOperand(1 - side)) {
        OpBuilder builder(sum);
        sum.setOperand(side, DetachOp::create(builder, sum.getLoc(), sum.getType(), difference));
      }
  }
}

void shareTies(func::FuncOp model) {
  for (linalg::GenericOp generic : model.getOps<linalg::GenericOp>()) {
    if (generic.getNumReductionLoops() > 0)
      continue;
    for (auto select : llvm::to_vector(generic.getBlock()->getOps<arith::SelectOp>())) {
      // A ReLU and a clamp have predicates that are true of a NaN.
      auto test = select.getCondition().getDefiningOp<arith::CmpFOp>();
      if (!test || !llvm::equal(test.getOperands(), select.getOperands().drop_front()) ||
          !llvm::is_contained({arith::CmpFPredicate::OGT, arith::CmpFPredicate::OLT},
                              test.getPredicate()))
        continue;
      ImplicitLocOpBuilder b(select.getLoc(), select->getNextNode());
      const Value half = arith::ConstantOp::create(b, b.getFloatAttr(select.getType(), 0.5));
      const Value first = arith::MulFOp::create(b, test.getLhs(), half);
      const Value mean =
          arith::AddFOp::create(b, first, arith::MulFOp::create(b, test.getRhs(), half));
      const Value ties =
          arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, test.getLhs(), test.getRhs());
      auto shared = arith::SelectOp::create(b, ties, mean, select);
      select.getResult().replaceAllUsesExcept(shared, shared);
    }
  }
}

} // namespace kerf::foreign
