#include "kerf/Runtime/Resident.h"

#include "../Buffers.h"
#include "../Relocate.h"
#include "../Sources.h"
#include "RankThreads.h"
#include "Resources.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <sys/mman.h>

namespace kerf::rt {
namespace {

constexpr int64_t pageBytes = 2 << 20;

int64_t roundUp(int64_t bytes, int64_t unit) { return (bytes + unit - 1) / unit * unit; }

int64_t partOf(const Binding &binding) { return binding.holders ? binding.holders->coordinate : 0; }

bool isParameter(const Binding &binding) { return binding.role == Role::Parameter; }

std::vector<std::array<int64_t, 4>> runsOf(const Binding &binding, int64_t rank) {
  std::vector<std::array<int64_t, 4>> runs;
  (void)forEachRun(binding, rank, rowMajorStrides(binding.shape), [&](const ShardRun &run) {
    runs.push_back({run.inBuffer, run.inTensor, run.stride, run.count});
    return Status();
  });
  return runs;
}

/// Two programs may describe the same bytes with dimensions that are factored differently.
bool haveSameBytes(const Binding &a, const Binding &b, int64_t ranks) {
  if (a.dtype != b.dtype || a.shape != b.shape || a.start != b.start || partOf(a) != partOf(b) ||
      bufferBytes(a) != bufferBytes(b))
    return false;
  auto fields = [](const BoundDim &dim) {
    return std::tie(dim.size, dim.sourceDim, dim.step, dim.axes);
  };
  if (std::ranges::equal(a.dims, b.dims, {}, fields, fields))
    return true;
  for (int64_t rank = 0; rank < ranks; ++rank)
    if (holds(a, rank) && runsOf(a, rank) != runsOf(b, rank))
      return false;
  return true;
}

StoredTensor asStored(const TensorView &view) {
  return {view.dtype, view.shape, rowMajorStrides(view.shape),
          reinterpret_cast<const char *>(view.bytes.data())};
}

/// Parameters that must lie end to end, because a call reads them as one matrix. Most are alone.
using Neighbours = std::vector<const Binding *>;

std::vector<Neighbours> neighboursOf(const Program &program) {
  std::map<std::pair<int64_t, int64_t>, int64_t> reach; // From a part and an offset to an end.
  for (int64_t part = 0; part < std::ssize(program.allParts()); ++part) {
    auto add = [&](int64_t offset, std::optional<int64_t> bytes) {
      int64_t &end = reach[{part, offset}];
      end = std::max(end, offset + *bytes);
    };
    for (const Instruction &instruction : program.allParts()[part].step)
      std::visit([&](const auto &op) { forEachExtent(op, add); }, instruction.operation);
  }

  auto placeOf = [](const Binding *binding) {
    return std::pair(partOf(*binding), binding->offset);
  };
  Neighbours all;
  for (const Binding &binding : program.bindings)
    if (isParameter(binding))
      all.push_back(&binding);
  std::ranges::sort(all, {}, placeOf);
  std::vector<Neighbours> groups;
  std::pair<int64_t, int64_t> end{-1, 0};
  auto view = reach.begin();
  for (const Binding *binding : all) {
    for (; view != reach.end() && view->first < placeOf(binding); ++view)
      end = std::max(end, {view->first.first, view->second});
    if (placeOf(binding) >= end)
      groups.emplace_back();
    groups.back().push_back(binding);
  }
  return groups;
}

/// Where `placed` has all of `group`, in the same order.
std::optional<int64_t> findNeighbours(const std::multimap<std::string, Binding> &placed,
                                      const Neighbours &group, int64_t ranks) {
  for (auto [first, end] = placed.equal_range(group[0]->name); first != end; ++first) {
    const int64_t shift = first->second.offset - group[0]->offset;
    auto isThere = [&](const Binding *wanted) {
      const auto [from, to] = placed.equal_range(wanted->name);
      return std::any_of(from, to, [&](const auto &entry) {
        return entry.second.offset == wanted->offset + shift &&
               haveSameBytes(entry.second, *wanted, ranks);
      });
    };
    if (std::ranges::all_of(group, isThere))
      return first->second.offset;
  }
  return std::nullopt;
}

int64_t bytesOf(const Neighbours &group) {
  return group.back()->offset + bufferBytes(*group.back()) - group.front()->offset;
}

} // namespace

TensorFile asTensorFile(const TensorViews &views, const std::string &name) {
  TensorFile file{.path = name};
  for (const auto &[own, view] : views)
    file.tensors[own] = asStored(view);
  return file;
}

const Binding *ResidentRanks::findPlaced(const std::multimap<std::string, Binding> &placed,
                                         const Binding &wanted, int64_t ranks) {
  for (auto [at, end] = placed.equal_range(wanted.name); at != end; ++at)
    if (haveSameBytes(at->second, wanted, ranks))
      return &at->second;
  return nullptr;
}

/// One more stage may come to read a parameter. That is no conflict, if the others still do.
std::optional<std::string> ResidentRanks::findConflict(const Program &program) const {
  std::set<const Binding *> used;
  std::set<std::string> lacking;
  for (const Binding &binding : program.bindings) {
    if (!isParameter(binding))
      continue;
    if (const Binding *placed = findPlaced(parameters, binding, program.numRanks()))
      used.insert(placed);
    else
      lacking.insert(binding.name);
  }
  for (const auto &[name, placed] : parameters)
    if (lacking.contains(name) && !used.contains(&placed))
      return name;
  return std::nullopt;
}

bool ResidentRanks::wantsOtherNeighbours(const Program &program) const {
  const int64_t ranks = program.numRanks();
  auto isPlaced = [&](const Binding *binding) { return findPlaced(parameters, *binding, ranks); };
  return std::ranges::any_of(neighboursOf(program), [&](const Neighbours &group) {
    return std::ranges::any_of(group, isPlaced) && !findNeighbours(parameters, group, ranks);
  });
}

/// No rank can fill more than its share of the memory. The range is twice that, since an arena has
/// a gap where its parameters were planned.
Status ResidentRanks::reserve(const Program &program) {
  constexpr double allAddresses = 0x1p42;
  const int64_t ranks = program.numRanks(), least = roundUp(2 * program.arenaBytes + 1, pageBytes);
  int64_t bytes = std::min(2 * usableMemory(), allAddresses) / ranks;
  for (;; bytes /= 4) {
    rangeBytes = std::max(roundUp(bytes, pageBytes), least);
    while (std::ssize(ranges) < ranks) {
      void *address = mmap(nullptr, rangeBytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (address == MAP_FAILED)
        break;
      madvise(address, rangeBytes, MADV_HUGEPAGE);
      ranges.emplace_back(static_cast<char *>(address),
                          [size = rangeBytes](char *start) { munmap(start, size); });
    }
    if (std::ssize(ranges) == ranks)
      break;
    ranges.clear();
    if (rangeBytes == least)
      return Error{"cannot reserve " + formatBytes(least) + " of addresses for each rank",
                   "use a smaller batch, or raise the memory limit of this process"};
  }
  mesh = program.mesh;
  lowest.assign(program.allParts().size(), rangeBytes);
  return {};
}

std::vector<char *> ResidentRanks::arenas() const {
  std::vector<char *> starts(ranges.size());
  std::ranges::transform(ranges, starts.begin(), [](const auto &range) { return range.get(); });
  return starts;
}

Status ResidentRanks::load(const Program &program, std::span<const Binding> lacking,
                           const TensorFile &weights) {
  std::vector<StoredTensor> sources;
  for (const Binding &binding : lacking) {
    KERF_LET(tensor, findMatchingTensor(weights, binding));
    sources.push_back(std::move(tensor));
  }
  KERF_TRY(onEachRank(program, {}, threads, arenas(), [&](int64_t rank, Device &device) -> Status {
    for (size_t i = 0; i < lacking.size(); ++i)
      KERF_TRY(loadShard(lacking[i], rank, sources[i], device));
    return {};
  }));
  for (const Binding &binding : lacking)
    loaded += bufferBytes(binding) * program.numRanks() / std::ssize(lowest);
  return {};
}

void ResidentRanks::relocate(Program &program) const {
  std::vector<std::vector<Frame>> frames(lowest.size());
  for (const Neighbours &group : neighboursOf(program)) {
    const int64_t shift = *findNeighbours(parameters, group, program.numRanks()) - group[0]->offset;
    frames[partOf(*group[0])].push_back({group[0]->offset, bytesOf(group), {shift}});
    for (const Binding *binding : group)
      program.bindings[binding - program.bindings.data()].offset += shift;
  }
  for (size_t part = 0; part < frames.size(); ++part)
    rt::relocate((program.parts.empty() ? program : program.parts[part]).step, frames[part]);
}

Status ResidentRanks::adopt(Program &program,
                            const std::function<Result<TensorFile>()> &openWeights) {
  KERF_TRY(verify(program));
  if (!ranges.empty() && program.mesh != mesh)
    return Error{"the model now has another mesh", "give every shape the same one"};

  const int64_t ranks = program.numRanks();
  std::vector<Neighbours> added;
  std::vector<int64_t> planned(program.allParts().size()), more = planned;
  for (const Neighbours &group : neighboursOf(program)) {
    planned[partOf(*group[0])] += bytesOf(group);
    if (findNeighbours(parameters, group, ranks))
      continue;
    added.push_back(group);
    more[partOf(*group[0])] += bytesOf(group);
  }
  int64_t workspace = largestWorkspace;
  for (size_t part = 0; part < planned.size(); ++part)
    workspace = std::max(workspace, program.allParts()[part].arenaBytes - planned[part]);
  KERF_TRY(checkHost({.arenaBytes = workspace - largestWorkspace + std::ranges::max(more)}, ranks,
                     threads));
  if (ranges.empty())
    KERF_TRY(reserve(program));

  std::vector<int64_t> bottoms = lowest;
  std::vector<Binding> lacking;
  std::multimap<std::string, Binding> placed = parameters;
  for (const Neighbours &group : added) {
    // Two stages of one rank may have the same weight.
    if (findNeighbours(placed, group, ranks))
      continue;
    const int64_t start = bottoms[partOf(*group[0])] -= roundUp(bytesOf(group), arenaAlignment);
    for (const Binding *binding : group) {
      Binding &moved = lacking.emplace_back(*binding);
      moved.offset += start - group[0]->offset;
      placed.emplace(moved.name, moved);
    }
  }
  const int64_t arena = std::max(largestArena, program.arenaBytes);
  if (arena > std::ranges::min(bottoms))
    return Error{"the arena of " + formatBytes(arena) +
                     " does not fit beside the parameters in the " + formatBytes(rangeBytes) +
                     " that each rank reserved",
                 "use a smaller batch, or begin with the largest shape"};
  if (!lacking.empty()) {
    KERF_LET(weights, openWeights());
    KERF_TRY(load(program, lacking, weights));
  }

  parameters = std::move(placed);
  lowest = std::move(bottoms);
  largestArena = arena;
  largestWorkspace = workspace;
  relocate(program);
  return {};
}

std::vector<ParameterBuffer> ResidentRanks::buffersOf(const std::string &parameter) const {
  std::vector<ParameterBuffer> buffers;
  for (const auto &[name, binding] : parameters)
    if (name == parameter || std::ranges::count(binding.aliases, parameter) > 0)
      for (int64_t rank = 0; rank < std::ssize(ranges); ++rank)
        if (holds(binding, rank))
          buffers.push_back({rank, ranges[rank].get() + binding.offset, bufferBytes(binding)});
  std::ranges::sort(buffers);
  return buffers;
}

} // namespace kerf::rt
