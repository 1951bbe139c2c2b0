# How kerf's libraries, tools and generated files are built.

find_program(KERF_CCACHE ccache)
if(KERF_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this sloppiness, ccache passes over every file that uses a precompiled header. Outside
  # depend mode, it preprocesses all of that header again on each miss.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_DEPEND=1
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${KERF_CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Wno-sign-compare)

string(TOUPPER CMAKE_CXX_FLAGS_${CMAKE_BUILD_TYPE} type_flags)
string(REGEX MATCH -fsanitize KERF_SANITIZED "${CMAKE_CXX_FLAGS} ${${type_flags}}")

add_library(KerfHeaders INTERFACE)
target_include_directories(KerfHeaders INTERFACE ${PROJECT_SOURCE_DIR}/include)

add_library(KerfMLIR INTERFACE)
target_include_directories(KerfMLIR SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/include)
target_link_libraries(KerfMLIR INTERFACE KerfHeaders MLIR LLVM)

# What a precompiled header and its users must agree on.
function(kerf_compile_like_library target)
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  # Executables would otherwise get -fPIE.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${target} PRIVATE -fPIC)
endfunction()

add_custom_target(KerfGenerated)

function(kerf_compile_like_mlir target)
  kerf_compile_like_library(${target})
  target_link_libraries(${target} PUBLIC $<BUILD_INTERFACE:KerfMLIR>)
  target_compile_options(${target} PRIVATE -fno-exceptions)
  add_dependencies(${target} KerfGenerated)
endfunction()

# kerf_add_precompiled(NAME header...) is a target whose precompiled header others reuse.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
function(kerf_add_precompiled name)
  add_library(${name} OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
  target_link_libraries(${name} PRIVATE nlohmann_json::nlohmann_json)
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()

set(KERF_STANDARD_HEADERS
  <filesystem> <functional> <map> <mutex> <nlohmann/json.hpp> <set> <span> <thread> <variant>)
kerf_add_precompiled(KerfPrecompiledStandard ${KERF_STANDARD_HEADERS})
kerf_compile_like_library(KerfPrecompiledStandard)
kerf_add_precompiled(KerfPrecompiled ${PROJECT_SOURCE_DIR}/cmake/Precompiled.h)
kerf_compile_like_mlir(KerfPrecompiled)

# Makes `target` a user of MLIR, of the generated headers and of the precompiled header.
function(kerf_use_mlir target)
  kerf_compile_like_mlir(${target})
  target_precompile_headers(${target} REUSE_FROM KerfPrecompiled)
endfunction()

# kerf_add_library(NAME [NO_MLIR] [APART] SOURCES file... [LINK library...]) is a part of libKerf,
# unless it is APART or under test/.
function(kerf_add_library name)
  cmake_parse_arguments(ARG "NO_MLIR;APART" "" "SOURCES;LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC KerfHeaders ${ARG_LINK})
  # A new type, function or collective must not compile until every switch knows it.
  target_compile_options(${name} PRIVATE -Werror=switch)
  if(NOT ARG_APART)
    set_property(GLOBAL APPEND PROPERTY KERF_PARTS ${name})
  endif()
  if(ARG_NO_MLIR)
    kerf_compile_like_library(${name})
    target_precompile_headers(${name} REUSE_FROM KerfPrecompiledStandard)
  else()
    kerf_use_mlir(${name})
  endif()
endfunction()

# kerf_add_tool(NAME SOURCES file... LINK library...)
function(kerf_add_tool name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  kerf_use_mlir(${name})
endfunction()

# Everything that is installed.
add_custom_target(KerfProducts)

# Installs `target` in `folder`, from where it finds libKerf by a relative path. Other projects know
# it as Kerf::`name`, whether they find kerf or build it.
function(kerf_export target name folder)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL EXECUTABLE)
    add_executable(Kerf::${name} ALIAS ${target})
  else()
    add_library(Kerf::${name} ALIAS ${target})
  endif()
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE installed)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${installed} OUTPUT_VARIABLE way)
  # One path serves the build folder too. CMake would pad another with empty entries, each of which
  # makes the loader search the working directory.
  set(rpath $ORIGIN/${way})
  if(folder STREQUAL CMAKE_INSTALL_BINDIR)
    list(APPEND rpath $ORIGIN/../lib)
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} INSTALL_RPATH "${rpath}"
    INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  add_dependencies(KerfProducts ${target})
  if(KERF_INSTALL)
    install(TARGETS ${target} EXPORT KerfExports DESTINATION ${folder})
  endif()
endfunction()

# Exports a shared library as lib`file`.so.
function(kerf_export_library target name file)
  # Until version 1, a minor release may change the ABI.
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # Calls within the library then need no look-up at start. Data, and so a TypeID, is still shared.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  # A sanitizer's runtime is in the executable.
  if(NOT KERF_SANITIZED)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  kerf_export(${target} ${name} ${CMAKE_INSTALL_LIBDIR})
endfunction()

# Puts a program or a plugin where kerf::companionPath looks, both when built and when installed.
function(kerf_companion target)
  set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/kerf)
  set_target_properties(${target} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder} RUNTIME_OUTPUT_DIRECTORY ${folder})
  kerf_export(${target} ${target} ${CMAKE_INSTALL_LIBDIR}/kerf)
endfunction()

# kerf_tablegen(FILE.td OUTPUT flag...) writes include/kerf/OUTPUT in the build folder.
function(kerf_tablegen source output)
  set(path ${PROJECT_BINARY_DIR}/include/kerf/${output})
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${path}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/dialects
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${source} DEPFILE ${path}.d COMMENT "Generating ${output}")
  string(MAKE_C_IDENTIFIER "KerfGenerate${output}" target)
  add_custom_target(${target} DEPENDS ${path})
  add_dependencies(KerfGenerated ${target})
endfunction()

# Generates NAME<kind>.h.inc and NAME<kind>.cpp.inc from one pair of mlir-tblgen backends.
function(kerf_tablegen_pair source stem backend)
  kerf_tablegen(${source} Dialect/${stem}.h.inc -gen-${backend}-decls ${ARGN})
  kerf_tablegen(${source} Dialect/${stem}.cpp.inc -gen-${backend}-defs ${ARGN})
endfunction()
