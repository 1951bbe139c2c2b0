#include "Placement.h"

#include "BackwardSlice.h"
#include "LibraryOps.h"

#include "kerf/Dialect/Strides.h"

#include "kerf/Support/ErrorCode.h"

namespace kerf {

std::tuple<Section::Kind, int, int64_t> Section::order() const {
  if (task.phase == Phase::Forward)
    return {kind, 0, task.stage};
  return {kind, task.phase == Phase::Weights ? 2 : 1, -task.stage};
}

Placement::Placement(func::FuncOp model, const Schedule &schedule, DenseMap<Value, int64_t> stages)
    : model(model), schedule(&schedule), layouts(model), stages(std::move(stages)) {
  const std::optional<Axis> axis = layouts.timeAxis();
  if (!axis)
    return;
  for (Operation &op : model.front())
    if (isa<dist::AccumulateOp>(op) || isOver(&op, axis, layouts))
      inTime.insert(&op);
  // Each microbatch writes its own part of such an output, also if the parts are all alike.
  for (unsigned index : llvm::seq(model.getNumResults()))
    if (std::optional<Layout> layout = layouts.getResult(model, index);
        layout && layout->uses(*axis))
      for (Operation *op = NamedTensor::result(model, index).value().getDefiningOp(); op;
           op = isView(op) ? op->getOperand(0).getDefiningOp() : nullptr)
        inTime.insert(op);
}

FailureOr<Placement> Placement::of(func::FuncOp model, const Schedule &schedule) {
  FailureOr<DenseMap<Value, int64_t>> stages = findStages(model);
  if (failed(stages))
    return failure();
  Placement placement(model, schedule, std::move(*stages));
  for (Operation &op : model.front().without_terminator())
    if (failed(placement.classify(&op)))
      return failure();
  placement.findPhases();

  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isOutput())
      for (Section reader : placement.readersOf(tensor))
        placement.need(tensor.value(), reader);
  for (Operation &op : llvm::reverse(model.front().without_terminator())) {
    auto transfer = dyn_cast<dist::TransferOp>(op);
    auto sum = dyn_cast<dist::SumStagesOp>(op);
    // Every rank takes part in a sum over the stages, or none does.
    if (sum && !placement.sectionsOf(sum).empty())
      for (int64_t rank : llvm::seq(schedule.numRanks()))
        placement.need(sum, {rank, Section::Epilogue});
    for (Section section : llvm::to_vector(placement.sectionsOf(&op)))
      for (auto [index, operand] : llvm::enumerate(op.getOperands()))
        placement.need(operand, transfer ? placement.senderOf(transfer, section)
                                : sum    ? placement.epilogueOf(sum.getStages()[index])
                                         : section);
  }
  return placement;
}

/// With one microbatch, nothing is cut in time, and the tasks are what depends on the inputs.
Placement::Timing Placement::timingOf(Value value) const {
  if (std::optional<NamedTensor> tensor = NamedTensor::of(value))
    // A step that does not train goes on from its state, as it would from an input.
    return (tensor->isInput() ||
            (tensor->get(attr::state) && schedule->backwardPhases().empty())) &&
                   !splitsTime()
               ? Timing::Varies
           : tensor->isWeight() ? Timing::Early
                                : Timing::Floats;
  return timings.at(value.getDefiningOp());
}

LogicalResult Placement::classify(Operation *op) {
  auto transfer = dyn_cast<dist::TransferOp>(op);
  bool varies = inTime.contains(op);
  bool isLate = isa<dist::SumStagesOp>(op) || (transfer && transfer.getOnce());
  bool isOnAll = isa<dist::SumStagesOp>(op);
  for (Value operand : op->getOperands()) {
    varies |= timingOf(operand) == Timing::Varies;
    isLate |= timingOf(operand) >= Timing::Sums;
    isOnAll |= onAllRanks.contains(operand.getDefiningOp());
  }
  if (varies && isLate && splitsTime())
    return emitError(
        op->getLoc(),
        Error{"the model sums over its batch and then goes on with each example, so it "
              "cannot run one microbatch at a time",
              useOneMicrobatch.str(), ErrorCode::MixesExamples});
  timings[op] = isa<dist::AccumulateOp>(op) ? Timing::Sums
                : isLate                    ? Timing::Late
                : varies                    ? Timing::Varies
                : isHoisted(op)             ? Timing::Early
                                            : Timing::Floats;
  if (isOnAll)
    onAllRanks.insert(op);
  return success();
}

bool Placement::isHoisted(Operation *op) const {
  if (isa<dist::AllGatherOp>(op) && op->hasAttr(attr::bucket))
    return model->getParentOp()->hasAttr(attr::keepsWeights);
  if (isa<dist::TransferOp>(op) || isCommunication(op))
    return true;
  // A weight that is narrowed or rearranged, but not one that is repeated or widened.
  bool readsEarly = false;
  int64_t largest = 0;
  for (Value operand : op->getOperands()) {
    const bool isEarly = timingOf(operand) == Timing::Early;
    if (!isEarly && stages.contains(operand))
      return false;
    readsEarly |= isEarly;
    largest = std::max(largest, isEarly ? bytesOf(operand) : 0);
  }
  return readsEarly && (isLibraryCall(op) || bytesOf(op->getResult(0)) <= largest);
}

