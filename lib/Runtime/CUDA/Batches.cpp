#include "Batches.h"

#include <algorithm>
#include <map>
#include <set>

namespace kerf::cuda {

/// The directory has up to this many words for each launch, so that few blocks have to search.
constexpr int64_t directoryWordsPerLaunch = 16;

static_assert(rt::arenaAlignment % KERF_OFFSET_UNIT == 0);

static const rt::Launch *launchOf(const rt::Instruction &instruction) {
  return std::get_if<rt::Launch>(&instruction.operation);
}

std::span<const rt::Instruction> leadingBatch(std::span<const rt::Instruction> rest) {
  size_t count = 1;
  while (launchOf(rest.front()) && count < rest.size() && launchOf(rest[count]) &&
         launchOf(rest[count])->alongside)
    ++count;
  return rest.first(count);
}

std::optional<Batches::Batch> Batches::layOut(const KerfBatch &kernel,
                                              std::span<const rt::Instruction> launches,
                                              std::vector<uint32_t> &words) {
  struct Entry {
    int64_t blocks, member;
    const std::vector<int64_t> *offsets;
  };
  std::vector<Entry> entries;
  int64_t blocks = 0;
  size_t entryWords = 0;
  for (const rt::Instruction &instruction : launches) {
    const rt::Launch &launch = *launchOf(instruction);
    if (std::ranges::any_of(launch.offsets,
                            [](int64_t offset) { return offset / KERF_OFFSET_UNIT > UINT32_MAX; }))
      return std::nullopt;
    const KerfBatchMember *member =
        std::ranges::find(kernel.members, kernel.members + kernel.numMembers, launch.kernel,
                          &KerfBatchMember::kernel);
    entries.push_back({member->blocks, member - kernel.members, &launch.offsets});
    blocks += member->blocks;
    entryWords = std::max(entryWords, KerfEntryOffsets + launch.offsets.size());
  }
  if (blocks > INT32_MAX)
    return std::nullopt;
  // A launch of few blocks cannot fill the GPU, so it starts early and runs beside the others.
  std::ranges::sort(entries, {}, &Entry::blocks);

  uint32_t shift = 0;
  while (blocks >> shift > directoryWordsPerLaunch * std::ssize(entries))
    ++shift;
  const size_t start = words.size();
  words.resize(start + ((blocks - 1) >> shift) + 1);
  int64_t end = 0, slot = 0;
  for (const Entry &entry : entries) {
    const size_t at = words.size();
    words.resize(at + entryWords);
    words[at + KerfEntryFirstBlock] = end;
    words[at + KerfEntryEndBlock] = end += entry.blocks;
    words[at + KerfEntryMember] = entry.member;
    std::ranges::transform(*entry.offsets, words.data() + at + KerfEntryOffsets,
                           [](int64_t offset) { return uint32_t(offset / KERF_OFFSET_UNIT); });
    for (; slot << shift < end; ++slot)
      words[start + slot] = at - start;
  }
  return Batch{&kernel, start, uint32_t(blocks), {nullptr, shift, uint32_t(entryWords)}};
}

Status Batches::prepare(std::span<const rt::Instruction> step, cudaStream_t stream) {
  std::map<std::set<int64_t>, const KerfBatch *> kernelFor;
  for (const KerfBatch &kernel : kernels) {
    std::set<int64_t> members;
    for (const KerfBatchMember &member : std::span(kernel.members, kernel.numMembers))
      members.insert(member.kernel);
    kernelFor.emplace(std::move(members), &kernel);
  }

  std::vector<uint32_t> words;
  while (!step.empty()) {
    const std::span<const rt::Instruction> launches = leadingBatch(step);
    step = step.subspan(launches.size());
    if (launches.size() == 1)
      continue;
    std::set<int64_t> members;
    for (const rt::Instruction &instruction : launches)
      members.insert(launchOf(instruction)->kernel);
    if (const auto kernel = kernelFor.find(members); kernel != kernelFor.end())
      if (const std::optional<Batch> batch = layOut(*kernel->second, launches, words))
        batches.emplace(launches.data(), *batch);
  }
  if (batches.empty())
    return {};

  const size_t bytes = words.size() * sizeof(uint32_t);
  KERF_CHECK(cudaMalloc(tables.out(), bytes));
  KERF_CHECK(cudaMemcpyAsync(tables, words.data(), bytes, cudaMemcpyHostToDevice, stream));
  KERF_CHECK(cudaStreamSynchronize(stream));
  const void *first = tables;
  for (auto &[instruction, batch] : batches)
    batch.table.words = static_cast<const uint32_t *>(first) + batch.firstWord;
  return {};
}

Status Batches::run(const rt::Instruction &first, char *arena, cudaStream_t stream) const {
  const Batch &batch = batches.at(&first);
  return check(
      static_cast<cudaError_t>(batch.kernel->launch(batch.table, arena, batch.blocks, stream)),
      batch.kernel->name);
}

} // namespace kerf::cuda
