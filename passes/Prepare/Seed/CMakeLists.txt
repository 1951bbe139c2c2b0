kerf_add_passes(KerfPrepareSeed
  SOURCES AddedAxes.cpp AttachLoss.cpp ChooseSchedule.cpp CloneBroadcasts.cpp ConstraintSeeds.cpp CostModel.cpp
    CountExamples.cpp ExpandDropout.cpp GatherLogits.cpp OwnLoss.cpp PinActivations.cpp SeedContext.cpp
    SeedLayouts.cpp SolveTp.cpp SplitMicrobatches.cpp WatchTensors.cpp
  USES KerfAnalysis KerfPassSupport)
