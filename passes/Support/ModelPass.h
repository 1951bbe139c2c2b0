// What kerf's passes have in common.

#ifndef KERF_PASSES_SUPPORT_MODELPASS_H
#define KERF_PASSES_SUPPORT_MODELPASS_H

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Passes/Passes.h"

namespace kerf {

/// Whether a pass takes whole tensors, one rank's shards, or either. `Cut` is `Local`, but a
/// pipeline must have been cut into its ranks' functions.
enum class IrForm { Global, Local, Any, Cut };

/// The model's functions, if they are in that `form`. Otherwise none, after an error. With one rank
/// and no `dist` ops, a function is in every form. A module of an older version is upgraded first.
SmallVector<func::FuncOp> getModelAt(ModuleOp module, IrForm form, StringRef pass);

/// An analysis that says only that the last pass held a `ScopeInheritance`. Any other pass drops
/// it.
struct SettledScopes {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SettledScopes)
  explicit SettledScopes(Operation *) {}
};

/// A pass over `@main`, or over each rank's function. `Base` is the class that TableGen generates.
template <typename Base, IrForm Form = IrForm::Global>
struct ModelPass : Base {
  using Base::Base;

  virtual LogicalResult runOnModel(func::FuncOp model) = 0;

  void runOnOperation() final {
    const ScopeInheritance scopes(this->getOperation(),
                                  this->template getCachedAnalysis<SettledScopes>().has_value());
    this->template getAnalysis<SettledScopes>();
    this->template markAnalysesPreserved<SettledScopes>();
    auto functions = getModelAt(this->getOperation(), Form, this->getArgument());
    if (functions.empty() ||
        llvm::any_of(functions, [&](func::FuncOp model) { return failed(runOnModel(model)); }))
      this->signalPassFailure();
  }
};

/// Collects changes to the attributes of a function's arguments and results, and makes them at
/// once. Setting them one by one takes quadratic time.
class SignatureEditor {
public:
  explicit SignatureEditor(func::FuncOp model);
  SignatureEditor(const SignatureEditor &) = delete;
  ~SignatureEditor();

  /// `tensor` counts the arguments and then the results. A null `value` removes the attribute.
  void set(unsigned tensor, StringRef attribute, Attribute value);

private:
  func::FuncOp model;
  SmallVector<NamedAttrList> attributes;
};

} // namespace kerf

#endif // KERF_PASSES_SUPPORT_MODELPASS_H
