// Afterwards no location holds a name of JAX's. The modules in such a name are the op's scope, and
// the location is the line of Python that made the op, if it had one.
//
//   loc("jit(f)/jvp(Net)/while/body/Block_1/add"(...))   =>   {kerf.scope = "Net.Block_1"}
//
// JAX names an op of a called function from the call on, as kerf-flatten reads scopes.

#include "ForeignPasses.h"

#include "kerf/Dialect/Scope.h"

namespace kerf {
#define GEN_PASS_DEF_READSCOPESPASS
#include "kerf/Passes/ForeignPasses.h.inc"

/// The outermost name, but for the op's own kind, which is written as "add:".
static StringRef nameAt(Location location) {
  for (;;) {
    if (auto tag = dyn_cast<OpaqueLoc>(location)) {
      location = tag.getFallbackLocation();
    } else if (auto call = dyn_cast<CallSiteLoc>(location)) {
      location = call.getCaller();
    } else if (auto fused = dyn_cast<FusedLoc>(location); fused && !fused.getLocations().empty()) {
      location = fused.getLocations().front();
    } else if (auto named = dyn_cast<NameLoc>(location)) {
      if (!named.getName().getValue().ends_with(":"))
        return named.getName();
      location = named.getChildLoc();
    } else {
      return "";
    }
  }
}

/// The start of the innermost frame of a traceback.
static Location lineAt(Location location) {
  auto range = location->findInstanceOf<FileLineColRange>();
  if (!range)
    return UnknownLoc::get(location.getContext());
  return FileLineColLoc::get(range.getFilename(), range.getStartLine(), range.getStartColumn());
}

static bool isCompiledFunction(StringRef part) {
  return llvm::is_contained({"jit", "pjit", "pmap", "xla_pmap"}, part.split('(').first) &&
         part.ends_with(")");
}

/// Whether JAX added this part itself, for control flow, a transformation or an einsum.
static bool isMachinery(StringRef part) {
  return part.empty() || part.contains("->") || part.contains(',') ||
         (part.starts_with("branch_") && part.ends_with("_fun")) ||
         llvm::is_contained({"while", "body", "body_pred", "cond", "scan", "checkpoint", "remat",
                             "rematted_computation", "closed_call", "shard_map", "custom_jvp_call",
                             "custom_vjp_call"},
                            part);
}

/// Adds the modules that `stack` names. A transformation wraps some, as in "transpose(jvp(Net))".
static void collectModules(StringRef stack, SmallVectorImpl<StringRef> &modules) {
  int64_t skippedBrackets = 0;
  for (StringRef rest = stack; !rest.empty();) {
    const size_t end = std::min(rest.find_first_of("/()"), rest.size());
    const StringRef part = rest.take_front(end);
    const char next = end < rest.size() ? rest[end] : '/';
    rest = rest.substr(end + 1);
    if (skippedBrackets > 0)
      skippedBrackets += int(next == '(') - int(next == ')');
    else if (next == '(')
      skippedBrackets = isCompiledFunction(part.str() + "()") ? 1 : 0;
    else if (!isMachinery(part))
      modules.push_back(part);
  }
}

/// The last part of a name is the primitive.
static std::string pathOf(StringRef name) {
  const size_t last = name.rfind('/');
  SmallVector<StringRef> modules;
  collectModules(name.take_front(last == StringRef::npos ? 0 : last), modules);
  return llvm::join(modules, ".");
}

namespace {

struct ReadScopes : impl::ReadScopesPassBase<ReadScopes> {
  void runOnOperation() override {
    const WalkResult search = getOperation().walk([](Operation *op) {
      return isCompiledFunction(nameAt(op->getLoc()).split('/').first) ? WalkResult::interrupt()
                                                                       : WalkResult::advance();
    });
    if (!search.wasInterrupted())
      return;
    DenseMap<Location, std::pair<LocationAttr, OpScope>> read;
    getOperation().walk([&](Operation *op) {
      auto [entry, isNew] = read.try_emplace(op->getLoc());
      if (isNew)
        entry->second = {lineAt(op->getLoc()),
                         OpScope(&getContext(), pathOf(nameAt(op->getLoc())))};
      op->setLoc(entry->second.first);
      const bool hasScope =
          !isa<ModuleOp, func::FuncOp, func::ReturnOp>(op) && !isa<ModuleOp>(op->getParentOp());
      setScope(op, hasScope ? entry->second.second : OpScope());
    });
  }
};

} // namespace
} // namespace kerf
