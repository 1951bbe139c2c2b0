// Afterwards the function also clips its gradients by their global norm, and returns the next value
// of each trained weight and of its two moments, as PyTorch's AdamW computes them.
//
// The norm is an ordinary sum over whole tensors, so a replicated or tied weight counts once. In a
// pipeline, each stage sums its own weights' squares, leaving out the copies. Each weight's update
// is elementwise, and becomes one kernel.

#include "ModelPass.h"
#include "Signature.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Dialect/TensorBuilder.h"
#include "kerf/Runtime/Program.h"
#include "kerf/Support/ErrorCode.h"

#include <map>

namespace kerf {
#define GEN_PASS_DEF_ADDOPTIMIZERPASS
#include "kerf/Passes/Passes.h.inc"

using enum Function;

namespace {

struct Trained {
  NamedTensor weight;
  Value gradient;
};

class OptimizerBuilder {
public:
  explicit OptimizerBuilder(func::FuncOp model)
      : layouts(model), builder(model.front().getTerminator()),
        b(builder, locationIn(builder.getContext(), StepPhase::Optimizer)), signature(model) {}

  void run(ArrayRef<Trained> all, const DenseSet<Value> &undecayed) {
    Value norm = globalNorm(all);
    signature.addResult(norm, {{attr::output, builder.getStringAttr("grad_norm")}});
    // The constant is that of torch.nn.utils.clip_grad_norm_.
    Value ratio = b.apply(Div, {setting(rt::setting::clipNorm), b.apply(Add, norm, 1e-6)});
    Value scale = b.apply(Min, ratio, 1);
    for (const Trained &trained : all)
      update(trained, scale, !undecayed.contains(trained.weight.value()));
  }

private:
  Value setting(StringRef name) {
    Value &known = settings[name];
    return known = known ? known : signature.addHyperparameter(name, builder.getF32Type());
  }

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
    for (const auto &[weight, gradient] : all) {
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

  void update(const Trained &trained, Value clipScale, bool decays) {
    NamedTensor weight = trained.weight;
    Value value = weight.value();
    auto spread = [&](Value scalar) {
      return b.broadcast(b.cast(scalar, elementTypeOf(value)), shapeOf(value), {});
    };
    auto times = [&](Value input, StringRef name) {
      return b.apply(Mul, {input, spread(setting(name))});
    };
    auto replace = [&](Value argument, Value next) {
      NamedAttrList attributes =
          placedLike(weight, attr::update,
                     builder.getI64IntegerAttr(cast<BlockArgument>(argument).getArgNumber()));
      attributes.set(attr::layout, layouts.toAttr(layouts.get(value)));
      signature.addResult(next, attributes);
      return next;
    };
    auto average = [&](StringRef moment, Value sample, StringRef rate) {
      Value old = signature.addArgument(
          value.getType(),
          placedLike(weight, attr::state, builder.getStringAttr(moment + "/" + weight.name())));
      return replace(old, b.apply(Add, {old, times(b.apply(Sub, {sample, old}), rate)}));
    };

    Value gradient = b.apply(Mul, {trained.gradient, spread(clipScale)});
    Value first = average("exp_avg", gradient, rt::setting::firstRate);
    Value second =
        average("exp_avg_sq", b.apply(Mul, {gradient, gradient}), rt::setting::secondRate);
    Value root = b.apply(Add, {times(b.apply(Sqrt, second), rt::setting::secondScale),
                               spread(setting(rt::setting::eps))});
    Value step = times(b.apply(Div, {first, root}), rt::setting::stepSize);
    replace(value, b.apply(Sub, {decays ? times(value, rt::setting::keep) : value, step}));
  }

  LayoutTable layouts;
  OpBuilder builder;
  TensorBuilder b;
  SignatureExtender signature;
  DenseMap<StringRef, Value> settings;
};

/// Every rank reports the loss, and stops if it is not finite.
LogicalResult shareLoss(func::FuncOp model) {
  FailureOr<DenseMap<Value, int64_t>> stages = findStages(model);
  OpOperand &loss = model.front().getTerminator()->getOpOperand(0);
  if (failed(stages) || !stages->contains(loss.get()))
    return LogicalResult(stages);
  OpBuilder builder(loss.getOwner());
  loss.set(dist::SumStagesOp::create(
      builder, loss.get().getLoc(), loss.get().getType(), loss.get(), stages->at(loss.get()),
      builder.getStringAttr("every stage needs the loss, to stop if it is not finite")));
  return success();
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
    for (const auto &[weight, gradient] : trained)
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
    OptimizerBuilder(model).run(trained, *undecayed);
    return success();
  }
};

} // namespace
} // namespace kerf
