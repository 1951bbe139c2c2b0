#include "kerf/Runtime/OutputFile.h"

#include "kerf/Formats/Safetensors.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Runtime/Peers.h"

#include <algorithm>
#include <cstring>

namespace kerf::rt {
namespace {

/// Rank 0 holds one parcel at a time, and each restarts the clock of the timeout.
constexpr int64_t parcelBytes = 16 << 20;

struct Extent {
  int64_t offset, count;
};

} // namespace

Result<OutputFile> OutputFile::create(const std::string &path, const Program &program,
                                      bool isRemote,
                                      const std::map<std::string, std::string> &metadata) {
  std::vector<SafetensorsHeader::Entry> outputs;
  for (const Binding &binding : program.bindings)
    if (binding.role == Role::Output && !binding.isCopy && binding.rankShift == 0)
      outputs.push_back({binding.name, binding.dtype, binding.shape});
  KERF_LET(header, SafetensorsHeader::of(outputs, metadata));
  OutputFile created;
  created.tensors = header.starts;
  if (isRemote)
    return created;

  KERF_LET(pending, PendingFile::create(path));
  KERF_LET(data, header.writeTo(pending));
  created.data = data;
  created.file.emplace(std::move(pending));
  return created;
}

void OutputFile::put(int64_t offset, const char *bytes, int64_t count) const {
  if (file) {
    std::memcpy(data.data() + offset, bytes, count);
    return;
  }
  for (int64_t done = 0; done < count; done += parcelBytes) {
    const Extent span = {offset + done, std::min(parcelBytes, count - done)};
    if (parcels.empty() || std::ssize(parcels.back()) + span.count > parcelBytes)
      parcels.emplace_back();
    parcels.back()
        .append(reinterpret_cast<const char *>(&span), sizeof span)
        .append(bytes + done, span.count);
  }
}

Status OutputFile::apply(std::string_view parcel) const {
  while (!parcel.empty()) {
    Extent span = {};
    parcel.remove_prefix(parcel.copy(reinterpret_cast<char *>(&span), sizeof span));
    if (size_t(span.count) > parcel.size() || span.offset < 0 ||
        span.offset > std::ssize(data) - span.count)
      return Error{"the ranks disagree on the shapes of the outputs",
                   "give every rank the same model and options"};
    parcel.remove_prefix(parcel.copy(data.data() + span.offset, span.count));
  }
  return {};
}

Status OutputFile::write(const Binding &binding, int64_t rank, const char *buffer) const {
  int64_t tensor = tensors.find(binding.name)->second;
  int64_t width = byteWidth(binding.dtype);
  return forEachRun(binding, rank, rowMajorStrides(binding.shape), [&](const ShardRun &run) {
    int64_t adjacent = run.stride == 1 ? run.count : 1;
    for (int64_t i = 0; i < run.count; i += adjacent)
      put(tensor + (run.inTensor + i * run.stride) * width, buffer + (run.inBuffer + i) * width,
          adjacent * width);
    return Status();
  });
}

Status OutputFile::commit(Peers *peers) {
  // An empty parcel is a rank's last.
  const std::string what = "the exchange of the outputs";
  if (!file) {
    for (const std::string &parcel : std::exchange(parcels, {}))
      KERF_TRY(peers->send(0, parcel, what));
    return peers->send(0, "", what);
  }
  for (int64_t rank = 1; peers && rank < peers->ranks();) {
    KERF_LET(parcel, peers->receive(rank, what));
    KERF_TRY(apply(parcel));
    rank += parcel.empty();
  }
  return file->commit();
}

} // namespace kerf::rt
