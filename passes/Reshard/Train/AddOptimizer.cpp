// Afterwards the function also clips its gradients by their global norm, and returns the next value
// of each trained weight, of its optimizer's state, and of each buffer that the model updates.
//
// The norm is an ordinary sum over whole tensors, so a replicated or tied weight counts once. In a
// pipeline, each stage sums its own weights' squares, leaving out the copies.

#include "ModelPass.h"
#include "Optimizers/Optimizer.h"

#include "kerf/Dialect/Stages.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"

#include <map>

namespace kerf {
#define GEN_PASS_DEF_ADDOPTIMIZERPASS
#include "kerf/Passes/Passes.h.inc"

using enum Function;

namespace {

class Clipper {
public:
  explicit Clipper(UpdateBuilder &u) : u(u), layouts(u.layouts), builder(u.builder), b(u.b) {}

  /// Returns the norm.
  Value run(ArrayRef<Trained> all) {
    Value norm = globalNorm(all);
    u.signature.addResult(norm, {{attr::output, builder.getStringAttr("grad_norm")}});
    // The constant is that of torch.nn.utils.clip_grad_norm_.
    Value ratio = b.apply(Div, {u.setting(rt::setting::clipNorm), b.apply(Add, norm, 1e-6)});
    u.clipScale = b.apply(Min, ratio, 1);
    return norm;
  }

private:
  Value globalNorm(ArrayRef<Trained> all) {
    if (!stageOf(all.front().weight))
      return b.apply(Sqrt, sumOfSquares(all));
    std::map<int64_t, SmallVector<Trained>> stages;
    for (const Trained &trained : all)
      if (!trained.weight.get(attr::copy))
        stages[stageOf(trained.weight).value_or(0)].push_back(trained);
    auto terms = llvm::map_to_vector(stages, [&](auto &own) { return sumOfSquares(own.second); });
    Value total = dist::SumStagesOp::create(
        builder, b.location, terms.front().getType(), terms,
        llvm::to_vector(llvm::make_first_range(stages)),
        builder.getStringAttr("the gradients' norm is over all the stages"));
    return b.apply(Sqrt, total);
  }

  /// Gradients that the same axes split are summed first, and then share one all-reduce.
  Value sumOfSquares(ArrayRef<Trained> all) {
    std::map<Axes, SmallVector<Value>> terms;
    for (const auto &[weight, gradient, decays] : all) {
      // Rows first, since they can be summed in parallel.
      Value squares = b.apply(Mul, {gradient, gradient});
      if (rankOf(squares) > 1)
        squares = b.reduce(Reduction::Sum, squares, rankOf(squares) - 1);
      squares = b.reduce(Reduction::Sum, squares, llvm::to_vector(llvm::seq(rankOf(squares))));
      squares = b.cast(squares, builder.getF32Type());

      Axes axes;
      for (const Axes &dim : layouts.get(weight.value()).dims)
        axes.append(dim);
      terms[sortedSet(axes)].push_back(squares);
    }
    Value total = b.splat(0, {}, builder.getF32Type());
    SmallVector<Value> sums;
    for (const auto &[axes, own] : terms)
      sums.push_back(sumOf(own));
    for (Value sum : sums)
      total = b.apply(Add, {total, sum});
    return total;
  }

  /// A tree, because a kernel takes only so many terms, and a chain's kernels could not share a
  /// launch.
  Value sumOf(ArrayRef<Value> terms) {
    constexpr size_t fanIn = 32;
    SmallVector<Value> sums;
    for (auto [index, term] : llvm::enumerate(terms))
      sums.push_back(index % fanIn == 0 ? term : b.apply(Add, {sums.pop_back_val(), term}));
    return sums.size() == 1 ? sums.front() : sumOf(sums);
  }

