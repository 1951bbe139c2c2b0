#include "kerf/Embed/LengthCheck.h"

#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/TensorBuilder.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Support/Formatting.h"

#include "mlir/Pass/PassManager.h"

#include <cmath>

namespace kerf::embed {

/// Those that are left once the masks have been recognised, each with its first module.
static std::map<double, std::string> constantsOf(ModuleOp model, const CompileOptions &options) {
  OwningOpRef<ModuleOp> module = model.clone();
  PassManager passes(model.getContext());
  buildPreProcessPipeline(passes, options);
  std::map<double, std::string> constants;
  if (succeeded(passes.run(*module)))
    module->walk([&](SplatOp splat) {
      if (const std::optional<double> value = splatValue(splat); value && !std::isnan(*value))
        constants.try_emplace(*value, scopeOf(splat).label());
    });
  return constants;
}

Status checkIgnoresLength(ModuleOp module, const std::string &path, ImportOptions import,
                          const CompileOptions &options) {
  // kerf's own architectures refuse such lengths as they are built.
  auto model = module.lookupSymbol<func::FuncOp>("main");
  if (!model || path.empty() || module->hasAttr(attr::conventions))
    return {};
  const std::vector<NamedTensor> tensors = NamedTensor::all(model);
  const auto tokens = llvm::find_if(tensors, [](NamedTensor tensor) {
    return tensor.isInput() && tensor.view().getShape().size() == 2;
  });
  if (tokens == tensors.end())
    return {};
  // The real compilation reports whatever else is wrong.
  const ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) {});
  import.inputShapes.clear();
  import.batchSize = tokens->view().getShape()[0];
  for (const int64_t step : {1, -1}) {
    import.seqLen = tokens->view().getShape()[1] + step;
    Result<OwningOpRef<ModuleOp>> other = importModel(path, *module.getContext(), import);
    if (!other.ok())
      continue;
    const std::map<double, std::string> theirs = constantsOf(**other, options);
    for (const auto &[value, place] : constantsOf(module, options))
      if (!theirs.empty() && !theirs.contains(value))
        return Error{
            "the model cannot decode: " + (place.empty() ? "it" : quote(place)) +
                " computes with the length of the sequence",
            "each new token would change the earlier ones' keys; 'kerf run' takes any model"};
    break;
  }
  return {};
}

} // namespace kerf::embed
