kerf_add_unit_test(DialectTests SOURCES StoredOpsTest.cpp LINK KerfDialects)
target_compile_definitions(DialectTests PRIVATE KERF_FORMATS_DIR="${PROJECT_SOURCE_DIR}/test/Formats")
