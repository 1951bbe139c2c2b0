// Afterwards the model's first result is a loss, and its trained weights are f32 or wider. Unless
// the model has its own, that is the mean cross-entropy of its first output. It is plain ops, so
// logits that are split by class stay split, and only three numbers for each token are
// communicated.
//
//   loss = sum over counted tokens of (log(sum(exp(x))) - (1 - e) x[label] - e mean(x)) / count

#include "Decomposition.h"
#include "ModelPass.h"
#include "OwnLoss.h"
#include "Signature.h"
#include "Trainable.h"
#include "Weights.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/Conventions.h"
#include "kerf/Dialect/Diagnostics.h"
#include "kerf/Dialect/Strides.h"
#include "kerf/Dialect/TensorBuilder.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Runtime/Program.h"
#include "kerf/Runtime/SequenceInputs.h"
#include "kerf/Support/Formatting.h"

namespace kerf {
#define GEN_PASS_DEF_ATTACHLOSSPASS
#include "kerf/Passes/Passes.h.inc"

using enum Function;
using rt::ignoredLabel;

/// A matrix starts random, a vector that scales as ones, and one that shifts as zeros.
static StringRef initialValueOf(NamedTensor weight) {
  if (weight.view().getShape().size() - findStackDims(weight.view()).size() > 1)
    return "normal";
  Value value = weight.value();
  while (!value.use_empty() && value.user_begin()->getNumResults() == 1) {
    Operation *user = *value.user_begin();
    value = user->getResult(0);
    if (isa<EinsumOp>(user))
      return "normal";
    if (!isView(user) && !isConstraint(user) && !definedBy(value, Cast))
      return definedBy(value, Mul) || definedBy(value, Div) ? "ones" : "zeros";
  }
  return "zeros";
}

static void makeMasterWeights(func::FuncOp model, const DenseSet<Value> &frozen) {
  OpBuilder builder(model.getContext());
  SignatureEditor editor(model);
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isWeight() && isa<FloatType>(elementTypeOf(tensor.value())))
      editor.set(tensor.position(), attr::initial, builder.getStringAttr(initialValueOf(tensor)));

  auto module = model->getParentOfType<ModuleOp>();
  DenseSet<Attribute> storedNarrow;
  if (auto names = dyn_cast_or_null<ArrayAttr>(findTrainingNote(module, note::narrowWeights)))
    storedNarrow.insert_range(names);
  setTrainingNote(module, note::narrowWeights, nullptr);
  for (NamedTensor tensor : NamedTensor::all(model)) {
    Value weight = tensor.value();
    Type narrow = elementTypeOf(weight);
    if (!tensor.isWeight() ||
        (frozen.contains(weight) && storedNarrow.contains(tensor.get(attr::param))) ||
        !(narrow.isBF16() || narrow.isF16()))
      continue;
    weight.setType(typeOf(weight).clone(builder.getF32Type()));
    if (weight.use_empty())
      continue;
    Operation *first =
        *llvm::min_element(weight.getUsers(), std::mem_fn(&Operation::isBeforeInBlock));
    builder.setInsertionPoint(first);
    Value narrowed = TensorBuilder(builder, first->getLoc()).cast(weight, narrow);
    weight.replaceAllUsesExcept(narrowed, narrowed.getDefiningOp());
  }
}

/// The term that the model's config adds to its loss, or null.
static Value findExtraLoss(func::FuncOp model) {
  for (unsigned index : llvm::seq(model.getNumResults()))
    if (NamedTensor output = NamedTensor::result(model, index);
        output.name() == extraLossOutput && rankOf(output.value()) == 0)
      return output.value();
  return {};
}

namespace {

class LossBuilder {
public:
  LossBuilder(func::FuncOp model, NamedTensor output)
      : model(model), logits(output.value()), view(output.view()), builder(model.getContext()),
        b(builder, locationIn(model.getContext(), StepPhase::Loss)), signature(model) {
    for (auto [dim, source] : llvm::enumerate(view.getDims()))
      (source + 1 == std::ssize(view.getShape()) ? classDims : tokenDims).push_back(dim);
  }

