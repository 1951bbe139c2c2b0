// A search from end to end: what is asked, what the model allows, and why nothing fits.

#include "kerf/Plan/Search.h"

#include "Search/FindBest.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Exec.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Support/Formatting.h"

#include <cmath>

namespace kerf {

static std::string describeLimit(const SearchRequest &request, int64_t limit) {
  return formatBytes(limit) + (limit == request.maxMemory
                                   ? " that --max-memory allows"
                                   : " of a device of " + quote(request.cluster.name));
}

static std::string noPlanFits(const SearchRequest &request) {
  return "no plan fits the memory of " + std::to_string(request.devices) +
         (request.devices == 1 ? " device: " : " devices: ");
}

static double residentBytes(ModuleOp module) {
  using enum exec::BufferRole;
  double bytes = 0;
  module.walk([&](exec::BufferOp buffer) {
    if (llvm::is_contained({Parameter, Gradient, State}, buffer.getRole()))
      bytes += buffer.getBytes();
  });
  return bytes;
}

/// Under any plan, the ranks together hold the weights and the state that one device would.
static Status checkResidentsFit(const PortableModel &model, const Predictor *predictor,
                                const SearchRequest &request, int64_t limit) {
  CompileOptions alone = request.options;
  alone.mesh = {};
  alone.recompute = Recompute::None;
  if (predictor)
    if (const Result<double> bytes = predictor->predictFigure(alone, residentBytes);
        bytes.ok() && *bytes / request.devices <= limit)
      return {};
  // If this does not compile, the search finds out why.
  double all = 0;
  (void)model.compile(alone, request.cluster,
                      [&](ModuleOp program, const Report &) { all = residentBytes(program); });
  const double each = all / request.devices;
  if (each <= limit)
    return {};
  return Error{
      noPlanFits(request) +
          (request.options.train ? "the weights, their gradients and the optimizer's state"
                                 : "the weights") +
          " alone need " + formatBytes(each) + " on each, which is " + formatBytes(each - limit) +
          " more than the " + describeLimit(request, limit),
      "those alone take " +
          std::to_string(static_cast<int64_t>(std::ceil(all / std::max<int64_t>(limit, 1)))) +
          " such devices, and the activations take more"};
}

/// No mesh matters to these passes. After them, a model looks the same wherever it came from.
static Result<OwningOpRef<ModuleOp>> preProcess(ModuleOp imported, const CompileOptions &options) {
  OwningOpRef<ModuleOp> module = imported.clone();
  const CompileContext context{*module, options};
  KERF_TRY(context.run([&](OpPassManager &passes) { buildPreProcessPipeline(passes, options); }));
  return module;
}

Result<std::vector<CompileOptions>> listPlans(ModuleOp model, const SearchRequest &request) {
  KERF_TRY(checkRequest(request));
  KERF_LET(tidy, preProcess(model, request.options));
  KERF_LET(candidates, listCandidates(getModel(*tidy), request));
  std::vector<CompileOptions> plans;
  plans.reserve(candidates.size());
  for (Candidate &candidate : candidates)
    plans.push_back(std::move(candidate.options));
  return plans;
}

Result<Report> searchPlans(ModuleOp model, const SearchRequest &request,
                           const Compiler::WarningHandler &warn) {
  KERF_TRY(checkRequest(request));
  if (model->hasAttr(attr::mesh))
    return Error{"the model is annotated for one mesh, but --auto tries many",
                 "remove the module's dist attributes, or leave --auto out"};
  const int64_t limit =
      std::min(request.cluster.usableBytes(), request.maxMemory.value_or(INT64_MAX));
  KERF_LET(tidy, preProcess(model, request.options));
  const PortableModel whole(model);
  const Layers layers(getModel(*tidy));
  const std::unique_ptr<Predictor> predictor = layers.count() < Predictor::leastLayers
                                                   ? nullptr
                                                   : std::make_unique<Predictor>(layers, request);
  KERF_TRY(checkResidentsFit(whole, predictor.get(), request, limit));
  KERF_LET(candidates, listCandidates(getModel(*tidy), request));

  SearchOutcome search = findBest(candidates, whole, predictor.get(), request, limit);
  const std::optional<Finalist> &leanest = search.leanest;
  if (leanest && !search.winner && leanest->memoryBytes <= limit)
    return Error{"no plan that fits keeps to --max-bytes-sent: the nearest that was found, " +
                     formatFlags(leanest->options) + ", sends " + formatBytes(leanest->bytesSent),
                 "raise the limit, or use a smaller batch"};
  if (leanest && !search.winner)
    return Error{noPlanFits(request) + "the leanest that was found, " +
                     formatFlags(leanest->options) + ", needs " +
                     formatBytes(leanest->memoryBytes) + ", which is " +
                     formatBytes(leanest->memoryBytes - limit) + " more than the " +
                     describeLimit(request, limit),
                 "use more devices, or a smaller batch or sequence; 'kerf plan' with those options "
                 "shows what takes the memory"};
  if (!search.winner)
    return *search.firstError;
  if (warn)
    llvm::for_each(search.winner->warnings, warn);
  search.winner->report.search = std::move(search.summary);
  return std::move(search.winner->report);
}

} // namespace kerf
