#include "ProgramBuilder.h"

#include "KernelBuilder.h"
#include "SplitRows.h"

#include "kerf/Dialect/CallEmitter.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Support/Formatting.h"

namespace kerf {

using exec::BufferOp;
using exec::BufferRole;

/// "input 'ids'", if `value` is that input's numbers as they are.
static std::string describeIndices(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    // An ignored label is replaced before it is checked.
    if (definedBy(value, Function::Select) && splatValue(op->getOperand(1)) == 0) {
      value = op->getOperand(2);
      continue;
    }
    if (!isView(op) && !isa<dist::MaskOp, dist::SliceOp>(op) && !definedBy(value, Function::Cast))
      return "an index that the model computes";
    value = op->getOperand(0);
  }
  NamedTensor tensor = *NamedTensor::of(value);
  return (tensor.isInput() ? "input " : "buffer ") + quote(tensor.name());
}

static BufferRole roleOf(NamedTensor tensor) {
  if (tensor.isOutput())
    return tensor.get(attr::gradient) ? BufferRole::Gradient : BufferRole::Output;
  if (tensor.isInput() || tensor.isParameter())
    return tensor.isInput() ? BufferRole::Input : BufferRole::Parameter;
  return tensor.get(attr::state) ? BufferRole::State : BufferRole::Setting;
}

namespace {

class ProgramBuilder final : CallEmitter {
public:
  ProgramBuilder(OpBuilder &builder, func::FuncOp model, KernelLibrary &kernels)
      : CallEmitter(builder), model(model), layouts(model), views(model), fusion(model, views),
        kernels(kernels) {
    for (auto call : model.getOps<LibraryCallOpInterface>())
      if (Value source = call.getResidualSource())
        residuals.try_emplace(views.of(source).base);
    builder.setInsertionPointAfter(model);
    lowered.program = exec::ProgramOp::create(builder, model.getLoc(), IntegerAttr(),
                                              model->getAttrOfType<IntegerAttr>(attr::rank));
    builder.setInsertionPointToStart(&lowered.program.getRegion().emplaceBlock());
  }

  FailureOr<LoweredRank> run() {
    for (NamedTensor tensor : NamedTensor::all(model))
      // A training step keeps every weight, since its checkpoints must.
      if (tensor.isOutput() || !tensor.value().use_empty() || tensor.get(attr::initial))
        bind(tensor);
    for (ConcatOp concat : views.adjoined())
      adjoined[concat] =
          exec::AdjoinOp::create(builder, concat.getLoc(), bufferTypeOf(concat),
                                 llvm::map_to_vector(concat.getInputs(), [&](Value part) {
                                   return read(views.of(part).base);
                                 }));
    // A pipeline has its schedule in the place of a loop.
    SmallVector<dist::AccumulateOp> sums;
    if (!lowered.program.getRank())
      llvm::append_range(sums, model.getOps<dist::AccumulateOp>());
    bool loopLiesAhead = !sums.empty();
    for (Operation &op : model.front()) {
      if (loopLiesAhead && belongsInLoop(&op) && std::exchange(loopLiesAhead, false))
        beginLoop(sums);
      if (lowered.program.getRank() && !task && isa<dist::AccumulateOp>(op))
        return op.emitOpError("belongs in a task of its rank");
      if (failed(emit(&op)))
        return failure();
      if (!sums.empty() && &op == sums.back())
        endLoop();
    }
    endSection();
    if (staleRead)
      return emitError(staleRead.getLoc(), "an argument is read after its update in place");
    return std::move(lowered);
  }

private:
  BufferOp create(Value value, BufferRole role) {
    return buffers[value] = BufferOp::create(builder, value.getLoc(), bufferTypeOf(value), role);
  }

  BufferOp createInteger(Location location, BufferRole role) {
    return BufferOp::create(builder, location, MemRefType::get(1, builder.getI64Type()), role);
  }

