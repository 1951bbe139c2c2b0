#include "kerf/Dialect/KernelAnalysis.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

namespace kerf::exec {

KernelAnalysis::KernelAnalysis(KernelOp kernel) : space(kernel.getSpace()) {
  unsigned last = space.size() - 1;
  for (int64_t dim = space.size() - kernel.getRow(); dim <= last; ++dim)
    rowDims |= uint64_t(1) << dim;

  auto countContiguous = [&](ArrayRef<int64_t> strides, Type element) {
    if (llvm::count(strides.take_back(kernel.getRow()), 0) == kernel.getRow())
      return;
    for (auto [dim, stride] : llvm::enumerate(strides))
      if (stride == 1 && space[dim] > 1)
        ((rowDims >> dim & 1) != 0 ? bytesAlong : bytesAcross) +=
            llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
  };

  for (Operation &op : *kernel.getBody()) {
    Facts own;
    for (Value operand : op.getOperands())
      if (Operation *source = operand.getDefiningOp()) {
        Facts from = factsOf(source);
        own = {own.dims | from.dims, std::max(own.phase, from.phase + isa<ReduceOp>(source)),
               std::gcd(own.run, from.run)};
      }
    auto varyAlong = [&](unsigned dim, int64_t run) {
      own.dims |= uint64_t(1) << dim;
      if (dim == last)
        own.run = std::gcd(own.run, run);
    };
    TypeSwitch<Operation *>(&op)
        .Case<LoadOp, StoreOp>([&](auto access) {
          for (auto [dim, stride] : llvm::enumerate(access.getStrides()))
            if (stride != 0)
              varyAlong(dim, 1);
          countContiguous(access.getStrides(), getElementTypeOrSelf(access.getBuffer()));
        })
        .Case([&](IndexOp index) { varyAlong(index.getDim(), 1); })
        .Case([&](WithinOp within) {
          varyAlong(within.getDim(), std::gcd(within.getLow(), within.getHigh()));
        })
        .Case([&](ScanOp) { varyAlong(last, 1); })
        .Case([&](ReduceOp) { own = {own.dims & ~rowDims, own.phase, 0}; });
    phases = std::max(phases, own.phase + 1);
    facts[&op] = own;
  }
}

bool KernelAnalysis::varies(Operation *op, unsigned dim) const {
  return (factsOf(op).dims >> dim & 1) != 0;
}

bool KernelAnalysis::variesInRow(Operation *op) const { return (factsOf(op).dims & rowDims) != 0; }

unsigned KernelAnalysis::phase(Operation *op) const { return factsOf(op).phase; }

bool KernelAnalysis::isUniform(Value value, int64_t width) const {
  return factsOf(value.getDefiningOp()).run % width == 0;
}

bool KernelAnalysis::isAlignedRun(Operation *access, int64_t width) const {
  auto isAligned = [&](ArrayRef<int64_t> strides, Value condition) {
    return strides.back() == 1 &&
           llvm::all_of(strides.drop_back(), [&](int64_t stride) { return stride % width == 0; }) &&
           (!condition || isUniform(condition, width));
  };
  if (auto store = dyn_cast<StoreOp>(access))
    return isAligned(store.getStrides(), store.getCondition()) && store.getOffset() % width == 0;
  auto load = cast<LoadOp>(access);
  return isAligned(load.getStrides(), load.getCondition()) && load.getOffset() % width == 0 &&
         (!load.getShift() ||
          (load.getMultiple() % width == 0 && isUniform(load.getShift(), width)));
}

} // namespace kerf::exec
