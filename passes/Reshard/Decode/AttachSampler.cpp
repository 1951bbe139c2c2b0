// Afterwards a one-token step needs nothing from the host. Its token and its position are state, it
// chooses the next token itself, and it keeps the latest ones for the host to fetch now and then.
//
// Every rank has all of that state, so all know when to stop.

#include "ModelPass.h"
#include "Sampling.h"
#include "Signature.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Runtime/Program.h"

namespace kerf {
#define GEN_PASS_DEF_ATTACHSAMPLERPASS
#include "kerf/Passes/Passes.h.inc"

using enum Function;
namespace decoding = rt::decoding;

namespace {

struct AttachSampler : ModelPass<impl::AttachSamplerPassBase<AttachSampler>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    llvm::StringMap<NamedTensor> named;
    for (NamedTensor tensor : NamedTensor::all(model))
      if (tensor.isInput() || tensor.get(attr::output))
        named.try_emplace(tensor.name(), tensor);
    auto isOneToken = [&](StringRef name, int64_t rank) {
      return named.contains(name) && rankOf(named.at(name).value()) == rank &&
             shapeOf(named.at(name).value())[1] == 1;
    };
    if (!isOneToken(decoding::tokens, 2) || !isOneToken(decoding::positions, 2) ||
        !isOneToken(decoding::logits, 3))
      return emitError(model.getLoc(), Error{"the function is no step of one token",
                                             "run kerf-derive-decoding first"});
    const FailureOr<DenseMap<Value, int64_t>> stages = findStages(model);
    if (failed(stages))
      return failure();
    for (StringRef name : {decoding::tokens, decoding::positions}) {
      model.removeArgAttr(named.at(name).position(), attr::input);
      model.setArgAttr(named.at(name).position(), attr::state,
                       StringAttr::get(&getContext(), name));
    }
    Value logits = named.at(decoding::logits).value();
    const unsigned place = named.at(decoding::logits).position() - model.getNumArguments();
    model.front().getTerminator()->eraseOperand(place);
    (void)model.eraseResult(place);
    attach(model, logits, named.at(decoding::tokens).value(), named.at(decoding::positions).value(),
           stages->empty() ? std::nullopt : std::optional(stages->lookup(logits)));
    return success();
  }

  void attach(func::FuncOp model, Value logits, Value tokens, Value positions,
              std::optional<int64_t> stage) {
    OpBuilder builder(model.front().getTerminator());
    TensorBuilder b(builder, locationIn(&getContext(), "(sampler)"));
    SignatureExtender signature(model);
    const LayoutTable layouts(model);
    const int64_t rows = shapeOf(logits)[0];
    logits = b.reshape(logits, {rows, shapeOf(logits)[2]});
    Value chosen;
    if (temperature > 0) {
      Value key = signature.addHyperparameter(rt::setting::randomKey, builder.getI64Type());
      chosen = drawToken(b, logits, key, b.reshape(positions, rows), temperature, topK, topP);
    } else {
      chosen = chooseLargest(b, logits);
    }
    auto everywhere = [&](Value value) {
      layouts.set(value, Layout::replicated(2));
      value.getDefiningOp()->setDiscardableAttr(attr::fixed, builder.getUnitAttr());
      return value;
    };
    chosen = everywhere(FenceOp::create(builder, b.location, b.reshape(chosen, {rows, 1})));
    if (stage) { // Stages add up floats, and an f64 holds any token.
      Value sent = everywhere(b.cast(chosen, builder.getF64Type()));
      Value received = everywhere(dist::SumStagesOp::create(
          builder, b.location, sent.getType(), sent, *stage,
          builder.getStringAttr(
              "the first stage goes on with the token that the last has chosen")));
      chosen = everywhere(b.cast(received, elementTypeOf(chosen)));
    }

    const NamedAttribute replicated(attr::layout, layouts.toAttr(Layout::replicated(2)));
    const NamedAttribute fixed(attr::fixed, builder.getUnitAttr());
    auto replace = [&](Value argument, Value next) {
      const unsigned number = cast<BlockArgument>(argument).getArgNumber();
      signature.addResult(everywhere(next),
                          {{attr::update, builder.getI64IntegerAttr(number)}, replicated, fixed});
    };
    const SmallVector<int64_t> shape{rows, decoding::keptTokens};
    Value kept = signature.addArgument(
        typeOf(tokens).clone(shape),
        {{attr::state, builder.getStringAttr(decoding::chosen)}, replicated, fixed});
    auto along = [&](Value column) { return b.broadcast(b.reshape(column, rows), shape, 0); };
    Value isSlot = b.apply(Eq, {along(b.apply(Rem, positions, shape[1])), b.iota(shape, 1)});
    replace(kept, b.apply(Select, {isSlot, along(chosen), kept}));
    // A row whose logits are NaN stays where it is.
    Value hasFailed = b.apply(Lt, chosen, 0);
    replace(tokens, b.apply(Select, {hasFailed, tokens, chosen}));
    replace(positions, b.apply(Select, {hasFailed, positions, b.apply(Add, positions, 1)}));
  }
};

} // namespace
} // namespace kerf
