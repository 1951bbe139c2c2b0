// Which part of the model, or of the training step, an op belongs to.
//
//   %h = kerf.einsum "bd,fd->bf" %x, %w {kerf.scope = "layers.0.mlp.up"} : ...
//   %l = kerf.elementwise div %sum, %count {kerf.scope = #kerf.phase<loss>} : ...
//
// FSDP's units, recomputation, pipeline stages and the reports all follow scopes. Only the
// attribute counts, so IR means the same with or without its debug locations.
//
// A pass does nothing to keep scopes. It builds a new op at the location of the op that it stands
// for, as MLIR's passes do, and the new op inherits that op's scope: see `ScopeInheritance`.

#ifndef KERF_DIALECT_SCOPE_H
#define KERF_DIALECT_SCOPE_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// A module of the model, or a phase that kerf adds around the model.
class OpScope {
public:
  /// The root module.
  OpScope() = default;
  OpScope(MLIRContext *context, StringRef path);
  OpScope(MLIRContext *context, StepPhase phase);
  /// From the value of `kerf.scope`, which is null for the root module.
  explicit OpScope(Attribute value) : value(value) {}

  StepPhase phase() const;
  /// Empty for the root module, and outside the model.
  StringRef path() const;
  /// What messages and reports show: the path, or a phase as in "(loss)". Decide nothing by it.
  StringRef label() const;

  bool isRoot() const { return !value; }
  /// Whether this is `module` or lies within it.
  bool isInside(StringRef module) const;

  Attribute attribute() const { return value; }
  bool operator==(const OpScope &) const = default;

private:
  Attribute value;
};

/// A null op, such as the one that defines an argument, is in the root module.
OpScope scopeOf(Operation *op);
void setScope(Operation *op, OpScope scope);

/// A location for new ops that stand for no other. They inherit this scope.
Location locationIn(MLIRContext *context, StringRef path);
Location locationIn(MLIRContext *context, StepPhase phase);

/// The label of the scope that a diagnostic at `location` is about, or "".
StringRef scopeLabelAt(Location location);

/// Gives `kerf.scope` to each op that lacks it: the scope that the op inherits, or else the name in
/// its location, as foreign and hand-written IR have it. No name is read twice.
void recordScopes(ModuleOp module);

/// While this lives, an op that is built at another's location is in the other's scope, and at the
/// end it gets the attribute. Each of kerf's passes holds one. Its start also records the scopes of
/// the ops that a foreign pass has built since the last.
///
/// For this each op's location is tagged with its scope, from the attribute. The tag exists only in
/// memory, and the location prints as it did before.
class ScopeInheritance {
public:
  /// `followsAnother` spares a walk, if nothing has changed the module since the last one ended.
  explicit ScopeInheritance(ModuleOp module, bool followsAnother = false);
  ScopeInheritance(const ScopeInheritance &) = delete;
  ~ScopeInheritance();

private:
  ModuleOp module;
};

} // namespace kerf

#endif // KERF_DIALECT_SCOPE_H
