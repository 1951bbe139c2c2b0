// Afterwards a model that has layers has module paths that show them. The ops that read weights
// are named first, and the ops between two of them go by their neighbours:
//
//   einsum %h, %w    reads "layers.0.mlp.down.weight"   =>   "layers.0.mlp.down"
//   add %x, %y       leaves least alive                 =>   "layers.0"
//   norm %x          prepares the next read             =>   "layers.1.norm"
//   mul %n, %g       reads "layers.1.norm.weight"       =>   "layers.1.norm"

#include "ModelPass.h"
#include "ModuleTree.h"
#include "RepeatedLayers.h"
#include "StackedWeights.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

namespace kerf {
#define GEN_PASS_DEF_INFERSCOPESPASS
#include "kerf/Passes/Passes.h.inc"

/// A module's path for each read of a weight.
using Paths = std::vector<std::string>;

/// A model with fewer reads in its layers gains nothing from being cut into blocks.
constexpr int64_t minReadsInLayers = 4;

/// "layers.0.up" for "layers.0.up.weight".
static Paths nameByWeights(const WeightReads &model) {
  Paths paths;
  for (const WeightRead &read : model.reads) {
    std::string name = read.name;
    llvm::replace(name, '/', '.');
    const size_t dot = name.rfind('.');
    paths.push_back(name.substr(0, dot == std::string::npos ? 0 : dot));
  }
  return paths;
}

/// "blocks.3.arg17" in a layer, and "arg17" outside.
static Paths nameByStructure(const WeightReads &model) {
  const std::vector<std::optional<int64_t>> layerOf = findRepeatedLayers(model);
  Paths paths;
  for (auto [at, read] : llvm::enumerate(model.reads)) {
    if (read.adjustsPrevious && layerOf[at] == layerOf[at - 1]) {
      paths.push_back(paths.back());
      continue;
    }
    std::string name = read.name;
    llvm::replace(name, '.', '_');
    paths.push_back(layerOf[at] ? "blocks." + std::to_string(*layerOf[at]) + "." + name : name);
  }
  return paths;
}

/// The innermost module that holds both.
static StringRef commonModule(StringRef first, StringRef second) {
  size_t length = 0;
  for (StringRef name : llvm::split(first, '.')) {
    auto [other, rest] = second.split('.');
    if (name != other)
      break;
    length = name.end() - first.begin();
    second = rest;
  }
  return first.take_front(length);
}

/// "layers.3.up" for layer 3 of a stack whose ops, or else whose name, say "layers.up".
static Paths nameByStacks(const WeightReads &model) {
  const std::vector<std::optional<int64_t>> layerOf = findStackedLayers(model);
  if (llvm::none_of(layerOf, [](auto layer) { return layer.has_value(); }))
    return Paths(model.reads.size());
  Paths paths = nameByWeights(model);
  /// The stacks that one loop reads.
  struct Loop {
    std::string module;
    int64_t firstLayer, layers = 0;
    bool isPastFirstTrip = false;
  };
  std::vector<Loop> loops;
  llvm::StringMap<std::pair<size_t, std::string>> loopAndPath;
  for (auto [at, read] : llvm::enumerate(model.reads)) {
    if (const StringRef own = scopeOf(model.work[read.place]).path(); !own.empty())
      paths[at] = own;
    if (!layerOf[at])
      continue;
    if (!loopAndPath.contains(read.name)) {
      if (loops.empty() || loops.back().isPastFirstTrip)
        loops.push_back({paths[at], *layerOf[at]});
      loops.back().module = commonModule(loops.back().module, paths[at]).str();
      loopAndPath[read.name] = {loops.size() - 1, paths[at]};
    }
    Loop &loop = loops[loopAndPath[read.name].first];
    loop.isPastFirstTrip |= *layerOf[at] != loop.firstLayer;
    loop.layers = std::max(loop.layers, *layerOf[at] + 1);
  }
  // Two loops in one module number their layers in turn.
  llvm::StringMap<int64_t> counts;
  for (Loop &loop : loops)
    loop.firstLayer = std::exchange(counts[loop.module], counts.lookup(loop.module) + loop.layers);

  for (auto [at, read] : llvm::enumerate(model.reads)) {
    const std::string own = layerOf[at] ? loopAndPath[read.name].second : paths[at];
    if (own.empty() && read.adjustsPrevious && layerOf[at] == layerOf[at - 1]) {
      paths[at] = paths[at - 1];
    } else if (layerOf[at]) {
      const Loop &loop = loops[loopAndPath[read.name].first];
      const StringRef rest =
          own.empty() ? StringRef(read.name) : StringRef(own).substr(loop.module.size());
      paths[at] =
          llvm::formatv("{0}.{1}{2}{3}", loop.module.empty() ? "blocks" : loop.module,
                        loop.firstLayer + *layerOf[at], loop.module.empty() ? "." : "", rest);
    } else if (own.empty()) {
      paths[at] = read.name;
    }
  }
  return paths;
}

namespace {

class Naming {
public:
  Naming(const WeightReads &model, Paths given)
      : model(model), paths(std::move(given)), modules(readsByPath()) {}

