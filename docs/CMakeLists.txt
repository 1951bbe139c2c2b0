# The pages of reference/, from the definitions. `./dev docs` copies them here.

list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
file(GLOB_RECURSE definitions CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/dialects/*.td ${PROJECT_SOURCE_DIR}/passes/*.td)

function(kerf_reference page source)
  add_custom_command(OUTPUT ${page}.md
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/dialects
            ${PROJECT_SOURCE_DIR}/${source} -o ${page}.md
    DEPENDS ${definitions})
  target_sources(KerfReference PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${page}.md)
endfunction()

add_custom_target(KerfReference ALL)
kerf_reference(kerf dialects/Kerf/KerfOps.td -gen-dialect-doc -dialect=kerf)
kerf_reference(dist dialects/Dist/DistOps.td -gen-dialect-doc -dialect=dist)
kerf_reference(exec dialects/Exec/ExecOps.td -gen-dialect-doc -dialect=exec)
kerf_reference(passes passes/Passes.td -gen-pass-doc)
kerf_reference(upstream-passes passes/Upstream/UpstreamPasses.td -gen-pass-doc)
kerf_reference(foreign-passes passes/Foreign/ForeignPasses.td -gen-pass-doc)
