// Communication within a group of ranks, and the wait for it. Call.h explains the members. No
// kernel includes this header, so it may use C++20.

#ifndef KERF_RUNTIME_CALLS_COLLECTIVE_H
#define KERF_RUNTIME_CALLS_COLLECTIVE_H

#include "kerf/Formats/Binding.h"
#include "kerf/Runtime/Calls/Call.h"

namespace kerf::rt {

enum class CollectiveKind { AllReduce, AllGather, ReduceScatter, AllToAll, Permute, Exchange };
enum class Reduction { Sum, Max };

/// The word in the program's JSON and in profiles. It is empty for a number past the last case.
constexpr std::string_view keywordOf(CollectiveKind kind) {
  switch (kind) {
  case CollectiveKind::AllReduce:
    return "all_reduce";
  case CollectiveKind::AllGather:
    return "all_gather";
  case CollectiveKind::ReduceScatter:
    return "reduce_scatter";
  case CollectiveKind::AllToAll:
    return "all_to_all";
  case CollectiveKind::Permute:
    return "permute";
  case CollectiveKind::Exchange:
    return "exchange";
  }
  return {};
}

constexpr std::string_view keywordOf(Reduction reduction) {
  switch (reduction) {
  case Reduction::Sum:
    return "sum";
  case Reduction::Max:
    return "max";
  }
  return {};
}

/// One send or receive. Those between two ranks are matched in order.
struct Message {
  bool isSent;
  int64_t peer; ///< A position in the group.
  int64_t offset, bytes;

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    f("is_sent", x.isSent)("peer", x.peer)("offset", x.offset)("bytes", x.bytes);
  }
};

/// Starts a collective on flat buffers that do not overlap, after all earlier instructions. It may
/// run beside later ones until its Wait. Pieces are contiguous and in the group's order.
struct Collective {
  static constexpr const char *name = "collective";

  CollectiveKind kind;
  Reduction reduction;
  DType dtype;
  RankAxes group;
  /// For Permute, the same ranks in another order: member p of `group` sends to member p of this.
  RankAxes target;
  int64_t count; ///< Elements of the input.
  int64_t input, output;
  int64_t id; ///< Counts the program's collectives from 0.
  /// An Exchange is only its `group`, its `id` and these. No member but their peers takes part.
  std::vector<Message> messages;
  /// If a Permute has these, member p of `target` receives from member sources[p] of `group`.
  Sizes sources = {};

  /// For a Permute, the two partners of `rank`, as positions in `group`.
  int64_t senderTo(int64_t rank) const;
  int64_t receiverFrom(int64_t rank) const;

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    // clang-format off
    f("kind", x.kind)("reduction", x.reduction)("dtype", x.dtype)("group", x.group)
     ("target", x.target)("count", x.count)("input", x.input)("output", x.output)("id", x.id)
     .unlessDefault("messages", x.messages).unlessDefault("sources", x.sources);
    // clang-format on
  }

  /// The group must not be empty.
  template <typename Self, typename Visit>
  static void forEachBuffer(Self &x, Visit visit) {
    const int64_t members = groupSize(x.group);
    visit(x.input, x.dtype, {x.count});
    switch (x.kind) {
    case CollectiveKind::AllReduce:
    case CollectiveKind::AllToAll:
    case CollectiveKind::Permute:
      return visit(x.output, x.dtype, {x.count});
    case CollectiveKind::AllGather:
      return visit(x.output, x.dtype, {members, x.count});
    case CollectiveKind::ReduceScatter:
      return visit(x.output, x.dtype, {x.count / members});
    case CollectiveKind::Exchange:
      for (auto &message : x.messages)
        visit(message.offset, DType::U8, {message.bytes});
    }
  }

  bool isValid() const {
    const int64_t members = groupSize(group);
    switch (kind) {
    case CollectiveKind::AllReduce:
    case CollectiveKind::AllGather:
      return true;
    case CollectiveKind::ReduceScatter:
    case CollectiveKind::AllToAll:
      return count % members == 0;
    case CollectiveKind::Permute:
      return groupSize(target) == members && (sources.empty() || listsEachMember());
    case CollectiveKind::Exchange:
      for (const Message &message : messages)
        if (message.peer < 0 || message.peer >= members)
          return false;
      return true;
    }
    return false;
  }

private:
  bool listsEachMember() const;
};

/// What one rank sends in the ring model. A permute counts in full on every rank.
double bytesSent(const Collective &collective);

struct Wait {
  static constexpr const char *name = "wait";

  int64_t id;

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    f("id", x.id);
  }

  template <typename Self, typename Visit>
  static void forEachBuffer(Self &, Visit) {}
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_COLLECTIVE_H
