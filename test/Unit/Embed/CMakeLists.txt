kerf_add_unit_test(EmbedTests
  SOURCES BuiltModelTest.cpp ProfilerTest.cpp RunnerTest.cpp TargetsTest.cpp LINK KerfEmbed)
target_compile_definitions(EmbedTests PRIVATE KERF_MODELS="${PROJECT_SOURCE_DIR}/test/Models"
  KERF_EMULATOR_PATH="$<$<TARGET_EXISTS:kerf-emulated>:${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/kerf/kerf-emulator>")
if(TARGET kerf-emulated)
  add_dependencies(EmbedTests kerf-emulated)
endif()