  void run() {
    Value extra = findExtraLoss(model), labels = addLabels();
    // The fences keep the count on all of a rank's labels, and out of the loop over microbatches.
    builder.setInsertionPointToStart(&model.front());
    Value all = FenceOp::create(builder, b.location, labels);
    Value count = total(b.cast(b.apply(Ne, all, ignoredLabel), builder.getI64Type()));
    count = FenceOp::create(builder, b.location, count);

    builder.setInsertionPoint(model.front().getTerminator());
    Value isIgnored = b.apply(Eq, labels, ignoredLabel);
    Value target = b.apply(Select, {isIgnored, b.splatLike(0, labels), labels});
    target = CheckIndexOp::create(builder, b.location, target.getType(), target, int64_t(0),
                                  view.getShape().back());
    Value losses = tokenLosses(target);
    Value sum = total(b.apply(Select, {isIgnored, b.splatLike(0, losses), losses}));
    Value loss = b.apply(Div, {sum, b.cast(count, elementTypeOf(sum))});
    if (extra)
      loss = b.apply(Add, {loss, b.cast(extra, elementTypeOf(loss))});
    signature.removeResults();
    signature.addResult(b.cast(loss, builder.getF32Type()),
                        {{attr::output, builder.getStringAttr("loss")}});
  }

private:
  Value addLabels() {
    auto ofTokens = [&](ArrayRef<int64_t> values) {
      return llvm::map_to_vector(tokenDims, [&](int64_t dim) { return values[dim]; });
    };
    auto own =
        ViewAttr::get(model.getContext(), view.getShape().drop_back(), view.getStart().drop_back(),
                      ofTokens(view.getDims()), ofTokens(view.getSteps()));
    return signature.addArgument(
        RankedTensorType::get(ofTokens(shapeOf(logits)), builder.getI64Type()),
        {{attr::input, builder.getStringAttr("labels")}, {attr::view, own}});
  }

  Value total(Value input) {
    return b.reduce(Reduction::Sum, input, llvm::to_vector(llvm::seq(rankOf(input))));
  }

  Value tokenLosses(Value target) {
    Value x = b.widen(logits), zeros = b.splatLike(0, x);
    ArrayRef<int64_t> shape = shapeOf(x);
    auto spread = [&](Value perToken) { return b.broadcast(perToken, shape, tokenDims); };
    auto sum = [&](Value input) { return b.reduce(Reduction::Sum, input, classDims); };

    Value largest = b.reduce(Reduction::Max, x, classDims);
    largest = DetachOp::create(builder, b.location, largest.getType(), largest);
    Value mass = sum(b.apply(Exp, b.apply(Sub, {x, spread(largest)})));

    Value index = b.integerSplat(0, shape, builder.getI64Type());
    for (int64_t dim : classDims)
      index = b.apply(Add, {index, b.apply(Mul, b.iota(shape, dim), view.getSteps()[dim])});
    Value smoothing = b.broadcast(
        b.cast(signature.addHyperparameter(rt::setting::labelSmoothing, builder.getF32Type()),
               elementTypeOf(x)),
        shape, {});
    // Selects, and not products with zero, since a logit may be minus infinity.
    Value own = b.apply(Mul, {x, b.apply(Sub, {b.splatLike(1, x), smoothing})});
    Value even = b.apply(Mul, {x, b.apply(Mul, smoothing, 1.0 / view.getShape().back())});
    Value expected =
        sum(b.apply(Add, {b.apply(Select, {b.apply(Eq, {index, spread(target)}), own, zeros}),
                          b.apply(Select, {b.apply(Gt, smoothing, 0), even, zeros})}));

    // Side by side, the two sums share one collective.
    SmallVector<int64_t> row{1};
    llvm::append_range(row, shapeOf(mass));
    Value both = b.concat({b.reshape(mass, row), b.reshape(expected, row)}, 0);
    both = FenceOp::create(builder, b.location, both);
    auto part = [&](int64_t at) { return b.reshape(b.slice(both, 0, at, 1), shapeOf(mass)); };
    return b.apply(Add, {b.apply(Log, part(0)), b.apply(Sub, {largest, part(1)})});
  }

