// Afterwards the function also clips its gradients by their global norm, and returns the next value
// of each trained weight, of its optimizer's state, and of each buffer that the model updates.
//
// The norm is an ordinary sum over whole tensors, so a replicated or tied weight counts once. In a
// pipeline, each stage sums its own weights' squares, leaving out the copies.

#include "ModelPass.h"
#include "Signature.h"
#include "StepResults.h"

#include "kerf/Dialect/Stages.h"
#include "kerf/Runtime/Program.h"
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

  void run(ArrayRef<Trained> all) {
    u.norm = globalNorm(all);
    u.signature->addResult(u.norm, {{attr::output, builder.getStringAttr("grad_norm")}});
    // The constant is that of torch.nn.utils.clip_grad_norm_.
    Value ratio = b.apply(Div, {u.setting(rt::setting::clipNorm), b.apply(Add, u.norm, 1e-6)});
    u.clipScale = b.apply(Min, ratio, 1);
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
    if (failed(undecayed) || failed(shareScalars(model)))
      return failure();
    for (Trained &own : trained)
      own.decays = !undecayed->contains(own.weight.value());
    const Result<OptimizerStep> step = findOptimizer(optimizer);
    if (!step.ok())
      return emitError(UnknownLoc::get(&getContext()), step.error());
    const FailureOr<SmallVector<BufferUpdate>> updates = takeUpdates(model);
    if (failed(updates))
      return failure();
    UpdateBuilder u(model);
    Clipper(u).run(trained);
    updateBuffers(u, *updates);
    if (const Status status = (*step)(u, trained); !status.ok())
      return emitError(UnknownLoc::get(&getContext()), status.error());
    return success();
  }
};

} // namespace
} // namespace kerf
