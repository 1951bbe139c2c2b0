kerf_add_passes(KerfPrepareSeed
  SOURCES AttachLoss.cpp ChooseSchedule.cpp CloneBroadcasts.cpp ConstraintSeeds.cpp CostModel.cpp
    ExpandDropout.cpp GatherLogits.cpp SeedLayouts.cpp SolveTp.cpp SplitMicrobatches.cpp WatchTensors.cpp
  USES KerfAnalysis KerfPassSupport)
