#include "Estimate/PeerBuffers.h"

#include "kerf/Formats/Shard.h"

#include <algorithm>
#include <set>

namespace kerf {
namespace {

/// Whom a rank has messages for in one group.
struct Partners {
  bool areAll = false;
  /// Each has one receiver and one sender.
  std::set<std::pair<rt::RankAxes, rt::Sizes>> permutations;
  std::set<int64_t> positions;

  void add(const rt::Collective &collective) {
    areAll |= collective.kind == rt::CollectiveKind::AllToAll;
    if (collective.kind == rt::CollectiveKind::Permute)
      permutations.emplace(collective.target, collective.sources);
    for (const rt::Message &message : collective.messages)
      positions.insert(message.peer);
  }

  int64_t count(int64_t members) const {
    return std::min(members - 1,
                    areAll ? members : std::ssize(permutations) + std::ssize(positions));
  }
};

} // namespace

int64_t peerBuffersOf(const rt::Program &program, const Costs &costs) {
  int64_t most = 0;
  for (const rt::Program &part : program.allParts()) {
    std::map<rt::RankAxes, Partners> groups;
    auto add = [&](const std::vector<rt::Instruction> &instructions) {
      for (const rt::Instruction &instruction : instructions)
        if (const auto *collective = std::get_if<rt::Collective>(&instruction.operation))
          groups[collective->group].add(*collective);
    };
    add(part.step);
    for (const rt::TaskBody &task : part.tasks)
      add(task.instructions);
    int64_t bytes = 0;
    for (const auto &[group, partners] : groups)
      bytes += costs.peerBuffers(group, partners.count(rt::groupSize(group)));
    most = std::max(most, bytes);
  }
  return most;
}

} // namespace kerf
