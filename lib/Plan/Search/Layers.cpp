#include "Search/Layers.h"

#include "Blocks.h"
#include "StageBoundaries.h"

#include "kerf/Dialect/Scope.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringSet.h"

namespace kerf {

constexpr int64_t mostBlocksInLayer = 8;

/// Attributes are left out, since a dropout's number or a window differs from layer to layer.
static bool areAlike(Operation *a, Operation *b) {
  return a->getName() == b->getName() && a->getOperandTypes() == b->getOperandTypes() &&
         a->getResultTypes() == b->getResultTypes();
}

Layers::Layers(func::FuncOp model) : model(model), work(findStageWork(model)) {
  const Blocks blocks(model);
  SmallVector<int64_t> starts;
  for (auto [place, op] : llvm::enumerate(work))
    if (place == 0 || blocks.of(op) != blocks.of(work[place - 1]))
      starts.push_back(place);
  const int64_t numBlocks = std::ssize(starts);
  starts.push_back(std::ssize(work));
  auto opsOf = [&](int64_t block) {
    return ArrayRef(work).slice(starts[block], starts[block + 1] - starts[block]);
  };

  for (int64_t period = 1; period <= mostBlocksInLayer; ++period)
    // The blocks from `begin` to `block` repeat with this period.
    for (int64_t begin = 0, block = period; block < numBlocks; ++block) {
      if (!llvm::equal(opsOf(block), opsOf(block - period), areAlike)) {
        begin = block - period + 1;
        continue;
      }
      const int64_t layers = (block + 1 - begin) / period,
                    ops = starts[begin + period] - starts[begin];
      if ((layers - 1) * ops > std::max<int64_t>(numLayers - 1, 0) * opsInLayer)
        std::tie(first, opsInLayer, numLayers) = std::tuple(starts[begin], ops, layers);
    }
}

OwningOpRef<ModuleOp> Layers::keepFirst(int64_t kept) const {
  IRMapping copies;
  OwningOpRef<ModuleOp> module = cast<ModuleOp>(model->getParentOp()->clone(copies));
  // What read a value of a dropped layer reads the same value of the last layer that is kept.
  const int64_t lastKept = first + (kept - 1) * opsInLayer;
  for (int64_t offset : llvm::seq(opsInLayer, (numLayers - kept + 1) * opsInLayer))
    copies.lookup(work[lastKept + offset])
        ->replaceAllUsesWith(copies.lookup(work[lastKept + offset % opsInLayer]));

  auto copy = cast<func::FuncOp>(copies.lookup(&*model));
  eraseDeadOps(copy);
  BitVector unread(copy.getNumArguments());
  for (BlockArgument argument : copy.getArguments())
    unread[argument.getArgNumber()] =
        argument.use_empty() && NamedTensor::of(argument)->isParameter();
  (void)copy.eraseArguments(unread);
  return module;
}

std::string Layers::splitPointAt(int64_t layer) const {
  return nameSplitPoint(work, first + layer * opsInLayer);
}

Result<std::vector<double>> Layers::findStageEnds(int64_t stages) const {
  KERF_LET(ends, balanceStages(model, work, stages));
  ends.push_back(work.size());
  std::vector<double> inLayers;
  for (double end : ends)
    inLayers.push_back(std::clamp<double>((end - first) / opsInLayer, 0, numLayers));
  return inLayers;
}

Layers::Names Layers::namesOf(ArrayRef<Operation *> ops) const {
  Names names;
  llvm::StringSet<> modules, weights;
  auto addModules = [&](StringRef path) {
    for (; !path.empty() && modules.insert(path).second;
         path = path.contains('.') ? path.rsplit('.').first : "")
      names.modules.push_back({path.str()});
  };
  // An op may read a weight through others that are no stage's work, such as a cast.
  SetVector<Value> read;
  size_t next = 0;
  for (Operation *op : ops) {
    addModules(scopeOf(op).path());
    for (read.insert_range(op->getOperands()); next < read.size(); ++next) {
      if (Operation *maker = read[next].getDefiningOp(); maker && !isWork.contains(maker))
        read.insert_range(maker->getOperands());
      if (const std::optional<NamedTensor> tensor = NamedTensor::of(read[next]);
          tensor && tensor->isWeight() && weights.insert(tensor->name()).second)
        llvm::for_each(names.weights.emplace_back(tensor->names()), addModules);
    }
  }
  return names;
}

Layers::Names Layers::namesIn(int64_t layer) const {
  return namesOf(ArrayRef(work).slice(first + layer * opsInLayer, opsInLayer));
}

Layers::Names Layers::namesOutside() const {
  SmallVector<Operation *> ops(ArrayRef(work).take_front(first));
  llvm::append_range(ops, ArrayRef(work).drop_front(first + numLayers * opsInLayer));
  return namesOf(ops);
}

} // namespace kerf
