add_library(KerfCAPI SHARED Attributes.cpp Compiler.cpp Dialects.cpp Instance.cpp
  ../Runtime/Instance/Interface.cpp)
kerf_use_mlir(KerfCAPI)
target_link_libraries(KerfCAPI PRIVATE Kerf::Kerf)
# A C program links this library alone.
set_property(TARGET KerfCAPI PROPERTY INTERFACE_LINK_LIBRARIES "")
target_include_directories(KerfCAPI INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${MLIR_INCLUDE_DIRS}>")
kerf_export_library(KerfCAPI CAPI KerfCAPI)

# The core of MLIR's C API is exported from here too. It comes only as an archive, whose CMake target
# would link a second, static MLIR with TypeIDs of its own.
target_link_options(KerfCAPI PRIVATE
  LINKER:--whole-archive,$<TARGET_FILE:MLIRCAPIIR>,--no-whole-archive)
