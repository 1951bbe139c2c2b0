// Afterwards the model takes only its tokens, and returns only its first output. Decoding gives
// each row positions of its own that count from 0, so no row is padded.
//
//   attention_mask => splat 1        position_ids, cache_position => iota

#include "ModelPass.h"

#include "kerf/Dialect/TensorBuilder.h"
#include "kerf/Support/Formatting.h"

namespace kerf {
#define GEN_PASS_DEF_ASSUMEUNPADDEDPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

/// A model without its head also gives numbers for each token. Either side may pad its vocabulary.
Status checkGivesLogits(func::FuncOp model, Value tokens) {
  const ArrayRef<int64_t> shape = NamedTensor::result(model, 0).view().getShape();
  SetVector<Value> indices;
  indices.insert(tokens);
  for (size_t at = 0; at < indices.size() && shape.size() == 3; ++at)
    for (Operation *user : indices[at].getUsers()) {
      auto check = dyn_cast<CheckIndexOp>(user);
      if (isa<ReshapeOp>(user) || (isa<ElementwiseOp>(user) && user->getNumOperands() == 1))
        indices.insert(user->getResult(0));
      if (check && std::abs(shape[2] - check.getHigh()) > check.getHigh() / 16)
        return Error{"the model's first output is " + formatShape(shape.vec()) +
                         ", and no logits of its " + std::to_string(check.getHigh()) + " tokens",
                     "export the model with its head, as AutoModelForCausalLM has it"};
    }
  return {};
}

struct AssumeUnpadded : ModelPass<impl::AssumeUnpaddedPassBase<AssumeUnpadded>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    auto builder = OpBuilder::atBlockBegin(&model.front());
    TensorBuilder b(builder, builder.getUnknownLoc());
    BitVector known(model.getNumArguments()), later(model.getNumResults(), true);
    std::vector<std::string> others;
    Value tokens;
    for (NamedTensor input : NamedTensor::all(model)) {
      if (!input.isInput())
        continue;
      Value value = input.value();
      const std::string name = input.name();
      const ArrayRef<int64_t> shape = shapeOf(value);
      const bool isPlain = !shape.empty() && shape.size() <= 2 && shape == input.view().getShape();
      if (isPlain && name == "attention_mask")
        value.replaceAllUsesWith(b.splatLike(1, value));
      else if (isPlain && (name == "position_ids" || name == "cache_position"))
        value.replaceAllUsesWith(
            b.cast(b.iota(shape, std::ssize(shape) - 1), elementTypeOf(value)));
      else if (!value.use_empty())
        others.push_back(name);
      if (!value.use_empty())
        tokens = value;
      known[input.position()] = value.use_empty();
    }
    if (others.size() > 1)
      return emitError(builder.getUnknownLoc(),
                       Error{"the model takes " + quoteAll(others) +
                                 ", but decoding has only the tokens to give it",
                             "export a decoder that takes input_ids, and perhaps attention_mask "
                             "and position_ids"});
    if (!later.empty())
      later.reset(0);
    if (Status status = tokens && !later.empty() ? checkGivesLogits(model, tokens) : Status();
        !status.ok())
      return emitError(builder.getUnknownLoc(), status.error());
    model.front().getTerminator()->eraseOperands(later);
    (void)model.eraseResults(later);
    (void)model.eraseArguments(known);
    eraseDeadOps(model);
    return success();
  }
};

} // namespace
} // namespace kerf
