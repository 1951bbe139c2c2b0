# File formats. Emitted CUDA projects carry those that they use: standard C++, POSIX and nlohmann only.
# A folder uses only folders above it in this list.
add_subdirectory(Tensors)
add_subdirectory(HuggingFace)
add_subdirectory(Pt2)
add_subdirectory(Onnx)
add_subdirectory(Mlir)
add_subdirectory(Tokens)
add_subdirectory(Checkpoint)
add_subdirectory(Nanotron)
add_subdirectory(Export)

kerf_add_library(KerfFormats NO_MLIR SOURCES Linked.cpp
  LINK KerfExport KerfHuggingFace KerfMlirFile KerfNanotron KerfOnnx KerfPt2 KerfTokens)
# Only the linker sees this edge back, to the lists in Linked.cpp.
target_link_libraries(KerfTensors INTERFACE $<LINK_ONLY:KerfFormats>)
set_property(TARGET KerfTensors PROPERTY LINK_INTERFACE_MULTIPLICITY 4)
