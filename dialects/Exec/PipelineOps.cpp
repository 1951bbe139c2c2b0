#include "kerf/Dialect/Exec.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Stages.h"

namespace kerf::exec {

static LogicalResult verifyInPipeline(Operation *op, ArrayRef<int64_t> microbatches = {}) {
  LayoutTable layouts(op);
  if (!op->getParentOfType<ProgramOp>().getRank() || !layouts.stageAxis())
    return op->emitOpError("belongs in the program of a rank of 'pp'");
  const int64_t count = layouts.timeAxis() ? layouts.timeAxis()->size : 1;
  for (int64_t microbatch : microbatches)
    if (microbatch < 0 || microbatch >= count)
      return op->emitOpError() << "names microbatch " << microbatch << " of " << count;
  return success();
}

LogicalResult TaskOp::verify() {
  if (!Task::parse(getName()))
    return emitOpError("needs a stage and one of F, B, I and W, such as \"1B\"");
  if (failed(verifyInPipeline(*this)))
    return failure();
  const std::optional<Axis> time = LayoutTable(*this).timeAxis();
  DenseMap<int64_t, int64_t> runs;
  for (Operation *user : getResult().getUsers())
    if (auto run = dyn_cast<RunOp>(user); run && run.getMicrobatchAttr())
      ++runs[std::clamp<int64_t>(run.getMicrobatch(), -1, Schedule::maxMicrobatches)];
  for (int64_t microbatch : llvm::seq(time ? time->size : 1))
    if (runs.lookup(microbatch) != 1)
      return emitOpError() << "runs " << runs.lookup(microbatch) << " times for microbatch "
                           << microbatch << ", and not once";
  return success();
}

double TaskOp::estimateWork() {
  double work = 0;
  for (Operation &op : *getBody())
    if (auto call = dyn_cast<LibraryInstructionOpInterface>(op))
      work += kerf::estimateWork(call.getFlops(), call.getBytes());
    else if (!isa<ViewOp, WaitOp, CollectiveOp>(op))
      work += kerf::estimateWork(0, bytesOfOperands(&op));
  return work;
}

TaskOp RunOp::getTaskOp() { return getTask().getDefiningOp<TaskOp>(); }

LogicalResult RunOp::verify() {
  if (!getTaskOp())
    return emitOpError("needs the result of an exec.task");
  return verifyInPipeline(*this, getMicrobatch());
}

LogicalResult ExchangeOp::verify() {
  if (failed(verifyInPipeline(*this, getMicrobatches())))
    return failure();
  const size_t count = getNumOperands();
  if (count == 0 || getPeers().size() != count || getTags().size() != count ||
      getMicrobatches().size() != count || (getWhy() && getWhy()->size() != getSent().size()))
    return emitOpError("needs some buffers, and a peer, a tag and a microbatch for each");
  const int64_t ranks = LayoutTable(*this).stageAxis()->size;
  for (int64_t peer : getPeers())
    if (peer < 0 || peer >= ranks || peer == (*this)->getParentOfType<ProgramOp>().getRank())
      return emitOpError() << "needs others of the " << ranks << " ranks as its peers";
  if (llvm::any_of(getOperands(), [](Value buffer) { return !buffer.getDefiningOp<BufferOp>(); }))
    return emitOpError("needs whole buffers");
  if (!getEvent().hasOneUse())
    return emitOpError("must be awaited exactly once");
  return success();
}

} // namespace kerf::exec
