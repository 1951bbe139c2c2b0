#include "ModuleTree.h"

#include "llvm/ADT/StringExtras.h"

namespace kerf {

ModuleTree::ModuleTree(ArrayRef<Read> reads) {
  for (const Read &read : reads)
    root.add(read.path, read.weight);
  root.findLayers(root.bytes);
}

void ModuleTree::Module::add(StringRef path, Value weight) {
  structure = llvm::hash_combine(structure, path, weight.getType());
  bytes += bytesOf(weight);
  readsWeights |= path.empty();
  // Deeper than any real model, and a bound on the recursion.
  constexpr size_t maxDepth = 64;
  if (auto [name, rest] = path.split('.'); !path.empty())
    children[name].add(rest.count('.') < maxDepth ? rest : "", weight);
}

void ModuleTree::Module::findLayers(int64_t allBytes) {
  DenseMap<llvm::hash_code, int> siblings;
  for (const auto &[name, child] : children)
    ++siblings[child.structure];
  for (auto &[name, child] : children) {
    child.findLayers(allBytes);
    const bool isRepeated = llvm::all_of(name, llvm::isDigit) || siblings[child.structure] > 1;
    holdsLayers |= child.holdsLayers || (isRepeated && child.children.size() > 1);
    // An encoder and a decoder may be alike, but the layers are inside them.
    child.isLayer = isRepeated && !(child.holdsLayers && 3 * child.bytes > allBytes);
  }
}

std::pair<const ModuleTree::Module *, StringRef> ModuleTree::descend(StringRef path) const {
  const Module *module = &root;
  if (path.empty())
    return {module, path};
  for (StringRef name : llvm::split(path, '.')) {
    auto child = module->children.find(name);
    if (child == module->children.end())
      return {nullptr, path};
    module = &child->second;
    if (module->isLayer)
      return {module, path.take_front(name.end() - path.begin())};
  }
  return {module, path};
}

std::optional<StringRef> ModuleTree::layerAround(StringRef path) const {
  auto [module, own] = descend(path);
  return module && module->isLayer ? std::optional(own) : std::nullopt;
}

std::optional<StringRef> ModuleTree::blockAround(StringRef path) const {
  auto [module, own] = descend(path);
  return module && (module->isLayer || module->readsWeights) ? std::optional(own) : std::nullopt;
}

} // namespace kerf
