#include "kerf/Backend/Compile.h"
#include "kerf/Dialect/Upgrade.h"

#include "kerf/Dialect/Diagnostics.h"
#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Support/Formatting.h"

#include "kerf/Formats/Checkpoint/CheckpointLayout.h"
#include "mlir/IR/Verifier.h"

namespace kerf {

/// The diagnostic after its place in the model.
static Error toPlacedError(Diagnostic &diagnostic) {
  std::string place;
  const Location location = diagnostic.getLocation();
  if (auto line = location->findInstanceOf<FileLineColLoc>();
      line && !location->findInstanceOf<NameLoc>())
    place = line.getFilename().str() + ":" + std::to_string(line.getLine()) + ": ";
  if (StringRef label = scopeLabelAt(location); !label.empty())
    place += "in " + quote(label) + ": ";
  Error error = toError(diagnostic);
  error.message.insert(0, place);
  return error;
}

Status CompileContext::run(function_ref<void(OpPassManager &)> add) const {
  MLIRContext *context = module->getContext();
  std::optional<Error> firstError;
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error) {
      if (warn)
        warn(toPlacedError(diagnostic));
    } else if (!firstError) {
      firstError = toPlacedError(diagnostic);
    }
  });

  // For a backend's own passes, which may come first or last.
  const ScopeInheritance scopes(module);
  PassManager passes(context);
  // Once a stage is enough: verifying costs as much as a pass does.
  passes.enableVerifier(false);
  add(passes);
  if (succeeded(runNested ? runNested(passes) : passes.run(module)) &&
      (!verifies || succeeded(verify(module))))
    return {};
  return firstError.value_or(Error{"a pass failed, and did not say why"});
}

Status Compiler::findBackend() {
  if (backend)
    return {};
  upgradeModule(context.module);
  // The backend must see the mesh, also if it comes with the model.
  const bool usesOwnMesh = context.options.mesh.numAxes() == 0;
  if (usesOwnMesh)
    for (const auto &[name, size] : LayoutTable(context.module).rankAxes())
      KERF_TRY(context.options.mesh.addAxis(name, size));
  KERF_LET(options, resolveOptions(context.options));
  if (const std::string own = context.options.mesh.str();
      usesOwnMesh && !own.empty() && options.mesh.str() != own)
    return Error{"the module is annotated for the mesh " + own + ", but the backend " +
                     quote(options.backend) + " needs " + options.mesh.str(),
                 "write the module's 'dist.mesh' so, or use another backend"};
  context.options = std::move(options);
  backend = *BackendRegistry::global().find(context.options.backend);
  return {};
}

Status Compiler::run(CompileStage stage) {
  KERF_TRY(findBackend());
  return context.run(
      [&](OpPassManager &passes) { backend->buildPipeline(stage, passes, context.options); });
}

Status Compiler::prepare() {
  KERF_TRY(findBackend());
  KERF_TRY(backend->preProcess(context));
  if (const std::string layout = backend->checkpointLayout();
      context.options.train && layout != rt::ownLayoutName) {
    if (!rt::findCheckpointLayout(layout).ok())
      return Error{"the backend " + quote(backend->name()) +
                       " saves in the unknown checkpoint layout " + quote(layout),
                   "return that layout from the backend's ownCheckpointLayout"};
    context.module->setAttr(attr::checkpointLayout,
                            StringAttr::get(context.module.getContext(), layout));
  }
  return run(CompileStage::Prepare);
}

Status Compiler::reshard() { return run(CompileStage::Reshard); }

Status Compiler::localize() { return run(CompileStage::Localize); }

Status Compiler::lower() {
  KERF_TRY(run(CompileStage::Lower));
  return backend->postProcess(context);
}

Status Compiler::compile() {
  KERF_TRY(prepare());
  KERF_TRY(reshard());
  KERF_TRY(localize());
  return lower();
}

} // namespace kerf
