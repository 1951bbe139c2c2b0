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
    for (auto name : {nameByWeights, nameByStructure})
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
