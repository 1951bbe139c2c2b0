// Afterwards, a constraint is unused only if nothing else reads its operand. One that stood beside
// a value's readers could be satisfied by a copy that nothing needs.
//
//   %unused = dist.constraint %x to ...           %c = dist.constraint %x to ...
//   %y = tanh %x                            =>    %y = tanh %c

#include "ModelPass.h"

namespace kerf {
#define GEN_PASS_DEF_ATTACHCONSTRAINTSPASS
#include "kerf/Passes/Passes.h.inc"

/// `last` ends a row of constraints, which may be only itself.
static void attach(dist::ConstraintOp last) {
  SmallVector<dist::ConstraintOp> row{last};
  while (row.back().getInput().hasOneUse())
    if (auto earlier = row.back().getInput().getDefiningOp<dist::ConstraintOp>())
      row.push_back(earlier);
    else
      return;
  Value value = row.back().getInput();
  Operation *firstReader = last;
  for (Operation *user : value.getUsers())
    if (Operation *reader = last->getBlock()->findAncestorOpInBlock(*user);
        user != row.back() && reader->isBeforeInBlock(firstReader))
      firstReader = reader;
  if (firstReader != last)
    for (dist::ConstraintOp constraint : llvm::reverse(row))
      if (firstReader->isBeforeInBlock(constraint))
        constraint->moveBefore(firstReader);
  value.replaceAllUsesExcept(last, row.back());
}

namespace {

struct AttachConstraints : impl::AttachConstraintsPassBase<AttachConstraints> {
  void runOnOperation() override {
    // This comes before the upstream passes, when the body may still hold scalars.
    auto model = getOperation().lookupSymbol<func::FuncOp>("main");
    if (!model || !model.getBody().hasOneBlock())
      return;
    for (dist::ConstraintOp constraint : llvm::to_vector(model.getOps<dist::ConstraintOp>()))
      if (constraint->use_empty())
        attach(constraint);
  }
};

} // namespace
} // namespace kerf
