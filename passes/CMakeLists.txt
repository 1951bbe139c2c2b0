kerf_tablegen(Passes.td Passes/Passes.h.inc -gen-pass-decls -name Kerf)

kerf_add_library(KerfPasses
  SOURCES
    Blocks.cpp DimClasses.cpp ModelPass.cpp Needed.cpp Pipelines.cpp Strides.cpp
    PreProcess/DropTrainingOps.cpp
    PreProcess/Narrowing.cpp PreProcess/PinCasts.cpp PreProcess/Sensitivity.cpp
    PreProcess/FactorDims.cpp PreProcess/IndexAnalysis.cpp PreProcess/MarkTies.cpp
    PreProcess/RaiseAttention.cpp PreProcess/RaiseNorms.cpp PreProcess/SetPrecision.cpp
    PreProcess/Simplify.cpp PreProcess/SimplifyMasks.cpp PreProcess/SplitFused.cpp
    Sharding/CloneBroadcasts.cpp Sharding/CostModel.cpp Sharding/GatherLogits.cpp
    Sharding/Propagate.cpp
    Sharding/SeedLayouts.cpp Sharding/SolveTp.cpp Sharding/SplitSequence.cpp
    Sharding/StoreSharded.cpp Sharding/Weights.cpp
    Train/AddOptimizer.cpp Train/AttachLoss.cpp Train/Differentiate.cpp Train/ExpandDropout.cpp
    Train/SavedValues.cpp Train/Signature.cpp Train/SplitMicrobatches.cpp Train/Trainable.cpp
    Pipeline/BalanceStages.cpp Pipeline/ChooseSchedule.cpp Pipeline/CutStages.cpp
    Pipeline/Placement.cpp Pipeline/SplitPoints.cpp Pipeline/SplitStages.cpp Pipeline/Timetable.cpp
    Statistics/AddStatistics.cpp Statistics/Figures.cpp Statistics/WatchTensors.cpp
    Schedule/BucketCollectives.cpp Schedule/OrderMicrobatches.cpp Schedule/Overlap.cpp
    Partition/AlignReplicas.cpp
    Partition/Causes.cpp Partition/Localize.cpp Partition/OpSplit.cpp Partition/Origins.cpp
    Partition/Reshard.cpp Partition/VerifyLayouts.cpp Partition/VerifyPadding.cpp
    Lower/BatchLaunches.cpp Lower/Epilogues.cpp Lower/InPlace.cpp Lower/JoinMatmuls.cpp Lower/Operands.cpp Lower/Order.cpp
    Lower/Frames.cpp Lower/Headroom.cpp
    Lower/Fusion.cpp Lower/KernelBuilder.cpp Lower/KernelLibrary.cpp Lower/Legalize.cpp
    Lower/LibraryCalls.cpp Lower/PlanArena.cpp Lower/ProgramBuilder.cpp Lower/ScalarBuilder.cpp
    Lower/SplitRows.cpp
    Lower/ToExec.cpp Lower/Views.cpp
  LINK KerfDialects)
target_include_directories(KerfPasses PRIVATE .)
add_subdirectory(Upstream)
