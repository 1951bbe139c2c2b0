#include "kerf/Dialect/Scope.h"

#include "kerf/Dialect/Exec.h"

namespace kerf {

static StringRef labelOf(StepPhase phase) {
  switch (phase) {
  case StepPhase::Model:
    return "";
  case StepPhase::Loss:
    return "(loss)";
  case StepPhase::Optimizer:
    return "(optimizer)";
  case StepPhase::Statistics:
    return "(statistics)";
  }
  llvm_unreachable("the switch has every phase");
}

OpScope::OpScope(MLIRContext *context, StringRef path)
    : value(path.empty() ? nullptr : StringAttr::get(context, path)) {}

OpScope::OpScope(MLIRContext *context, StepPhase phase)
    : value(phase == StepPhase::Model ? nullptr : StepPhaseAttr::get(context, phase)) {}

StepPhase OpScope::phase() const {
  auto phase = dyn_cast_if_present<StepPhaseAttr>(value);
  return phase ? phase.getValue() : StepPhase::Model;
}

StringRef OpScope::path() const {
  auto path = dyn_cast_if_present<StringAttr>(value);
  return path ? path.getValue() : "";
}

StringRef OpScope::label() const { return phase() == StepPhase::Model ? path() : labelOf(phase()); }

bool OpScope::isInside(StringRef module) const {
  StringRef rest = path();
  return rest.consume_front(module) && (rest.empty() || rest.front() == '.');
}

/// The first location of this kind in `location`. The usual cases are spared the slow walk.
template <typename Kind>
static Kind findIn(Location location) {
  if (auto found = dyn_cast<Kind>(location))
    return found;
  return isa<UnknownLoc, FileLineColRange>(location) ? nullptr : location->findInstanceOf<Kind>();
}

static bool isTag(OpaqueLoc location) {
  return location && location.getUnderlyingTypeID() == TypeID::get<KerfDialect>();
}

/// The scope that `location` is tagged with, if it is.
static std::optional<OpScope> tagOf(Location location) {
  auto tag = findIn<OpaqueLoc>(location);
  if (!isTag(tag))
    return std::nullopt;
  return OpScope(
      Attribute::getFromOpaquePointer(llvm::bit_cast<void *>(tag.getUnderlyingLocation())));
}

static Location withTag(Location location, OpScope scope) {
  if (auto tag = dyn_cast<OpaqueLoc>(location); isTag(tag))
    location = tag.getFallbackLocation();
  // This gives the diagnostics of MLIR's own tools something to show.
  if (isa<UnknownLoc>(location) && !scope.isRoot())
    location = NameLoc::get(StringAttr::get(location.getContext(), scope.label()));
  return OpaqueLoc::get(llvm::bit_cast<uintptr_t>(scope.attribute().getAsOpaquePointer()),
                        TypeID::get<KerfDialect>(), location);
}

/// The scope that `location` stands for, in IR that kerf has not seen yet. IR of version 1 names a
/// phase by its label.
static OpScope readScope(Location location) {
  if (std::optional<OpScope> tagged = tagOf(location))
    return *tagged;
  auto name = findIn<NameLoc>(location);
  if (!name)
    return {};
  MLIRContext *context = location.getContext();
  for (StepPhase phase : {StepPhase::Loss, StepPhase::Optimizer, StepPhase::Statistics})
    if (name.getName() == labelOf(phase))
      return {context, phase};
  return {context, name.getName().getValue()};
}

OpScope scopeOf(Operation *op) {
  if (!op)
    return {};
  if (Attribute value = op->getDiscardableAttr(attr::scope))
    return OpScope(value);
  // The running pass may have built it.
  return tagOf(op->getLoc()).value_or(OpScope());
}

/// Also keeps a name in the location of a root op from being read as its scope later.
static void tagLocation(Operation *op, OpScope scope) {
  const Location location = op->getLoc();
  if (scope.isRoot() ? !readScope(location).isRoot() : tagOf(location) != scope)
    op->setLoc(withTag(location, scope));
}

void setScope(Operation *op, OpScope scope) {
  if (scope.isRoot())
    op->removeDiscardableAttr(attr::scope);
  else
    op->setDiscardableAttr(attr::scope, scope.attribute());
  tagLocation(op, scope);
}

static Location locationIn(MLIRContext *context, OpScope scope) {
  const Location nowhere = UnknownLoc::get(context);
  return scope.isRoot() ? nowhere : withTag(nowhere, scope);
}

Location locationIn(MLIRContext *context, StringRef path) {
  return locationIn(context, OpScope(context, path));
}

Location locationIn(MLIRContext *context, StepPhase phase) {
  return locationIn(context, OpScope(context, phase));
}

StringRef scopeLabelAt(Location location) { return readScope(location).label(); }

/// Visits the ops that have scopes. Scalar code, in a kernel or a linalg op, has none.
template <typename Visit>
static void forEachScopedOp(Operation *parent, const Visit &visit) {
  if (!isa<func::FuncOp, exec::ProgramOp, exec::TaskOp>(parent))
    return;
  for (Block &block : parent->getRegion(0))
    for (Operation &op : block) {
      visit(&op);
      if (op.getNumRegions() > 0)
        forEachScopedOp(&op, visit);
    }
}

static void record(Operation *op, OpScope scope) {
  if (scope.isRoot() || isa<func::ReturnOp>(op))
    tagLocation(op, {});
  else
    setScope(op, scope);
}

/// Makes each op's attribute and tag agree. `scopeAt` gives the scope of an op with no attribute.
static void settleScopes(ModuleOp module, function_ref<OpScope(Location)> scopeAt) {
  const auto name = StringAttr::get(module.getContext(), attr::scope);
  // This runs for every pass, and most ops are like the one before.
  std::pair<Attribute, Attribute> settled;
  for (Operation &function : module.getOps())
    forEachScopedOp(&function, [&](Operation *op) {
      const Attribute value = op->getDiscardableAttr(name);
      if (!value)
        return record(op, scopeAt(op->getLoc()));
      if (settled.first != value || settled.second != LocationAttr(op->getLoc()))
        tagLocation(op, OpScope(value));
      settled = {value, LocationAttr(op->getLoc())};
    });
}

void recordScopes(ModuleOp module) {
  // A program in the exec dialect may be all that the context has parsed.
  module.getContext()->getOrLoadDialect<KerfDialect>();
  settleScopes(module, readScope);
}

ScopeInheritance::ScopeInheritance(ModuleOp module, bool followsAnother) : module(module) {
  if (!followsAnother)
    recordScopes(module);
}

ScopeInheritance::~ScopeInheritance() {
  // A name that a new op has from an argument's location is no scope, so none is read here.
  settleScopes(module, [](Location location) { return tagOf(location).value_or(OpScope()); });
}

} // namespace kerf
