if(KERF_USE_CUDA AND CUDAToolkit_FOUND)
  find_path(KERF_NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_package(Boost 1.74 QUIET CONFIG COMPONENTS context)
endif()
if(NOT (KERF_USE_CUDA AND CUDAToolkit_FOUND AND KERF_NCCL_INCLUDE_DIR AND TARGET Boost::context))
  message(STATUS "Not building the CUDA emulator: it needs the CUDA toolkit, NCCL and Boost.Context")
  return()
endif()

get_target_property(runtime KerfCudaRuntimeSources SOURCES)
list(FILTER runtime INCLUDE REGEX "\\.(cpp|cu)$")
list(FILTER runtime EXCLUDE REGEX "Main\\.cpp$")
list(TRANSFORM runtime REPLACE "^(.*/lib/Runtime/CUDA/)?(.+)$" "${PROJECT_SOURCE_DIR}/lib/Runtime/CUDA/\\2")

find_path(KERF_CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(KERF_CUDNN_INCLUDE_DIR)
  include(CheckCXXSourceCompiles)
  block()
    set(CMAKE_REQUIRED_INCLUDES ${KERF_CUDNN_INCLUDE_DIR})
    check_cxx_source_compiles("#include <cudnn_version.h>
      static_assert(CUDNN_VERSION >= 91600, \"too old\"); int main() {}" KERF_HAS_CUDNN)
  endblock()
endif()
if(KERF_HAS_CUDNN)
  list(APPEND runtime Cudnn.cpp CudnnDescriptor.cpp GraphConvolution.cpp OperationGraph.cpp)
  set_property(SOURCE ../CUDA/Attention/Attentions.cpp ../CUDA/Convolution/Convolutions.cpp
    PROPERTY COMPILE_DEFINITIONS KERF_HAS_CUDNN)
else()
  message(STATUS "The emulator has no stand-in for cuDNN: it needs the headers of 9.16 or later")
  list(FILTER runtime EXCLUDE REGEX "/Cudnn[^/]*$")
endif()

set(kernels ${runtime})
list(FILTER kernels INCLUDE REGEX "\\.cu$")
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX SKIP_PRECOMPILE_HEADERS ON)
set_property(SOURCE ${kernels} PROPERTY COMPILE_OPTIONS
  -include ${CMAKE_CURRENT_SOURCE_DIR}/Prelude.h -fno-strict-aliasing -Wno-unknown-pragmas
  $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)

# The CUDA runtime of an emitted project, linked to stand-ins for NVIDIA's libraries.
kerf_add_library(KerfEmulator NO_MLIR APART
  SOURCES Blas.cpp Fabric.cpp Faults.cpp Kernels.cpp Machine.cpp Nccl.cpp Streams.cpp TensorCores.cpp ${runtime}
  LINK KerfRuntime Boost::context Threads::Threads)
target_include_directories(KerfEmulator PUBLIC .. ../CUDA)
target_include_directories(KerfEmulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${KERF_NCCL_INCLUDE_DIR})
if(KERF_HAS_CUDNN)
  target_include_directories(KerfEmulator SYSTEM PUBLIC ${KERF_CUDNN_INCLUDE_DIR})
endif()
# A failed CUDA call names its file.
target_compile_options(KerfEmulator PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

add_executable(kerf-emulator Main.cpp)
kerf_companion(kerf-emulator)
target_link_libraries(kerf-emulator PRIVATE KerfEmulator ${CMAKE_DL_LIBS})
# A program's library calls back into the executable.
set_target_properties(kerf-emulator PROPERTIES ENABLE_EXPORTS ON)

add_library(kerf-emulated SHARED Library.cpp)
kerf_companion(kerf-emulated)
target_link_libraries(kerf-emulated PRIVATE KerfEmulator)
# A process may hold the real CUDA, and libKerf, beside it.
target_link_options(kerf-emulated PRIVATE LINKER:-u,kerfInstanceCreate LINKER:-Bsymbolic-functions
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_property(TARGET kerf-emulated PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
