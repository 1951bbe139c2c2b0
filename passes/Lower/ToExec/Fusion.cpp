#include "Fusion.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Model.h"

#include "mlir/IR/Matchers.h"

namespace kerf {

constexpr unsigned maxGroupSize = 160, maxCheapOps = 24;
/// How many times over a kernel may compute an op's elements rather than load them.
constexpr double maxRepeats = 4;
/// How many times one op may stand in a kernel's body, at different indices.
constexpr unsigned maxCopies = 16;

static SmallVector<int64_t> rowDimsOf(Operation *op) {
  return cast<KernelOpInterface>(op).getRowDims();
}

static bool reduces(Operation *op) {
  return !rowDimsOf(op).empty() && rankOf(op->getResult(0)) < rankOf(op->getOperand(0));
}

static bool scans(Operation *op) { return !rowDimsOf(op).empty() && !reduces(op); }

/// The sizes that a reduction or a scan runs along, leaving out those of 1.
static SmallVector<int64_t> rowSizesOf(Operation *op) {
  auto sizes = llvm::map_to_vector(rowDimsOf(op),
                                   [&](int64_t dim) { return shapeOf(op->getOperand(0))[dim]; });
  llvm::erase(sizes, 1);
  return sizes;
}

/// The number of loops that `map` uses, if they are the leading ones.
static std::optional<unsigned> leadingLoops(const LoopMap &map) {
  unsigned count = llvm::count_if(map, [](int loop) { return loop >= 0; });
  if (llvm::any_of(map, [&](int loop) { return loop >= int(count); }))
    return std::nullopt;
  return count;
}

static std::optional<LoopMap> operandMap(Operation *op, unsigned operand, const LoopMap &result,
                                         const FusionGroup &group) {
  if (!cast<KernelOpInterface>(op).readsAtOwnIndex(operand))
    return std::nullopt;
  std::optional<ShardingRule> rule = getShardingRule(op);
  if (!rule)
    return result;
  LoopMap map;
  int nextRowLoop = group.space.size() - group.row;
  for (auto [factor, size] :
       llvm::zip_equal(rule->tensors[operand], shapeOf(op->getOperand(operand)))) {
    std::optional<unsigned> dim = rule->dimOf(rule->numOperands, factor);
    if (size > 1 && !dim && !reduces(op))
      return std::nullopt;
    map.push_back(size == 1 ? -1 : dim ? result[*dim] : nextRowLoop++);
  }
  return map;
}

Fusion::Fusion(func::FuncOp model, const Views &views) : views(views) {
  stored.insert_range(model.getArguments());
  for (NamedTensor tensor : NamedTensor::all(model))
    if (auto index = cast_or_null<IntegerAttr>(tensor.get(attr::update)))
      writtenInPlace[views.of(tensor.value()).base] = model.getArgument(index.getInt());
  // The next value of a buffer may read any part of any buffer, so it is whole before one changes.
  for (auto [next, argument] : writtenInPlace)
    if (ElementwiseOp write = definedBy(next, Function::Select);
        write && NamedTensor::of(argument)->get(attr::buffer)) {
      Value aside = views.of(write.getInputs()[1]).base;
      stored.insert(aside);
      firstMemoryUse.try_emplace(aside, write);
    }
  for (dist::AccumulateOp sum : model.getOps<dist::AccumulateOp>())
    writtenInPlace[sum] = sum;
  unsigned section = 0;
  for (Operation &op : model.front()) {
    section += isa<dist::SectionOp>(op);
    if (section > 0)
      sections[&op] = section;
    classify(&op);
  }
  for (Operation &op : llvm::reverse(model.front().without_terminator()))
    if (isLibraryCall(&op) || isa<dist::SectionOp>(op))
      groupsBehindCall = groups.size();
    else if (!regroups(&op) && !isInPlace(&op) && !matchPattern(&op, m_Constant()))
      place(&op);
}

void Fusion::classify(Operation *op) {
  const bool hasNoKernel = isLibraryCall(op) || isInPlace(op);
  if (regroups(op) || (isView(op) && regrouped.contains(op->getOperand(0))))
    regrouped.insert(op->getResult(0));
  for (Value operand : op->getOperands())
    if (!isView(op) &&
        (hasNoKernel || regrouped.contains(operand) || op->hasTrait<OpTrait::IsTerminator>())) {
      stored.insert(views.of(operand).base);
      firstMemoryUse.try_emplace(views.of(operand).base, op);
    }
  // A product reads the addend of the sum that follows it.
  if (isa<EinsumOp>(op) && views.isPart(op->getResult(0)) &&
      isa<ElementwiseOp>(*op->user_begin()) && (*op->user_begin())->getNumOperands() == 2)
    firstMemoryUse.try_emplace(views.of((*op->user_begin())->getOperand(1)).base, op);
  if (hasNoKernel || matchPattern(op, m_Constant())) {
    stored.insert_range(op->getResults());
    return;
  }
  if (op->getNumResults() == 0)
    return;

  Value result = op->getResult(0);
  if (views.isPart(result))
    stored.insert(result);
  const bool elementwise = kindOf(op) == OpKind::Elementwise;
  auto isPerRow = [&](Value operand) { return perRow.contains(operand); };
  if (reduces(op) || (elementwise && llvm::any_of(op->getOperands(), isPerRow)))
    perRow.insert(result);
  if (auto spread = dyn_cast<BroadcastOp>(op); spread && isPerRow(spread.getInput()))
    keptDims[result] = spread.getDims();
  for (Value operand : elementwise ? ValueRange(op->getOperands()) : ValueRange())
    if (const ArrayRef<int64_t> dims = keptDims.lookup(operand); !dims.empty())
      keptDims[result] = dims;

  const bool isSimple = cast<KernelOpInterface>(op).isCheap() || isView(op);
  unsigned ops = 1;
  for (Value operand : op->getOperands())
    ops += cheap.lookup_or(operand, maxCheapOps);
  if (isSimple && !regroups(op) && ops <= maxCheapOps)
    cheap[result] = ops;
}

/// Whether each kernel that reads `op` had better compute it than load it.
bool Fusion::isRepeated(Operation *op) const {
  Value result = op->getResult(0);
  if (isView(op) || cheap.contains(result))
    return true;
  if (!definedBy(result, Function::Cast))
    return false;
  // An argument stays alive in any case.
  Value input = op->getOperand(0), source = views.of(input).base;
  return isa<BlockArgument>(source) || (isStored(source) && bytesOf(input) < bytesOf(result));
}

void Fusion::place(Operation *op) {
  Value result = op->getResult(0);
  SmallVector<Access, 1> all = std::move(accesses[result]);
  accesses.erase(result);
  auto isTooLate = [&](const Access &access) { return comesAfterUpdate(op, *access.group); };
  if (!isStored(result) && isRepeated(op) && (isView(op) || llvm::none_of(all, isTooLate))) {
    for (const Access &access : all)
      readOperands(op, access);
    return;
  }
  if (all.empty() || views.isPart(result)) {
    if (isStored(result))
      startGroup(op, all);
    return;
  }

  Access first = *llvm::min_element(all, [](const Access &a, const Access &b) {
    return a.group->root->isBeforeInBlock(b.group->root);
  });
  bool isShared = isStored(result);
  unsigned copies = 0;
  for (const Access &access : all) {
    if (access.group != first.group) {
      isShared = true;
      continue;
    }
    if (access.map != first.map)
      first.map.reset();
    copies += access.copies;
  }
  first.copies = first.map ? 1 : copies;
  if (!tryToJoin(op, first, isShared))
    startGroup(op, all);
}

/// Whether the kernel meets each element of `op` once: at each point, or for each row. Rows are
/// set up here if the kernel has none yet.
bool Fusion::fitsRows(Operation *op, FusionGroup &group, const LoopMap &map) {
  std::optional<unsigned> loops = leadingLoops(map);
  if (!loops)
    return false;
  ArrayRef<int64_t> rest = ArrayRef(group.space).drop_front(*loops);
  SmallVector<int64_t> own = rowSizesOf(op);
  if (own.empty() && rest.empty())
    return true;
  if (group.scans || group.updatesInPlace || (group.row != 0 && group.row != rest.size()) ||
      !perRow.contains(op->getResult(0)))
    return false;
  if (rest.empty()) {
    // The kernel so far only finishes the reduction's result, so it becomes the work for each row.
    group.row = own.size();
    llvm::append_range(group.space, own);
    return true;
  }
  if (!own.empty() && rest != ArrayRef(own))
    return false;
  group.row = rest.size();
  return true;
}

bool Fusion::isReadFromMemoryBy(Value value, const FusionGroup &group) const {
  Operation *use = firstMemoryUse.lookup(views.of(value).base);
  return use && !group.root->isBeforeInBlock(use);
}

/// Whether an earlier kernel than `group` overwrites an argument that `op` reads.
bool Fusion::comesAfterUpdate(Operation *op, const FusionGroup &group) const {
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    Value base = views.of(operand).base;
    const FusionGroup *updater = isa<BlockArgument>(base) ? updaters.lookup(base) : nullptr;
    return updater && updater->root->isBeforeInBlock(group.root);
  });
}