  bool showsLayers() const {
    // Two lone weights of one shape are alike too, but that says nothing of the model.
    return llvm::count_if(paths, [&](StringRef path) {
             return modules.layerAround(path) && path.contains('.');
           }) >= minReadsInLayers;
  }

  /// Whether the ops' own scopes run these layers together, as having none does, and as names do
  /// that came from debug locations, such as "dot_general".
  bool improvesOnScopes() const {
    struct Spread {
      std::set<StringRef> layers;
      int64_t weights = 0;
    };
    DenseMap<Attribute, Spread> ofScope;
    DenseSet<Value> seen;
    for (auto [path, read] : llvm::zip_equal(paths, model.reads))
      // A module that is called in every layer has the same weights in each.
      if (auto layer = modules.layerAround(path); layer && seen.insert(read.weight).second) {
        Spread &spread = ofScope[scopeOf(model.work[read.place]).attribute()];
        spread.layers.insert(*layer);
        ++spread.weights;
      }
    int64_t blurred = 0;
    for (const auto &[scope, spread] : ofScope)
      if (!scope || spread.layers.size() > 1)
        blurred += spread.weights;
    return 2 * blurred > seen.size();
  }

  void apply(func::FuncOp function) const {
    for (auto [at, read] : llvm::enumerate(model.reads)) {
      name(read.begin, read.place + 1, paths[at]);
      if (at == 0)
        continue;
      const size_t first = model.reads[at - 1].place + 1;
      const StringRef before = blockAround(paths[at - 1]), own = blockAround(paths[at]);
      if (before == own) {
        name(first, read.begin, commonModule(paths[at - 1], paths[at]));
      } else {
        name(first, read.cut, before);
        name(read.cut, read.begin, own);
      }
    }
    nameByFirstUsers(function);
  }

private:
  SmallVector<ModuleTree::Read> readsByPath() const {
    SmallVector<ModuleTree::Read> reads;
    for (auto [path, read] : llvm::zip_equal(paths, model.reads))
      reads.push_back({path, read.weight});
    return reads;
  }

  StringRef blockAround(StringRef path) const { return modules.blockAround(path).value_or(path); }

  void name(size_t begin, size_t end, StringRef path) const {
    for (Operation *op : ArrayRef(model.work).slice(begin, end - begin))
      setScope(op, OpScope(op->getContext(), path));
  }

  /// For the ops that need only weights and constants.
  void nameByFirstUsers(func::FuncOp function) const {
    const DenseSet<Operation *> work(llvm::from_range, model.work);
    DenseMap<Operation *, OpScope> ofFirstUser;
    for (Operation &op : llvm::reverse(function.front().without_terminator())) {
      if (!work.contains(&op))
        setScope(&op, ofFirstUser.lookup(&op));
      for (Value operand : op.getOperands())
        if (Operation *source = operand.getDefiningOp())
          ofFirstUser[source] = scopeOf(&op);
    }
  }

  const WeightReads &model;
  const Paths paths;
  const ModuleTree modules;
};

struct InferScopes : ModelPass<impl::InferScopesPassBase<InferScopes>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    eraseDeadOps(model);
    const WeightReads reads(model);
    for (auto name : {nameByStacks, nameByWeights, nameByStructure})
      if (const Naming naming(reads, name(reads)); naming.showsLayers()) {
        if (naming.improvesOnScopes())
          naming.apply(model);
        break;
      }
    return success();
  }
};

} // namespace
} // namespace kerf
