# The builder serves the passes that read other compilers' IR too.
file(GLOB builder_sources CONFIGURE_DEPENDS Builder/*.cpp)
kerf_add_library(KerfBuilder SOURCES ${builder_sources} LINK KerfDialects)

kerf_add_library(KerfImport
  SOURCES
    AnySize.cpp
    HuggingFace/Activations.cpp
    HuggingFace/Architectures.cpp
    HuggingFace/Config.cpp
    HuggingFace/Decoder.cpp
    HuggingFace/DeepSeek.cpp
    HuggingFace/Gemma.cpp
    HuggingFace/Gpt2.cpp
    HuggingFace/GptOss.cpp
    HuggingFace/Importer.cpp
    HuggingFace/Layers.cpp
    HuggingFace/Llama.cpp
    HuggingFace/Mixture.cpp
    HuggingFace/Model.cpp
    HuggingFace/Opt.cpp
    HuggingFace/Rotary.cpp
    HuggingFace/Sequences.cpp
    Import.cpp
    MlirBytecode.cpp
    MlirImporter.cpp
    MlirWeights.cpp
    Onnx/ArithmeticOperators.cpp
    Onnx/AttentionOperators.cpp
    Onnx/ControlOperators.cpp
    Onnx/Evaluator.cpp
    Onnx/Graph.cpp
    Onnx/IndexingOperators.cpp
    Onnx/Initializers.cpp
    Onnx/LayerOperators.cpp
    Onnx/Node.cpp
    Onnx/OnnxImporter.cpp
    Onnx/Outline.cpp
    Onnx/Program.cpp
    Onnx/ReductionOperators.cpp
    Onnx/ResizeOperator.cpp
    Onnx/ShapeOperators.cpp
    Onnx/TrainingCheck.cpp
    Pt2/ActivationOperators.cpp
    Pt2/Aliases.cpp
    Pt2/ArithmeticOperators.cpp
    Pt2/BagOperators.cpp
    Pt2/CustomFunctions.cpp
    Pt2/DiagonalViews.cpp
    Pt2/DistanceOperators.cpp
    Pt2/FactoryOperators.cpp
    Pt2/Graph.cpp
    Pt2/Guards.cpp
    Pt2/IndexingOperators.cpp
    Pt2/JoiningOperators.cpp
    Pt2/LossOperators.cpp
    Pt2/MatrixOperators.cpp
    Pt2/Node.cpp
    Pt2/NodeList.cpp
    Pt2/NormOperators.cpp
    Pt2/OperatorTable.cpp
    Pt2/ProductOperators.cpp
    Pt2/Pt2Importer.cpp
    Pt2/PythonExpression.cpp
    Pt2/RearrangingOperators.cpp
    Pt2/RecurrentOperators.cpp
    Pt2/ReductionOperators.cpp
    Pt2/ResamplingOperators.cpp
    Pt2/ScanOperators.cpp
    Pt2/ScatterOperators.cpp
    Pt2/Scope.cpp
    Pt2/SizeExpression.cpp
    Pt2/SpecialOperators.cpp
    Pt2/SplitOperators.cpp
    Pt2/Symbols.cpp
    Pt2/Ties.cpp
    Pt2/Variable.cpp
    Pt2/ViewOperators.cpp
    Pt2/WindowOperators.cpp
    StoredMasks.cpp
  LINK KerfBuilder KerfForeign KerfFormats)

# Only ONNX's generated messages are used, not its checker or its shape inference.
find_package(Protobuf REQUIRED)
find_library(KERF_ONNX_PROTO onnx_proto REQUIRED)
target_link_libraries(KerfImport PRIVATE ${KERF_ONNX_PROTO} protobuf::libprotobuf)
set_property(SOURCE Onnx/Graph.cpp Onnx/Initializers.cpp Onnx/Node.cpp Onnx/OnnxImporter.cpp
  Onnx/Outline.cpp Onnx/TrainingCheck.cpp
  PROPERTY COMPILE_DEFINITIONS ONNX_ML=1 ONNX_NAMESPACE=onnx)
