#include "KernelLibrary.h"

#include "llvm/ADT/TypeSwitch.h"

namespace kerf {

static bool canJoinLoops(exec::KernelOp kernel, int64_t outer) {
  int64_t inner = outer + 1, rank = kernel.getSpace().size();
  if (inner == rank - kernel.getRow())
    return false;
  return llvm::all_of(*kernel.getBody(), [&](Operation &op) {
    return TypeSwitch<Operation *, bool>(&op)
        .Case<exec::LoadOp, exec::StoreOp>([&](auto access) {
          return access.getStrides()[outer] ==
                 access.getStrides()[inner] * kernel.getSpace()[inner];
        })
        .Case<exec::IndexOp, exec::WithinOp>(
            [&](auto index) { return index.getDim() != outer && index.getDim() != inner; })
        .Default(true);
  });
}

/// Makes one loop of neighbours that every access walks contiguously.
static void joinLoops(exec::KernelOp kernel) {
  for (int64_t outer = kernel.getSpace().size() - 2; outer >= 0; --outer) {
    if (!canJoinLoops(kernel, outer))
      continue;
    auto without = [&](ArrayRef<int64_t> values) {
      SmallVector<int64_t> rest(values);
      rest.erase(rest.begin() + outer);
      return rest;
    };
    for (Operation &op : *kernel.getBody())
      TypeSwitch<Operation *>(&op)
          .Case<exec::LoadOp, exec::StoreOp>(
              [&](auto access) { access.setStrides(without(access.getStrides())); })
          .Case<exec::IndexOp, exec::WithinOp>(
              [&](auto index) { index.setDim(index.getDim() - (index.getDim() > outer)); });
    SmallVector<int64_t> space = without(kernel.getSpace());
    space[outer] *= kernel.getSpace()[outer];
    if (outer >= int64_t(kernel.getSpace().size()) - kernel.getRow())
      kernel.setRow(kernel.getRow() - 1);
    kernel.setSpace(space);
  }
}

/// Up to three of the ops that say most about a kernel: "sum_rsqrt_mul".
static std::string describe(exec::KernelOp kernel) {
  llvm::SmallSetVector<StringRef, 4> telling, plain;
  for (Operation &op : *kernel.getBody()) {
    StringRef name = op.getName().stripDialect();
    auto load = dyn_cast<exec::LoadOp>(op);
    if (auto reduce = dyn_cast<exec::ReduceOp>(op))
      telling.insert(stringifyReduction(reduce.getReduction()));
    else if (load && load.getShift())
      telling.insert("gather");
    else if (isa<exec::ScanOp>(op) || isa<math::MathDialect>(op.getDialect()))
      telling.insert(name);
    else if (name.ends_with("f") && !isa<arith::ExtFOp, arith::TruncFOp>(op))
      plain.insert(name.drop_back());
    else if (isa<arith::CmpIOp>(op))
      plain.insert("index");
  }
  telling.insert_range(plain);
  return telling.empty() ? "copy" : llvm::join(telling.getArrayRef().take_front(3), "_");
}

void eraseDeadOps(exec::KernelOp kernel) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*kernel.getBody())))
    if (isOpTriviallyDead(&op))
      op.erase();
}

FlatSymbolRefAttr KernelLibrary::add(OwningOpRef<exec::KernelOp> owned) {
  exec::KernelOp kernel = *owned;
  Block &body = *kernel.getBody();
  eraseDeadOps(kernel);
  if (llvm::none_of(body, llvm::IsaPred<exec::ReduceOp, exec::ScanOp>))
    kernel.setRow(0);
  joinLoops(kernel);

  llvm::hash_code hash = llvm::hash_combine(kernel.getSpaceAttr(), kernel.getRow());
  for (Operation &op : body)
    hash = llvm::hash_combine(hash, op.getName(), op.hashProperties());
  for (auto [first, last] = kernels.equal_range(hash); first != last; ++first) {
    exec::KernelOp twin = first->second;
    if (twin.getSpace() == kernel.getSpace() && twin.getRow() == kernel.getRow() &&
        OperationEquivalence::isRegionEquivalentTo(&twin.getRegion(), &kernel.getRegion(),
                                                   OperationEquivalence::IgnoreLocations))
      return FlatSymbolRefAttr::get(twin.getSymNameAttr());
  }

  kernel.setSymName(describe(kernel) + "_" + std::to_string(kernels.size()));
  kernels.emplace(hash, kernel);
  OpBuilder(anchor).insert(owned.release());
  return FlatSymbolRefAttr::get(kernel.getSymNameAttr());
}

} // namespace kerf