  void bind(NamedTensor tensor) {
    Value stored = views.of(tensor.value()).base;
    if (auto index = cast_or_null<IntegerAttr>(tensor.get(attr::update))) {
      Value argument = replaces[stored] = model.getArgument(index.getInt());
      if (!buffers.contains(argument))
        bind(*NamedTensor::of(argument));
      BufferOp own = buffers.lookup(argument);
      buffers[stored] = own;
      return;
    }
    BufferOp buffer = create(stored, roleOf(tensor));
    buffer.setInitialAttr(cast_or_null<StringAttr>(tensor.get(attr::initial)));
    buffer.setName(tensor.name());
    buffer.setCopy(bool(tensor.get(attr::copy)));
    buffer.setShape(tensor.globalShape());
    buffer.setLayoutAttr(cast_or_null<dist::LayoutAttr>(tensor.get(attr::layout)));
    if (Attribute flag = tensor.get(attr::isUnsigned))
      buffer->setDiscardableAttr(attr::isUnsigned, flag);
    buffer.setViewAttr(cast_or_null<ViewAttr>(tensor.get(attr::view)));
    buffer.setAliasesAttr(cast_or_null<ArrayAttr>(tensor.get(attr::aliases)));
  }

  View viewOf(Value tensor) const override { return views.of(tensor); }

  Residual *residualOf(Value tensor) override {
    auto found = residuals.find(views.of(tensor).base);
    return found == residuals.end() ? nullptr : &found->second;
  }

  Value &keptUnder(Attribute key) override { return kept[key]; }

  Value write(Value value) override {
    written.push_back(value);
    if (Value argument = replaces.lookup(value))
      overwritten.insert(argument);
    BufferOp bound = buffers.lookup(value);
    return bound ? bound : create(value, BufferRole::Scratch);
  }

  /// Null stands for the rank's number.
  Value read(Value value) override {
    if (!value && position)
      return position;
    if (!value)
      return rank = rank ? rank : createInteger(model.getLoc(), BufferRole::Rank);
    if (Value whole = adjoined.lookup(value)) {
      for (Value part : value.getDefiningOp()->getOperands())
        read(views.of(part).base);
      return whole;
    }
    staleRead = overwritten.contains(value) ? value : staleRead;
    wait(value);
    return buffers.lookup(value);
  }

  void wait(Value value) {
    if (Value event = events.lookup(value)) {
      exec::WaitOp::create(builder, event.getLoc(), event);
      events.erase(value);
    }
  }

  void waitForAll() {
    while (!events.empty())
      wait(events.front().first);
  }

  /// Any other op is a view, or a part of some kernel.
  LogicalResult emit(Operation *op) {
    DenseElementsAttr contents;
    const FusionGroup *group = fusion.rootedAt(op);
    if (isa<dist::SendOp, dist::ReceiveOp>(op)) {
      addPort(op);
      return success();
    }
    if (group || isLibraryCall(op))
      exchange();
    if (group)
      return emitKernel(*group);
    if (auto call = dyn_cast<LibraryCallOpInterface>(op))
      return emitCall(call);
    if (auto section = dyn_cast<dist::SectionOp>(op))
      beginSection(section);
    else if (matchPattern(op, m_Constant(&contents)))
      create(op->getResult(0), BufferRole::Literal).setContentsAttr(contents);
    else if (auto collective = dyn_cast<CollectiveOpInterface>(op))
      emitCollective(collective);
    return success();
  }

  LogicalResult emitCall(LibraryCallOpInterface call) {
    written.clear();
    call.emitCall(*this);
    for (OpResult result : call->getResults())
      if (!result.use_empty() && !llvm::is_contained(written, views.of(result).base))
        return call->emitOpError()
               << "does not write result " << result.getResultNumber() << " in its 'emitCall'";
    return success();
  }

  void addPort(Operation *op) {
    SmallVector<Port, 2> &ports = task ? task->ports : unsent;
    if (auto receive = dyn_cast<dist::ReceiveOp>(op))
      return ports.push_back({write(receive), false, receive.getPeer(), receive.getTag()});
    auto send = cast<dist::SendOp>(op);
    Value buffer = read(views.of(send.getInput()).base);
    if (llvm::any_of(unsent,
                     [&](const Port &port) { return port.buffer == buffer && !port.sends; }))
      exchange();
    ports.push_back({buffer, true, send.getPeer(), send.getTag(), send.getWhyAttr()});
  }

