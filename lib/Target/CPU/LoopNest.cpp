#include "LoopNest.h"

#include "LaneBuilder.h"

namespace kerf::cpu {
namespace {

using namespace exec;

/// One AVX2 register of f32. LLVM splits or joins vectors to suit other processors.
constexpr int64_t registerLanes = 8;
/// From this size on, a loop takes two registers at a time to hide latency.
constexpr int64_t longLoop = 128;
constexpr int64_t pointsPerTask = 4096;
/// As many cache lines as this stay cached even when they are a power of two apart.
constexpr int64_t tileLines = 32;
/// A smaller buffer is likely to be in the cache already.
constexpr int64_t streamedElements = 1 << 16;

/// Empty unless `op` is a load or a store.
ArrayRef<int64_t> stridesOf(Operation &op) {
  return TypeSwitch<Operation *, ArrayRef<int64_t>>(&op)
      .Case<LoadOp, StoreOp>([](auto access) { return access.getStrides(); })
      .Default(ArrayRef<int64_t>());
}

bool canJoin(KernelOp kernel, unsigned major, unsigned minor) {
  return llvm::all_of(*kernel.getBody(), [&](Operation &op) {
    return TypeSwitch<Operation *, bool>(&op)
        .Case<IndexOp, WithinOp>(
            [&](auto position) { return position.getDim() != major && position.getDim() != minor; })
        .Case<LoadOp, StoreOp>([&](auto access) {
          ArrayRef<int64_t> strides = access.getStrides();
          return strides[major] == strides[minor] * kernel.getSpace()[minor];
        })
        .Default(true);
  });
}

SmallVector<Loop> loopsOver(KernelOp kernel, unsigned begin, unsigned end) {
  SmallVector<Loop> loops;
  for (unsigned dim = begin; dim < end; ++dim) {
    int64_t size = kernel.getSpace()[dim];
    if (size == 1)
      continue;
    if (!loops.empty() && canJoin(kernel, *loops.back().dim, dim))
      size *= loops.pop_back_val().size;
    loops.push_back({size, dim});
  }
  return loops;
}

int64_t pointsOf(ArrayRef<Loop> loops) {
  int64_t points = 1;
  for (const Loop &loop : loops)
    points *= loop.size;
  return points;
}

/// Whether lanes along `dim` would have to be loaded or stored one by one.
bool isScattered(Operation &op, unsigned dim, const KernelAnalysis &analysis) {
  if (auto load = dyn_cast<LoadOp>(op))
    if (load.getShift() && analysis.varies(load.getShift().getDefiningOp(), dim))
      return true;
  ArrayRef<int64_t> strides = stridesOf(op);
  return !strides.empty() && strides[dim] > 1;
}

/// Roughly the instructions for each point, with lanes along `loop`.
double costOfLanes(KernelOp kernel, const KernelAnalysis &analysis, const Loop &loop, bool inRow,
                   int64_t rowPoints) {
  constexpr double perScatteredLane = 2, perFunction = 8, perHorizontalStep = 10;
  double vectors = static_cast<double>(llvm::divideCeil(loop.size, registerLanes)) / loop.size;
  double cost = 0;
  for (Operation &op : *kernel.getBody()) {
    if (isa<exec::ReduceOp>(op)) {
      cost += vectors + (inRow ? perHorizontalStep / rowPoints : 0);
    } else if (isa<exec::ScanOp>(op)) {
      cost += vectors * (inRow ? perHorizontalStep : 1);
    } else if (analysis.varies(&op, *loop.dim)) {
      double each = isScattered(op, *loop.dim, analysis)      ? perScatteredLane / vectors
                    : isa<math::MathDialect>(op.getDialect()) ? perFunction
                                                              : 1;
      cost += vectors * each / (analysis.variesInRow(&op) ? 1 : rowPoints);
    } else if (analysis.variesInRow(&op)) {
      cost += vectors;
    }
  }
  return cost;
}

/// A walk down columns waits for memory at every row, unless it takes several cache lines of each.
/// That multiplies the code, so it is for short kernels whose vectors are whole and adjacent.
int64_t lanesDownColumns(KernelOp kernel, const KernelAnalysis &analysis, const Loop &columns) {
  constexpr size_t shortKernel = 32;
  constexpr int64_t fewestTasks = 4;
  if (kernel.getBody()->getOperations().size() > shortKernel)
    return 0;
  for (Operation &op : *kernel.getBody())
    if (isa<WithinOp>(op) || isScattered(op, *columns.dim, analysis) ||
        (isa<math::MathDialect>(op.getDialect()) && analysis.varies(&op, *columns.dim)))
      return 0;
  for (int64_t lanes : {LaneBuilder::widest, LaneBuilder::widest / 2})
    if (columns.size % lanes == 0 && columns.size >= fewestTasks * lanes)
      return lanes;
  return 0;
}

void moveToBack(SmallVector<Loop> &loops, Loop *loop) { std::rotate(loop, loop + 1, loops.end()); }

} // namespace

LoopNest::LoopNest(KernelOp kernel, const KernelAnalysis &analysis) {
  unsigned rank = kernel.getSpace().size(), firstRowDim = rank - kernel.getRow();
  outer = loopsOver(kernel, 0, firstRowDim);
  row = loopsOver(kernel, firstRowDim, rank);
  int64_t rowPoints = pointsOf(row);

  Loop *best = nullptr;
  double least = std::numeric_limits<double>::infinity();
  for (bool inRow : {false, true}) {
    for (Loop &loop : inRow ? row : outer) {
      if (double cost = costOfLanes(kernel, analysis, loop, inRow, rowPoints); cost <= least) {
        least = cost;
        best = &loop;
        lanesAlongRow = inRow;
      }
    }
  }
  if (best)
    moveToBack(lanesAlongRow ? row : outer, best);
  if (!outer.empty())
    inner = outer.pop_back_val();

  lanes = laneLoop().size >= longLoop ? 2 * registerLanes : registerLanes;
  chunk = std::max<int64_t>(pointsPerTask / rowPoints, 1);
  if (lanesAlongRow || !inner.dim)
    return;
  if (rowPoints * inner.size >= streamedElements && rowPoints > tileLines)
    lanes = std::max(lanes, lanesDownColumns(kernel, analysis, inner));

  for (Operation &op : *kernel.getBody()) {
    ArrayRef<int64_t> strides = stridesOf(op);
    if (tiled || strides.empty() || strides[*inner.dim] <= 1)
      continue;
    Loop *adjacent = llvm::find_if(outer, [&](Loop loop) { return strides[*loop.dim] == 1; });
    if (adjacent != outer.end()) {
      moveToBack(outer, adjacent);
      tiled = true;
      chunk = std::min(chunk, tileLines);
    }
  }
  chunk = llvm::alignTo(chunk, lanes);
}

int64_t LoopNest::numTasks() const { return pointsOf(outer) * numChunks(); }

// The processor's own prefetching stops at each page, and rests while a row is swept again.
int64_t LoopNest::lookAhead(ArrayRef<int64_t> strides, MemRefType buffer) const {
  constexpr int64_t elementsAhead = 256, rowsAhead = 8;
  if (buffer.getNumElements() < streamedElements || laneLoop().size < longLoop ||
      strides[*laneLoop().dim] != 1)
    return 0;
  if (row.empty())
    return elementsAhead;
  if (!lanesAlongRow)
    return rowsAhead * strides[*row.back().dim];
  // A longer row would have left the cache again by its turn.
  return inner.dim && pointsOf(row) <= streamedElements / 2 ? strides[*inner.dim] : elementsAhead;
}

} // namespace kerf::cpu
