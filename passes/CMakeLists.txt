kerf_tablegen(Passes.td Passes/Passes.h.inc -gen-pass-decls -name Kerf)

# kerf_add_passes(NAME [SHARES_HEADERS] SOURCES file... [USES target...]) builds one folder. Its
# sources see the public headers, their own, and those that the targets which it uses share. A
# folder can use only those above it in the list below, so no two include each other.
function(kerf_add_passes name)
  cmake_parse_arguments(ARG "SHARES_HEADERS" "" "SOURCES;USES" ${ARGN})
  foreach(used IN LISTS ARG_USES)
    if(NOT TARGET ${used})
      message(FATAL_ERROR "${name} uses ${used}, which does not come before it in passes/CMakeLists.txt")
    endif()
  endforeach()
  kerf_add_library(${name} SOURCES ${ARG_SOURCES} LINK KerfDialects)
  target_link_libraries(${name} PRIVATE ${ARG_USES})
  if(ARG_SHARES_HEADERS)
    target_include_directories(${name} INTERFACE .)
  endif()
  set_property(GLOBAL APPEND PROPERTY KERF_PASS_FOLDERS ${name})
endfunction()

add_subdirectory(Support)
add_subdirectory(Analysis)
add_subdirectory(Upstream)
add_subdirectory(Foreign)

add_subdirectory(Prepare/Simplify)
add_subdirectory(Prepare/Seed)
add_subdirectory(Reshard/Propagate)
add_subdirectory(Reshard/Train)
add_subdirectory(Reshard/Statistics)
add_subdirectory(Reshard/Collectives)
add_subdirectory(Localize)
add_subdirectory(Lower/Legalize)
add_subdirectory(Lower/Schedule)
add_subdirectory(Lower/ToExec)
add_subdirectory(Lower/Arena)

get_property(folders GLOBAL PROPERTY KERF_PASS_FOLDERS)
kerf_add_passes(KerfPasses SOURCES PipelineOptions.cpp Pipelines.cpp USES ${folders})
