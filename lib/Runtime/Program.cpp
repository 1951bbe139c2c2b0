#include "kerf/Runtime/Program.h"

#include "kerf/Formats/Shard.h"
#include "kerf/Runtime/Formula.h"

#include <algorithm>
#include <set>
#include <utility>

namespace kerf::rt {

int64_t Program::numRanks() const {
  int64_t ranks = 1;
  for (const auto &axis : mesh)
    ranks *= axis.second;
  return ranks;
}

const Program &Program::partOf(int64_t rank) const {
  return partAxis ? parts[groupPosition({*partAxis}, rank)] : *this;
}

std::span<const Program> Program::allParts() const {
  return partAxis ? std::span(parts) : std::span(this, 1);
}

std::optional<size_t> Program::findEntry(std::string_view wanted) const {
  const auto found = std::ranges::find(entries, wanted, &Program::name);
  return found == entries.end() ? std::nullopt : std::optional<size_t>(found - entries.begin() + 1);
}

std::span<const Instruction> Program::stepOf(size_t entry) const {
  return {step.begin() + (entry == 0 ? 0 : entryStarts[entry - 1]),
          entry < entryStarts.size() ? step.begin() + entryStarts[entry] : step.end()};
}

void forEachInstruction(const Program &program,
                        const std::function<void(const Instruction &)> &visit) {
  for (const Program &part : program.allParts()) {
    std::ranges::for_each(part.step, visit);
    for (const TaskBody &task : part.tasks)
      std::ranges::for_each(task.instructions, visit);
  }
  for (const Program &entry : program.entries)
    forEachInstruction(entry, visit);
}

bool readsSetting(const Program &program, std::string_view name) {
  bool isRead = false;
  for (const Binding &binding : program.bindings)
    if (binding.role == Role::Setting)
      (void)evaluateFormula(binding.name, [&](std::string_view variable) {
        isRead |= variable == name;
        return 0.0;
      });
  return isRead;
}

std::vector<RankAxes> groupsOf(const Program &program) {
  std::set<RankAxes> groups;
  for (const Program &part : program.allParts())
    for (const Instruction &instruction : part.step)
      if (const auto *collective = std::get_if<Collective>(&instruction.operation))
        groups.insert(collective->group);
  return {groups.begin(), groups.end()};
}

std::vector<std::string> axisNames(const Program &program, const RankAxes &group) {
  std::vector<std::string> names;
  int64_t stride = program.numRanks();
  for (const auto &axis : program.mesh) {
    const int64_t end = std::exchange(stride, stride / axis.second);
    if (std::ranges::any_of(group, [&](RankAxis part) {
          return std::max(part.stride, stride) < std::min(part.stride * part.size, end);
        }))
      names.push_back(axis.first);
  }
  return names;
}

int64_t Collective::senderTo(int64_t rank) const {
  const int64_t position = groupPosition(target, rank);
  return sources.empty() ? position : sources[position];
}

int64_t Collective::receiverFrom(int64_t rank) const {
  int64_t position = groupPosition(group, rank);
  if (!sources.empty())
    position = std::ranges::find(sources, position) - sources.begin();
  return groupPosition(group, groupMember(target, rank, position));
}

bool Collective::listsEachMember() const {
  Sizes sorted = sources;
  std::ranges::sort(sorted);
  return std::ssize(sorted) == groupSize(group) && sorted.front() == 0 &&
         sorted.back() == std::ssize(sorted) - 1 &&
         std::ranges::adjacent_find(sorted) == sorted.end();
}

double bytesSent(const Collective &collective) {
  double members = groupSize(collective.group);
  double input = static_cast<double>(collective.count) * byteWidth(collective.dtype);
  switch (collective.kind) {
  case CollectiveKind::AllReduce:
    return 2 * input * (members - 1) / members;
  case CollectiveKind::AllGather:
    return input * (members - 1);
  case CollectiveKind::ReduceScatter:
  case CollectiveKind::AllToAll:
    return input * (members - 1) / members;
  case CollectiveKind::Exchange:
    input = 0;
    for (const Message &message : collective.messages)
      input += message.isSent ? message.bytes : 0;
    break;
  case CollectiveKind::Permute:
    break;
  }
  return input;
}

} // namespace kerf::rt