  UpdateBuilder &u;
  const LayoutTable &layouts;
  OpBuilder &builder;
  TensorBuilder &b;
};

/// Every rank reports the loss and the model's other scalars, and stops if the loss is not finite.
LogicalResult shareLoss(func::FuncOp model) {
  const FailureOr<DenseMap<Value, int64_t>> stages = findStages(model);
  if (failed(stages))
    return failure();
  OpBuilder builder(model.front().getTerminator());
  for (OpOperand &result : model.front().getTerminator()->getOpOperands()) {
    const unsigned index = result.getOperandNumber();
    const bool isMetric = NamedTensor::result(model, index).name().starts_with(rt::metricPrefix);
    if (Value own = result.get(); isMetric ? !stages->empty() : index == 0 && stages->contains(own))
      result.set(dist::SumStagesOp::create(
          builder, own.getLoc(), own.getType(), own, stages->lookup(own),
          builder.getStringAttr(index == 0
                                    ? "every stage needs the loss, to stop if it is not finite"
                                    : "the metrics show the model's scalar outputs")));
  }
  return success();
}

/// A buffer that the model updates, and its next value.
using Update = std::pair<NamedTensor, Value>;

/// Removes the outputs that are named for buffers. A checkpoint then holds those buffers.
Result<SmallVector<Update>> takeUpdates(func::FuncOp model) {
  SmallVector<Update> updates;
  BitVector taken(model.getNumResults());
  const std::vector<NamedTensor> tensors = NamedTensor::all(model);
  for (unsigned index : llvm::seq(model.getNumResults())) {
    const NamedTensor output = NamedTensor::result(model, index);
    if (!output.name().starts_with(updatePrefix))
      continue;
    for (NamedTensor buffer : tensors) {
      if (!buffer.isParameter() || updatePrefix + buffer.name() != output.name())
        continue;
      if (LayoutTable(model).stageAxis())
        return Error{"the model updates the buffer " + quote(buffer.name()) +
                         ", which a pipeline cannot do",
                     "use fsdp in place of pp, or export the model without the update"};
      model.setArgAttr(buffer.position(), attr::initial,
                       StringAttr::get(model.getContext(), "zeros"));
      updates.emplace_back(buffer, output.value());
      taken.set(index);
    }
  }
  if (taken.any()) {
    model.front().getTerminator()->eraseOperands(taken);
    (void)model.eraseResults(taken);
  }
  return updates;
}

/// Until the step's end anything may read a buffer's old value, and a microbatch must change none.
/// So every next value is first set aside, and then written, by ops that wait for the gradients'
/// norm. They keep the old value if that is NaN.
void updateBuffers(UpdateBuilder &u, ArrayRef<Update> updates, Value norm) {
  auto unlessNan = [&](NamedTensor buffer, Value next) {
    Value isNumber = u.b.broadcast(u.b.apply(Eq, {norm, norm}), shapeOf(next), {});
    return u.place(u.b.apply(Select, {isNumber, next, buffer.value()}),
                   u.layouts.get(buffer.value()));
  };
  const auto aside = llvm::map_to_vector(updates, [&](const Update &own) {
    return u.fence(unlessNan(own.first, own.second), u.layouts.get(own.first.value()));
  });
  for (auto [buffer, next] : llvm::zip_equal(llvm::make_first_range(updates), aside))
    u.replace(buffer, buffer.value(), unlessNan(buffer, next));
}

Status addUpdates(func::FuncOp model, OptimizerKind kind, ArrayRef<Trained> all) {
  KERF_LET(updates, takeUpdates(model));
  UpdateBuilder u(model);
  updateBuffers(u, updates, Clipper(u).run(all));
  switch (kind) {
  case OptimizerKind::AdamW:
    return stepWithAdamW(u, all);
  case OptimizerKind::Sgd:
    return stepWithSgd(u, all);
  case OptimizerKind::Muon:
    return stepWithMuon(u, all);
  }
  llvm_unreachable("every kind is handled");
}

struct AddOptimizer : ModelPass<impl::AddOptimizerPassBase<AddOptimizer>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    DenseMap<std::tuple<Attribute, Attribute, Attribute>, Value> gradients;
    std::vector<NamedTensor> tensors = NamedTensor::all(model);
    for (NamedTensor tensor : tensors)
      if (Attribute name = tensor.get(attr::gradient))
        gradients[{name, tensor.view(), tensor.get(attr::stage)}] = tensor.value();
    SmallVector<Trained> trained;
    for (NamedTensor tensor : tensors)
      if (Value gradient =
              gradients.lookup({tensor.get(attr::param), tensor.view(), tensor.get(attr::stage)});
          gradient && gradient.getType() == tensor.value().getType())
        trained.push_back({tensor, gradient});
    if (trained.empty())
      return emitError(model.getLoc(),
                       Error{"the function returns no gradient", "run kerf-differentiate first"});
    llvm::MapVector<std::pair<Attribute, Attribute>, int> originals;
    for (const auto &[weight, gradient, decays] : trained)
      originals[{weight.get(attr::param), weight.view()}] += !weight.get(attr::copy);
    for (const auto &[weight, count] : originals)
      if (count != 1)
        return emitError(model.getLoc())
               << "of the arguments that hold " << weight.first << ", all but one need '"
               << attr::copy << "', so that it counts once in the norm";

    FailureOr<DenseSet<Value>> undecayed =
        findWeightsNamed(model, noDecay, "--no-decay", ErrorCode::WrongNoDecayPattern);
    if (failed(undecayed) || failed(shareLoss(model)))
      return failure();
    for (Trained &own : trained)
      own.decays = !undecayed->contains(own.weight.value());
    if (const Status status = addUpdates(model, optimizer, trained); !status.ok())
      return emitError(UnknownLoc::get(&getContext()), status.error());
    return success();
  }
};

} // namespace
} // namespace kerf
