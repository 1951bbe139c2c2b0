#include "Trainable.h"

#include "DimClasses.h"

#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf {

using llvm::formatv;

static bool isFloat(Value value) { return isa<FloatType>(elementTypeOf(value)); }

/// Whether the last dimension of `logits` is more like classes than dimension 1 is. Classes are a
/// dimension of a weight, and tokens or pixels are one of an input.
static bool hasClassesLast(func::FuncOp model, NamedTensor logits) {
  const DimClasses classes(model, [](const Factor &) { return true; });
  DenseSet<unsigned> ofWeights, ofInputs;
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isWeight() || tensor.isInput())
      for (int64_t dim : llvm::seq(rankOf(tensor.value())))
        (tensor.isWeight() ? ofWeights : ofInputs).insert(classes.of(tensor.value(), dim));
  const ViewAttr view = logits.view();
  auto evidence = [&](int64_t ownDim) {
    bool inWeight = false, inInput = false;
    for (auto [dim, source] : llvm::enumerate(view.getDims()))
      if (source == ownDim) {
        inWeight |= ofWeights.contains(classes.of(logits.value(), dim));
        inInput |= ofInputs.contains(classes.of(logits.value(), dim));
      }
    return static_cast<int>(inWeight) - static_cast<int>(inInput);
  };
  return evidence(std::ssize(view.getShape()) - 1) > evidence(1);
}

Status checkReturnsLogits(func::FuncOp model) {
  if (model.getNumResults() == 0)
    return Error{"the model has no output to take a loss of"};
  const NamedTensor output = NamedTensor::result(model, 0);
  const ArrayRef<int64_t> shape = output.view().getShape();
  const std::string subject =
      "the loss is the cross-entropy of the first output, but " + quote(output.name());
  const std::string logitsFirst =
      "make the model return first its logits, or a loss of one element";
  if (!isFloat(output.value()) || shape.empty())
    return Error{subject + " is not floats with a last dimension of classes", logitsFirst};
  if (shape.back() == 1)
    return Error{formatv("{0} has shape {1}, and with one class that loss is always zero", subject,
                         formatShape(shape)),
                 logitsFirst + "; the classes go last, and a binary choice needs two"};
  // PyTorch's cross_entropy takes dimension 1. If the sizes differ, the labels' shape tells.
  if (shape.size() > 2 && llvm::all_equal(shape.drop_front()) && !hasClassesLast(model, output))
    return Error{formatv("{0} has shape {1}, so its class dimension is ambiguous: it may be "
                         "dimension 1 or the last",
                         subject, formatShape(shape)),
                 "make the model return logits of shape [tokens, classes], and flatten the labels"};
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isInput() && tensor.name() == "labels")
      return Error{"the model has an input 'labels', which is the name of the loss's own",
                   "make the model return its loss first, or export it without labels"};
  return {};
}

static bool rounds(Operation *op) {
  using enum Function;
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  return elementwise &&
         llvm::is_contained({Floor, Ceil, Round, Bitcast}, elementwise.getFunction());
}

static std::string offerToFreeze(const std::vector<std::string> &weights) {
  constexpr size_t mostListed = 4;
  return "train the other weights with --freeze " + (weights.size() <= mostListed
                                                         ? quote(llvm::join(weights, "|"))
                                                         : "and a pattern for these");
}

static Status checkNoBackwardIsLost(func::FuncOp model, const DenseSet<Value> &frozen) {
  auto places = dyn_cast_or_null<DictionaryAttr>(
      findTrainingNote(model->getParentOfType<ModuleOp>(), note::customBackward));
  if (!places)
    return {};
  std::vector<std::string> weights;
  StringAttr place;
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isWeight() && isFloat(tensor.value()) && !frozen.contains(tensor.value()))
      for (const std::string &name : tensor.names())
        if (auto found = places.getAs<StringAttr>(name);
            found && !llvm::is_contained(weights, tensor.name())) {
          weights.push_back(tensor.name());
          place = place ? place : found;
        }
  if (weights.empty())
    return {};
  return Error{formatv("the gradient of {0} passes through a custom autograd.Function ({1}), whose "
                       "backward the export does not hold",
                       quoteAll(weights), place.getValue()),
               "write it with plain ops and detach, as in the straight-through x + (f(x) - "
               "x).detach(); if that line is a module's, register the module as a submodule; or " +
                   offerToFreeze(weights)};
}

Status checkGradientsArrive(func::FuncOp model, const DenseSet<Value> &frozen) {
  KERF_TRY(checkNoBackwardIsLost(model, frozen));
  // The values that affect the loss, and those of them that a gradient reaches.
  DenseSet<Value> affecting{NamedTensor::result(model, 0).value()}, reached = affecting;
  for (Operation &op : llvm::reverse(model.front())) {
    auto hasResultIn = [&](const DenseSet<Value> &set) {
      return llvm::any_of(op.getResults(), [&](Value result) { return set.contains(result); });
    };
    // A sort or a reduction of integers makes a choice. A weight that only steers one, such as a
    // router's bias, has no gradient in any framework.
    if (!hasResultIn(affecting) || isa<DetachOp, ArgsortOp>(op) ||
        (kindOf(&op) == OpKind::Reduction && !isFloat(op.getResult(0))))
      continue;
    affecting.insert_range(op.getOperands());
    if (hasResultIn(reached) && !rounds(&op))
      reached.insert_range(llvm::make_filter_range(op.getOperands(), isFloat));
  }

  // A weight may be several arguments, and is trained as a whole.
  const std::vector<NamedTensor> tensors = NamedTensor::all(model);
  llvm::StringSet<> settled;
  for (NamedTensor tensor : tensors)
    if (tensor.isWeight() && reached.contains(tensor.value()))
      settled.insert(tensor.name());
  std::vector<std::string> lost;
  for (NamedTensor tensor : tensors)
    if (Value value = tensor.value(); tensor.isWeight() && isFloat(value) &&
                                      affecting.contains(value) && !frozen.contains(value) &&
                                      settled.insert(tensor.name()).second)
      lost.push_back(tensor.name());
  if (lost.empty())
    return {};
  return Error{formatv("the loss depends on {0} only through a rounding, a sign or a comparison, "
                       "whose gradient is zero, so nothing would be learnt there",
                       quoteAll(lost)),
               offerToFreeze(lost) +
                   ", or write a straight-through estimator as x + (f(x) - x).detach()"};
}

} // namespace kerf
