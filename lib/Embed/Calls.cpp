#include "Calls.h"

#include "kerf/Formats/ModelWeights.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/MLIR.h"

#include <algorithm>

namespace kerf::embed {
namespace {

using rt::statusOf;

std::span<const KerfEntry> entriesOf(KerfInstance *instance) {
  const KerfEntry *entries = nullptr;
  size_t count = 0;
  kerfInstanceList(instance, &entries, &count);
  return {entries, count};
}

const KerfTensor *findIn(const KerfEntry &entry, const std::string &name) {
  const std::span tensors(entry.tensors, entry.numTensors);
  const auto found = std::ranges::find(tensors, name, &KerfTensor::name);
  return found == tensors.end() ? nullptr : &*found;
}

rt::HostTensor allocate(const KerfTensor &tensor) {
  return {*rt::parseDType(tensor.dtype),
          {tensor.shape, tensor.shape + tensor.dimensions},
          std::vector<std::byte>(tensor.bytes)};
}

/// The C interface counts bytes, and so would take a transposed tensor.
Result<KerfBuffer> bufferOf(const rt::TensorView &view, const std::string &name,
                            const KerfTensor *wanted) {
  KERF_TRY(view.check(quote(name)));
  if (wanted && !std::ranges::equal(view.shape, std::span(wanted->shape, wanted->dimensions)))
    return Error{quote(name) + " has the shape " + formatShape(view.shape) +
                     ", but the program needs " + formatShape({wanted->shape, wanted->dimensions}),
                 "give a tensor of that shape"};
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the name is a literal.
  const char *dtype = rt::dtypeName(view.dtype).data();
  return KerfBuffer{const_cast<std::byte *>(view.bytes.data()), view.bytes.size(), dtype};
}

Status bindAndRun(KerfInstance *instance, const KerfEntry &entry, const rt::TensorViews &inputs,
                  bool mayIgnore, rt::HostTensors &outputs) {
  for (const auto &[name, view] : inputs) {
    const KerfTensor *wanted = findIn(entry, name);
    if (wanted && wanted->role == KerfInput) {
      KERF_LET(buffer, bufferOf(view, name, wanted));
      KERF_TRY(statusOf(kerfInstanceBind(instance, name.c_str(), &buffer)));
    } else if (!mayIgnore) {
      return Error{"the entry " + quote(entry.name) + " has no input " + quote(name),
                   "leave it out; if it is state, give it to Runner::write"};
    }
  }
  for (const KerfTensor &tensor : std::span(entry.tensors, entry.numTensors)) {
    if (tensor.role == KerfInput && !inputs.contains(tensor.name))
      return Error{"the call lacks the input " + quote(tensor.name),
                   "give it by name, in the shape " +
                       formatShape({tensor.shape, tensor.dimensions})};
    if (tensor.role != KerfOutput)
      continue;
    StringRef name = tensor.name;
    // The interface adds this prefix where the model's own name is taken.
    if (StringRef bare = name; bare.consume_front("output/"))
      for (const KerfEntry *holder : {&entry, entriesOf(instance).data()})
        if (const KerfTensor *other = findIn(*holder, bare.str());
            other && other->role != KerfOutput)
          name = bare;
    rt::HostTensor &output = outputs[name.str()] = allocate(tensor);
    const KerfBuffer buffer = {output.bytes.data(), output.bytes.size()};
    KERF_TRY(statusOf(kerfInstanceBind(instance, tensor.name, &buffer)));
  }
  return statusOf(kerfInstanceRun(instance, entry.name));
}

} // namespace

Result<rt::HostTensors> callEntry(KerfInstance *instance, const std::string &name,
                                  const rt::TensorViews &inputs, bool mayIgnore) {
  const std::span<const KerfEntry> entries = entriesOf(instance);
  const auto entry = std::ranges::find(entries, name.empty() ? "main" : name, &KerfEntry::name);
  if (entry == entries.end())
    return statusOf(kerfInstanceRun(instance, name.c_str())).error();
  rt::HostTensors outputs;
  const Status status = bindAndRun(instance, *entry, inputs, mayIgnore, outputs);
  for (const KerfTensor &tensor : std::span(entry->tensors, entry->numTensors))
    if (tensor.role == KerfInput || tensor.role == KerfOutput)
      kerfInstanceBind(instance, tensor.name, nullptr);
  KERF_TRY(status);
  return outputs;
}

Result<rt::HostTensor> readTensor(KerfInstance *instance, const std::string &name) {
  const KerfTensor *tensor = findIn(entriesOf(instance).front(), name);
  if (!tensor) {
    std::vector<std::string> names;
    for (const KerfTensor &own :
         std::span(entriesOf(instance)[0].tensors, entriesOf(instance)[0].numTensors))
      if (own.role != KerfInput)
        names.emplace_back(own.name);
    return Error{"the program lists no tensor " + quote(name), suggestName(name, names, "names")};
  }
  rt::HostTensor values = allocate(*tensor);
  const KerfBuffer buffer = {values.bytes.data(), values.bytes.size()};
  KERF_TRY(statusOf(kerfInstanceRead(instance, name.c_str(), &buffer)));
  return values;
}

Status writeTensor(KerfInstance *instance, const std::string &name, const rt::TensorView &values) {
  KERF_LET(buffer, bufferOf(values, name, findIn(entriesOf(instance).front(), name)));
  return statusOf(kerfInstanceWrite(instance, name.c_str(), &buffer));
}

Status writeWeights(KerfInstance *instance, std::span<const rt::Binding> bindings,
                    const rt::TensorFile &weights) {
  std::set<std::string> done;
  for (const rt::Binding &binding : bindings) {
    if (binding.role != rt::Role::Parameter || !done.insert(binding.name).second)
      continue;
    KERF_LET(stored, findMatchingTensor(weights, binding));
    const rt::Binding whole = rt::wholeOutput(binding.name, binding.dtype, binding.shape);
    rt::HostTensor dense{binding.dtype, binding.shape, std::vector<std::byte>(bufferBytes(whole))};
    KERF_TRY(readShard(whole, 0, stored, reinterpret_cast<char *>(dense.bytes.data())));
    KERF_TRY(writeTensor(instance, binding.name, dense));
  }
  return {};
}

} // namespace kerf::embed
