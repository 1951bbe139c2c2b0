// cuDNN's backend descriptors, and the calls that choose and run a plan for any graph of them.

#ifndef KERF_RUNTIME_CUDA_CUDNNDESCRIPTORS_H
#define KERF_RUNTIME_CUDA_CUDNNDESCRIPTORS_H

#include "Check.h"

#include <cudnn.h>

#include <array>
#include <span>
#include <vector>

namespace kerf::cuda {

Status check(cudnnStatus_t status, const char *call);

namespace cudnn {

using Descriptor = cudnnBackendDescriptor_t;
using Handle = Owned<cudnnHandle_t, cudnnDestroy>;

/// Fails if the library is too old.
Status start(Handle &handle, cudaStream_t stream);

/// It points at its values, so it lasts only for the call that it is an argument of. One without
/// values is not set.
struct Attribute {
  using Name = cudnnBackendAttributeName_t;

  Attribute(Name name, cudnnBackendAttributeType_t type, const void *values, size_t count = 1)
      : name(name), type(type), values(values), count(count) {}
  Attribute(Name name, const int64_t &value) : Attribute(name, CUDNN_TYPE_INT64, &value) {}
  Attribute(Name name, const bool &value) : Attribute(name, CUDNN_TYPE_BOOLEAN, &value) {}
  Attribute(Name name, const std::array<int64_t, 4> &dims)
      : Attribute(name, CUDNN_TYPE_INT64, dims.data(), dims.size()) {}
  Attribute(Name name, const cudnnDataType_t &value)
      : Attribute(name, CUDNN_TYPE_DATA_TYPE, &value) {}
  Attribute(Name name, const Descriptor &value)
      : Attribute(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, static_cast<const void *>(&value),
                  value != nullptr) {}
  Attribute(Name name, const cudnnHandle_t &value)
      : Attribute(name, CUDNN_TYPE_HANDLE, static_cast<const void *>(&value), value != nullptr) {}

  Name name;
  cudnnBackendAttributeType_t type;
  const void *values;
  size_t count;
};

/// Keeps descriptors for as long as those that refer to them.
class Descriptors {
public:
  /// An empty one, for cuDNN to fill.
  Result<Descriptor> create(cudnnBackendDescriptorType_t type);
  /// A finalized one.
  Result<Descriptor> make(cudnnBackendDescriptorType_t type,
                          std::initializer_list<Attribute> attributes);

private:
  std::vector<Owned<Descriptor, cudnnBackendDestroyDescriptor>> owned;
};

/// The GPU to plan for: the one behind a handle, or one that is only described.
struct Target {
  cudnnHandle_t handle = nullptr;
  Descriptor properties = nullptr;
};

/// The configurations of engines that accept `graph`, the most promising first. None has any of the
/// `barred` notes. Each of cuDNN's two heuristics is asked for at most `most`.
Result<std::vector<Descriptor>> findEngines(Descriptor graph, Target target, int64_t most,
                                            std::span<const cudnnBackendNumericalNote_t> barred,
                                            Descriptors &descriptors);

struct Compiled {
  Descriptor plan = nullptr;
  int64_t workspaceBytes = 0;
};

/// The first of `engines` that can be compiled, and needs no more workspace than this.
Result<Compiled> compileFirst(std::span<const Descriptor> engines, int64_t mostWorkspaceBytes,
                              Descriptors &descriptors);

/// Queues `plan` on the handle's stream, with an address for each id of a tensor.
Status execute(cudnnHandle_t handle, Descriptor plan, std::span<const int64_t> ids,
               std::span<void *const> addresses, void *workspace);

} // namespace cudnn
} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_CUDNNDESCRIPTORS_H
