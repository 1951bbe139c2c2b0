kerf_add_passes(KerfAnalysis SHARES_HEADERS
  SOURCES BackwardSlice.cpp BalanceStages.cpp Blocks.cpp DimClasses.cpp Frames.cpp LibraryOps.cpp
    ModelSizes.cpp ModuleTree.cpp SplitPoints.cpp Trainable.cpp
    VerifyLayouts.cpp VerifyPadding.cpp Weights.cpp
  USES KerfPassSupport)
