// Replays a program on its arena, knowing for each byte only which buffer last wrote it, and for
// which microbatch.
//
// It shares nothing with the passes that order the ops and place the buffers. The ranks that run
// one program meet its collectives in one order, so it completes even if each of them blocks.

#include "kerf/Dialect/Batches.h"

#include <map>

namespace kerf::exec {
namespace {

/// A buffer, and the microbatch if each has its own.
using Place = std::pair<BufferOp, int64_t>;

Place placeOf(Value value, int64_t microbatch) {
  BufferOp buffer = bufferOf(value);
  return {buffer, buffer.getPerMicrobatch() ? microbatch : 0};
}

Place placeOf(OpOperand &operand, int64_t microbatch) {
  auto exchange = dyn_cast<ExchangeOp>(operand.getOwner());
  return placeOf(operand.get(),
                 exchange ? exchange.getMicrobatches()[operand.getOperandNumber()] : microbatch);
}

class Replay {
public:
  LogicalResult run(ProgramOp program) {
    if (failed(checkOps(*program.getBody())))
      return failure();
    for (BufferOp buffer : program.getOps<BufferOp>())
      for (Place place : isLoaded(buffer) ? placesOf(buffer) : SmallVector<Place, 1>())
        if (failed(write(buffer, place)))
          return failure();
    isRunning = true;
    auto bounds = llvm::filter_to_vector(llvm::make_pointer_range(*program.getBody()),
                                         llvm::IsaPred<RepeatOp, EndRepeatOp>);
    if (!bounds.empty() &&
        (bounds.size() != 2 || !isa<RepeatOp>(bounds[0]) || !isa<EndRepeatOp>(bounds[1])))
      return bounds.back()->emitOpError("is not part of the program's one loop");
    for (Operation &op : *program.getBody()) {
      if (failed(visit(&op)))
        return failure();
      // A second round shows whatever one round does to the next.
      if (isa<EndRepeatOp>(op))
        for (Operation &again : llvm::make_range(bounds[0]->getIterator(), op.getIterator()))
          if (failed(visit(&again)))
            return failure();
    }
    for (BufferOp buffer : program.getOps<BufferOp>())
      for (Place place : isResult(buffer) ? placesOf(buffer) : SmallVector<Place, 1>())
        if (!valid.contains(place) || torn.contains(place))
          return buffer.emitOpError("is an output that holds no value when the step ends");
    return success();
  }

private:
  /// What a task does to the buffers of its microbatch.
  struct Summary {
    SetVector<BufferOp> reads, writes;
    int64_t replays = 0;
    size_t tasksSeen = 0; ///< How many tasks had run when it was last replayed.
  };

  /// Filled before the first step, and never again as a whole.
  static bool isLoaded(BufferOp buffer) {
    return buffer.getRole() != BufferRole::Scratch && !isResult(buffer);
  }

  static bool isResult(BufferOp buffer) {
    return buffer.getRole() == BufferRole::Output || buffer.getRole() == BufferRole::Gradient;
  }

  SmallVector<Place, 1> placesOf(BufferOp buffer) const {
    SmallVector<Place, 1> places;
    for (int64_t microbatch : llvm::seq(buffer.getPerMicrobatch() ? microbatches : 1))
      places.emplace_back(buffer, microbatch);
    return places;
  }

  LogicalResult checkOps(Block &block) {
    for (Operation &op : block) {
      if (!isDeclaration(&op) &&
          !isa<InstructionOpInterface, RepeatOp, EndRepeatOp, TaskOp, RunOp>(op))
        return op.emitOpError("cannot be part of an exec.program");
      if (auto run = dyn_cast<RunOp>(op))
        microbatches = std::max(microbatches, run.getMicrobatch() + 1);
      if (auto task = dyn_cast<TaskOp>(op); task && failed(checkOps(*task.getBody())))
        return failure();
      if (!isa<TaskOp>(block.getParentOp()))
        continue;
      if (isa<WaitOp>(op) && op.getOperand(0).getParentBlock() != &block)
        return op.emitOpError("awaits what its task did not start");
      for (Value operand : op.getOperands())
        if (BufferOp buffer = bufferOf(operand); buffer && !buffer.getPerMicrobatch())
          addShared(buffer);
    }
    return success();
  }

  void addShared(BufferOp buffer) {
    if (!buffer.getOffset())
      return;
    int64_t start = *buffer.getOffset(), end = start + buffer.getBytes();
    for (auto next = shared.lower_bound(start); next != shared.end() && next->second <= end;) {
      start = std::min(start, next->second);
      end = std::max(end, next->first);
      next = shared.erase(next);
    }
    shared[end] = start;
  }

