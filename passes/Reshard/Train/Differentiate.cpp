// Afterwards the function also returns the gradient of its first result for each trained weight.
// No collective is written here: the backward ops are partitioned like any others.
//
// A value's gradient takes the value's layout, but only once all its terms are summed. The terms
// from the query, key and value therefore stay pending, and share one all-reduce.

#include "Decomposition.h"
#include "ModelPass.h"
#include "SavedValues.h"
#include "Signature.h"
#include "Trainable.h"

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Dialect/Statistics.h"
#include "kerf/Dialect/Subscripts.h"
#include "kerf/Runtime/Program.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringSet.h"

namespace kerf {
#define GEN_PASS_DEF_DIFFERENTIATEPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

class Differentiator {
public:
  Differentiator(func::FuncOp model, Recompute recompute, ReshardAfterForward regather,
                 bool regathersInputs)
      : model(model), layouts(model), blocks(model), builder(model.front().getTerminator()),
        saved(model, blocks, builder, recompute, regather), regathersInputs(regathersInputs) {}

  /// `shed` is for `SavedValues::shed`.
  LogicalResult run(const DenseSet<Value> &frozen, double shed) {
    if (Status status = checkGradientsArrive(model, frozen); !status.ok())
      return emitError(builder.getUnknownLoc(), status.error());
    auto forward = llvm::to_vector(llvm::make_pointer_range(model.front().without_terminator()));
    markTrained(frozen);
    fixLayouts();
    if (shed > 0)
      saved.shed(model, findBackwardReads(forward), shed);
    Value loss = model.front().getTerminator()->getOperand(0);
    gradients[loss] = seedOf(loss);
    for (Operation *op : llvm::reverse(forward)) {
      if (failed(passBack(op)))
        return failure();
      for (Value weight : firstReadBy.lookup(op))
        if (Value gradient = gradientOf(weight))
          gradients[weight] = complete(weight, gradient, blocks.of(op));
    }
    return returnGradients();
  }

private:
  void markTrained(const DenseSet<Value> &frozen) {
    for (NamedTensor tensor : NamedTensor::all(model))
      if (tensor.isWeight() && isa<FloatType>(elementTypeOf(tensor.value())) &&
          !frozen.contains(tensor.value()))
        trained.insert(tensor.value());
    DenseSet<Value> unread = trained;
    for (Operation &op : model.front())
      for (Value operand : op.getOperands()) {
        if (unread.erase(operand))
          firstReadBy[&op].push_back(operand);
        for (Value result : op.getResults())
          if (trained.contains(operand) && isa<FloatType>(elementTypeOf(result)) &&
              !isa<DetachOp>(op))
            trained.insert(result);
      }
  }

  /// Small gradients underflow in f16. So the loss is scaled, and the weights' gradients are scaled
  /// back. The host chooses the scale, and repeats a step that overflows.
  Value seedOf(Value loss) {
    TensorBuilder b(builder, loss.getLoc());
    if (llvm::none_of(trained, [](Value value) { return elementTypeOf(value).isF16(); }))
      return b.splatLike(1, loss);
    SignatureExtender signature(model);
    Value scale = signature.addHyperparameter(rt::setting::lossScale, elementTypeOf(loss));
    inverseScale = signature.addHyperparameter("1 / " + std::string(rt::setting::lossScale),
                                               builder.getF32Type());
    return scale;
  }

  Value unscaled(Value gradient, Type element) {
    if (!inverseScale)
      return gradient;
    TensorBuilder b(builder, locationIn(model.getContext(), StepPhase::Optimizer));
    Value factor = b.broadcast(b.cast(inverseScale, element), shapeOf(gradient), {});
    return b.apply(Function::Mul, {b.cast(gradient, element), factor});
  }

  /// The backward pass follows the forward pass's layouts, and never changes them.
  void fixLayouts() {
    SignatureEditor editor(model);
    for (unsigned argument : llvm::seq(model.getNumArguments()))
      editor.set(argument, attr::fixed, builder.getUnitAttr());
    for (Operation &op : model.front().without_terminator())
      op.setDiscardableAttr(attr::fixed, builder.getUnitAttr());
  }

