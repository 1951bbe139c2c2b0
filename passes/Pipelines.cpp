#include "Foreign.h"
#include "Upstream.h"

#include "kerf/Dialect/Exec.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Passes/PipelineOptions.h"

namespace kerf {

static void addCleanUp(OpPassManager &passes) {
  passes.addPass(createSimplifyPass());
  passes.addPass(createCsePass());
}

void buildPreProcessPipeline(OpPassManager &passes, const CompileOptions &options) {
  addForeignConversion(passes, {options.entry, options.parameters});
  if (options.decode)
    passes.addPass(createAssumeUnpaddedPass());
  passes.addPass(createAttachConstraintsPass());
  addUpstreamPreProcessing(passes, options);
  if (!options.layoutMap.empty())
    passes.addPass(createPinActivationsPass({options.mesh.str(), options.layoutMap}));
  passes.addPass(createPinCastsPass({options.precision}));
  passes.addPass(options.train ? createNumberDropoutsPass() : createDropTrainingOpsPass());
  passes.addPass(createMarkTiesPass());
  passes.addPass(createSimplifyMasksPass());
  addCleanUp(passes);
  passes.addPass(createRaiseExpertsPass());
  // A fused weight shows once the reshapes around its slices are gone, and the parts' own factors
  // show only after it is split.
  passes.addPass(createFactorDimsPass());
  addCleanUp(passes);
  passes.addPass(createRaiseCrossEntropyPass());
  passes.addPass(createSplitFusedPass());
  passes.addPass(createFactorDimsPass());
  addCleanUp(passes);
  passes.addPass(createRaiseNormsPass());
  passes.addPass(createRaiseSoftmaxPass());
  passes.addPass(createRaiseAttentionPass({options.train}));
  passes.addPass(createSimplifyMasksPass());
  passes.addPass(createInferScopesPass());
  passes.addPass(createSetPrecisionPass({options.precision, options.train}));
  addCleanUp(passes);
  if (options.decode)
    passes.addPass(createAbsorbLatentsPass());
}

static void addDecoding(OpPassManager &passes, const CompileOptions &options) {
  const int64_t chunk =
      options.prefillChunk > 0 ? options.prefillChunk : CompileOptions::usualChunk;
  passes.addPass(createDeriveDecodingPass({options.prefills ? chunk : 1, chunk, options.prefills}));
  const double usual = options.topK > 0 || options.topP < 1 ? 1 : 0;
  if (!options.prefills)
    passes.addPass(createAttachSamplerPass(
        {options.temperature < 0 ? usual : options.temperature, options.topK, options.topP}));
  passes.addPass(createPropagatePass());
}

void buildSeedPipeline(OpPassManager &passes, const CompileOptions &options,
                       const LayerCommunication &layers) {
  if (options.train) {
    passes.addPass(createExpandDropoutPass({options.evaluates}));
    passes.addPass(createAttachLossPass({options.freeze}));
    if (options.evaluates)
      passes.addPass(createCountExamplesPass());
  }
  passes.addPass(createCloneBroadcastsPass());
  passes.addPass(createSeedLayoutsPass({options.mesh.str(), options.layoutMap}));
  passes.addPass(createSolveTpPass({layers.embedding == LayerCommunication::Embedding::ByRows}));
  passes.addPass(createSeedContextPass());
  if (options.train && layers.loss == LayerCommunication::Loss::Gathered)
    passes.addPass(createGatherLogitsPass());
  if (!options.statsModules.empty())
    passes.addPass(createWatchTensorsPass({options.statsModules}));
  passes.addPass(
      createChooseSchedulePass({options.schedule, options.decode ? 1 : options.microbatches,
                                options.stagesPerRank, options.train && !options.evaluates,
                                options.reshardAfterForward != ReshardAfterForward::Always}));
  // Without a pipeline, a forward pass gains nothing from microbatches.
  passes.addPass(createSplitMicrobatchesPass({options.train ? options.microbatches : 0}));
}

void buildReshardPipeline(OpPassManager &passes, const CompileOptions &options,
                          const LayerCommunication &layers) {
  passes.addPass(createPropagatePass());
  // A step of one token has no sequence to split.
  if (layers.row == LayerCommunication::Row::ReduceScatter && !options.decode) {
    passes.addPass(createSplitSequencePass());
    passes.addPass(createPropagatePass());
  }
  if (!options.decode)
    passes.addPass(createSplitAttentionPass({options.train}));
  passes.addPass(createSplitStagesPass({llvm::to_vector(options.splitPoints)}));
  passes.addPass(createStoreShardedPass({options.shardOptimizer, options.freeze}));
  if (options.decode) {
    addDecoding(passes, options);
  } else if (options.evaluates) {
    passes.addPass(createEvaluatePass());
    passes.addPass(createPropagatePass());
  } else if (options.train) {
    passes.addPass(createDifferentiatePass(
        {options.recompute, options.recomputedShare, options.reshardAfterForward, options.freeze,
         layers.column == LayerCommunication::Column::GathersAgain}));
    passes.addPass(createAddOptimizerPass({options.noDecay, options.optimizer}));
    passes.addPass(createBalanceExpertsPass({options.routerBiasRate}));
    passes.addPass(createPropagatePass());
  }
  if (!options.statsModules.empty() || options.stopOnNan)
    passes.addPass(createAddStatisticsPass({options.statsModules, options.stopOnNan}));
  passes.addPass(createReshardPass());
  if (layers.pieces > 1)
    passes.addPass(createOverlapTpPass({layers.pieces}));
  if (options.train)
    passes.addPass(createAlignReplicasPass());
}

void buildLowerPipeline(OpPassManager &passes) {
  addUpstreamLowering(passes);
  passes.addPass(createLegalizePass());
  passes.addPass(createCsePass());
  passes.addPass(createCutStagesPass());
  passes.addPass(createBucketCollectivesPass());
  passes.addPass(createOrderMicrobatchesPass());
  passes.addPass(createJoinMatmulsPass());
  passes.addPass(createToExecPass());
  passes.addPass(createBatchLaunchesPass());
  passes.addPass(createPlanArenaPass());
}

void registerDialects(DialectRegistry &registry) {
  registry.insert<KerfDialect, dist::DistDialect, exec::ExecDialect, arith::ArithDialect,
                  func::FuncDialect, math::MathDialect>();
  registerUpstreamDialects(registry);
  registerForeignDialects(registry);
}

namespace {

#define GEN_PASS_REGISTRATION
#include "kerf/Passes/Passes.h.inc"

struct PreProcessOptions : PipelineOptions {
  PreProcessOptions() : PipelineOptions(kerf::Option::PreProcesses) {}
};

} // namespace

void registerPasses() {
  registerKerfPasses();
  registerUpstreamPasses();
  registerForeignPasses();
  registerCompilePipeline<PreProcessOptions>(
      "kerf-preprocess", "Tidy an imported model for partitioning",
      [](OpPassManager &passes, const CompileOptions &options, const PipelineOptions &) {
        buildPreProcessPipeline(passes, options);
      });
  registerCompilePipeline<PipelineOptions>(
      "kerf-parallelize", "From a model to the per-rank function",
      [](OpPassManager &passes, const CompileOptions &options, const PipelineOptions &) {
        buildPreProcessPipeline(passes, options);
        buildSeedPipeline(passes, options);
        buildReshardPipeline(passes, options);
        passes.addPass(createLocalizePass());
      });
  PassPipelineRegistration<>("kerf-lower", "From the per-rank function to an exec program",
                             buildLowerPipeline);
}

} // namespace kerf