  /// The launch's own verifier speaks of a kernel that is missing or does not fit.
  KernelOp kernelOf(LaunchOp launch) {
    auto kernel = symbols.lookupNearestSymbolFrom<KernelOp>(launch, launch.getKernelAttr());
    return kernel && kernel.getBody()->getNumArguments() == launch.getNumOperands() ? kernel
                                                                                    : KernelOp();
  }

  bool updatesInPlace(OpOperand &output) {
    if (auto scatter = dyn_cast<ScatterOp>(output.getOwner()))
      return bufferOf(output.get()) == bufferOf(scatter.getTable());
    if (auto call = dyn_cast<LibraryInstructionOpInterface>(output.getOwner()))
      return call.updatesInPlace(output);
    auto launch = dyn_cast<LaunchOp>(output.getOwner());
    KernelOp kernel = launch ? kernelOf(launch) : KernelOp();
    return kernel && kernel.writes(output.getOperandNumber()) &&
           kernel.reads(output.getOperandNumber());
  }

  /// Whether the op of `output` writes as many elements as its buffer has.
  bool writesAll(OpOperand &output) {
    double count = cast<MemRefType>(output.get().getType()).getNumElements();
    if (auto launch = dyn_cast<LaunchOp>(output.getOwner()); launch && kernelOf(launch)) {
      KernelOp kernel = kernelOf(launch);
      count = 0;
      for (Operation *user : kernel.getBody()->getArgument(output.getOperandNumber()).getUsers())
        if (auto store = dyn_cast<StoreOp>(user)) {
          double points = 1;
          for (auto [size, stride] : llvm::zip(kernel.getSpace(), store.getStrides()))
            points *= stride == 0 ? 1 : size;
          count += points;
        }
    }
    return count >= bufferOf(output.get()).getType().getNumElements();
  }

  static LogicalResult reject(Operation *op, const char *what, Place place) {
    InFlightDiagnostic error = op->emitOpError(what);
    Diagnostic &note = error.attachNote(place.first.getLoc()) << "this is the buffer";
    if (place.first.getPerMicrobatch())
      note << ", for microbatch " << place.second;
    return error;
  }

  /// A task is replayed op by op only while that can show something new: twice, and after each
  /// other task's first run. Its other runs differ only in their microbatch's buffers.
  LogicalResult visitTask(RunOp run) {
    Summary &summary = summaries[run.getTaskOp()];
    const int64_t microbatch = run.getMicrobatch();
    if (summary.replays >= 2 && summary.tasksSeen == summaries.size()) {
      auto placed = [&](const SetVector<BufferOp> &buffers) {
        return llvm::map_to_vector(buffers, [&](BufferOp own) { return Place(own, microbatch); });
      };
      return access(run, placed(summary.reads), placed(summary.writes), {});
    }
    ++summary.replays;
    summary.tasksSeen = summaries.size();
    const size_t running = awaited.size();
    for (Operation &op : *run.getTaskOp().getBody())
      if (failed(visit(&op, microbatch, &summary)))
        return failure();
    if (awaited.size() != running)
      return run.getTaskOp().emitOpError("ends before a collective of its own has been awaited");
    return success();
  }

  LogicalResult visit(Operation *op, int64_t microbatch = 0, Summary *summary = nullptr) {
    if (auto run = dyn_cast<RunOp>(op))
      return visitTask(run);
    if (auto wait = dyn_cast<WaitOp>(op)) {
      for (OpOperand &operand : wait.getEvent().getDefiningOp()->getOpOperands()) {
        --inFlight[placeOf(operand, microbatch)];
        awaited.erase(placeOf(operand, microbatch));
      }
      return success();
    }
    if (isa<RepeatOp, EndRepeatOp>(op) && !awaited.empty())
      return reject(op, "is crossed by a collective that has not been awaited", *awaited.begin());
    SmallVector<Place> reads, writes, updates;
    SmallVector<MemoryEffects::EffectInstance> effects;
    if (auto interface = dyn_cast<MemoryEffectOpInterface>(op))
      interface.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects) {
      OpOperand &operand = *effect.getEffectValue<OpOperand *>();
      const bool isWritten = isa<MemoryEffects::Write>(effect.getEffect());
      (isWritten ? writes : reads).push_back(placeOf(operand, microbatch));
      if (isWritten && updatesInPlace(operand))
        updates.push_back(writes.back());
    }
    if (auto call = dyn_cast<LibraryInstructionOpInterface>(op); call && call.keepsOutputsApart())
      writes = SetVector<Place, SmallVector<Place>>(llvm::from_range, writes).takeVector();
    if (isa<ScatterOp>(op) && !updates.empty()) // Its update is its read of the table.
      reads.erase(llvm::find(reads, updates.front()));
    if (failed(access(op, reads, writes, updates)))
      return failure();
    for (Place place : writes)
      if (llvm::count(writes, place) + llvm::is_contained(reads, place) > 1)
        return reject(op, "writes over another of its own buffers", place);
    unread.insert_range(writes);
    for (const MemoryEffects::EffectInstance &effect : effects)
      if (OpOperand &operand = *effect.getEffectValue<OpOperand *>();
          torn.contains(placeOf(operand, microbatch)) && writesAll(operand))
        torn.erase(placeOf(operand, microbatch));