  /// Outside the tasks, the messages between two kernels are one group.
  void exchange() {
    if (unsent.empty())
      return;
    Value event = createExchange(builder, std::exchange(unsent, {}));
    exec::WaitOp::create(builder, event.getLoc(), event);
  }

  void beginSection(dist::SectionOp section) {
    endSection();
    if (lowered.tasks.empty())
      for (dist::AccumulateOp sum : model.getOps<dist::AccumulateOp>())
        emitFill(write(sum), Value(), 0, sum.getReduction());
    if (!section.getTask())
      return;
    task = &lowered.tasks[*Task::parse(*section.getTask())];
    task->op = exec::TaskOp::create(builder, section.getLoc(), builder.getType<exec::TaskType>(),
                                    section.getTaskAttr());
    builder.setInsertionPointToStart(&task->op.getRegion().emplaceBlock());
  }

  void endSection() {
    exchange();
    waitForAll();
    if (LoweredTask *ended = std::exchange(task, nullptr))
      for (BufferOp buffer : llvm::make_early_inc_range(ended->op.getOps<BufferOp>()))
        buffer->moveBefore(ended->op);
    builder.setInsertionPointToEnd(lowered.program.getBody());
  }

  /// Whether `op` differs between microbatches, or gathers weights that must not outlive one.
  bool belongsInLoop(Operation *op) const {
    const bool accumulates = op->getNumResults() == 1 &&
                             views.of(op->getResult(0)).base.getDefiningOp<dist::AccumulateOp>();
    return op->hasAttr(attr::bucket) || accumulates || isOver(op, layouts.timeAxis(), layouts);
  }

  /// In the loop, kernels take a rank's number on the whole mesh, whose first axis is time.
  void beginLoop(ArrayRef<dist::AccumulateOp> sums) {
    waitForAll();
    for (dist::AccumulateOp sum : sums)
      emitFill(write(sum), Value(), 0, sum.getReduction());
    Value start = read(Value());
    position = createInteger(model.getLoc(), BufferRole::Scratch);
    emitFill(position, start, 0);
    exec::RepeatOp::create(builder, model.getLoc(), layouts.timeAxis()->size);
  }

  void endLoop() {
    waitForAll();
    emitFill(position, position, layouts.mesh().rankStride(*layouts.timeAxis()));
    position = Value();
    exec::EndRepeatOp::create(builder, model.getLoc());
  }

  /// buffer = source + number. Without a source, it is the identity of `reduction`.
  void emitFill(Value buffer, Value source, int64_t number, Reduction reduction = Reduction::Sum) {
    launch(buildFill(cast<MemRefType>(buffer.getType()), bool(source), number, reduction),
           buffer.getLoc(), source ? SmallVector<Value>{source} : SmallVector<Value>(), buffer);
  }

  /// A buffer that is both an input and an output becomes one argument, which is updated in place.
  void launch(OwningOpRef<exec::KernelOp> kernel, Location location, SmallVector<Value> inputs,
              ValueRange outputs) {
    Block &body = *kernel->getBody();
    for (unsigned index : llvm::reverse(llvm::seq(inputs.size()))) {
      auto same = llvm::find(outputs, inputs[index]);
      if (same == outputs.end())
        continue;
      body.getArgument(index).replaceAllUsesWith(
          body.getArgument(inputs.size() + (same - outputs.begin())));
      body.eraseArgument(index);
      inputs.erase(inputs.begin() + index);
    }
    exec::LaunchOp::create(builder, location, kernels.add(std::move(kernel)), inputs, outputs);
  }

  LogicalResult emitKernel(const FusionGroup &group) {
    FailureOr<BuiltKernel> built = buildKernel(group, fusion, views, layouts);
    if (succeeded(built))
      launchBuilt(std::move(*built), group.root->getLoc());
    return success(succeeded(built));
  }

