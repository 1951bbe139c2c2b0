kerf_add_passes(KerfPassSupport SHARES_HEADERS
  SOURCES Decomposition.cpp ModelPass.cpp Signature.cpp Upgrade.cpp)
