#include "kerf/Dialect/Batches.h"

#include "Footprint.h"

namespace kerf::exec {

SmallVector<BufferOp, 1> buffersBehind(Value value) {
  if (auto view = value.getDefiningOp<ViewOp>())
    return buffersBehind(view.getBuffer());
  if (auto adjoined = value.getDefiningOp<AdjoinOp>())
    return llvm::map_to_vector<1>(adjoined.getParts(), bufferOf);
  if (BufferOp buffer = bufferOf(value))
    return {buffer};
  return {};
}

static bool areApart(StoreOp first, StoreOp second) {
  auto footprintOf = [](StoreOp store) {
    return Footprint{store->getParentOfType<KernelOp>().getSpace(),
                     llvm::to_vector(store.getStrides()), store.getOffset()};
  };
  return footprintOf(first).isApartFrom(footprintOf(second));
}

bool storeApart(OpOperand &first, OpOperand &second, SymbolTableCollection &symbols) {
  // A kernel loads from an output only the elements that it stores.
  auto storesTo = [&](OpOperand &output) {
    auto launch = cast<LaunchOp>(output.getOwner());
    auto kernel = symbols.lookupNearestSymbolFrom<KernelOp>(launch, launch.getKernelAttr());
    SmallVector<StoreOp> stores;
    if (kernel && output.getOperandNumber() < kernel.getBody()->getNumArguments())
      for (Operation *user : kernel.getBody()->getArgument(output.getOperandNumber()).getUsers())
        if (auto store = dyn_cast<StoreOp>(user))
          stores.push_back(store);
    return stores;
  };
  const SmallVector<StoreOp> others = storesTo(second);
  return first.get() == second.get() && llvm::all_of(storesTo(first), [&](StoreOp store) {
           return llvm::all_of(others, [&](StoreOp other) { return areApart(store, other); });
         });
}

namespace {

class BatchVerifier {
public:
  LogicalResult verify(Block &block) {
    SmallVector<LaunchOp> batch;
    for (Operation &op : block) {
      auto launch = dyn_cast<LaunchOp>(op);
      if (launch && launch.getAlongside()) {
        if (batch.empty())
          return launch.emitOpError("is 'alongside', but does not follow a launch");
      } else if (!isDeclaration(&op)) {
        if (failed(verify(batch)))
          return failure();
        batch.clear();
      }
      if (launch)
        batch.push_back(launch);
      if (auto task = dyn_cast<TaskOp>(op); task && failed(verify(*task.getBody())))
        return failure();
    }
    return verify(batch);
  }

private:
  struct Uses {
    LaunchOp reader;
    SmallVector<OpOperand *, 1> writers;

    Operation *any() const { return reader ? reader : writers.front()->getOwner(); }
  };

  static LogicalResult reject(Operation *launch, const char *what, Operation *other) {
    InFlightDiagnostic error = launch->emitOpError(what);
    error.attachNote(other->getLoc()) << "this is the other launch";
    return error;
  }

  LogicalResult verify(ArrayRef<LaunchOp> batch) {
    if (batch.size() < 2)
      return success();
    uses.clear();
    for (LaunchOp launch : batch)
      for (OpOperand &operand : launch->getOpOperands())
        for (BufferOp buffer : buffersBehind(operand.get()))
          if (failed(add(operand, uses[buffer])))
            return failure();

    // Buffers that shift alike lie as far apart for every microbatch.
    llvm::SmallDenseSet<ArrayRef<int64_t>> shifts;
    for (BufferOp buffer : uses.keys())
      if (buffer.getShiftsAttr() && isa<TaskOp>(batch.front()->getParentOp()))
        shifts.insert(buffer.getShiftsAttr().asArrayRef());
    for (int64_t microbatch : llvm::seq<int64_t>(shifts.size() > 1 ? shifts.begin()->size() : 1))
      if (failed(verifyBytes(microbatch)))
        return failure();
    return success();
  }

  LogicalResult add(OpOperand &operand, Uses &earlier) {
    auto launch = cast<LaunchOp>(operand.getOwner());
    const bool writes = operand.getOperandNumber() >= launch.getInputs().size();
    if (writes && earlier.reader)
      return reject(launch, "writes a buffer that a launch of its batch reads", earlier.reader);
    for (OpOperand *writer : earlier.writers)
      if (!writes || !storeApart(*writer, operand, symbols))
        return reject(launch,
                      writes ? "may write the same elements as a launch of its batch"
                             : "reads a buffer that a launch of its batch writes",
                      writer->getOwner());
    if (writes)
      earlier.writers.push_back(&operand);
    else
      earlier.reader = launch;
    return success();
  }

  LogicalResult verifyBytes(int64_t microbatch) {
    SmallVector<std::pair<int64_t, BufferOp>> placed;
    for (BufferOp buffer : uses.keys())
      if (std::optional<int64_t> start = buffer.offsetFor(microbatch);
          start && buffer.getBytes() > 0)
        placed.emplace_back(*start, buffer);
    llvm::sort(placed, llvm::less_first());
    for (auto [below, above] : llvm::zip(placed, llvm::drop_begin(placed, !placed.empty())))
      if (below.first + below.second.getBytes() > above.first)
        return reject(uses[above.second].any(),
                      "has a buffer that shares bytes with another buffer of its batch",
                      uses[below.second].any());
    return success();
  }

  SymbolTableCollection symbols;
  llvm::MapVector<BufferOp, Uses> uses;
};

} // namespace

LogicalResult verifyBatches(ProgramOp program) {
  return BatchVerifier().verify(*program.getBody());
}

} // namespace kerf::exec
