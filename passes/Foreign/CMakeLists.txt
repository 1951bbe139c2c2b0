kerf_tablegen(ForeignPasses.td Passes/ForeignPasses.h.inc -gen-pass-decls -name KerfForeign)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
kerf_add_passes(KerfForeign SHARES_HEADERS SOURCES ${sources}
  USES KerfAnalysis KerfPassSupport KerfUpstream)
target_include_directories(KerfForeign PRIVATE .)
target_link_libraries(KerfForeign PRIVATE KerfBuilder)
