// Afterwards each rank of `pp` has a function of its own, with only its stages' weights.
//
//   func.func @rank1(%w, %labels) {
//     gather the weights                                    once a step
//     dist.section "1F"    receive, compute the loss        for each microbatch
//     dist.section "1B"    compute, accumulate, send        for each microbatch
//     dist.section         reduce, clip, update             once a step
//   }
//
// Ops keep their order, so the ranks meet the messages outside their tasks in one order.

#include "ModelPass.h"
#include "Placement.h"

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {
#define GEN_PASS_DEF_CUTSTAGESPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

class Cutter {
public:
  Cutter(func::FuncOp model, const Schedule &schedule, const Placement &placement)
      : model(model), schedule(schedule), placement(placement), layouts(model), builder(model) {}

  void run() {
    for (int64_t rank : llvm::seq(schedule.numRanks()))
      beginFunction(rank);
    for (Operation &op : model.front().without_terminator())
      for (Section section : placement.sectionsOf(&op)) {
        SmallVector<Value> results =
            TypeSwitch<Operation *, SmallVector<Value>>(&op)
                .Case<dist::TransferOp, dist::SumStagesOp>(
                    [&](auto typed) { return SmallVector<Value>{build(typed, section)}; })
                .Default([&](Operation *) { return clone(&op, section); });
        for (auto [result, copy] : llvm::zip_equal(op.getResults(), results))
          copies[{result, ends(section)}] = copy;
      }
    for (NamedTensor tensor : NamedTensor::all(model))
      if (tensor.isOutput())
        addResult(tensor);
    for (Rank &rank : ranks) {
      updateSignature(rank.function);
      rank.function.setAllArgAttrs(rank.arguments);
      rank.function.setAllResultAttrs(rank.results);
    }
  }

private:
  struct Rank {
    func::FuncOp function;
    SmallVector<DictionaryAttr> arguments, results;
    DenseMap<Value, BlockArgument> ownArguments;
    /// For each section, the op after it.
    std::map<std::tuple<Section::Kind, int, int64_t>, Operation *> ends;
  };

  void beginFunction(int64_t number) {
    builder.setInsertionPoint(model);
    Rank &rank = ranks.emplace_back();
    rank.function = func::FuncOp::create(builder, model.getLoc(), "rank" + std::to_string(number),
                                         builder.getFunctionType({}, {}));
    rank.function->setAttr(attr::local, builder.getUnitAttr());
    rank.function->setAttr(attr::rank, builder.getI64IntegerAttr(number));
    builder.setInsertionPointToStart(rank.function.addEntryBlock());

    std::map<std::tuple<Section::Kind, int, int64_t>, StringAttr> names;
    for (Action action : schedule.rows()[number])
      names[Section{number, Section::InTask, action.task}.order()] =
          builder.getStringAttr(action.task.str());
    names[Section{number, Section::Epilogue}.order()] = nullptr;
    auto previous = Section{number, Section::Prologue}.order();
    for (const auto &[order, name] : names)
      rank.ends[std::exchange(previous, order)] =
          dist::SectionOp::create(builder, builder.getUnknownLoc(), name);
    rank.ends[previous] = func::ReturnOp::create(builder, model.getLoc());

    for (BlockArgument argument : model.getArguments())
      if (std::optional<int64_t> stage = stageOf(*NamedTensor::of(argument));
          stage && schedule.rankOf(*stage) == number)
        argumentOf(rank, argument);
  }

  BlockArgument argumentOf(Rank &rank, BlockArgument argument) {
    BlockArgument &own = rank.ownArguments[argument];
    if (own)
      return own;
    NamedAttrList attributes(model.getArgAttrDict(argument.getArgNumber()));
    // A name that came from the argument's place would change with it.
    if (NamedTensor tensor = *NamedTensor::of(argument); tensor.isInput())
      attributes.set(attr::input, builder.getStringAttr(tensor.name()));
    rank.arguments.push_back(attributes.getDictionary(model.getContext()));
    return own = rank.function.front().addArgument(argument.getType(), argument.getLoc());
  }

  Operation *ends(Section section) const { return ranks[section.rank].ends.at(section.order()); }

  Value read(Value value, Section user) {
    if (auto argument = dyn_cast<BlockArgument>(value))
      return argumentOf(ranks[user.rank], argument);
    return copies.at({value, ends(placement.seenFrom(value.getDefiningOp(), user))});
  }

  SmallVector<Value> clone(Operation *op, Section section) {
    builder.setInsertionPoint(ends(section));
    Operation *copy = builder.clone(*op);
    for (OpOperand &operand : copy->getOpOperands())
      operand.set(read(operand.get(), section));
    return copy->getResults();
  }

  Value build(dist::TransferOp op, Section receiver) {
    const Section sender = placement.senderOf(op, receiver);
    Value sent = read(op.getInput(), sender);
    if (sender.rank == receiver.rank)
      return sent;
    const int64_t tag = numTags++;
    builder.setInsertionPoint(ends(sender));
    dist::SendOp::create(builder, op.getLoc(), sent, receiver.rank, tag, op.getWhyAttr());
    builder.setInsertionPoint(ends(receiver));
    return dist::ReceiveOp::create(builder, op.getLoc(), op.getType(), sender.rank, tag);
  }

  Value build(dist::SumStagesOp op, Section section) {
    builder.setInsertionPoint(ends(section));
    TensorBuilder b(builder, op.getLoc());
    Value sum = b.splatLike(0, op);
    for (auto [term, stage] : llvm::zip_equal(op.getTerms(), op.getStages()))
      if (schedule.rankOf(stage) == section.rank)
        sum = b.apply(Function::Add, {sum, read(term, section)});
    return dist::AllReduceOp::create(builder, op.getLoc(), op.getType(), sum,
                                     layouts.toAttr(*layouts.stageAxis()), Reduction::Sum,
                                     op.getWhyAttr());
  }

  void addResult(NamedTensor result) {
    for (auto [index, reader] : llvm::enumerate(placement.readersOf(result))) {
      Rank &rank = ranks[reader.rank];
      NamedAttrList attributes(
          model.getResultAttrDict(result.position() - model.getNumArguments()));
      if (auto replaced = cast_or_null<IntegerAttr>(result.get(attr::update)))
        attributes.set(attr::update,
                       builder.getI64IntegerAttr(
                           argumentOf(rank, model.getArgument(replaced.getInt())).getArgNumber()));
      else if (!result.get(attr::gradient))
        attributes.set(attr::output, builder.getStringAttr(result.name()));
      if (index > 0)
        attributes.set(attr::copy, builder.getUnitAttr());
      rank.results.push_back(attributes.getDictionary(model.getContext()));
      Operation *terminator = rank.function.front().getTerminator();
      terminator->insertOperands(terminator->getNumOperands(), read(result.value(), reader));
    }
  }

  func::FuncOp model;
  const Schedule &schedule;
  const Placement &placement;
  LayoutTable layouts;
  OpBuilder builder;
  std::vector<Rank> ranks;
  /// By the original value, and the op that ends the copy's section.
  DenseMap<std::pair<Value, Operation *>, Value> copies;
  int64_t numTags = 0;
};

Status checkFitsSchedule(func::FuncOp model, const Schedule &schedule) {
  int64_t last = 0;
  for (NamedTensor tensor : NamedTensor::all(model))
    last = std::max(last, stageOf(tensor).value_or(0));
  for (dist::TransferOp transfer : model.getOps<dist::TransferOp>())
    last = std::max({last, transfer.getFrom(), transfer.getTo()});
  for (dist::SumStagesOp sum : model.getOps<dist::SumStagesOp>())
    last = std::max(last, *llvm::max_element(sum.getStages()));
  std::optional<Axis> time = LayoutTable(model).timeAxis();
  if (last >= schedule.numStages() || (time ? time->size : 1) != schedule.numMicrobatches())
    return Error{"the function's stages and microbatches are not those of the module's schedule",
                 "run kerf-choose-schedule before kerf-split-microbatches and kerf-split-stages"};
  return {};
}

struct CutStages : ModelPass<impl::CutStagesPassBase<CutStages>, IrForm::Local> {
  LogicalResult runOnModel(func::FuncOp model) override {
    std::optional<Schedule> schedule = scheduleOf(getOperation());
    if (!schedule)
      return success();
    if (Status status = checkFitsSchedule(model, *schedule); !status.ok())
      return emitError(model.getLoc(), status.error());
    FailureOr<Placement> placement = Placement::of(model, *schedule);
    if (failed(placement))
      return failure();
    Cutter(model, *schedule, *placement).run();
    // A batch of one example cannot be split, and is one microbatch whatever was asked for.
    if (!placement->splitsTime())
      dropMicrobatches(*schedule);
    model.erase();
    return success();
  }

  void dropMicrobatches(const Schedule &schedule) {
    Builder builder(&getContext());
    Mesh mesh;
    for (const auto &[name, size] : LayoutTable(getOperation()).rankAxes())
      (void)mesh.addAxis(name, size); // They come from a mesh.
    std::vector<std::string> lines = schedule.withOneMicrobatch().lines();
    getOperation()->setAttr(attr::mesh, LayoutTable::toAttr(&getContext(), mesh));
    getOperation()->setAttr(attr::schedule,
                            builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(lines)));
  }
};

} // namespace
} // namespace kerf
