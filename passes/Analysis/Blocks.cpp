#include "Blocks.h"

#include "kerf/Dialect/Dist.h"

#include <map>

namespace kerf {
namespace {

/// Bounds the depth of a walk through one block.
constexpr int64_t maxOpsInBlock = 2048;

/// A module that reads weights, itself or through its children.
struct Module {
  std::map<StringRef, Module> children;
  llvm::hash_code structure = 0;
  int64_t bytes = 0;
  bool readsWeights = false, isRepeated = false, holdsLayers = false, isBlock = false;

  void add(StringRef path, Value weight) {
    structure = llvm::hash_combine(structure, path, weight.getType());
    bytes += bytesOf(weight);
    readsWeights |= path.empty();
    // Deeper than any real model, and a bound on the recursion.
    constexpr size_t maxDepth = 64;
    if (auto [name, rest] = path.split('.'); !path.empty())
      children[name].add(rest.count('.') < maxDepth ? rest : "", weight);
  }

  void findBlocks(int64_t allBytes) {
    DenseMap<llvm::hash_code, int> siblings;
    for (const auto &[name, child] : children)
      ++siblings[child.structure];
    for (auto &[name, child] : children) {
      child.findBlocks(allBytes);
      child.isRepeated = llvm::all_of(name, llvm::isDigit) || siblings[child.structure] > 1;
      holdsLayers |= child.holdsLayers || (child.isRepeated && child.children.size() > 1);
      // An encoder and a decoder may be alike, but the blocks are inside them.
      child.isBlock = child.isRepeated && !(child.holdsLayers && 3 * child.bytes > allBytes);
    }
  }

  /// The path of the block that `path` is in, if any.
  std::optional<StringRef> blockAround(StringRef path) const {
    const Module *module = this;
    for (StringRef name : llvm::split(path, '.')) {
      auto child = module->children.find(name);
      if (child == module->children.end())
        return path.empty() && readsWeights ? std::optional(path) : std::nullopt;
      module = &child->second;
      if (module->isBlock)
        return path.take_front(name.end() - path.begin());
    }
    return module->readsWeights ? std::optional(path) : std::nullopt;
  }
};

} // namespace

Blocks::Blocks(func::FuncOp model) {
  Module root;
  for (Operation &op : model.front())
    for (Value operand : op.getOperands())
      if (std::optional<NamedTensor> tensor = NamedTensor::of(operand);
          tensor && tensor->isWeight())
        root.add(modulePath(op.getLoc()), operand);
  root.findBlocks(root.bytes);

  DenseSet<Value> free = findFreeValues(model), weightValues = findWeightValues(model);
  StringRef current;
  int64_t size = 0;
  for (Operation &op : model.front()) {
    StringRef path = modulePath(op.getLoc());
    std::optional<StringRef> block = path == lossPath ? path : root.blockAround(path);
    // Equal constants and broadcasts are merged, and keep the first one's path, so it says nothing.
    if (op.getNumResults() == 0 || free.contains(op.getResult(0)) ||
        (isa<BroadcastOp>(op) && !weightValues.contains(op.getResult(0))))
      block.reset();
    // A transfer has the path of what it hands on. No block reaches across it.
    const bool beginsStage = isa<dist::TransferOp>(op);
    if (beginsStage)
      block.reset();
    if (locations.empty() || beginsStage || block.value_or(current) != current ||
        ++size == maxOpsInBlock) {
      current = block.value_or(current);
      locations.push_back(NameLoc::get(StringAttr::get(model.getContext(), current)));
      size = 0;
    }
    blockOf[&op] = locations.size() - 1;
  }
}

Value moveInBucket(OpBuilder &builder, const Blocks &blocks, int64_t block, Traffic traffic,
                   Value input, Attribute layout) {
  auto bucket = dist::BucketOp::create(builder, blocks.locationOf(block), input.getType(), input,
                                       block, traffic);
  bucket->setDiscardableAttr(attr::fixed, builder.getUnitAttr());
  bucket->setDiscardableAttr(attr::layout, layout);
  return bucket;
}

} // namespace kerf
