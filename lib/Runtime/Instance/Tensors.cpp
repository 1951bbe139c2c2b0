// An instance's tensors, and their way between the caller's whole buffers and the ranks' shares.

#include "kerf/Runtime/Instance.h"

#include "../Sources.h"
#include "../Transfer.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cstring>

namespace kerf::rt {
namespace {

/// A program that does not train has settings only for the caller to write.
KerfRole roleOf(const Binding &binding) {
  switch (binding.role) {
  case Role::Parameter:
    return KerfWeight;
  case Role::Input:
    return KerfInput;
  case Role::Output:
    return KerfOutput;
  case Role::Gradient:
    return KerfGradient;
  case Role::State:
  case Role::Setting:
    break;
  }
  return KerfState;
}

bool isKept(const Binding &binding) {
  return roleOf(binding) == KerfWeight || roleOf(binding) == KerfState;
}

std::string subjectOf(const Binding &binding) {
  return binding.role == Role::State ? "state " + quote(binding.name) : describe(binding);
}

StoredTensor asStored(const Binding &binding, DType dtype, const void *data) {
  return {dtype, binding.shape, rowMajorStrides(binding.shape), static_cast<const char *>(data)};
}

Status gatherOnHost(const Binding &binding, int64_t rank, Device &device, DType dtype,
                    char *whole) {
  const int64_t from = byteWidth(binding.dtype), to = byteWidth(dtype);
  return readBuffer(device, binding, [&](const char *buffer) {
    return forEachRun(binding, rank, rowMajorStrides(binding.shape), [&](const ShardRun &run) {
      const int64_t adjacent = run.stride == 1 ? run.count : 1;
      for (int64_t i = 0; i < run.count; i += adjacent)
        if (auto misfit = convert(binding.dtype, buffer + (run.inBuffer + i) * from, 1, dtype,
                                  whole + (run.inTensor + i * run.stride) * to, adjacent))
          return Status(Error{subjectOf(binding) + " holds " + std::to_string(*misfit) +
                                  ", which does not fit " + std::string(dtypeName(dtype)),
                              "give a buffer of a wider type"});
      return Status();
    });
  });
}

bool isOnEveryRank(const Binding *binding) {
  return !binding->holders &&
         std::ranges::all_of(binding->dims, [](const BoundDim &dim) { return dim.axes.empty(); });
}

} // namespace

void Instance::listTensors(const Program &entry) {
  const bool isMain = entries.empty();
  std::map<std::string, Tensor> &own = tensors.emplace_back();
  std::vector<KerfTensor> &list = listed.emplace_back();
  for (const Binding &binding : entry.bindings) {
    if (binding.role == Role::Setting ? program->trains || !isMain : isKept(binding) && !isMain)
      continue;
    std::string name = (binding.role == Role::Gradient ? "grad/" : "") + binding.name;
    // A model may give an output the name of an input or of a weight.
    auto hasSameName = [&](const Binding &other) {
      return other.name == name && other.role != Role::Output && other.role != Role::Gradient;
    };
    if (binding.role == Role::Output && std::ranges::any_of(entry.bindings, hasSameName))
      name.insert(0, "output/");
    const auto [place, isNew] = own.try_emplace(name);
    place->second.bindings.push_back(&binding);
    if (isNew)
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the name is a literal.
      list.push_back({place->first.c_str(), dtypeName(binding.dtype).data(), binding.shape.data(),
                      binding.shape.size(), size_t(*denseBytes(binding.dtype, binding.shape)),
                      roleOf(binding)});
  }
  entries.push_back({isMain ? "main" : entry.name.c_str(), list.data(), list.size()});
}

const Instance::Tensor *Instance::find(size_t entry, const std::string &name) const {
  if (const auto found = tensors[entry].find(name); found != tensors[entry].end())
    return &found->second;
  for (const auto &[own, tensor] : tensors[entry])
    if (tensor.front().role == Role::Parameter && std::ranges::count(tensor.front().aliases, name))
      return &tensor;
  return nullptr;
}

Error Instance::noSuchTensor(const std::string &name, std::initializer_list<KerfRole> roles,
                             const std::string &kind) const {
  std::vector<std::string> names;
  for (const std::vector<KerfTensor> &list : listed)
    for (const KerfTensor &tensor : list)
      if (std::ranges::count(roles, tensor.role) && !std::ranges::count(names, tensor.name))
        names.emplace_back(tensor.name);
  return {"the program has no " + kind + " " + quote(name),
          names.empty() ? "it has none" : suggestName(name, names, "names")};
}

Result<Instance::Buffer> Instance::checkBuffer(const Tensor &tensor,
                                               const KerfBuffer &buffer) const {
  const Binding &binding = tensor.front();
  const std::string subject = "the buffer of " + subjectOf(binding), own(dtypeName(binding.dtype));
  const std::optional<DType> dtype = buffer.dtype ? parseDType(buffer.dtype) : binding.dtype;
  if (!dtype)
    return Error{subject + " has the unknown type " + quote(buffer.dtype),
                 "spell it as safetensors does, such as " + quote(own)};
  const std::string given(dtypeName(*dtype));
  if (buffer.isOnDevice ? *dtype != binding.dtype : !isConvertible(*dtype, binding.dtype))
    return Error{subject + " is " + given + ", but the program has " + own,
                 buffer.isOnDevice ? "convert it first: only host memory is converted"
                                   : "floats and integers are not converted to each other"};
  if (const int64_t bytes = *denseBytes(*dtype, binding.shape); buffer.bytes != size_t(bytes))
    return Error{subject + " has " + std::to_string(buffer.bytes) + " bytes, but " +
                     formatShape(binding.shape) + " " + given + " takes " + std::to_string(bytes),
                 "give the whole tensor, or compile the model for another shape"};
  if (buffer.bytes > 0 && !buffer.data)
    return Error{subject + " has no data", "give the address of its first element"};
  if (buffer.bytes > 0 && buffer.isOnDevice) {
    KERF_TRY(ranks->checkDeviceBuffer(buffer, subjectOf(binding)));
    if (reinterpret_cast<uintptr_t>(buffer.data) % byteWidth(*dtype) != 0)
      return Error{subject + " is misaligned", "start it at a multiple of an element's size"};
  }
  return Buffer{{buffer.data, buffer.bytes, nullptr, buffer.isOnDevice}, *dtype};
}

Status Instance::bind(const std::string &name, const KerfBuffer *buffer) {
  // Entries may differ in a tensor's shape, so a run checks the buffer again.
  std::optional<Error> misfit;
  for (size_t entry = 0; entry < entries.size(); ++entry) {
    const Tensor *tensor = find(entry, name);
    if (!tensor || isKept(tensor->front()) || tensor->front().role == Role::Gradient)
      continue;
    if (!buffer) {
      bound.erase(name);
      return {};
    }
    const Result<Buffer> checked = checkBuffer(*tensor, *buffer);
    if (checked.ok()) {
      bound[name] = {checked->memory, buffer->dtype ? buffer->dtype : ""};
      return {};
    }
    misfit = misfit.value_or(checked.error());
  }
  return misfit ? *misfit : noSuchTensor(name, {KerfInput, KerfOutput}, "input or output");
}

Result<Instance::Transfers> Instance::findBound(size_t entry, Role role) const {
  Transfers transfers;
  for (const auto &[name, tensor] : tensors[entry]) {
    const auto given = bound.find(name);
    if (tensor.front().role != role || (given == bound.end() && role == Role::Output))
      continue;
    if (given == bound.end())
      return Error{"the " + subjectOf(tensor.front()) + " has no buffer",
                   "give it one with kerfInstanceBind"};
    KerfBuffer memory = given->second.first;
    memory.dtype = given->second.second.empty() ? nullptr : given->second.second.c_str();
    KERF_LET(buffer, checkBuffer(tensor, memory));
    transfers.emplace_back(&tensor, buffer);
  }
  return transfers;
}

Status Instance::copyFromDevice(const Transfers &inputs) {
  for (const auto &[tensor, buffer] : inputs)
    for (const Binding *binding : tensor->bindings)
      for (int64_t rank = ranks->first; rank < ranks->first + ranks->count; ++rank)
        if (buffer.memory.isOnDevice && holds(*binding, rank) && bufferBytes(*binding) > 0)
          KERF_TRY(ranks->scatter(*binding, rank, buffer.memory.data));
  return {};
}

Status Instance::copyFromHost(const Transfers &inputs, int64_t rank, Device &device) const {
  for (const auto &[tensor, buffer] : inputs)
    for (const Binding *binding : tensor->bindings)
      if (!buffer.memory.isOnDevice)
        KERF_TRY(loadShard(*binding, rank, asStored(*binding, buffer.dtype, buffer.memory.data),
                           device));
  return {};
}

Status Instance::copyOut(const Transfers &outputs) {
  if (outputs.empty())
    return {};
  auto isMerged = [&](const Tensor &tensor) {
    return ranks->count < program->numRanks() &&
           !std::ranges::all_of(tensor.bindings, isOnEveryRank);
  };
  auto forEachShare = [&](bool isOnDevice, int64_t rank, const auto &visit) -> Status {
    for (const auto &[tensor, buffer] : outputs)
      for (const Binding *binding : tensor->bindings)
        if ((buffer.memory.isOnDevice != 0) == isOnDevice && bufferBytes(*binding) > 0 &&
            (isOnEveryRank(binding) ? rank == ranks->first && !binding->isCopy
                                    : isFirstReplica(*binding, rank)))
          KERF_TRY(visit(*binding, buffer));
    return {};
  };

  const Status fromDevices = [&]() -> Status {
    // The program holds no copy of a part of a weight that the model never reads.
    for (const auto &[tensor, buffer] : outputs) {
      if (buffer.memory.bytes == 0 || (tensor->front().role == Role::Output && !isMerged(*tensor)))
        continue;
      if (buffer.memory.isOnDevice)
        KERF_TRY(ranks->clear(buffer.memory));
      else
        std::memset(buffer.memory.data, 0, buffer.memory.bytes);
    }
    for (int64_t rank = ranks->first; rank < ranks->first + ranks->count; ++rank)
      KERF_TRY(forEachShare(true, rank, [&](const Binding &binding, const Buffer &buffer) {
        return ranks->gather(binding, rank, buffer.memory.data);
      }));
    return {};
  }();
  KERF_TRY(together(fromDevices, [&](int64_t rank, Device &device) {
    return forEachShare(false, rank, [&](const Binding &binding, const Buffer &buffer) {
      return gatherOnHost(binding, rank, device, buffer.dtype,
                          static_cast<char *>(buffer.memory.data));
    });
  }));
  for (const auto &[tensor, buffer] : outputs)
    if (isMerged(*tensor) && buffer.memory.bytes > 0)
      KERF_TRY(ranks->merge(buffer.memory));
  return {};
}

Status Instance::read(const std::string &name, const KerfBuffer &memory) {
  const Tensor *tensor = resultsOf ? find(*resultsOf, name) : nullptr;
  if (!tensor || tensor->front().role == Role::Input)
    tensor = find(0, name);
  if (!tensor || tensor->front().role == Role::Input)
    return noSuchTensor(name, {KerfWeight, KerfState, KerfOutput, KerfGradient},
                        "weight, state or result");
  if (!isKept(tensor->front()) && (!resultsOf || tensor != find(*resultsOf, name)))
    return Error{"the " + subjectOf(tensor->front()) + " is no result of the last run",
                 "read it right after a run of its entry that succeeds"};
  if (!hasStarted)
    KERF_TRY(restart(request, /*isBlank=*/true));
  if (spoilage ||
      (tensor->front().role == Role::Parameter && unloaded.contains(tensor->front().name)))
    return checkIsLoaded();
  const Result<Buffer> buffer = checkBuffer(*tensor, memory);
  // The other processes meet this one in the same place.
  if (!buffer.ok())
    return together(buffer.error(), nullptr);
  return copyOut({{tensor, *buffer}});
}

Status Instance::write(const std::string &name, const KerfBuffer &memory) {
  const Tensor *tensor = find(0, name);
  if (!tensor || !isKept(tensor->front()))
    return noSuchTensor(name, {KerfWeight, KerfState}, "weight or state");
  if (!hasStarted)
    KERF_TRY(restart(request, /*isBlank=*/true));
  const Binding &first = tensor->front();
  Transfers given;
  const Status ready = [&]() -> Status {
    KERF_LET(buffer, checkBuffer(*tensor, memory));
    if (!memory.isOnDevice)
      KERF_TRY(checkFits(first, asStored(first, buffer.dtype, memory.data), subjectOf(first)));
    given = {{tensor, buffer}};
    return {};
  }();
  // A buffer that one process refuses must not be written in the others.
  KERF_TRY(together(ready, [](int64_t, Device &) { return Status(); }));
  KERF_TRY(together(copyFromDevice(given), [&](int64_t rank, Device &device) {
    return copyFromHost(given, rank, device);
  }));
  if (first.role == Role::Parameter) {
    unloaded.erase(first.name);
    written.insert(first.name);
  }
  return {};
}

} // namespace kerf::rt