void Placement::findPhases() {
  const DenseSet<Value> forwardValues =
      findForwardValues(model, /*trains=*/!schedule->backwardPhases().empty());
  SmallVector<Value> sent;
  for (Operation &op : model.front()) {
    if (givesAnyOf(op, forwardValues))
      forward.insert(&op);
    if (isa<dist::TransferOp>(op) && timings.at(&op) == Timing::Varies)
      llvm::append_range(sent, op.getResults());
  }
  const DenseSet<Value> awaited = backwardSlice(model, sent);
  // What only describes a forward value is computed with it, so that the value need not be kept.
  const DenseSet<Value> trained = backwardSliceOfGradients(model);
  for (Operation &op : model.front().without_terminator())
    if (!givesAnyOf(op, trained) && llvm::all_of(op.getOperands(), [&](Value operand) {
          return timingOf(operand) < Timing::Varies || isa<BlockArgument>(operand) ||
                 forward.contains(operand.getDefiningOp());
        }))
      forward.insert(&op);
  // The head's gradients come chunk by chunk with the loss. Its weight's is added up at once too.
  for (Operation &op : model.front().without_terminator()) {
    auto isWithLoss = [&](Value operand) { return withLoss.contains(operand.getDefiningOp()); };
    auto isReady = [&](Value operand) {
      return isWithLoss(operand) || timingOf(operand) < Timing::Varies;
    };
    if (op.hasAttr(attr::withLoss) ||
        (timings.at(&op) < Timing::Late && !givesAnyOf(op, awaited) &&
         llvm::any_of(op.getOperands(), isWithLoss) && llvm::all_of(op.getOperands(), isReady))) {
      withLoss.insert(&op);
      forward.insert(&op);
    }
  }
  // Only a matmul is worth putting off. A gain's gradient would keep its activations for nothing.
  auto isDeferred = [&](Value operand) { return deferred.contains(operand.getDefiningOp()); };
  for (Operation &op : model.front())
    if (!forward.contains(&op) && !givesAnyOf(op, awaited) &&
        (isa<LibraryCallOpInterface>(op) || llvm::any_of(op.getOperands(), isDeferred)))
      deferred.insert(&op);
}

/// For an op that no task reads, but a message, the epilogue or a file.
Section Placement::taskOf(Operation *op, int64_t stage) const {
  ArrayRef<Phase> backward = schedule->backwardPhases();
  const Phase phase = forward.contains(op) || backward.empty() ? Phase::Forward
                      : deferred.contains(op)                  ? backward.back()
                                                               : backward.front();
  return {schedule->rankOf(stage), Section::InTask, {stage, phase}};
}

Section Placement::wantedBy(Operation *op, Section user) const {
  const Timing timing = timings.at(op);
  if (timing == Timing::Varies && user.kind == Section::InTask && withLoss.contains(op))
    user.task.phase = Phase::Forward;
  if (timing == Timing::Floats || (timing == Timing::Varies && user.kind == Section::InTask))
    return user;
  // An update, which runs once anyway, gains nothing from work that was done ahead.
  if (timing == Timing::Early && user.kind == Section::Epilogue && !isa<dist::TransferOp>(op) &&
      !isCommunication(op))
    return user;
  if (timing == Timing::Early || timing == Timing::Late)
    return {user.rank, timing == Timing::Early ? Section::Prologue : Section::Epilogue};
  for (Value result : op->getResults())
    if (auto stage = stages.find(result); stage != stages.end())
      return taskOf(op, stage->second);
  if (!splitsTime())
    return user;
  return taskOf(op, schedule->rows()[user.rank].front().task.stage);
}

/// Whether one copy serves both sections, if it is in the earlier.
static bool shareCopy(bool varies, Section a, Section b) {
  return a == b || (varies && a.kind == Section::InTask && b.kind == Section::InTask &&
                    a.task.stage == b.task.stage);
}

void Placement::need(Value value, Section user) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return;
  const Section wanted = wantedBy(op, user);
  SmallVector<Section, 1> &known = sections[op];
  for (Section &section : known)
    if (shareCopy(timings.at(op) == Timing::Varies, section, wanted)) {
      section = wanted.order() < section.order() ? wanted : section;
      return;
    }
  known.push_back(wanted);
}

ArrayRef<Section> Placement::sectionsOf(Operation *op) const {
  auto found = sections.find(op);
  return found == sections.end() ? ArrayRef<Section>() : found->second;
}

Section Placement::seenFrom(Operation *op, Section user) const {
  const Section wanted = wantedBy(op, user);
  return *llvm::find_if(sectionsOf(op), [&](Section section) {
    return shareCopy(timings.at(op) == Timing::Varies, section, wanted);
  });
}

Section Placement::senderOf(dist::TransferOp transfer, Section section) const {
  if (section.kind == Section::InTask)
    return taskOf(transfer, transfer.getFrom());
  return {schedule->rankOf(transfer.getFrom()), section.kind};
}

SmallVector<Section> Placement::readersOf(NamedTensor result) const {
  Value value = result.value();
  std::optional<int64_t> stage = stageOf(result);
  if (!stage && !stages.contains(value) && onAllRanks.contains(value.getDefiningOp()))
    return llvm::map_to_vector(llvm::seq(schedule->numRanks()),
                               [](int64_t rank) { return Section{rank, Section::Epilogue}; });
  return {epilogueOf(stage.value_or(stages.lookup_or(value, schedule->numStages() - 1)))};
}

} // namespace kerf
