kerf_add_passes(KerfReshardCollectives
  SOURCES AlignReplicas.cpp Causes.cpp OpSplit.cpp Origins.cpp OverlapTp.cpp Reshard.cpp ScatterSums.cpp
  USES KerfAnalysis KerfPassSupport)
