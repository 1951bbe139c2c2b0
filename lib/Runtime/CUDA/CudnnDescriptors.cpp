#include "CudnnDescriptors.h"

#include <algorithm>

namespace kerf::cuda {

Status check(cudnnStatus_t status, const char *call) {
  if (status == CUDNN_STATUS_SUCCESS)
    return {};
  char account[256] = "";
  cudnnGetLastErrorString(account, sizeof account);
  const std::string_view detail = account;
  std::string reason = cudnnGetErrorString(status);
  if (!detail.empty())
    reason += ": " + std::string(detail.substr(0, detail.find('\n')));
  const std::string_view text = call;
  return Error{std::string(text.substr(0, text.find('('))) + " failed with " + reason,
               "set CUDNN_LOGLEVEL_DBG=2 and CUDNN_LOGDEST_DBG=stderr to see cuDNN's own account"};
}

namespace cudnn {

Result<Descriptor> Descriptors::create(cudnnBackendDescriptorType_t type) {
  KERF_CHECK(cudnnBackendCreateDescriptor(type, owned.emplace_back().out()));
  return Descriptor(owned.back());
}

Result<Descriptor> Descriptors::make(cudnnBackendDescriptorType_t type,
                                     std::initializer_list<Attribute> attributes) {
  KERF_LET(descriptor, create(type));
  for (const Attribute &attribute : attributes)
    if (attribute.count > 0)
      KERF_CHECK(cudnnBackendSetAttribute(descriptor, attribute.name, attribute.type,
                                          attribute.count, attribute.values));
  KERF_CHECK(cudnnBackendFinalize(descriptor));
  return descriptor;
}

/// Earlier gradients of attention need padding for lengths that are not multiples of 128.
constexpr size_t oldestVersion = 91600;

Status start(Handle &handle, cudaStream_t stream) {
  if (const size_t version = cudnnGetVersion(); version < oldestVersion)
    return Error{"cuDNN has version " + std::to_string(version / 10000) + "." +
                     std::to_string(version / 100 % 100),
                 "install 9.16 or later"};
  KERF_CHECK(cudnnCreate(handle.out()));
  KERF_CHECK(cudnnSetStream(handle, stream));
  return {};
}

static Result<std::vector<Descriptor>> readDescriptors(Descriptor from, Attribute::Name name,
                                                       cudnnBackendDescriptorType_t type,
                                                       int64_t most, Descriptors &descriptors) {
  std::vector<Descriptor> found;
  for (int64_t i = 0; i < most; ++i) {
    KERF_LET(empty, descriptors.create(type));
    found.push_back(empty);
  }
  int64_t count = 0;
  KERF_CHECK(cudnnBackendGetAttribute(from, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, &count,
                                      static_cast<void *>(found.data())));
  found.resize(std::min(count, most));
  return found;
}

static Result<bool> admitsToAny(Descriptor candidate,
                                std::span<const cudnnBackendNumericalNote_t> barred,
                                Descriptors &descriptors) {
  KERF_LET(engines, readDescriptors(candidate, CUDNN_ATTR_ENGINECFG_ENGINE,
                                    CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1, descriptors));
  cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT] = {};
  int64_t count = 0;
  for (Descriptor engine : engines)
    KERF_CHECK(cudnnBackendGetAttribute(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                        CUDNN_TYPE_NUMERICAL_NOTE, std::size(notes), &count,
                                        notes));
  const std::span given(notes, std::min<size_t>(count, std::size(notes)));
  return std::ranges::find_first_of(given, barred) != given.end();
}

Result<std::vector<Descriptor>> findEngines(Descriptor graph, Target target, int64_t most,
                                            std::span<const cudnnBackendNumericalNote_t> barred,
                                            Descriptors &descriptors) {
  std::vector<Descriptor> candidates;
  // Neither mode times anything, so every rank makes the same choice.
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    const Result<Descriptor> heuristic =
        descriptors.make(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
                         {{CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph},
                          {CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, &mode},
                          {CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, target.properties}});
    KERF_TRY(heuristic);
    KERF_LET(found, readDescriptors(*heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                    CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, most, descriptors));
    for (Descriptor candidate : found) {
      KERF_LET(isBarred, admitsToAny(candidate, barred, descriptors));
      if (!isBarred)
        candidates.push_back(candidate);
    }
    if (!candidates.empty())
      break;
  }
  return candidates;
}

Result<Compiled> compileFirst(std::span<const Descriptor> engines, int64_t mostWorkspaceBytes,
                              Descriptors &descriptors) {
  Error reason{"cuDNN has no kernel for it on this GPU"};
  for (Descriptor engine : engines) {
    const Result<Descriptor> plan =
        descriptors.make(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
                         {{CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, engine}});
    if (!plan.ok()) {
      reason = plan.error();
      continue;
    }
    int64_t count = 0, bytes = 0;
    KERF_CHECK(cudnnBackendGetAttribute(*plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                        CUDNN_TYPE_INT64, 1, &count, &bytes));
    if (bytes <= mostWorkspaceBytes)
      return Compiled{*plan, bytes};
    reason = Error{"cuDNN's kernels for it need too much workspace"};
  }
  return reason;
}

Status execute(cudnnHandle_t handle, Descriptor plan, std::span<const int64_t> ids,
               std::span<void *const> addresses, void *workspace) {
  Descriptors temporaries;
  KERF_LET(pack, temporaries.make(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
                                  {{CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64,
                                    ids.data(), ids.size()},
                                   {CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
                                    static_cast<const void *>(addresses.data()), addresses.size()},
                                   {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR,
                                    static_cast<const void *>(&workspace)}}));
  KERF_CHECK(cudnnBackendExecute(handle, plan, pack));
  return {};
}

} // namespace cudnn
} // namespace kerf::cuda
