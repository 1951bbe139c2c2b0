// Afterwards the arguments of `@main` say what they are, and later passes may move them.
//
//   %arg1: tensor<8xf32> loc("v['fc'][0]")   =>   %arg1: tensor<8xf32> {kerf.param = "v.fc.0"}

#include "ForeignPasses.h"
#include "Functions.h"
#include "ModelPass.h"

#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Layout/LayoutMap.h"
#include "kerf/Support/Formatting.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSet.h"

#include <re2/re2.h>

namespace kerf {
#define GEN_PASS_DEF_NAMETENSORSPASS
#include "kerf/Passes/ForeignPasses.h.inc"

/// "a.b.0.c" for the path of a leaf in a Python tree, such as `a['b'][0].c`.
static std::string dotted(StringRef path) {
  std::string name;
  while (!path.empty()) {
    if (!path.consume_front("[")) {
      const size_t end = std::min(path.find('['), path.size());
      name += path.take_front(end);
      path = path.drop_front(end);
      continue;
    }
    // A quoted key may hold brackets. A node with no keys of its own numbers its children.
    const StringRef closing = path.consume_front("'")              ? "']"
                              : path.consume_front("\"")           ? "\"]"
                              : path.consume_front("<flat index ") ? ">]"
                                                                   : "]";
    auto [key, rest] = path.split(closing);
    name += (name.empty() ? "" : ".") + key.str();
    path = rest;
  }
  return name;
}

static bool hasRole(NamedTensor tensor) {
  return llvm::any_of(ArrayRef<StringRef>{attr::param, attr::input, attr::output, attr::state,
                                          attr::setting, attr::gradient},
                      [&](StringRef role) { return tensor.get(role); });
}

/// Whether some later pass may add or remove a tensor, which would renumber those after it.
static bool mayRenumber(func::FuncOp model) {
  return llvm::any_of(NamedTensor::all(model), std::mem_fn(&NamedTensor::isParameter)) ||
         llvm::any_of(model.front(), [](Operation &op) {
           return isa<func::CallOp>(op) || llvm::is_contained({"stablehlo", "chlo", "sdy"},
                                                              op.getName().getDialectNamespace());
         });
}

/// The @main of an export with open sizes only hands its arguments to a function that names them.
static NameLoc nameOf(Value argument) {
  if (isa<NameLoc>(argument.getLoc()))
    return cast<NameLoc>(argument.getLoc());
  for (OpOperand &use : argument.getUses())
    if (auto call = dyn_cast<func::CallOp>(use.getOwner());
        call && call.getCallee() == "_wrapped_jax_export_main")
      if (auto callee =
              SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
          callee && !callee.isExternal())
        return dyn_cast<NameLoc>(callee.getArgument(use.getOperandNumber()).getLoc());
  return nullptr;
}

/// JAX returns a dictionary's entries in the order of their keys.
static Status checkLogitsComeFirst(func::FuncOp model) {
  auto pathOf = [&](unsigned index) {
    auto path = model.getResultAttrOfType<StringAttr>(index, "jax.result_info");
    return path ? path.getValue() : "";
  };
  const auto results = llvm::seq(model.getNumResults());
  const auto logits = llvm::find_if(results, [&](unsigned index) {
    return StringRef(dotted(pathOf(index))).ends_with(".logits");
  });
  if (logits == results.end() || *logits == 0)
    return {};
  return Error{"the loss is that of the first output, which is " + pathOf(0).str() + " and not " +
                   pathOf(*logits).str(),
               "return the logits alone, or first in a tuple"};
}

static Status nameTensors(func::FuncOp model, bool numbersTheRest) {
  const std::vector<NamedTensor> tensors = NamedTensor::all(model);
  llvm::StringSet<> taken;
  llvm::StringMap<NameLoc> paths;
  for (NamedTensor tensor : tensors)
    if (!tensor.isOutput())
      taken.insert(tensor.name());
  SignatureEditor editor(model);
  for (NamedTensor tensor : tensors) {
    if (hasRole(tensor))
      continue;
    std::string name;
    if (const NameLoc located = tensor.isOutput() ? nullptr : nameOf(tensor.value())) {
      name = dotted(located.getName());
      if (const NameLoc other = paths.try_emplace(name, located).first->second;
          other.getName() != located.getName())
        return Error{"the arguments " + other.getName().str() + " and " + located.getName().str() +
                         " would both be named " + quote(name),
                     "rename one of the keys"};
    }
    if (name.empty() || !taken.insert(name).second) {
      if (!numbersTheRest)
        continue;
      name = tensor.name();
    }
    editor.set(tensor.position(), tensor.isOutput() ? attr::output : attr::input,
               StringAttr::get(model.getContext(), name));
  }
  return {};
}

static Status markWeights(func::FuncOp model, const std::string &pattern) {
  const std::string subject = "--parameters " + quote(pattern);
  const RE2 compiled(pattern, RE2::Quiet);
  if (!compiled.ok())
    return Error{subject + " is not a valid pattern: " + compiled.error(),
                 "patterns are in RE2's syntax, so any text is '.*'"};
  std::vector<std::string> others;
  bool matches = false;
  SignatureEditor editor(model);
  for (NamedTensor tensor : NamedTensor::all(model)) {
    if (!tensor.isInput() && !tensor.isParameter())
      continue;
    const std::string name = tensor.name();
    if (!RE2::FullMatch(name, compiled)) {
      others.push_back(name);
      continue;
    }
    matches = true;
    if (tensor.isParameter())
      continue;
    editor.set(tensor.position(), attr::input, nullptr);
    editor.set(tensor.position(), attr::param, StringAttr::get(model.getContext(), name));
    if (!isa<FloatType>(getElementTypeOrSelf(tensor.value())))
      editor.set(tensor.position(), attr::buffer, UnitAttr::get(model.getContext()));
  }
  if (matches)
    return {};
  const bool areNumbered = !others.empty() && llvm::all_of(others, [](StringRef name) {
    return name.starts_with("input_") && llvm::isDigit(name.back());
  });
  return Error{subject + " matches no argument",
               areNumbered ? "the arguments are " + quoteAll(others) +
                                 "; JAX prints their names with as_text(debug_info=True)"
                           : suggestPattern(pattern, others)};
}

namespace {

struct NameTensors : impl::NameTensorsPassBase<NameTensors> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp model = foreign::findMain(getOperation());
    if (!model)
      return;
    noteRefusal(getOperation(), checkLogitsComeFirst(model));
    Status status = nameTensors(model, !parameters.empty() || mayRenumber(model));
    if (status.ok() && !parameters.empty())
      status = markWeights(model, parameters);
    if (!status.ok()) {
      (void)emitError(UnknownLoc::get(&getContext()), status.error());
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace kerf
