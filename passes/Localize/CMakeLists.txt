kerf_add_passes(KerfLocalize
  SOURCES Halos.cpp Localize.cpp
  USES KerfAnalysis KerfPassSupport)
