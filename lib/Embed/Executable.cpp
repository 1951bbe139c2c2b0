#include "kerf/Embed/Executable.h"

#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Embed/LengthCheck.h"
#include "kerf/Embed/Recipe.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Plan/Entries.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Target/CPU.h"

#include <re2/re2.h>

#include <filesystem>

namespace kerf::embed {

Result<Target> findTarget(const std::string &name) {
  for (const auto &[own, target] :
       {std::pair("cpu", Target::Cpu), {"cuda", Target::Cuda}, {"emulated", Target::Emulated}})
    if (name == own)
      return target;
  return Error{"unknown target " + quote(name), "the targets are 'cpu', 'cuda' and 'emulated'"};
}

std::unique_ptr<MLIRContext> makeContext(const std::function<void(const Error &)> &warn) {
  DialectRegistry registry;
  registerDialects(registry);
  auto context = std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  context->getDiagEngine().registerHandler([warn](Diagnostic &diagnostic) {
    if (warn && diagnostic.getSeverity() == DiagnosticSeverity::Warning)
      warn({diagnostic.str()});
  });
  return context;
}

/// The command settles such a tie from the run's weights, which are not known here.
static Status checkTiesAreKnown(ModuleOp module, const CompileOptions &options) {
  if (!findTrainingNote(module, note::tiesUnknown))
    return {};
  const RE2 frozen(options.freeze, RE2::Quiet);
  for (NamedTensor tensor : NamedTensor::all(module.lookupSymbol<func::FuncOp>("main")))
    if (tensor.isParameter() && tensor.isWeight() && tensor.value().use_empty() &&
        !RE2::FullMatch(tensor.name(), frozen))
      return Error{"the model never reads " + quote(tensor.name()) +
                       ", and has no data, so it does not record whether that is tied to a weight",
                   "export the model with its weights; if it is not tied, name it in --freeze"};
  return {};
}

Status planProgram(OwningOpRef<ModuleOp> &module, CompileOptions &options, const Origin &origin,
                   Report &report, const PlanHooks &hooks) {
  if (options.train) {
    KERF_TRY(checkTiesAreKnown(*module, options));
    recordRecipe(*module, options, origin.import, identityOf(*module, origin.path, origin.import));
  }
  if (options.decode)
    KERF_TRY(checkIgnoresLength(*module, origin.path, origin.import, options));
  const OwningOpRef<ModuleOp> original =
      options.train || options.decode ? module->clone() : nullptr;
  KERF_TRY(planModel(module, options, report, hooks));
  return addUsualEntries(*module, report, *original, options, [&](const Error &why) {
    if (hooks.warn)
      hooks.warn(why);
  });
}

Result<Executable> Executable::build(ModuleOp module, Target target, const KerfPlacement &placement,
                                     const std::string &modelPath) {
  Executable executable;
  if (target == Target::Cpu) {
    KERF_LET(compiled, compileForCpu(module));
    executable.code = rt::CpuCode{std::make_shared<rt::Program>(std::move(compiled.program)),
                                  std::move(compiled.kernels), std::move(compiled.code)};
  } else {
    KERF_LET(library, CudaLibrary::load(module, target == Target::Emulated,
                                        /*isOneRank=*/placement.nccl || placement.broadcast));
    executable.code = library;
  }
  // As the command has them.
  const auto own = module->getAttrOfType<StringAttr>(attr::weights);
  for (const auto &[key, path] : {std::pair("weights", own ? own.str() : ""),
                                  {"model", own ? own.str() : modelPath},
                                  {"model_config", configOf(modelPath)}})
    if (std::error_code ignored; !path.empty())
      executable.options.emplace_back(key, std::filesystem::absolute(path, ignored));
  return executable;
}

Result<rt::InstanceHandle> Executable::create(const KerfPlacement &placement) const {
  const auto *library = std::get_if<CudaLibrary>(&code);
  KERF_LET(instance, library ? library->create(placement)
                             : rt::createOnCpu(*std::get_if<rt::CpuCode>(&code), placement));
  for (const auto &[key, value] : options)
    KERF_TRY(rt::statusOf(kerfInstanceSet(instance.get(), key, value.c_str())));
  return std::move(instance);
}

} // namespace kerf::embed
