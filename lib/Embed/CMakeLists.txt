kerf_add_library(KerfEmbed
  SOURCES Calls.cpp Executable.cpp Identity.cpp LayerTraits.cpp LengthCheck.cpp ProgramCache.cpp
    Recipe.cpp Runner.cpp Signature.cpp
  LINK KerfImport KerfPlan KerfTargetCPU KerfTargetCUDA)
