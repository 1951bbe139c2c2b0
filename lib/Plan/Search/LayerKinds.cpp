#include "Search/LayerKinds.h"

#include "llvm/ADT/StringExtras.h"

#include <re2/re2.h>

namespace kerf {

/// Each kind takes two compiles for a try. A rarer one counts as the most similar of these.
constexpr size_t mostKinds = 3;

static BitVector findMatches(ArrayRef<Layers::Aliases> things, const RE2 &pattern) {
  BitVector found(things.size());
  for (auto [index, aliases] : llvm::enumerate(things))
    found[index] = llvm::any_of(
        aliases, [&](const std::string &name) { return RE2::FullMatch(name, pattern); });
  return found;
}

static void addChosen(std::vector<std::string> &patterns, ArrayRef<Layers::Aliases> things,
                      const BitVector &chosen) {
  for (unsigned index : chosen.set_bits())
    if (index < things.size())
      patterns.push_back(RE2::QuoteMeta(things[index].front()));
}

size_t LayerKinds::Kind::distanceTo(const Kind &other) const {
  return (BitVector(frozen) ^= other.frozen).count() +
         (BitVector(watched) ^= other.watched).count() +
         (onlyPassesGradient != other.onlyPassesGradient);
}

LayerKinds::LayerKinds(const Layers &layers, const CompileOptions &options)
    : outside(layers.namesOutside()) {
  const RE2 freeze(options.freeze, RE2::Quiet), noDecay(options.noDecay, RE2::Quiet),
      stats(options.statsModules, RE2::Quiet);
  auto classify = [&](const Layers::Names &own) {
    Kind kind{findMatches(own.weights, freeze), findMatches(own.modules, stats)};
    freezes |= kind.frozen.any();
    watches |= kind.watched.any();
    sparesDecay |= findMatches(own.weights, noDecay).any();
    // Layers whose names do not line up are still alike if no pattern matches them.
    kind.watched.resize(kind.watched.find_last() + 1);
    return kind;
  };
  ofOutside = classify(outside);
  std::vector<Kind> ofEachLayer;
  bool followsTrained = false;
  for (int64_t layer : llvm::seq(layers.count())) {
    Kind &kind = ofEachLayer.emplace_back(classify(names.emplace_back(layers.namesIn(layer))));
    kind.onlyPassesGradient = followsTrained && kind.frozen.all();
    followsTrained |= !kind.frozen.all();
  }
  keepCommonest(ofEachLayer);
}

void LayerKinds::keepCommonest(ArrayRef<Kind> ofEachLayer) {
  for (const Kind &kind : ofEachLayer)
    if (llvm::none_of(kinds, [&](const Kind &known) { return known.distanceTo(kind) == 0; }))
      kinds.push_back(kind);
  std::ranges::sort(kinds, {}, [&](const Kind &kind) {
    return std::pair(-llvm::count(ofEachLayer, kind), llvm::find(ofEachLayer, kind));
  });
  kinds.resize(std::min(kinds.size(), mostKinds));
  for (const Kind &own : ofEachLayer)
    kindOfLayer.push_back(std::ranges::min_element(
                              kinds, {}, [&](const Kind &kind) { return kind.distanceTo(own); }) -
                          kinds.begin());
}

LayerCounts LayerKinds::countBetween(double begin, double end) const {
  LayerCounts counts(0.0, kinds.size());
  for (auto [layer, kind] : llvm::enumerate(kindOfLayer))
    counts[kind] += std::max(0.0, std::min(end, layer + 1.0) - std::max<double>(begin, layer));
  return counts;
}

std::string LayerKinds::freezeFor(const Kind &kind, int64_t kept) const {
  std::vector<BitVector> frozen(kept, kind.frozen);
  // One trained weight stands for the trained layers that the copy lacks: the first if they come
  // before these, and otherwise the last, since a step must train something.
  if (kind.frozen.any() && kind.onlyPassesGradient)
    frozen.front().reset(0);
  else if (kind.frozen.any() && kind.frozen.all() && ofOutside.frozen.all())
    frozen.back().reset(kind.frozen.size() - 1);

  std::vector<std::string> patterns;
  addChosen(patterns, outside.weights, ofOutside.frozen);
  for (auto [layer, chosen] : llvm::zip(names, frozen))
    addChosen(patterns, layer.weights, chosen);
  return llvm::join(patterns, "|");
}

CompileOptions LayerKinds::forCopy(CompileOptions plan, size_t kind, int64_t kept) const {
  if (freezes)
    plan.freeze = freezeFor(kinds[kind], kept);
  if (watches) {
    std::vector<std::string> patterns;
    addChosen(patterns, outside.modules, ofOutside.watched);
    for (const Layers::Names &layer : ArrayRef(names).take_front(kept))
      addChosen(patterns, layer.modules, kinds[kind].watched);
    plan.statsModules = llvm::join(patterns, "|");
  }
  // An update reads and writes the same with and without decay.
  if (sparesDecay)
    plan.noDecay.clear();
  return plan;
}

} // namespace kerf
