kerf_tablegen(UpstreamPasses.td Passes/UpstreamPasses.h.inc -gen-pass-decls -name KerfUpstream)

kerf_add_passes(KerfUpstream SHARES_HEADERS
  SOURCES AdoptUpstream.cpp Assertions.cpp Decompose.cpp LoopSpace.cpp RaiseArithmetic.cpp RaiseLinalgOps.cpp
    RaiseTensorOps.cpp RaiseUpstream.cpp RaiseWindows.cpp Rules.cpp ScatterLoop.cpp ToLinalg.cpp
    ToMpi.cpp ToShard.cpp ToUpstream.cpp Upstream.cpp
  USES KerfAnalysis KerfPassSupport)
target_link_libraries(KerfUpstream PRIVATE KerfBuilder)
