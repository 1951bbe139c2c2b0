// Afterwards the function also returns what enters and what leaves each module that matches. As
// results, these values keep their identity through the passes that follow, and
// kerf-differentiate adds the gradients of the outputs. kerf-add-statistics removes them all.
//
// No mesh has changed the function yet, so every mesh watches the same values.

#include "ModelPass.h"
#include "ModulePattern.h"
#include "Signature.h"

#include "kerf/Dialect/Statistics.h"
#include "kerf/Layout/LayoutMap.h"
#include "kerf/Support/Formatting.h"

namespace kerf {
#define GEN_PASS_DEF_WATCHTENSORSPASS
#include "kerf/Passes/Passes.h.inc"

static bool isInside(Operation *op, StringRef module) {
  return op && !op->hasTrait<OpTrait::IsTerminator>() && scopeOf(op).isInside(module);
}

/// The values that depend on an input. A broadcast is shared by all that need it, so its path says
/// nothing.
static DenseSet<Value> findActivations(func::FuncOp model) {
  DenseSet<Value> found;
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isInput())
      found.insert(tensor.value());
  for (Operation &op : model.front())
    if (llvm::any_of(op.getOperands(), [&](Value operand) { return found.contains(operand); }))
      found.insert_range(op.getResults());
  for (BroadcastOp broadcast : model.getOps<BroadcastOp>())
    found.erase(broadcast);
  return found;
}

namespace {

struct WatchTensors : ModelPass<impl::WatchTensorsPassBase<WatchTensors>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    Builder builder(&getContext());
    ModulePattern pattern(modules);
    const std::string subject = "--stats-modules " + quote(modules);
    if (!pattern.compiled.ok())
      return emitError(builder.getUnknownLoc(),
                       Error{subject + " is not a valid pattern: " + pattern.compiled.error(),
                             "patterns are in RE2's syntax, so any text is '.*'"});

    const DenseSet<Value> activations = findActivations(model);
    SetVector<std::tuple<StringRef, StringRef, Value>> watched;
    for (Operation &op : model.front().without_terminator())
      for (StringRef module : pattern.around(scopeOf(&op).path())) {
        for (Value operand : op.getOperands())
          if (activations.contains(operand) && !isInside(operand.getDefiningOp(), module))
            watched.insert({module, "input", operand});
        for (Value result : op.getResults())
          if (activations.contains(result) &&
              !llvm::all_of(result.getUsers(),
                            [&](Operation *user) { return isInside(user, module); }))
            watched.insert({module, "output", result});
      }
    for (NamedTensor tensor : NamedTensor::all(model))
      for (const std::string &name :
           tensor.isWeight() ? tensor.names() : std::vector<std::string>())
        pattern.around(name);
    // A model without children is one module, whose path is empty.
    if (watched.empty() && RE2::FullMatch("", pattern.compiled)) {
      pattern.seen[""] = true;
      for (NamedTensor tensor : NamedTensor::all(model))
        if (tensor.isInput() || tensor.isOutput())
          watched.insert({"", tensor.isInput() ? "input" : "output", tensor.value()});
    }
    if (llvm::none_of(pattern.seen, [](const auto &entry) { return entry.second; })) {
      auto names = llvm::to_vector_of<std::string>(pattern.seen.keys());
      llvm::sort(names);
      return emitError(builder.getUnknownLoc(),
                       Error{subject + " matches no module", suggestPattern(modules, names)});
    }

    SignatureExtender signature(model);
    DenseMap<std::pair<StringRef, StringRef>, int64_t> counts;
    for (auto [module, role, value] : watched)
      signature.addResult(
          value,
          {{attr::watch, builder.getDictionaryAttr(
                             {{"module", builder.getStringAttr(module)},
                              {"role", builder.getStringAttr(role)},
                              {"index", builder.getI64IntegerAttr(counts[{module, role}]++)}})}});
    return success();
  }
};

} // namespace
} // namespace kerf