  void launchBuilt(BuiltKernel built, Location location) {
    SmallVector<Value> inputs =
        llvm::map_to_vector(built.inputs, [&](Value value) { return read(value); });
    auto outputs = llvm::map_to_vector(built.outputs, [&](Value value) { return write(value); });
    for (auto [op, low, high] : built.checks) {
      BufferOp slot = createInteger(op->getLoc(), BufferRole::Check);
      slot.setName(describeIndices(op->getOperand(0)));
      slot.setRange(ArrayRef<int64_t>{low, high});
      outputs.push_back(slot);
    }
    eraseDeadOps(*built.kernel);
    std::optional<SplitKernel> split = splitRows(*built.kernel);
    if (!split)
      return launch(std::move(built.kernel), location, inputs, outputs);
    SmallVector<Value> all = llvm::to_vector(llvm::concat<Value>(inputs, outputs));
    for (Type type : llvm::drop_begin(split->pieces->getBody()->getArgumentTypes(), all.size()))
      all.push_back(
          BufferOp::create(builder, location, cast<MemRefType>(type), BufferRole::Scratch));
    launchOnUsed(std::move(split->pieces), location, all);
    launchOnUsed(std::move(split->totals), location, all);
  }

  /// Leaves out the arguments that the kernel does not use, and puts those that it writes last.
  void launchOnUsed(OwningOpRef<exec::KernelOp> kernel, Location location, ArrayRef<Value> all) {
    Block &body = *kernel->getBody();
    SmallVector<Value> inputs, outputs;
    for (bool writes : {false, true})
      for (auto [index, buffer] : llvm::enumerate(all))
        if (Value old = body.getArgument(index);
            !old.use_empty() && kernel->writes(index) == writes) {
          old.replaceAllUsesWith(body.addArgument(old.getType(), location));
          (writes ? outputs : inputs).push_back(buffer);
        }
    body.eraseArguments(0, all.size());
    launch(std::move(kernel), location, inputs, outputs);
  }

  void emitCollective(CollectiveOpInterface op) {
    // A bucket is large, so only one of a kind is in flight, and the last one's buffers are free.
    if (op->hasAttr(attr::bucket))
      wait(std::exchange(lastBucket[op->getName()], op->getResult(0)));
    Value input = read(views.of(op->getOperand(0)).base), output = write(op->getResult(0));
    events[op->getResult(0)] = op.emitCollective(builder, input, output);
    // Ranks with different programs agree on where they start it, and so must end it there too.
    if (isOver(op, layouts.stageAxis(), layouts))
      wait(op->getResult(0));
  }

  func::FuncOp model;
  LayoutTable layouts;
  Views views;
  Fusion fusion;
  KernelLibrary &kernels;
  DenseMap<Value, Residual> residuals; ///< By the stored results that a gradient reads.
  DenseMap<Attribute, Value> kept;
  LoweredRank lowered;
  LoweredTask *task = nullptr; ///< The one that is being built.
  SmallVector<Port, 2> unsent;
  DenseMap<Value, BufferOp> buffers;
  DenseMap<Value, Value> adjoined;
  llvm::MapVector<Value, Value> events;
  DenseMap<OperationName, Value> lastBucket;
  DenseMap<Value, Value> replaces; ///< The argument whose buffer a result is written to.
  DenseSet<Value> overwritten;
  SmallVector<Value> written; ///< Since the last library call began.
  Value rank, position, staleRead;
};

} // namespace

Value createExchange(OpBuilder &builder, ArrayRef<Port> ports) {
  SmallVector<Value> sent, received;
  SmallVector<int64_t> peers, tags, microbatches;
  SmallVector<StringRef> reasons;
  for (bool sends : {true, false})
    for (const Port &port : ports) {
      if (port.sends != sends)
        continue;
      (sends ? sent : received).push_back(port.buffer);
      peers.push_back(port.peer);
      tags.push_back(port.tag);
      microbatches.push_back(port.microbatch);
      if (sends)
        reasons.push_back(port.why ? port.why.getValue() : "");
    }
  return exec::ExchangeOp::create(
      builder, ports.front().buffer.getLoc(), builder.getType<exec::EventType>(), sent, received,
      peers, tags, microbatches, sent.empty() ? nullptr : builder.getStrArrayAttr(reasons));
}

FailureOr<LoweredRank> buildExecProgram(func::FuncOp model, KernelLibrary &kernels) {
  OpBuilder builder(model);
  return ProgramBuilder(builder, model, kernels).run();
}

} // namespace kerf
