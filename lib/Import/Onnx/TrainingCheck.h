// PyTorch's exporters keep a model's outputs, but not always its parameters: they merge those that
// are equal, copy those that are tied, and fold others into constants. Training such a file would
// train another model.

#ifndef KERF_LIB_IMPORT_ONNX_TRAININGCHECK_H
#define KERF_LIB_IMPORT_ONNX_TRAININGCHECK_H

#include "Program.h"
#include "kerf/Import/Import.h"

namespace kerf::onnx {

/// An error if the file shows that its parameters are not the model's. The graph has been imported.
Status checkTrainable(const Program &program, const ImportOptions &options);

} // namespace kerf::onnx

#endif // KERF_LIB_IMPORT_ONNX_TRAININGCHECK_H
