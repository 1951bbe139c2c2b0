// Afterwards every weight is on a stage, and an activation reaches a later stage only through a
// transfer. All other ops follow from that: an op is where its operands are.
//
//   %h = gather %w[%ids]          %h = gather %w[%ids]                %w on stage 0
//   %y = einsum %h, %w      =>    %t = dist.transfer %h from 0 to 1
//                                 %y = einsum %t, %copy               %copy of %w on stage 1
//
// A skip connection goes straight to each stage that reads it.

#include "ModelPass.h"
#include "Signature.h"
#include "StageBoundaries.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Stages.h"

#include <set>

namespace kerf {
#define GEN_PASS_DEF_SPLITSTAGESPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

class Splitter {
public:
  Splitter(func::FuncOp model, ArrayRef<Operation *> work, ArrayRef<size_t> starts)
      : model(model), layouts(model), builder(model.getContext()), lastStage(starts.size()) {
    for (NamedTensor tensor : NamedTensor::all(model))
      if (tensor.isWeight())
        held.insert(tensor.value());
    for (const auto &[buffer, next] : findUpdatedBuffers(model)) {
      held.insert(buffer.value());
      updateStages[next.position() - model.getNumArguments()] = 0;
    }
    for (auto [place, op] : llvm::enumerate(work))
      stageOfWork[op] = llvm::upper_bound(starts, place) - starts.begin();
    firstOps.push_back(work.front());
    for (size_t place : starts)
      firstOps.push_back(work[place]);
  }

  void run() {
    auto ops = llvm::to_vector(llvm::make_pointer_range(model.front()));
    findReaders(ops);
    placeWeights();
    for (Operation *op : ops) {
      builder.setInsertionPoint(op);
      if (auto own = stageOfWork.find(op); own != stageOfWork.end() || isa<func::ReturnOp>(op)) {
        for (OpOperand &operand : op->getOpOperands())
          operand.set(
              own != stageOfWork.end()
                  ? on(own->second, operand.get())
                  : versions.lookup_or({operand.get(), stageOfResult(operand)}, operand.get()));
      } else if (op->getNumResults() > 0 && fromWeights.contains(op->getResult(0))) {
        for (int64_t stage : readers[op])
          cloneOnto(stage, op);
      }
    }
    eraseDeadOps(model, isConstraint);
  }

private:
  using Stages = std::set<int64_t>;

  int64_t stageOfResult(OpOperand &result) const {
    return updateStages.lookup_or(result.getOperandNumber(), lastStage);
  }

  /// The stages that need each weight, and each op that works on weights alone.
  void findReaders(ArrayRef<Operation *> ops) {
    fromWeights = held;
    for (Operation *op : ops)
      if (!stageOfWork.contains(op) &&
          llvm::any_of(op->getOperands(), [&](Value value) { return fromWeights.contains(value); }))
        fromWeights.insert_range(op->getResults());
    const MutableArrayRef<OpOperand> results = ops.back()->getOpOperands();
    for (OpOperand &result : results)
      if (!updateStages.contains(result.getOperandNumber()))
        addReaders(result.get(), {lastStage});
    passReadersBack(ops);
    if (updateStages.empty())
      return;

    // A buffer's next value that needs no activation, such as a moving average of a weight, is
    // computed on the latest of the stages where its weights begin.
    DenseMap<Value, int64_t> homes;
    for (const auto &[weight, stages] : weightReaders)
      homes[weight] = stages.empty() ? 0 : *stages.begin();
    for (Operation *op : ops)
      for (Value operand : op->getOperands())
        for (Value result : op->getResults())
          homes[result] = std::max(homes.lookup(result), homes.lookup(operand));
    for (auto &[index, stage] : updateStages)
      addReaders(results[index].get(), {stage = homes.lookup(results[index].get())});
    passReadersBack(ops);
  }

  void passReadersBack(ArrayRef<Operation *> ops) {
    for (Operation *op : llvm::reverse(ops.drop_back())) {
      const Stages stages = stageOfWork.contains(op) ? Stages{stageOfWork[op]} : readers.lookup(op);
      for (Value operand : op->getOperands())
        addReaders(operand, stages);
    }
  }

  void addReaders(Value value, const Stages &stages) {
    if (fromWeights.contains(value))
      (value.getDefiningOp() ? readers[value.getDefiningOp()] : weightReaders[value])
          .insert(stages.begin(), stages.end());
  }

  void placeWeights() {
    SmallVector<std::tuple<Value, int64_t, NamedAttrList>> copies;
    {
      SignatureEditor editor(model);
      int64_t first = 0; // A weight that nothing reads stays with its neighbour.
      for (NamedTensor weight : NamedTensor::all(model)) {
        if (weight.isOutput() || !held.contains(weight.value()))
          continue;
        const Stages &stages = weightReaders[weight.value()];
        first = stages.empty() ? first : *stages.begin();
        editor.set(weight.position(), attr::stage, builder.getI64IntegerAttr(first));
        versions[{weight.value(), first}] = weight.value();
        for (int64_t stage : stages)
          if (stage != first)
            copies.emplace_back(weight.value(), stage, model.getArgAttrDict(weight.position()));
      }
    }
    SignatureExtender signature(model);
    for (auto &[weight, stage, attributes] : copies) {
      attributes.set(attr::stage, builder.getI64IntegerAttr(stage));
      attributes.set(attr::copy, builder.getUnitAttr());
      versions[{weight, stage}] = signature.addArgument(weight.getType(), attributes);
    }
  }

