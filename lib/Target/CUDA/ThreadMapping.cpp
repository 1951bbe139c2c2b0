#include "ThreadMapping.h"

#include "mlir/IR/TypeUtilities.h"

namespace kerf::cuda {
namespace {

constexpr int64_t warpLanes = 32;
constexpr int64_t pointwiseThreads = 256;
constexpr int64_t leastTeamThreads = 128;
/// Leaves each thread 128 registers, of which a row's values may take half.
constexpr int64_t mostTeamThreads = 512;
/// Enough loads in flight for each thread to hide their latency.
constexpr int64_t idealTrips = 4;
/// About two for each multiprocessor of a large GPU.
constexpr int64_t enoughBlocks = 256;
/// Each takes a register or two.
constexpr int64_t mostLoadsInFlight = 32;
/// The same for wide loads: 64 registers.
constexpr int64_t mostBytesInFlight = 256;
/// From this length on, a dimension that ends in a short run is worth a second copy of the code.
constexpr int64_t leastRaggedSize = 256;
/// The least that a GPU fetches from memory.
constexpr int64_t sectorBytes = 32;

int64_t powerOfTwoAbove(int64_t value) { return llvm::PowerOf2Ceil(value); }

/// The longest run that makes some access a single instruction. Masks and small integers would ask
/// for 16 points to a thread, which costs more in registers than their few bytes are worth.
int64_t chooseWidth(exec::KernelOp kernel, const exec::KernelAnalysis &analysis) {
  const int64_t last = kernel.getSpace().back();
  // Where rows start unaligned, as those of an unpadded matrix do, runs would only scatter a warp.
  auto fits = [&](int64_t width) {
    return last % width == 0 ||
           (last >= leastRaggedSize && llvm::all_of(*kernel.getBody(), [&](Operation &op) {
              const std::optional<Access> access = Access::of(&op);
              return !isa<exec::ScanOp>(op) &&
                     (!access || access->strides.back() == 0 || analysis.isAlignedRun(&op, width));
            }));
  };
  int64_t best = 1;
  for (Operation &op : *kernel.getBody()) {
    const std::optional<Access> access = Access::of(&op);
    if (!access)
      continue;
    const int64_t bytes = byteWidth(getElementTypeOrSelf(access->buffer));
    int64_t width = bytes == 1 ? 4 : 16 / bytes;
    while (width > best && !(analysis.isAlignedRun(&op, width) && fits(width)))
      width /= 2;
    best = std::max(best, width);
  }
  return best;
}

/// The loads that are repeated on every trip along a row.
struct RowLoads {
  int64_t count = 0, bytes = 0, leastBytes = sizeof(double);
};

RowLoads findRowLoads(exec::KernelOp kernel, const exec::KernelAnalysis &analysis) {
  RowLoads loads;
  for (exec::LoadOp load : kernel.getOps<exec::LoadOp>())
    if (analysis.variesInRow(load))
      loads = {loads.count + 1, loads.bytes + byteWidth(load.getType()),
               std::min(loads.leastBytes, byteWidth(load.getType()))};
  return loads.count > 0 ? loads : RowLoads{1, 1};
}

/// Indices are unsigned, so a sum may wrap on the way if its terms and its result fit.
bool exceeds32Bits(exec::KernelOp kernel) {
  auto exceeds = [](int64_t value) { return value > INT32_MAX || value < -INT32_MAX; };
  if (exceeds(ShapedType::getNumElements(kernel.getSpace())))
    return true;
  return llvm::any_of(*kernel.getBody(), [&](Operation &op) {
    const std::optional<Access> access = Access::of(&op);
    return access && (exceeds(cast<MemRefType>(access->buffer.getType()).getNumElements()) ||
                      exceeds(access->offset) || llvm::any_of(access->strides, exceeds));
  });
}

} // namespace

std::optional<Access> Access::of(Operation *op) {
  if (auto load = dyn_cast<exec::LoadOp>(op))
    return Access{load.getBuffer(), load.getStrides(), load.getOffset(), load.getShift(),
                  load.getCondition()};
  if (auto store = dyn_cast<exec::StoreOp>(op))
    return Access{store.getBuffer(), store.getStrides(), store.getOffset(), nullptr,
                  store.getCondition()};
  return std::nullopt;
}

int64_t byteWidth(Type type) { return llvm::divideCeil(type.getIntOrFloatBitWidth(), 8); }

ThreadMapping::ThreadMapping(exec::KernelOp kernel, const exec::KernelAnalysis &analysis)
    : needs64Bits(exceeds32Bits(kernel)) {
  ArrayRef<int64_t> space = kernel.getSpace();
  const bool scans = !kernel.getOps<exec::ScanOp>().empty();
  if (scans || !kernel.getOps<exec::ReduceOp>().empty()) {
    firstRowDim = space.size() - kernel.getRow();
    team = analysis.hasStridedRows() ? Team::Interleaved : Team::Adjacent;
  }
  if (team != Team::Interleaved && firstRowDim < space.size())
    width = chooseWidth(kernel, analysis);
  if (team == Team::Adjacent) {
    const int64_t points = llvm::bit_floor<uint64_t>(
        std::max<int64_t>(mostBytesInFlight / findRowLoads(kernel, analysis).bytes, 1));
    width = std::min(width, points);
    tripsInFlight = std::min(points / width, idealTrips);
  }
  rows = ShapedType::getNumElements(space.take_front(firstRowDim));
  tail = space.back() % width;
  runs = ShapedType::getNumElements(space.drop_front(firstRowDim));
  if (width > 1)
    runs = runs / space.back() * llvm::divideCeilSigned(space.back(), width);

  const int64_t idealLanes = powerOfTwoAbove(llvm::divideCeilSigned(runs, idealTrips));
  if (team == Team::None) {
    lanes = std::min<int64_t>(pointwiseThreads, llvm::alignTo(runs, warpLanes));
  } else if (team == Team::Adjacent) {
    lanes = std::clamp(idealLanes, std::min(powerOfTwoAbove(runs), warpLanes), mostTeamThreads);
    rowsPerBlock = lanes > warpLanes ? 1 : leastTeamThreads / lanes;
  } else {
    int64_t side = std::min(powerOfTwoAbove(rows), warpLanes);
    // Too few blocks to fill a GPU: make as many as still read whole sectors, and let each thread
    // have more loads in flight.
    if (!scans && rows < enoughBlocks * side && idealLanes * side > mostTeamThreads) {
      const RowLoads loads = findRowLoads(kernel, analysis);
      side = std::min(side, sectorBytes / loads.leastBytes);
      tripsInFlight =
          std::clamp<int64_t>(llvm::bit_floor<uint64_t>(mostLoadsInFlight / loads.count),
                              idealTrips, mostLoadsInFlight / 2);
    }
    lanes = scans ? 1 : std::min(idealLanes, mostTeamThreads / side);
    rowsPerBlock = std::max(side, leastTeamThreads / lanes);
  }
  *this = inBlocksOf(threads());
}

bool ThreadMapping::isSparse() const {
  return threads() == mostTeamThreads && blocks < enoughBlocks;
}

std::string qualifiers(int64_t threads, bool isSparse) {
  return "__global__ void __launch_bounds__(" + std::to_string(threads) + (isSparse ? ", 1)" : ")");
}

ThreadMapping ThreadMapping::inBlocksOf(int64_t size) const {
  constexpr int64_t partialBytes = sizeof(double);
  ThreadMapping result = *this;
  if (team == Team::None) {
    result.lanes = size;
    result.blocks = llvm::divideCeilSigned(runs, size);
    return result;
  }
  result.rowsPerBlock = size / lanes;
  result.blocks = llvm::divideCeilSigned(rows, result.rowsPerBlock);
  if (team == Team::Adjacent)
    result.sharedBytes = lanes > warpLanes ? size / warpLanes * partialBytes : 0;
  else
    result.sharedBytes = lanes > 1 ? size * partialBytes : 0;
  return result;
}

} // namespace kerf::cuda
