kerf_add_library(KerfDriver
  SOURCES Check.cpp CommandLine.cpp Commands.cpp CommandTable.cpp Config.cpp ConfigFit.cpp
    FirstDifference.cpp Generate.cpp
    Identity.cpp Job.cpp LayerTraits.cpp Options.cpp Outputs.cpp PackedDocuments.cpp Profile.cpp
    RandomTensors.cpp Recipe.cpp ReferenceComparison.cpp UnreadWeights.cpp
  LINK KerfBackend KerfImport KerfPlan KerfTargetCPU KerfTargetCUDA)
set_property(SOURCE CommandLine.cpp Identity.cpp PROPERTY COMPILE_DEFINITIONS KERF_VERSION="${PROJECT_VERSION}")
