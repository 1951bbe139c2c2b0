kerf_tablegen(UpstreamPasses.td Passes/UpstreamPasses.h.inc -gen-pass-decls -name KerfUpstream)

kerf_add_passes(KerfUpstream SHARES_HEADERS
  SOURCES AdoptUpstream.cpp Decompose.cpp LoopSpace.cpp RaiseArithmetic.cpp RaiseLinalgOps.cpp
    RaiseTensorOps.cpp RaiseUpstream.cpp Rules.cpp ScatterLoop.cpp ToLinalg.cpp ToShard.cpp ToUpstream.cpp
    Upstream.cpp
  USES KerfAnalysis KerfPassSupport)
