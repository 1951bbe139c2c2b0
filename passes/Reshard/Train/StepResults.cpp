#include "StepResults.h"

#include "ModelPass.h"
#include "Signature.h"

#include "kerf/Dialect/Stages.h"
#include "kerf/Runtime/Program.h"

namespace kerf {
#define GEN_PASS_DEF_EVALUATEPASS
#include "kerf/Passes/Passes.h.inc"

LogicalResult shareScalars(func::FuncOp model) {
  const FailureOr<DenseMap<Value, int64_t>> stages = findStages(model);
  if (failed(stages))
    return failure();
  OpBuilder builder(model.front().getTerminator());
  llvm::StringMap<int64_t> stageOfResult;
  for (OpOperand &result : model.front().getTerminator()->getOpOperands()) {
    const unsigned index = result.getOperandNumber();
    const std::string name = NamedTensor::result(model, index).name();
    const bool isMetric = name.starts_with(rt::metricPrefix) || name.starts_with(rt::countPrefix);
    Value own = result.get();
    // A count that any stage could compute stays with its mean, where the step has what it reads.
    const StringRef mean = StringRef(name).split(" of ").second.split(' ').second;
    const int64_t stage = stageOfResult[name] = stages->lookup_or(own, stageOfResult.lookup(mean));
    if (isMetric ? !stages->empty() : index == 0 && stages->contains(own))
      result.set(dist::SumStagesOp::create(
          builder, own.getLoc(), own.getType(), own, stage,
          builder.getStringAttr(index == 0
                                    ? "every stage needs the loss, to stop if it is not finite"
                                    : "the metrics show the model's scalar outputs")));
  }
  return success();
}

FailureOr<SmallVector<BufferUpdate>> takeUpdates(func::FuncOp model) {
  const FailureOr<DenseMap<Value, int64_t>> stages = findStages(model);
  if (failed(stages))
    return failure();
  SmallVector<BufferUpdate> updates;
  BitVector taken(model.getNumResults());
  OpBuilder builder(model.front().getTerminator());
  const LayoutTable layouts(model);
  for (const auto &[buffer, output] : findUpdatedBuffers(model)) {
    Value next = output.value();
    if (const std::optional<int64_t> to = stageOf(buffer);
        to && stages->lookup_or(next, *to) != to) {
      next = dist::TransferOp::create(
          builder, next.getLoc(), next.getType(), next, stages->lookup(next), *to, true,
          builder.getStringAttr("another stage reads the buffer that this one updates"));
      layouts.set(next, layouts.get(output.value()));
    }
    model.setArgAttr(buffer.position(), attr::initial, builder.getStringAttr("zeros"));
    updates.emplace_back(buffer, next);
    taken.set(output.position() - model.getNumArguments());
  }
  if (taken.any()) {
    model.front().getTerminator()->eraseOperands(taken);
    (void)model.eraseResults(taken);
  }
  return updates;
}

/// Until the step's end anything may read a buffer's old value, and a microbatch must change none.
/// So every next value is first set aside, and then written, by ops that wait for the gradients'
/// norm.
void updateBuffers(UpdateBuilder &u, ArrayRef<BufferUpdate> updates) {
  auto guarded = [&](NamedTensor buffer, Value next) {
    return u.place(u.ifFinite(next, buffer.value()), u.layouts.get(buffer.value()));
  };
  const auto aside = llvm::map_to_vector(updates, [&](const BufferUpdate &own) {
    return u.fence(guarded(own.first, own.second), u.layouts.get(own.first.value()));
  });
  for (auto [buffer, next] : llvm::zip_equal(llvm::make_first_range(updates), aside))
    u.replace(buffer, buffer.value(), guarded(buffer, next));
}

namespace {

struct Evaluate : ModelPass<impl::EvaluatePassBase<Evaluate>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    if (failed(takeUpdates(model)) || failed(shareScalars(model)))
      return failure();
    eraseDeadOps(model, llvm::IsaPred<dist::TransferOp>);
    return success();
  }
};

} // namespace
} // namespace kerf
