// What the ops that become instructions share, and the instructions that are not library calls.

#include "kerf/Dialect/Instructions.h"

#include "kerf/Support/Formatting.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf::exec {

Result<rt::Operation> InstructionBuilder::build(Operation *op) {
  built.reset();
  if (auto instruction = dyn_cast<InstructionOpInterface>(op))
    instruction.emit(*this);
  if (!built)
    return Error{"the runtime has no instruction for " + quote(op->getName().getStringRef()),
                 "implement InstructionOpInterface for the op"};
  return std::move(*built);
}

bool isRowMajor(Value view) {
  return stridesOf(view) == computeSuffixProduct(memrefOf(view).getShape());
}

LogicalResult verifyScratch(Operation *op, Value scratch, ArrayRef<int64_t> shape) {
  const int64_t needed = llvm::product_of(shape);
  if (needed > 0 && (!scratch || !memrefOf(scratch).getElementType().isInteger(64) ||
                     memrefOf(scratch).getNumElements() < needed))
    return op->emitOpError() << "needs a scratch buffer of " << needed << " i64s";
  return success();
}

int64_t offsetOf(Value view) {
  MemRefType type = memrefOf(view);
  return *bufferOf(view).getOffset() +
         type.getStridesAndOffset().second * byteWidth(type.getElementType());
}

rt::Strided stridedOf(Value view) {
  const SmallVector<int64_t> strides = stridesOf(view);
  return {offsetOf(view), {strides.begin(), strides.end()}};
}

std::optional<rt::Strided> stridedIfAny(Value view) {
  return view ? std::optional(stridedOf(view)) : std::nullopt;
}

rt::RankAxis rankAxisOf(const LayoutTable &layouts, Axis axis) {
  return {layouts.mesh().rankStride(axis), axis.size};
}

rt::RankAxes rankAxesOf(const LayoutTable &layouts, dist::AxesAttr axes) {
  rt::RankAxes result;
  for (Axis axis : axes ? layouts.fromAttr(axes) : Axes())
    result.push_back(rankAxisOf(layouts, axis));
  return result;
}

rt::CollectiveKind toRuntime(CollectiveKind kind) {
  switch (kind) {
  case CollectiveKind::AllReduce:
    return rt::CollectiveKind::AllReduce;
  case CollectiveKind::AllGather:
    return rt::CollectiveKind::AllGather;
  case CollectiveKind::ReduceScatter:
    return rt::CollectiveKind::ReduceScatter;
  case CollectiveKind::AllToAll:
    return rt::CollectiveKind::AllToAll;
  case CollectiveKind::Permute:
    return rt::CollectiveKind::Permute;
  }
  llvm_unreachable("the attribute holds one of the cases");
}

static rt::Reduction toRuntime(Reduction reduction) {
  switch (reduction) {
  case Reduction::Sum:
    return rt::Reduction::Sum;
  case Reduction::Max:
    return rt::Reduction::Max;
  }
  llvm_unreachable("the attribute holds one of the cases");
}

double elementsReached(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides) {
  double elements = 1;
  for (auto [size, stride] : llvm::zip_equal(shape, strides))
    elements *= stride == 0 ? 1 : size;
  return elements;
}

double bytesOfOperands(Operation *op) {
  SmallVector<Value> views(op->getOperands());
  // In place, a scatter touches only as much of its table as it has updates.
  if (auto scatter = dyn_cast<ScatterOp>(op);
      scatter && bufferOf(scatter.getTable()) == bufferOf(scatter.getOut()))
    views = {scatter.getUpdates(), scatter.getIndices(), scatter.getUpdates()};
  double bytes = 0;
  for (Value view : views)
    bytes += elementsReached(memrefOf(view).getShape(), stridesOf(view)) *
             byteWidth(memrefOf(view).getElementType());
  return bytes;
}

double matmulFlops(Operation *op) {
  auto call = dyn_cast<LibraryInstructionOpInterface>(op);
  return call ? call.getFlops() : 0;
}

LogicalResult verifyEffects(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance> effects;
  if (auto interface = dyn_cast<MemoryEffectOpInterface>(op))
    interface.getEffects(effects);
  for (OpOperand &operand : op->getOpOperands())
    if (llvm::none_of(effects, [&](const MemoryEffects::EffectInstance &effect) {
          return effect.getEffectValue<OpOperand *>() == &operand;
        }))
      return op->emitOpError() << "declares neither MemRead nor MemWrite for operand "
                               << operand.getOperandNumber();
  return success();
}

void LaunchOp::emit(InstructionBuilder &builder) {
  rt::Launch launch{builder.kernelIds.at(getKernel()), {}, getAlongside()};
  llvm::append_range(launch.offsets, llvm::map_range(getOperands(), offsetOf));
  builder.set(std::move(launch));
}

void CollectiveOp::emit(InstructionBuilder &builder) {
  builder.set(rt::Collective{.kind = toRuntime(getKind()),
                             .reduction = toRuntime(getReduction()),
                             .dtype = dtypeOf(getInput()),
                             .group = rankAxesOf(builder.layouts, getAxes()),
                             .target = rankAxesOf(builder.layouts, getTargetAttr()),
                             .count = getInput().getType().getNumElements(),
                             .input = offsetOf(getInput()),
                             .output = offsetOf(getOutput()),
                             .id = builder.idOf(getEvent()),
                             .sources = dist::sourcesOf(*this).vec()});
}

void ExchangeOp::emit(InstructionBuilder &builder) {
  rt::Collective exchange{.kind = rt::CollectiveKind::Exchange,
                          .group = {rankAxisOf(builder.layouts, *builder.layouts.stageAxis())},
                          .id = builder.idOf(getEvent())};
  for (auto [index, operand] : llvm::enumerate(getOperands())) {
    BufferOp buffer = bufferOf(operand);
    exchange.messages.push_back({index < getSent().size(), getPeers()[index],
                                 *buffer.offsetFor(getMicrobatches()[index]), buffer.getBytes()});
  }
  builder.set(std::move(exchange));
}

void WaitOp::emit(InstructionBuilder &builder) { builder.set(rt::Wait{builder.idOf(getEvent())}); }

} // namespace kerf::exec