  /// Runs the gradient rules into a block that is thrown away, to see what they ask for.
  std::vector<BackwardRead> findBackwardReads(ArrayRef<Operation *> forward) {
    std::vector<BackwardRead> reads;
    Block scratch;
    OpBuilder aside(model.getContext());
    aside.setInsertionPointToEnd(&scratch);
    auto isTrained = [&](Value value) { return trained.contains(value); };
    for (Operation *op : forward) {
      auto rule = dyn_cast<GradientOpInterface>(op);
      if (!rule || llvm::none_of(op->getResults(), isTrained) || !rule.hasGradient(isTrained))
        continue;
      auto incomingOf = [&](unsigned index) {
        return TensorBuilder(aside, op->getLoc()).splatLike(0, op->getResult(index));
      };
      auto note = [&](Value value) { return reads.emplace_back(value, blocks.of(op)).value; };
      Backward b(aside, op->getLoc(), incomingOf, note);
      for (auto [index, operand] : llvm::enumerate(op->getOperands()))
        if (isTrained(operand))
          rule.gradient(b, index);
      // That rule tells the op to keep its products, but it may be a copy that should.
      if (auto experts = dyn_cast<ExpertsOp>(op))
        experts.removeLinkAttr();
    }
    return reads;
  }

  /// The sum of all the terms of the gradient of `primal`, or null if there are none.
  Value gradientOf(Value primal) {
    Value gradient = gradients.lookup(primal);
    Operation *op = gradient ? gradient.getDefiningOp() : nullptr;
    if (op && op->getNumResults() == 1 && !op->hasAttr(attr::fixed)) {
      layouts.set(gradient, layouts.get(primal));
      op->setDiscardableAttr(attr::fixed, builder.getUnitAttr());
    }
    return gradient;
  }

  LogicalResult passBack(Operation *op) {
    if (llvm::none_of(op->getResults(), [&](Value result) { return gradients.contains(result); }))
      return success();
    auto rule = dyn_cast<GradientOpInterface>(op);
    if (!rule || !rule.hasGradient([&](Value value) { return trained.contains(value); }))
      return emitError(op->getLoc(),
                       Error{quote(op->getName().getStringRef()) + " has no gradient rule",
                             "attach GradientOpInterface or CompositeOpInterface to it, or freeze "
                             "the weights before it"});
    saved.enter(blocks.of(op));
    const bool matmul =
        kindOf(op) == OpKind::Matmul && op->getNumOperands() == 2 && isa<ShardingOpInterface>(op);
    const bool routes = isa<ExpertsOp>(op);
    auto getSaved = [&](Value value) {
      // What a rule repeats would be shared with the forward pass, and so be stored.
      const bool isApart = matmul ? regathersInputs
                           : routes
                               ? value.getDefiningOp() != op && (regathersInputs || gathersMuch(op))
                               : rule.repeatsForward() || gathersKeys(op, value);
      Value copy = isApart ? saved.getApart(value) : saved.get(value);
      return matmul && copy != value && value.getDefiningOp() != op
                 ? asMatmulReadsIt(op, value, copy)
                 : copy;
    };
    SmallVector<Value> incoming(op->getNumResults());
    auto incomingOf = [&](unsigned index) {
      Value result = op->getResult(index), &gradient = incoming[index];
      gradient = gradient ? gradient : gradientOf(result);
      return gradient =
                 gradient ? gradient : TensorBuilder(builder, op->getLoc()).splatLike(0, result);
    };
    Backward b(builder, op->getLoc(), incomingOf, getSaved);
    for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
      // A constraint would complete a weight's gradient before its block's bucket can.
      Value term = !trained.contains(operand)                         ? Value()
                   : isConstraint(op) && saved.isFromWeights(operand) ? b.incoming
                                                                      : rule.gradient(b, index);
      if (!term)
        continue;
      if (term.getType() != operand.getType())
        return op->emitOpError() << "builds a " << term.getType() << " as the gradient of operand "
                                 << index << ", which is a " << operand.getType();
      // A master weight's gradient is widened before the ranks add it up.
      if (isa<BlockArgument>(operand) && definedBy(op->getResult(0), Function::Cast) &&
          definedBy(term, Function::Cast))
        term.getDefiningOp()->setDiscardableAttr(attr::carry, builder.getUnitAttr());
      Value &sum = gradients[operand];
      sum = sum ? b.apply(Function::Add, {sum, term}) : term;
    }
    for (auto [index, result] : llvm::enumerate(op->getResults()))
      if (!incoming[index] && gradients.lookup(result) && trained.contains(result))
        return emitError(op->getLoc(),
                         Error{"the gradient rule of " + quote(op->getName().getStringRef()) +
                                   " ignores result " + std::to_string(index) +
                                   ", which the loss depends on",
                               "read that result's gradient with Backward::incomingOf"});
    return success();
  }

