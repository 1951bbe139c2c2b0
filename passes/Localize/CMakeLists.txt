kerf_add_passes(KerfLocalize
  SOURCES Halos.cpp Localize.cpp Routes.cpp
  USES KerfAnalysis KerfPassSupport)
