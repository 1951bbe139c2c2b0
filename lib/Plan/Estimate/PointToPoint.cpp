#include "Estimate/PointToPoint.h"

#include "llvm/ADT/STLExtras.h"

namespace kerf {

size_t PointToPoint::post(int64_t rank, double time, std::vector<Message> messages) {
  streams[rank].groups.push_back({time, std::move(messages)});
  return streams[rank].groups.size() - 1;
}

std::vector<double> &PointToPoint::startsOf(int64_t rank, const Message &message) {
  return starts[{rank, message.peer, message.isSent}];
}

std::optional<double> PointToPoint::findEnd(int64_t rank, const Group &group, double start) {
  double end = start;
  std::map<std::pair<int64_t, bool>, double> busy; // Messages on one wire take turns.
  for (auto [message, place] : llvm::zip_equal(group.messages, group.places)) {
    const bool isCollective = message.peer == Message::everyone;
    const Message opposite = isCollective ? message : Message{rank, !message.isSent, 0};
    double &time = busy.try_emplace({message.peer, message.isSent}, start).first->second;
    for (int64_t peer = isCollective ? 0 : message.peer;
         peer < (isCollective ? std::ssize(streams) : message.peer + 1); ++peer) {
      const std::vector<double> &theirs = startsOf(peer, opposite);
      if (place >= theirs.size())
        return std::nullopt;
      time = std::max(time, theirs[place]);
    }
    time += message.seconds;
    end = std::max(end, time);
  }
  return end;
}

bool PointToPoint::advance(int64_t rank) {
  Stream &stream = streams[rank];
  const size_t before = stream.started + stream.ends.size();
  while (stream.ends.size() < stream.groups.size()) {
    Group &group = stream.groups[stream.ends.size()];
    const double start = std::max(group.posted, stream.ends.empty() ? 0 : stream.ends.back());
    if (stream.started == stream.ends.size()) {
      ++stream.started;
      for (const Message &message : group.messages) {
        group.places.push_back(startsOf(rank, message).size());
        startsOf(rank, message).push_back(start);
      }
    }
    const std::optional<double> end = findEnd(rank, group, start);
    if (!end)
      break;
    stream.ends.push_back(*end);
  }
  return stream.started + stream.ends.size() != before;
}

std::optional<double> PointToPoint::endOf(int64_t rank, size_t group) const {
  const std::vector<double> &ends = streams[rank].ends;
  return group < ends.size() ? std::optional(ends[group]) : std::nullopt;
}

} // namespace kerf