  /// Whether attention gathers `value`, its keys or its values. Keeping those would take memory
  /// that grows with the whole sequence.
  bool gathersKeys(Operation *op, Value value) const {
    auto attention = dyn_cast<AttentionOp>(op);
    if (!attention || (value != attention.getKey() && value != attention.getValue()))
      return false;
    const Subscripts spec = Subscripts::parse(attention.getSpec());
    const size_t dim = spec.tensors[value == attention.getKey() ? 1 : 2].find('t');
    return !layouts.get(value).dims[dim].empty();
  }

  /// With more ranks than choices, most of the tokens that a rank gathers are for the experts of
  /// others. Keeping them would take more memory than all that its own experts compute.
  bool gathersMuch(Operation *op) const {
    auto experts = cast<ExpertsOp>(op);
    return numPieces(layouts.get(experts.getLayers()[0]).dims[0]) >
           shapeOf(experts.getChosen()).back();
  }

  /// A layer that needs an axis for its weight gathers its input over it. So does its backward
  /// pass: moving the other tensors may look cheaper, but the layers that read one input share
  /// this.
  Value asMatmulReadsIt(Operation *matmul, Value input, Value copy) {
    const ShardingRule rule = *getShardingRule(matmul);
    const unsigned own = matmul->getOperand(0) == input ? 0 : 1;
    const Layout result = layouts.get(matmul->getResult(0)),
                 weight = layouts.get(matmul->getOperand(1 - own));
    Layout read = layouts.get(input);
    for (auto [axes, factor] : llvm::zip_equal(read.dims, rule.tensors[own]))
      if (std::optional<unsigned> dim = rule.dimOf(rule.numOperands, factor))
        llvm::erase_if(axes, [&](Axis axis) {
          return !overlaps(result.dims[*dim], axis) && result.uses(axis) && weight.uses(axis);
        });
    if (read == layouts.get(input))
      return copy;
    return dist::ConstraintOp::create(builder, input.getLoc(), copy, layouts.toAttr(read),
                                      /*implicit=*/true);
  }

  /// Reduces a gradient as soon as it is whole, so that this overlaps the rest of the pass.
  Value complete(Value weight, Value gradient, int64_t block) {
    return moveInBucket(builder, blocks, block, Traffic::Gradients, gradient,
                        layouts.toAttr(layouts.get(weight)));
  }

  /// Each stage's copy of a weight gets the same sum of all the copies' terms, to the bit.
  void sumCopies(ArrayRef<NamedTensor> weights) {
    llvm::MapVector<std::pair<Attribute, Attribute>, SmallVector<NamedTensor, 1>> groups;
    for (NamedTensor weight : weights)
      if (stageOf(weight))
        groups[{weight.get(attr::param), weight.view()}].push_back(weight);
    for (const auto &[key, copies] : groups) {
      if (copies.size() == 1)
        continue;
      TensorBuilder b(builder,
                      locationIn(model.getContext(), cast<StringAttr>(key.first).getValue()));
      auto add = [&](Value x, Value y) {
        return x && y ? b.apply(Function::Add, {x, y}) : x ? x : y;
      };
      auto sums = llvm::map_to_vector(
          copies, [&](NamedTensor copy) { return gradients.lookup(copy.value()); });
      auto sent = [&](size_t from, size_t to) {
        return sums[from] ? handOver(b, sums[from], copies[from], copies[to]) : Value();
      };
      // The sum goes along a chain and back. The last two copies swap terms, in one round.
      const size_t last = copies.size() - 1;
      for (size_t at = 1; at < last; ++at)
        sums[at] = add(sent(at - 1, at), sums[at]);
      Value earlier = sent(last - 1, last), later = sent(last, last - 1);
      sums[last - 1] = add(sums[last - 1], later);
      sums[last] = add(earlier, sums[last]);
      for (size_t at = last - 1; at > 0; --at)
        sums[at - 1] = sent(at, at - 1);
      for (auto [copy, sum] : llvm::zip_equal(copies, sums))
        gradients[copy.value()] = sum;
    }
  }

  static Value handOver(TensorBuilder &b, Value term, NamedTensor from, NamedTensor to) {
    return dist::TransferOp::create(
        b.builder, b.location, term.getType(), term, *stageOf(from), *stageOf(to), true,
        b.builder.getStringAttr("several stages hold this weight, and each needs the others' "
                                "terms of its gradient"));
  }