  void cloneOnto(int64_t stage, Operation *op) {
    auto operands =
        llvm::map_to_vector(op->getOperands(), [&](Value operand) { return on(stage, operand); });
    // Among the ops of its own stage, where it belongs to the right block.
    OpBuilder::InsertionGuard guard(builder);
    if (op->isBeforeInBlock(firstOps[stage]) && stage > *readers[op].begin())
      builder.setInsertionPoint(firstOps[stage]);
    for (Value operand : operands)
      if (Operation *source = operand.getDefiningOp();
          source && !source->isBeforeInBlock(&*builder.getInsertionPoint()))
        builder.setInsertionPointAfter(source);
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    for (auto [result, own] : llvm::zip_equal(op->getResults(), copy->getResults()))
      versions[{result, stage}] = own;
  }

  /// `value` as `stage` has it.
  Value on(int64_t stage, Value value) {
    if (Value known = versions.lookup({value, stage}))
      return known;
    Operation *op = value.getDefiningOp();
    const int64_t from = stageOfWork.lookup_or(op, stage);
    if (from == stage)
      return value;

    Value version;
    if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
      Value smaller = on(stage, sources.lookup_or(broadcast.getInput(), broadcast.getInput()));
      version = builder.clone(*op)->getResult(0);
      version.getDefiningOp()->setOperand(0, smaller);
    } else {
      OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPoint(firstOps[stage]);
      version = dist::TransferOp::create(
          builder, op->getLoc(), value.getType(), value, from, stage, false,
          builder.getStringAttr(stage == from + 1 ? "the next stage goes on from this result"
                                                  : "a later stage reads this result too"));
      layouts.set(version, layouts.get(value));
    }
    sources[version] = value;
    return versions[{value, stage}] = version;
  }

  func::FuncOp model;
  LayoutTable layouts;
  OpBuilder builder;
  int64_t lastStage;
  DenseMap<Operation *, int64_t> stageOfWork;
  SmallVector<Operation *> firstOps; ///< Of each stage.
  DenseSet<Value> held;              ///< The weights, and the buffers that the model updates.
  DenseSet<Value> fromWeights;
  DenseMap<unsigned, int64_t> updateStages; ///< By the number of the result.
  DenseMap<Operation *, Stages> readers;
  DenseMap<Value, Stages> weightReaders;
  DenseMap<std::pair<Value, int64_t>, Value> versions;
  DenseMap<Value, Value> sources; ///< The activation that each version is of.
};

struct SplitStages : ModelPass<impl::SplitStagesPassBase<SplitStages>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    Builder builder(&getContext());
    if (!LayoutTable(model).stageAxis()) {
      if (!splitPoints.empty())
        emitWarning(builder.getUnknownLoc(), "the mesh has no pipeline, so there are no stages")
                .attachNote()
            << "add an axis such as pp=2 to --mesh";
      return success();
    }
    SmallVector<Operation *> work = findStageWork(model);
    Result<SmallVector<size_t>> starts = findStarts(model, work);
    if (!starts.ok())
      return emitError(builder.getUnknownLoc(), starts.error());
    getOperation()->setAttr(
        attr::splitPoints,
        builder.getArrayAttr(llvm::map_to_vector(*starts, [&](size_t at) -> Attribute {
          return builder.getStringAttr(nameSplitPoint(work, at));
        })));
    Splitter(model, work, *starts).run();
    return success();
  }

  Result<SmallVector<size_t>> findStarts(func::FuncOp model, ArrayRef<Operation *> work) {
    std::optional<Schedule> schedule = scheduleOf(getOperation());
    if (!schedule)
      return Error{"the module has no schedule", "run kerf-choose-schedule first"};
    if (getOperation()->hasAttr(attr::splitPoints) || !model.getOps<dist::TransferOp>().empty())
      return Error{"the model has its stages already",
                   "start from the model as it was before kerf-split-stages"};
    const int64_t stages = schedule->numStages();
    if (splitPoints.empty() || work.empty())
      return balanceStages(model, work, stages);
    KERF_LET(starts, findSplitPoints(work, splitPoints));
    if (std::ssize(starts) + 1 != stages)
      return Error{"the schedule has " + std::to_string(stages) + " stages, which takes " +
                       std::to_string(stages - 1) +
                       (stages == 2 ? " split point, not " : " split points, not ") +
                       std::to_string(starts.size()),
                   "name the module that begins each stage but the first, or change 'pp' or "
                   "--stages-per-rank"};
    return std::move(starts);
  }
};

} // namespace
} // namespace kerf