    for (Place place : llvm::concat<Place>(reads, updates))
      if (summary && place.first.getPerMicrobatch() && !summary->writes.contains(place.first))
        summary->reads.insert(place.first);
    for (Place place : writes)
      if (summary && place.first.getPerMicrobatch())
        summary->writes.insert(place.first);
    if (isa<CollectiveOp, ExchangeOp>(op)) {
      for (Place place : llvm::concat<Place>(reads, writes))
        ++inFlight[place];
      awaited.insert_range(writes);
    }
    return success();
  }

  LogicalResult access(Operation *op, ArrayRef<Place> reads, ArrayRef<Place> writes,
                       ArrayRef<Place> updates) {
    for (Place place : llvm::concat<const Place>(reads, updates)) {
      if (awaited.contains(place))
        return reject(op, "reads the result of a collective before its wait", place);
      if (!valid.contains(place) || torn.contains(place))
        return reject(op, "reads a buffer that was never written, or has been overwritten", place);
      unread.erase(place);
    }
    for (Place place : writes)
      if (failed(write(op, place, llvm::is_contained(updates, place))))
        return failure();
    for (Place place : llvm::concat<const Place>(reads, writes))
      if (!valid.contains(place))
        return reject(op, "writes over another of its own buffers", place);
    return success();
  }

  /// The valid places that share bytes with `place`, and `place` itself.
  SmallVector<Place> displacedBy(Place place) {
    SmallVector<Place> found{place};
    std::optional<int64_t> start = place.first.offsetFor(place.second);
    auto next = start ? holders.lower_bound(*start + place.first.getBytes()) : holders.begin();
    for (auto [offset, other] : llvm::reverse(llvm::make_range(holders.begin(), next))) {
      if (offset + other.first.getBytes() <= *start)
        break;
      found.push_back(other);
    }
    return found;
  }

  LogicalResult write(Operation *op, Place place, bool isUpdate = false) {
    BufferOp buffer = place.first;
    const std::optional<int64_t> offset = buffer.offsetFor(place.second);
    if (offset && buffer.getPerMicrobatch())
      if (auto next = shared.upper_bound(*offset);
          next != shared.end() && next->second < *offset + buffer.getBytes())
        return reject(op, "writes a microbatch's buffer over bytes that the tasks share", place);
    for (Place other : displacedBy(place)) {
      if (inFlight.lookup(other) > 0)
        return reject(op, "writes bytes that a collective is using, before its wait", other);
      bool isTrained =
          buffer.getRole() == BufferRole::Parameter || buffer.getRole() == BufferRole::State;
      bool mayWrite = other == place && (!isRunning || buffer.getRole() == BufferRole::Check ||
                                         (isTrained && isUpdate));
      if (isLoaded(other.first) && !mayWrite)
        return reject(op, "writes over a buffer that the next step needs", other);
      if (other != place && unread.erase(other))
        torn.insert(other);
      if (valid.erase(other) && other.first.getOffset())
        holders.erase(*other.first.offsetFor(other.second));
    }
    valid.insert(place);
    if (offset && buffer.getBytes() > 0)
      holders[*offset] = place;
    return success();
  }

  SymbolTableCollection symbols;
  bool isRunning = false;
  int64_t microbatches = 1;
  DenseSet<Place> valid;
  /// A buffer may be written in parts. It is torn if it is overwritten while a part is unread.
  DenseSet<Place> unread, torn;
  std::map<int64_t, Place> holders; ///< The valid places by offset. They never overlap.
  DenseMap<Place, int> inFlight;    ///< How many unfinished collectives use each.
  DenseSet<Place> awaited;          ///< Those that such a collective writes.
  std::map<Operation *, Summary> summaries;
  /// From end to start, the bytes that tasks use for every microbatch alike.
  std::map<int64_t, int64_t> shared;
};

} // namespace

LogicalResult ProgramOp::verifyRegions() {
  return success(succeeded(Replay().run(*this)) && succeeded(verifyBatches(*this)));
}

} // namespace kerf::exec
