#include "Estimate/LinkContention.h"

#include <algorithm>
#include <cmath>

namespace kerf {

void LinkContention::step(double limit) {
  double users[2] = {};
  for (const auto &[stream, queue] : streams)
    ++users[queue.front().usesNetwork];
  auto endOf = [&](const Transfer &transfer) {
    return clock + transfer.left * users[transfer.usesNetwork];
  };
  for (const auto &[stream, queue] : streams)
    limit = std::min(limit, endOf(queue.front()));

  for (auto &[stream, queue] : streams) {
    Transfer &transfer = queue.front();
    if (endOf(transfer) > limit) {
      transfer.left = std::max(0.0, transfer.left - (limit - clock) / users[transfer.usesNetwork]);
      continue;
    }
    ends[transfer.number] = limit;
    queue.pop_front();
  }
  std::erase_if(streams, [](const auto &entry) { return entry.second.empty(); });
  clock = limit;
}

size_t LinkContention::start(const void *stream, bool usesNetwork, double seconds, double now) {
  while (clock < now)
    step(now);
  streams[stream].push_back({ends.size(), usesNetwork, seconds});
  ends.push_back(-1);
  return ends.size() - 1;
}

double LinkContention::await(size_t collective) {
  while (ends[collective] < 0)
    step(INFINITY);
  return ends[collective];
}

} // namespace kerf