  func::FuncOp model;
  Value logits;
  ViewAttr view;
  OpBuilder builder;
  TensorBuilder b;
  SignatureExtender signature;
  SmallVector<int64_t> tokenDims, classDims;
};

Status checkHasExtraLoss(func::FuncOp model) {
  if (StringRef key = extraLossKey(model->getParentOfType<ModuleOp>());
      !key.empty() && !findExtraLoss(model))
    return Error{"the config's " + quote(key) +
                     " adds a term to the loss, but the model was imported without it",
                 "train from the Hugging Face directory or config itself"};
  return {};
}

Status checkImporterAgrees(func::FuncOp model) {
  return raiseNotedRefusal(model->getParentOfType<ModuleOp>());
}

bool hasOwnLoss(func::FuncOp model) {
  return model.getNumResults() > 0 && isOwnLoss(typeOf(NamedTensor::result(model, 0).value()));
}

Status checkHasLoss(func::FuncOp model) {
  return hasOwnLoss(model) ? Status() : checkReturnsLogits(model);
}

void warnOfLaterLoss(func::FuncOp model) {
  for (NamedTensor output : NamedTensor::all(model))
    if (output.isOutput() && isOwnLoss(typeOf(output.value())) &&
        output.name() != extraLossOutput && !output.name().starts_with(updatePrefix))
      (void)reportAs(emitWarning(UnknownLoc::get(model.getContext())),
                     Error{"the loss is the cross-entropy of the first output, and not " +
                               quote(output.name()),
                           "to train on that number, make the model return it first"});
}

using NamedValues = SmallVector<std::pair<std::string, Value>>;

/// The next value of each buffer that the model updates, in the form of the buffer's argument.
Result<NamedValues> findNextBuffers(func::FuncOp model) {
  const auto updated = findUpdatedBuffers(model);
  OpBuilder builder(model.front().getTerminator());
  NamedValues found;
  for (NamedTensor output : NamedTensor::all(model)) {
    if (!output.isOutput() || !output.name().starts_with(updatePrefix))
      continue;
    const std::string name = output.name().substr(std::strlen(updatePrefix));
    const auto *pair = llvm::find_if(
        updated, [&](const auto &own) { return own.second.position() == output.position(); });
    const NamedTensor *buffer = pair == updated.end() ? nullptr : &pair->first;
    if (!buffer ||
        typeOf(buffer->value()).getNumElements() != typeOf(output.value()).getNumElements())
      return Error{"the model updates " + quote(name) + ", which it does not read as one buffer",
                   "register each part that it reads as a buffer of its own"};
    TensorBuilder b(builder, output.value().getLoc());
    Value next = fromStoredOrder(b, b.transpose(output.value(), storedOrder(output.view())),
                                 shapeOf(buffer->value()), storedOrder(buffer->view()));
    found.emplace_back(output.name(), b.cast(next, elementTypeOf(buffer->value())));
  }
  return found;
}

struct AttachLoss : ModelPass<impl::AttachLossPassBase<AttachLoss>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    for (auto check : {checkImporterAgrees, checkHasLoss, checkHasExtraLoss})
      if (Status status = check(model); !status.ok())
        return emitError(UnknownLoc::get(&getContext()), status.error());
    const FailureOr<DenseSet<Value>> frozen = findFrozenWeights(model, freeze);
    if (failed(frozen))
      return failure();
    makeMasterWeights(model, *frozen);
    if (failed(decomposeForTraining(model)))
      return failure();
    if (hasOwnLoss(model))
      prepareOwnLoss(model);
    else
      warnOfLaterLoss(model);
    const Result<NamedValues> buffers = findNextBuffers(model);
    if (!buffers.ok())
      return emitError(UnknownLoc::get(&getContext()), buffers.error());
    if (hasOwnLoss(model))
      returnOwnLoss(model);
    else
      LossBuilder(model, NamedTensor::result(model, 0)).run();
    {
      SignatureExtender signature(model);
      for (const auto &[name, next] : *buffers)
        signature.addResult(next, {{attr::output, StringAttr::get(&getContext(), name)}});
    }
    eraseDeadOps(model);
    return success();
  }
};

} // namespace
} // namespace kerf