bool Fusion::tryToJoin(Operation *op, Access &access, bool isShared) {
  FusionGroup &group = *access.group;
  Value result = op->getResult(0);
  bool isInPlace = writtenInPlace.contains(result);
  if (scans(op) || isa<dist::AccumulateOp>(op) || (isInPlace && group.row != 0) ||
      sections.lookup(op) != sections.lookup(group.root) || access.copies > maxCopies ||
      group.size + op->getNumOperands() > maxGroupSize || isReadFromMemoryBy(result, group) ||
      comesAfterUpdate(op, group))
    return false;

  // A kernel that sums down the columns, as a bias's gradient does, cannot also reduce along the
  // rows. What a norm's gradient is made of would have to be stored for it.
  if (auto kept = keptDims.find(result);
      isShared && access.map && kept != keptDims.end() && group.row != 0 &&
      !leadingLoops(
          llvm::map_to_vector(kept->second, [&](int64_t dim) { return (*access.map)[dim]; })))
    return false;

  group.updatesInPlace |= isInPlace;
  if (!access.map || !fitsRows(op, group, *access.map)) {
    double evaluations = llvm::product_of(group.space, double(access.copies));
    if (isShared || reduces(op) || evaluations > maxRepeats * typeOf(result).getNumElements())
      return false;
  }
  if (isShared) {
    stored.insert(result);
    group.outputs.emplace_back(result, *access.map);
  }
  readOperands(op, access);
  return true;
}