  /// Of the outputs that kerf-watch-tensors returned, in the order of the backward pass.
  SmallVector<std::pair<Value, Attribute>> findWatchedGradients() {
    SmallVector<std::pair<Value, Attribute>> found;
    for (unsigned index : llvm::reverse(llvm::seq(model.getNumResults()))) {
      NamedAttrList fields(model.getResultAttrOfType<DictionaryAttr>(index, attr::watch));
      if (Value gradient = gradients.lookup(NamedTensor::result(model, index).value());
          gradient && fields.set("role", builder.getStringAttr("output_gradient")) ==
                          builder.getStringAttr("output"))
        found.emplace_back(gradient, fields.getDictionary(model.getContext()));
    }
    return found;
  }

  LogicalResult returnGradients() {
    auto weights =
        llvm::filter_to_vector(NamedTensor::all(model), std::mem_fn(&NamedTensor::isWeight));
    llvm::StringSet<> reached;
    for (NamedTensor weight : weights)
      if (gradients.lookup(weight.value()))
        reached.insert(weight.name());
    if (reached.empty())
      return emitError(builder.getUnknownLoc(),
                       Error{"the loss depends on no weight that is trained",
                             "check --freeze, that the model returns its loss first, and that it "
                             "was not exported with requires_grad off"});

    // A weight is trained as a whole, even if the loss reaches only some of its parts.
    llvm::erase_if(weights, [&](NamedTensor weight) { return !reached.contains(weight.name()); });
    sumCopies(weights);
    const auto watched = findWatchedGradients();
    SignatureExtender signature(model);
    for (auto [gradient, fields] : watched)
      signature.addResult(unscaled(gradient, builder.getF32Type()), {{attr::watch, fields}});
    for (NamedTensor weight : weights) {
      Value gradient = gradients.lookup(weight.value());
      if (!gradient)
        gradient = TensorBuilder(builder, model.getLoc()).splatLike(0, weight.value());
      NamedAttrList attributes = placedLike(weight, attr::gradient, weight.get(attr::param));
      attributes.set(attr::layout, layouts.toAttr(layouts.get(weight.value())));
      signature.addResult(unscaled(gradient, elementTypeOf(gradient)), attributes);
    }
    return success();
  }

  func::FuncOp model;
  LayoutTable layouts;
  Blocks blocks;
  OpBuilder builder;
  SavedValues saved;
  bool regathersInputs;
  Value inverseScale;      ///< Null unless the loss is scaled.
  DenseSet<Value> trained; ///< The weights that are trained, and the floats that depend on them.
  DenseMap<Operation *, SmallVector<Value, 1>> firstReadBy;
  DenseMap<Value, Value> gradients;
};

struct Differentiate : ModelPass<impl::DifferentiatePassBase<Differentiate>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    if (model.getNumResults() == 0 || rankOf(NamedTensor::result(model, 0).value()) != 0 ||
        !isa<FloatType>(elementTypeOf(NamedTensor::result(model, 0).value())))
      return emitError(model.getLoc(), Error{"the first result is not a float scalar",
                                             "run kerf-attach-loss first"});
    const bool isAuto = recompute == Recompute::Auto;
    if (isAuto && recomputedShare < 0)
      return emitError(
          UnknownLoc::get(&getContext()),
          Error{"automatic recomputation needs a plan's figures of memory",
                "compile with 'kerf' or planModel, or choose none, selective or full"});
    const Recompute mode = isAuto && recomputedShare >= 1 ? Recompute::Full : recompute.getValue();
    const double shed = mode == Recompute::Auto ? recomputedShare.getValue() : 0;
    // A stage that frees its weights would gather them again for every microbatch.
    const ReshardAfterForward regather = getOperation()->hasAttr(attr::keepsWeights)
                                             ? ReshardAfterForward::Never
                                             : reshardAfterForward.getValue();
    if (std::optional<Schedule> schedule = scheduleOf(getOperation());
        mode == Recompute::Full && schedule && schedule->backwardPhases().size() == 2)
      emitWarning(UnknownLoc::get(&getContext()),
                  "the schedule puts off the weights' gradients, and keeps what they read, so "
                  "full recomputation saves little on the later stages")
              .attachNote()
          << "if memory is short, use --schedule 1f1b or interleaved";
    FailureOr<DenseSet<Value>> frozen =
        findWeightsNamed(model, freeze, "--freeze", ErrorCode::WrongFreezePattern);
    if (failed(frozen) || failed(decomposeForTraining(model)) ||
        failed(Differentiator(model, mode, regather, regatherInputs).run(*frozen, shed)))
      return failure();
    eraseDeadOps(model);
    return success();
  }
};

} // namespace
} // namespace kerf
