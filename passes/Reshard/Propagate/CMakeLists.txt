kerf_add_passes(KerfReshardPropagate
  SOURCES Propagate.cpp SplitAttention.cpp SplitSequence.cpp SplitStages.cpp StoreSharded.cpp Stripes.cpp
  USES KerfAnalysis KerfPassSupport)
