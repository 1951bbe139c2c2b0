# Builds kerf's runtime, and defines kerf_add_program(NAME FILE.cu), which adds the executable NAME and
# the target NAME-library, libNAME.so. Include it from the top folder.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()
# Machine code for Hopper, and PTX that the driver compiles for any other GPU since Ampere.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 80-virtual 90-real CACHE STRING "The GPUs to build for")
endif()
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(CMAKE_CUDA_COMPILER nvcc PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin REQUIRED)
endif()
enable_language(CUDA)
if(CMAKE_CUDA_ARCHITECTURES MATCHES "^all|(^|;)[0-7][0-9](-|;|$)")
  message(FATAL_ERROR "kerf needs compute capability 8.0 or later, but CMAKE_CUDA_ARCHITECTURES is "
    "'${CMAKE_CUDA_ARCHITECTURES}'. Set it to 'native', or to a list such as '80;90'.")
endif()
# Only the target sm_90a has Hopper's fastest products, and it runs wherever sm_90 does.
if(CMAKE_CUDA_ARCHITECTURES STREQUAL "native" AND CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
  set(CMAKE_CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
endif()
list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^90$" "90a-real;90-virtual")
list(TRANSFORM CMAKE_CUDA_ARCHITECTURES REPLACE "^90-real$" "90a-real")
find_package(CUDAToolkit 12 REQUIRED)
find_package(Threads REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/Libraries.cmake)

include(${CMAKE_CURRENT_LIST_DIR}/Sources.cmake)
if(NOT TARGET Kerf::cuDNN)
  list(FILTER sources EXCLUDE REGEX "/Cudnn[^/]*$")
endif()
# nvcc takes longest, so its files start first.
set(kernels ${sources})
list(FILTER kernels INCLUDE REGEX "\\.cu$")
list(PREPEND sources ${kernels})
list(REMOVE_DUPLICATES sources)
list(FILTER sources EXCLUDE REGEX "/Main\\.cpp$")
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
add_library(KerfRuntime STATIC ${sources})
set_target_properties(KerfRuntime PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(KerfRuntime PUBLIC
  ${CMAKE_CURRENT_LIST_DIR}/include ${CMAKE_CURRENT_LIST_DIR}/lib/Runtime/CUDA)
target_include_directories(KerfRuntime SYSTEM PRIVATE ${CMAKE_CURRENT_LIST_DIR}/third-party)
target_compile_features(KerfRuntime PRIVATE cxx_std_20 PUBLIC cuda_std_17)
# The host only reads files and queues work, and this level compiles much sooner.
target_compile_options(KerfRuntime PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>
  $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
# These few touch every weight.
list(FILTER sources INCLUDE REGEX "/(Checksum|DType|Random|Hyperparameters)\\.cpp$")
set_property(SOURCE ${sources} PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
target_link_libraries(KerfRuntime PUBLIC Kerf::NCCL)
if(TARGET Kerf::cuDNN)
  set_property(SOURCE ${CMAKE_CURRENT_LIST_DIR}/lib/Runtime/CUDA/Attention/Attentions.cpp
    ${CMAKE_CURRENT_LIST_DIR}/lib/Runtime/CUDA/Convolution/Convolutions.cpp
    PROPERTY COMPILE_DEFINITIONS KERF_HAS_CUDNN)
  target_link_libraries(KerfRuntime PUBLIC Kerf::cuDNN)
endif()
# The toolkit comes last, since its folder may hold headers of the libraries that were passed over.
target_link_libraries(KerfRuntime PUBLIC
  Kerf::cuBLASLt Kerf::NVTX Kerf::Toolkit Threads::Threads ${CMAKE_DL_LIBS})

function(kerf_add_program name source)
  set(runtime ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_library(${name}-library SHARED ${source})
  set_target_properties(${name}-library PROPERTIES OUTPUT_NAME ${name} LINK_DEPENDS ${runtime}/Exports.map)
  target_include_directories(${name}-library INTERFACE ${runtime}/include)
  target_link_libraries(${name}-library PRIVATE KerfRuntime)
  # A process may load the libraries of several programs, and each must keep to its own runtime.
  target_link_options(${name}-library PRIVATE LINKER:-u,kerfInstanceCreate LINKER:--no-undefined
    LINKER:-Bsymbolic LINKER:--version-script=${runtime}/Exports.map)
  # A script that looks for the build's executable must find only one.
  add_custom_command(TARGET ${name}-library POST_BUILD COMMAND chmod a-x $<TARGET_FILE:${name}-library> VERBATIM)

  # The library comes first, so the archive adds only what runs on the host.
  add_executable(${name} ${runtime}/lib/Runtime/CUDA/Launch/Main.cpp)
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_link_libraries(${name} PRIVATE ${name}-library KerfRuntime)
  set_target_properties(${name} PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
endfunction()
