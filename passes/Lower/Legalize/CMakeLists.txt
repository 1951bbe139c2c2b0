kerf_add_passes(KerfLowerLegalize
  SOURCES ChannelsLast.cpp Legalize.cpp SplitCollectives.cpp
  USES KerfAnalysis KerfPassSupport KerfUpstream)
