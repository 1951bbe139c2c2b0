# kerf carries the clusters inside itself, so that it works away from its checkout.
file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/clusters/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
set(clusters "")
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND clusters "{\"${name}\", R\"(${text})\"},\n")
endforeach()
file(CONFIGURE OUTPUT Clusters.inc CONTENT "@clusters@" @ONLY)

# What options and config files need, without the compiler.
kerf_add_library(KerfPlanOptions SOURCES Cluster.cpp Search/SearchedOptions.cpp LINK KerfLayout)
target_include_directories(KerfPlanOptions PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

kerf_add_library(KerfPlan
  SOURCES Annotate.cpp DeriveLayoutMap.cpp Entries.cpp Folding.cpp FormatEstimates.cpp FormatJson.cpp
    FormatTables.cpp FormatTimeline.cpp Limits.cpp ParameterLayouts.cpp FormatFields.cpp
    Planning.cpp RecomputeBudget.cpp
  ReportLayouts.cpp ReportProgram.cpp
    Estimate/Costs.cpp Estimate/BufferCategories.cpp Estimate/LinkContention.cpp Estimate/Memory.cpp
    Estimate/PeerBuffers.cpp Estimate/Simulate.cpp Estimate/PointToPoint.cpp
    Html/Page.cpp Html/Pictures.cpp
    Search/Candidates.cpp Search/Descent.cpp Search/FindBest.cpp Search/LayerKinds.cpp
    Search/Layers.cpp Search/Predictor.cpp Search/Scaling.cpp Search/Search.cpp
    Search/Workers.cpp
  LINK KerfBackend KerfDialects KerfPasses KerfPlanOptions KerfRuntimeCPU KerfTarget)
target_include_directories(KerfPlan PRIVATE .)
target_link_libraries(KerfPlan PRIVATE KerfAnalysis)
