kerf_add_passes(KerfReshardPropagate
  SOURCES Propagate.cpp SplitSequence.cpp SplitStages.cpp StoreSharded.cpp
  USES KerfAnalysis KerfPassSupport)
