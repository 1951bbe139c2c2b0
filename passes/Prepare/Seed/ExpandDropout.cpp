// Afterwards each dropout is arithmetic on the element's index in the whole tensor. A rank computes
// just its own part of a mask, and the backward pass computes it again, so no mask is sent or kept.
//
//   dropout %x rate p   =>   select(hash(key, stream, index) >= p, %x / (1 - p), 0)
//
// Attention's weights never exist as a tensor, so it gets the hash's state for each row of them.

#include "ModelPass.h"
#include "Signature.h"

#include "kerf/Dialect/Dropout.h"
#include "kerf/Dialect/Subscripts.h"
#include "kerf/Runtime/Program.h"

namespace kerf {
#define GEN_PASS_DEF_EXPANDDROPOUTPASS
#define GEN_PASS_DEF_NUMBERDROPOUTSPASS
#include "kerf/Passes/Passes.h.inc"

/// Gives a stream of its own to each op that drops and has none. Returns all that are to be
/// expanded.
static SmallVector<Operation *> numberDropouts(func::FuncOp model) {
  SmallVector<Operation *> dropouts;
  auto forEach = [&](auto action) {
    for (Operation &op : model.front())
      if (auto dropout = dyn_cast<DropoutOp>(op))
        action(dropout);
      else if (auto attention = dyn_cast<AttentionOp>(op);
               attention && attention.getDropout() && !attention.getRowState())
        action(attention);
  };
  uint64_t next = 0;
  forEach([&](auto op) {
    if (std::optional<uint64_t> stream = op.getStream())
      next = std::max(next, *stream + 1);
  });
  forEach([&](auto op) {
    if (!op.getStream())
      op.setStream(next++);
    dropouts.push_back(op);
  });
  return dropouts;
}

static void expand(TensorBuilder &b, DropoutOp op, Value key) {
  Value states = dropoutStates(b, key, op.getStream().value_or(0), shapeOf(op));
  op.replaceAllUsesWith(dropByStates(b, op.getInput(), states, op.getRate().convertToDouble()));
  op.erase();
}

static void expand(TensorBuilder &b, AttentionOp op, Value key) {
  Subscripts spec = Subscripts::parse(op.getSpec());
  std::string letters = spec.tensors[0];
  llvm::erase_if(letters, [](char letter) { return letter == 's' || letter == 'd'; });
  letters += 's';
  auto shape = llvm::map_to_vector(
      letters, [&](char letter) { return shapeOf(op.getQuery())[spec.tensors[0].find(letter)]; });
  int64_t keys = shapeOf(op.getKey())[spec.tensors[1].find('t')];
  op.getPerQueryMutable().append(dropoutStates(b, key, op.getStream().value_or(0), shape, keys));
  op.removeStreamAttr();
  spec.tensors.insert(spec.tensors.end() - 1, letters);
  op.setSpec(spec.str());
}

static void turnOff(Operation *op) {
  if (auto attention = dyn_cast<AttentionOp>(op)) {
    attention.removeDropoutAttr();
    attention.removeStreamAttr();
    return;
  }
  op->replaceAllUsesWith(op->getOperands());
  op->erase();
}

namespace {

struct NumberDropouts : ModelPass<impl::NumberDropoutsPassBase<NumberDropouts>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    numberDropouts(model);
    return success();
  }
};

struct ExpandDropout : ModelPass<impl::ExpandDropoutPassBase<ExpandDropout>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    SmallVector<Operation *> dropouts = numberDropouts(model);
    if (off)
      llvm::for_each(dropouts, turnOff);
    if (off || dropouts.empty())
      return success();

    OpBuilder builder(&getContext());
    Value key =
        SignatureExtender(model).addHyperparameter(rt::setting::randomKey, builder.getI64Type());
    for (Operation *op : dropouts) {
      builder.setInsertionPoint(op);
      TensorBuilder b(builder, op->getLoc());
      if (auto dropout = dyn_cast<DropoutOp>(op))
        expand(b, dropout, key);
      else
        expand(b, cast<AttentionOp>(op), key);
    }
    return success();
  }
};

} // namespace
} // namespace kerf
