// kerf itself has every format. An emitted project has its own version of this file.

#include "kerf/Formats/Checkpoint/SavedWeights.h"
#include "kerf/Formats/HuggingFace/CheckpointFolder.h"
#include "kerf/Formats/Mlir/MlirFile.h"
#include "kerf/Formats/Nanotron/Layout.h"
#include "kerf/Formats/Onnx/OnnxFile.h"
#include "kerf/Formats/Pt2/Pt2Archive.h"
#include "kerf/Formats/Safetensors.h"

namespace kerf::rt {

std::vector<const TensorSource *> linkedTensorSources() {
  return {&safetensorsSource(), &huggingFaceSource(), &pt2Source(), &onnxSource(),
          &checkpointSource(),  &nanotronSource(),    &mlirSource()};
}

std::vector<const CheckpointLayout *> linkedCheckpointLayouts() { return {&nanotronLayout()}; }

} // namespace kerf::rt
