kerf_add_passes(KerfLowerLegalize
  SOURCES ChannelsLast.cpp ChunkLogits.cpp Legalize.cpp OverlapExperts.cpp Pieces.cpp SplitCollectives.cpp
  USES KerfAnalysis KerfPassSupport KerfUpstream)
