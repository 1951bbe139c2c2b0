// Afterwards the arguments of `@main` say what they are, and later passes may move them.
//
//   %arg1: tensor<8xf32> loc("v['fc'][0]")   =>   %arg1: tensor<8xf32> {kerf.param = "v.fc.0"}

#include "ForeignPasses.h"
#include "Functions.h"
#include "ModelPass.h"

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

static void nameTensors(func::FuncOp model, bool numbersTheRest) {
  const std::vector<NamedTensor> tensors = NamedTensor::all(model);
  llvm::StringSet<> taken;
  for (NamedTensor tensor : tensors)
    if (!tensor.isOutput())
      taken.insert(tensor.name());
  SignatureEditor editor(model);
  for (NamedTensor tensor : tensors) {
    if (hasRole(tensor))
      continue;
    std::string name;
    if (auto located = dyn_cast<NameLoc>(tensor.value().getLoc()); located && !tensor.isOutput())
      name = dotted(located.getName());
    if (name.empty() || !taken.insert(name).second) {
      if (!numbersTheRest)
        continue;
      name = tensor.name();
    }
    editor.set(tensor.position(), tensor.isOutput() ? attr::output : attr::input,
               StringAttr::get(model.getContext(), name));
  }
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
    nameTensors(model, !parameters.empty() || mayRenumber(model));
    if (Status status = parameters.empty() ? Status() : markWeights(model, parameters);
        !status.ok()) {
      (void)emitError(UnknownLoc::get(&getContext()), status.error());
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace kerf
