// cuDNN's calls that choose and run plans. An engine interprets its graph and matches no pattern.

#include "Cudnn.h"

#include "CudnnDescriptor.h"
#include "Machine.h"
#include "Streams.h"

#include <bit>
#include <cstdio>

// The name that NVIDIA's header leaves opaque.
struct cudnnContext { // NOLINT(readability-identifier-naming)
  cudaStream_t stream = nullptr;
};

namespace kerf::emulator {

using namespace backend;

namespace {

/// Gives a descriptor of the caller's its contents, as cuDNN does with those that it returns.
cudnnStatus_t fill(void *slot, cudnnBackendDescriptorType_t kind, const OperationGraph &graph) {
  Descriptor &empty = unwrap(*static_cast<cudnnBackendDescriptor_t *>(slot));
  if (empty.kind != kind || empty.isFinal)
    return refuse(badParameter, "the result needs an empty descriptor of its type");
  empty = {.kind = kind, .isFinal = true, .graph = graph};
  return success;
}

/// A copy of the graph for each engine that takes it. As in cuDNN, a convolution's first engines
/// are those that a careful caller must pass over.
std::vector<OperationGraph> enginesFor(OperationGraph graph) {
  std::optional<GraphConvolution> &convolution = graph.operations[0].convolution;
  if (!cudnn().hasEngine || !(convolution || graph.suitsFusedEngines()))
    return {};
  std::vector<OperationGraph> engines;
  auto add = [&](cudnnBackendNumericalNote_t note) {
    graph.note = cudnn().isNondeterministic ? CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC : note;
    engines.push_back(graph);
  };
  // An engine has one note, so it cannot say both that it rounds and that it uses atomics.
  if (convolution && !cudnn().isNondeterministic) {
    convolution->roundsToTf32 = convolution->dtype == rt::DType::F32;
    add(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS);
  }
  add(CUDNN_NUMERICAL_NOTE_TENSOR_CORE);
  if (convolution) {
    convolution->roundsToTf32 = false;
    add(CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP);
  }
  return engines;
}

} // namespace

Cudnn &cudnn() {
  static Cudnn state;
  return state;
}

} // namespace kerf::emulator

using namespace kerf::emulator;

size_t cudnnGetVersion() { return cudnn().version; }

const char *cudnnGetErrorString(cudnnStatus_t status) {
  return status == success        ? "CUDNN_STATUS_SUCCESS"
         : status == badParameter ? "CUDNN_STATUS_BAD_PARAM"
         : status == unsupported  ? "CUDNN_STATUS_NOT_SUPPORTED"
                                  : "CUDNN_STATUS_EXECUTION_FAILED";
}

void cudnnGetLastErrorString(char *message, size_t size) {
  std::snprintf(message, size, "%s", lastRefusal().c_str());
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
  *handle = new cudnnContext;
  return success;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return success;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return success;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t handle, Name name,
                                       cudnnBackendAttributeType_t type, int64_t room,
                                       int64_t *count, void *elements) {
  const Descriptor &descriptor = unwrap(handle);
  auto asks = [&](cudnnBackendDescriptorType_t kind, Name wanted, cudnnBackendAttributeType_t as) {
    return descriptor.isFinal && descriptor.kind == kind && name == wanted && type == as &&
           room > 0;
  };
  *count = 1;
  if (asks(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, CUDNN_ATTR_ENGINEHEUR_RESULTS, descriptorType)) {
    const std::vector<OperationGraph> engines = enginesFor(descriptor.graph);
    *count = std::min<int64_t>(std::ssize(engines), room);
    auto *slots = static_cast<cudnnBackendDescriptor_t *>(elements);
    for (int64_t i = 0; i < *count; ++i)
      if (const cudnnStatus_t status =
              fill(static_cast<void *>(slots + i), CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, engines[i]);
          status != success)
        return status;
    return success;
  }
  if (asks(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, CUDNN_ATTR_ENGINECFG_ENGINE, descriptorType))
    return fill(elements, CUDNN_BACKEND_ENGINE_DESCRIPTOR, {.note = descriptor.graph.note});
  if (asks(CUDNN_BACKEND_ENGINE_DESCRIPTOR, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
           CUDNN_TYPE_NUMERICAL_NOTE))
    *static_cast<cudnnBackendNumericalNote_t *>(elements) = descriptor.graph.note;
  else if (asks(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                CUDNN_TYPE_INT64))
    *static_cast<int64_t *>(elements) = cudnn().workspaceBytes;
  else
    return refuse(unsupported, "reading attribute " + std::to_string(name) + " so is not emulated");
  return success;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t planHandle,
                                  cudnnBackendDescriptor_t packHandle) {
  const Descriptor &plan = unwrap(planHandle), &pack = unwrap(packHandle);
  if (plan.kind != CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR ||
      pack.kind != CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR || !plan.isFinal || !pack.isFinal)
    return refuse(badParameter, "an execution needs a final plan and a final variant pack");
  const std::vector<int64_t> &ids = pack.values.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  const std::vector<int64_t> &pointers = pack.values.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS);
  const std::map<int64_t, GraphTensor> tensors = plan.graph.storedTensors();
  if (ids.size() != tensors.size() || pointers.size() != tensors.size())
    return refuse(badParameter, "the graph needs " + std::to_string(tensors.size()) + " addresses");
  const int64_t workspace = pack.get(CUDNN_ATTR_VARIANT_PACK_WORKSPACE);
  const int64_t workspaceBytes = cudnn().workspaceBytes;
  if (workspace % 16 != 0 || !isDeviceMemory(std::bit_cast<void *>(workspace), workspaceBytes))
    return refuse(badParameter, "the workspace is misaligned or too small");

  std::map<int64_t, void *> addresses;
  std::map<int64_t, float> scalars; // Read now, as a launch copies its parameters.
  for (const auto &[id, tensor] : tensors) {
    const std::string subject = "tensor " + std::to_string(id);
    const auto given = std::ranges::find(ids, id);
    if (given == ids.end())
      return refuse(badParameter, subject + " has no address");
    const int64_t start = pointers[given - ids.begin()];
    void *address = addresses[id] = std::bit_cast<void *>(start);
    if (start % tensor.alignment != 0)
      return refuse(badParameter, subject + " is less aligned than was promised");
    if (isDeviceMemory(address, tensor.bytes()) == tensor.isByValue)
      return refuse(badParameter, subject + " overruns its allocation, or is in the wrong memory");
    if (start < workspace + workspaceBytes && workspace < start + tensor.bytes())
      return refuse(badParameter, subject + " overlaps the workspace");
    if (tensor.isByValue)
      scalars[id] = *static_cast<float *>(address);
  }
  if (cudnn().executions >= cudnn().mostExecutions)
    return refuse(CUDNN_STATUS_EXECUTION_FAILED, "the kernel did not start");
  ++cudnn().executions;
  const cudaError_t status = enqueue(handle->stream, [=, graph = plan.graph]() mutable {
    for (auto &[id, value] : scalars)
      addresses[id] = &value;
    graph.run(addresses);
  });
  return status == cudaSuccess ? success : CUDNN_STATUS_EXECUTION_FAILED;
}
