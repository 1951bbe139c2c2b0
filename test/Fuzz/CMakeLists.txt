# With KERF_FUZZ each target is a libFuzzer program. Otherwise it replays the files it is given.
kerf_add_library(KerfFuzzMain SOURCES Target.cpp $<IF:$<BOOL:${KERF_FUZZ}>,LibFuzzer.cpp,Replay.cpp>
  LINK KerfSupport)
add_custom_target(KerfFuzzers)

# kerf_add_fuzzer(NAME SOURCES file... LINK library...) builds fuzz-NAME, for Inputs/NAME.
function(kerf_add_fuzzer name)
  kerf_add_tool(fuzz-${name} ${ARGN} KerfFuzzMain)
  target_include_directories(fuzz-${name} PRIVATE
    ${PROJECT_SOURCE_DIR}/lib/Driver ${PROJECT_SOURCE_DIR}/lib/Import)
  if(KERF_FUZZ)
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer
      LINKER:-u,LLVMFuzzerCustomMutator,--wrap=mmap,--wrap=munmap)
  endif()
  add_dependencies(KerfFuzzers fuzz-${name})
endfunction()

kerf_add_fuzzer(checkpoint SOURCES CheckpointTarget.cpp LINK KerfFormats)
target_include_directories(fuzz-checkpoint PRIVATE ${PROJECT_SOURCE_DIR}/lib/Formats)
# KerfDriver would bring in the whole compiler.
set(driver ${PROJECT_SOURCE_DIR}/lib/Driver)
kerf_add_fuzzer(config
  SOURCES ConfigTarget.cpp ${driver}/Config.cpp ${driver}/Options.cpp
  LINK KerfPlanOptions KerfRuntime)
kerf_add_fuzzer(hugging-face SOURCES HuggingFaceTarget.cpp LINK KerfImport)
kerf_add_fuzzer(layout-attr SOURCES LayoutAttrTarget.cpp LINK KerfDialects)
kerf_add_fuzzer(layout-map SOURCES LayoutMapTarget.cpp LINK KerfLayout)
kerf_add_fuzzer(mesh SOURCES MeshTarget.cpp LINK KerfLayout)
kerf_add_fuzzer(mlir SOURCES MlirTarget.cpp LINK KerfImport KerfPasses)
kerf_add_fuzzer(onnx SOURCES OnnxTarget.cpp LINK KerfImport)
kerf_add_fuzzer(pt2 SOURCES Pt2Target.cpp LINK KerfImport)
kerf_add_fuzzer(safetensors SOURCES SafetensorsTarget.cpp LINK KerfFormats)
