cmake_minimum_required(VERSION 3.25)
project(TinyCompiler LANGUAGES C CXX)

find_package(Kerf 0.1 REQUIRED)

add_library(tiny-dialect SHARED Dialect.cpp)
target_link_libraries(tiny-dialect PUBLIC Kerf::Kerf)
kerf_target_tablegen(tiny-dialect Tiny.td TinyDialect.h.inc -gen-dialect-decls)
kerf_target_tablegen(tiny-dialect Tiny.td TinyDialect.cpp.inc -gen-dialect-defs)
kerf_target_tablegen(tiny-dialect Tiny.td TinyOps.h.inc -gen-op-decls)
kerf_target_tablegen(tiny-dialect Tiny.td TinyOps.cpp.inc -gen-op-defs)

add_executable(tiny Tiny.cpp)
target_link_libraries(tiny PRIVATE tiny-dialect)