/// The values of `points` elements that `op` is computed from, as far as they are near.
static SmallVector<Value> nearSources(Operation *op, int64_t points) {
  constexpr size_t maxValues = 32;
  llvm::SmallSetVector<Value, maxValues> found(llvm::from_range, op->getOperands());
  for (size_t next = 0; next < std::min(found.size(), maxValues); ++next)
    if (Operation *source = found[next].getDefiningOp(); kindOf(source) == OpKind::Elementwise)
      found.insert_range(source->getOperands());
  return llvm::filter_to_vector(found, [&](Value value) {
    return typeOf(value).getNumElements() == points &&
           !isKind(value.getDefiningOp(), {OpKind::Generator, OpKind::Broadcast});
  });
}

/// A later kernel that could write the one output of `own` too, and would then load less.
FusionGroup *Fusion::findSibling(const FusionGroup &own, ArrayRef<Access> readers) {
  constexpr size_t maxCandidates = 4;
  Value result = own.root->getResult(0);
  if (own.scans || own.updatesInPlace || (own.row == 0 && !views.isPart(result)))
    return nullptr;
  const size_t first = std::max(groupsBehindCall + maxCandidates, groups.size()) - maxCandidates;
  for (FusionGroup &group : llvm::reverse(llvm::drop_begin(groups, first))) {
    auto comesLater = [&](const Access &access) {
      return group.root->isBeforeInBlock(access.group->root);
    };
    if (group.space != own.space || group.row != own.row || group.scans || group.updatesInPlace ||
        group.size > maxGroupSize / 2 || isReadFromMemoryBy(result, group) ||
        comesAfterUpdate(own.root, group) || !llvm::all_of(readers, comesLater))
      continue;
    Value other = group.root->getResult(0);
    if (views.isPart(result) || views.isPart(other)) {
      if (views.of(result).base == views.of(other).base)
        return &group;
      continue;
    }
    const int64_t points = llvm::product_of(own.space);
    const SmallVector<Value> theirs = nearSources(group.root, points);
    if (llvm::any_of(nearSources(own.root, points),
                     [&](Value source) { return llvm::is_contained(theirs, source); }))
      return &group;
  }
  return nullptr;
}

void Fusion::startGroup(Operation *op, ArrayRef<Access> readers) {
  Value result = op->getResult(0);
  FusionGroup own{op};
  stored.insert(result);
  own.updatesInPlace = writtenInPlace.contains(result);

  SmallVector<int64_t> row = rowSizesOf(op);
  own.scans = scans(op) && !row.empty();
  const int64_t scanned = own.scans ? rowDimsOf(op).front() : -1;
  LoopMap map(rankOf(result), -1);
  for (auto [dim, size] : llvm::enumerate(shapeOf(result)))
    if (size > 1 && int64_t(dim) != scanned) {
      map[dim] = own.space.size();
      own.space.push_back(size);
    }
  if (own.scans)
    map[scanned] = own.space.size();
  own.row = row.size();
  llvm::append_range(own.space, row);

  FusionGroup *group = findSibling(own, readers);
  if (!group)
    groupOfRoot[op] = group = &groups.emplace_back(std::move(own));
  group->outputs.emplace_back(result, map);
  readOperands(op, {group, map});
}

void Fusion::readOperands(Operation *op, const Access &access) {
  access.group->size += op->getNumOperands();
  if (Value replaced = writtenInPlace.lookup(op->getResult(0)))
    updaters[replaced] = access.group;
  for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
    Access inner = access;
    if (access.map)
      inner.map = operandMap(op, index, *access.map, *access.group);
    SmallVector<Access, 1> &known = accesses[operand];
    if (!inner.map || known.empty() || known.back().group != inner.group ||
        known.back().map != inner.map)
      known.push_back(std::move(inner));
  }
}

} // namespace kerf
