// PyTorch's exporters keep a model's outputs, but not always its parameters: they merge those that
// are equal, copy those that are tied, and fold others into constants. Training such a file would
// train another model.

#ifndef KERF_LIB_IMPORT_ONNX_TRAININGCHECK_H
#define KERF_LIB_IMPORT_ONNX_TRAININGCHECK_H

#include "Program.h"

namespace kerf::onnx {

/// Notes a refusal on the imported module if the file shows that its parameters are not the
/// model's, and notes the weights that may be buffers.
void noteForTraining(ModuleOp module, const Program &program);

} // namespace kerf::onnx

#endif // KERF_LIB_IMPORT_ONNX_TRAININGCHECK_H
