add_subdirectory(${PROJECT_SOURCE_DIR}/lib/Runtime/CUDA ${PROJECT_BINARY_DIR}/lib/Runtime/CUDA)
add_subdirectory(${PROJECT_SOURCE_DIR}/lib/Runtime/Emulator ${PROJECT_BINARY_DIR}/lib/Runtime/Emulator)

kerf_add_library(KerfTargetCUDA
  SOURCES
    BatchPrinter.cpp
    Emulate.cpp
    KernelPrinter.cpp
    LoadLibrary.cpp
    ProgramPrinter.cpp
    Project.cpp
    ProjectFiles.cpp
    RowSchedule.cpp
    RunOnGpus.cpp
    RunPrinter.cpp
    ScalarExpression.cpp
    Subprocess.cpp
    ThreadMapping.cpp
  LINK KerfCudaFiles KerfDialects KerfInstallation KerfRuntime KerfTarget ${CMAKE_DL_LIBS})

set(toolkit_headers "")
if(TARGET kerf-emulator)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
endif()
set_property(SOURCE Emulate.cpp PROPERTY COMPILE_DEFINITIONS
  KERF_CUDA_INCLUDE_DIR="${toolkit_headers}" KERF_HOST_COMPILER="${CMAKE_CXX_COMPILER}")

# An emitted project mirrors this repository's paths under runtime/. ProjectFiles.cpp chooses which.
set(runtime_files "")
foreach(library KerfSupport KerfTensors KerfHuggingFace KerfPt2 KerfOnnx KerfMlirFile KerfTokens
    KerfCheckpoint KerfNanotron KerfRuntime KerfTraining KerfCudaRuntimeSources)
  get_target_property(sources ${library} SOURCES)
  get_target_property(folder ${library} SOURCE_DIR)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    list(APPEND runtime_files ${source})
  endforeach()
endforeach()

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ${PROJECT_SOURCE_DIR}/include/kerf/Formats/*.h
  ${PROJECT_SOURCE_DIR}/include/kerf/Runtime/*.h ${PROJECT_SOURCE_DIR}/include/kerf/Support/*.h)
list(FILTER headers EXCLUDE REGEX "/(CPU|CpuRanks|Export|HostTensor|MLIR|Resident)\\.h$")
get_target_property(json_folders nlohmann_json::nlohmann_json INTERFACE_INCLUDE_DIRECTORIES)
find_path(KERF_JSON_INCLUDE_DIR nlohmann/json.hpp HINTS ${json_folders} REQUIRED)
file(GLOB_RECURSE json_headers RELATIVE ${KERF_JSON_INCLUDE_DIR} ${KERF_JSON_INCLUDE_DIR}/nlohmann/*)

set(project_files
  CMakeLists.txt ${CMAKE_CURRENT_SOURCE_DIR}/Project/CMakeLists.txt.in
  README.md ${CMAKE_CURRENT_SOURCE_DIR}/Project/README.md
  runtime/Exports.map ${CMAKE_CURRENT_SOURCE_DIR}/Project/Exports.map
  runtime/Libraries.cmake ${CMAKE_CURRENT_SOURCE_DIR}/Project/Libraries.cmake
  runtime/Runtime.cmake ${CMAKE_CURRENT_SOURCE_DIR}/Project/Runtime.cmake
  runtime/lib/Runtime/NoTraining.cpp ${CMAKE_CURRENT_SOURCE_DIR}/Project/NoTraining.cpp
  runtime/lib/Runtime/CUDA/NoAttention.cpp ${CMAKE_CURRENT_SOURCE_DIR}/Project/NoAttention.cpp
  runtime/lib/Runtime/CUDA/NoConvolution.cpp ${CMAKE_CURRENT_SOURCE_DIR}/Project/NoConvolution.cpp)
foreach(file IN LISTS runtime_files headers ITEMS include/kerf-c/Instance.h include/kerf-c/Program.h)
  list(APPEND project_files runtime/${file} ${PROJECT_SOURCE_DIR}/${file})
endforeach()
foreach(file IN LISTS json_headers)
  list(APPEND project_files runtime/third-party/${file} ${KERF_JSON_INCLUDE_DIR}/${file})
endforeach()

include(EmbedFiles.cmake)
add_library(KerfCudaFiles STATIC)
target_include_directories(KerfCudaFiles PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# ccache cannot see through .incbin.
set_target_properties(KerfCudaFiles PROPERTIES CXX_COMPILER_LAUNCHER "" EXPORT_COMPILE_COMMANDS OFF)
kerf_embed_files(KerfCudaFiles projectFiles ${project_files})
kerf_embed_files(KerfCudaFiles emulatorHeaders
  Kernels/Batch.cuh ${PROJECT_SOURCE_DIR}/lib/Runtime/CUDA/Kernels/Batch.cuh
  Kernels/Kernel.cuh ${PROJECT_SOURCE_DIR}/lib/Runtime/CUDA/Kernels/Kernel.cuh
  Kernels/RowTeam.cuh ${PROJECT_SOURCE_DIR}/lib/Runtime/CUDA/Kernels/RowTeam.cuh
  Prelude.h ${PROJECT_SOURCE_DIR}/lib/Runtime/Emulator/Prelude.h
  kerf-c/Program.h ${PROJECT_SOURCE_DIR}/include/kerf-c/Program.h)
