find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_subdirectory(Fuzz)
add_subdirectory(Unit)

# The projects that use kerf are built here too, so that they meet its warnings and clang-tidy.
foreach(name KerfConfig KerfConfigVersion)
  file(CONFIGURE OUTPUT ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${name}.cmake
    CONTENT "set(PACKAGE_VERSION_COMPATIBLE TRUE)")
endforeach()
add_subdirectory(CAPI)
add_subdirectory(../examples/backend-plugin examples/backend-plugin)
add_subdirectory(../examples/tiny-compiler examples/tiny-compiler)
add_subdirectory(../python-free-examples/einsum-transformer examples/einsum-transformer)
add_subdirectory(Package/Inputs/embedder)
foreach(example einsum-kerf embedder lion tiny tiny-dialect two-phase)
  kerf_use_mlir(${example})
endforeach()

# A sanitized library works only in a program that has the sanitizer's runtime.
set(package "")
if(KERF_INSTALL AND PROJECT_IS_TOP_LEVEL AND NOT KERF_SANITIZED)
  add_subdirectory(Package)
  set(package ${CMAKE_CURRENT_BINARY_DIR}/Package/prefix)
endif()

add_executable(compare-tensors GpuKit/Compare.cpp)
target_link_libraries(compare-tensors PRIVATE KerfRuntime)

add_library(flat-backend MODULE Backend/Inputs/FlatBackend.cpp Backend/Inputs/FlatLayout.cpp)
target_link_libraries(flat-backend PUBLIC KerfShared)
kerf_use_mlir(flat-backend)
set_target_properties(flat-backend PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(cuda_bin "")
if(TARGET kerf-emulator)
  set(cuda_bin ${CUDAToolkit_BIN_DIR})
endif()
set(mpirun "")
if(TARGET kerf-mpi)
  find_program(KERF_MPIRUN NAMES mpirun.openmpi mpirun)
  if(KERF_MPIRUN)
    set(mpirun ${KERF_MPIRUN})
  endif()
endif()
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
