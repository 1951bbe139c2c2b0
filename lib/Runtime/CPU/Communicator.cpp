#include "Communicator.h"

#include "Reduce.h"
#include "kerf/Formats/Shard.h"

#include <algorithm>
#include <cstring>

namespace kerf::rt {

Status Communicator::barrier(int64_t rank, const RankAxes &group) {
  Seat &seat = peers[rank].seats[group];
  if (!seat.meeting) {
    const std::lock_guard guard(meetingsMutex);
    seat.meeting = &meetings[{group, groupMember(group, rank, 0)}];
  }
  Meeting &meeting = *seat.meeting;
  seat.goal += groupSize(group);
  if (++meeting.arrivals == seat.goal)
    meeting.completed.ring();
  meeting.completed.waitUntil([&] { return meeting.arrivals >= seat.goal || aborted; });
  return status();
}

Result<uint8_t> Communicator::largestOverRanks(int64_t rank, uint8_t value) {
  peers[rank].offered = value;
  KERF_TRY(barrier(rank));
  for (const Peer &peer : peers)
    value = std::max(value, peer.offered);
  KERF_TRY(barrier(rank));
  return value;
}

void Communicator::abort(const Error &cause) {
  std::call_once(firstAbort, [&] {
    abortCause = cause;
    aborted = true;
    for (Peer &peer : peers)
      peer.advanced.ring();
    const std::lock_guard guard(meetingsMutex);
    for (auto &[key, meeting] : meetings)
      meeting.completed.ring();
  });
}

Status Communicator::status() const { return aborted ? Status(abortCause) : Status(); }

void Communicator::post(const End &end, int64_t peer) {
  const bool isSent = end.message.isSent;
  std::unique_lock lock(wiresMutex);
  std::deque<End> &waiting = wires[isSent ? std::pair(end.rank, peer) : std::pair(peer, end.rank)];
  if (waiting.empty() || waiting.front().message.isSent == isSent)
    return waiting.push_back(end);
  const End other = waiting.front();
  waiting.pop_front();
  lock.unlock();

  const End &from = isSent ? end : other, &to = isSent ? other : end;
  if (from.message.bytes != to.message.bytes)
    return abort({"ranks " + std::to_string(from.rank) + " and " + std::to_string(to.rank) +
                      " disagree on the size of a message",
                  "compile the model again; if this remains, it is a bug in kerf"});
  std::memcpy(peers[to.rank].arena + to.message.offset,
              peers[from.rank].arena + from.message.offset, from.message.bytes);
  for (const End *done : {&from, &to}) {
    Peer &owner = peers[done->rank];
    if (const std::lock_guard guard(owner.mutex); --owner.unfinished[done->exchange] == 0)
      owner.unfinished.erase(done->exchange);
    owner.advanced.ring();
  }
}

Status Communicator::waitForMessages(int64_t rank, const auto &isDone) {
  Peer &self = peers[rank];
  self.advanced.waitUntil([&] {
    const std::lock_guard guard(self.mutex);
    return isDone(self.unfinished) || aborted;
  });
  return status();
}

Status Communicator::wait(int64_t rank, int64_t id, Workers &) {
  return waitForMessages(rank, [&](const auto &unfinished) { return !unfinished.contains(id); });
}

Status Communicator::waitForAll(int64_t rank, Workers &) {
  return waitForMessages(rank, [](const auto &unfinished) { return unfinished.empty(); });
}

Status Communicator::run(int64_t rank, const Collective &op, Workers &workers) {
  peers[rank].bytesSent += rt::bytesSent(op);
  if (op.kind == CollectiveKind::Exchange) {
    if (const std::lock_guard guard(peers[rank].mutex); !op.messages.empty())
      peers[rank].unfinished[op.id] = std::ssize(op.messages);
    for (const Message &message : op.messages)
      post({rank, op.id, message}, groupMember(op.group, rank, message.peer));
    return status();
  }
  // The ranks of different stages have their buffers in different places.
  peers[rank].input = peers[rank].arena + op.input;
  peers[rank].output = peers[rank].arena + op.output;
  KERF_TRY(barrier(rank, op.group));
  KERF_TRY(exchange(rank, op, workers));
  return barrier(rank, op.group);
}

Status Communicator::exchange(int64_t rank, const Collective &op, Workers &workers) {
  int64_t members = groupSize(op.group), self = groupPosition(op.group, rank);
  auto memberAt = [&](int64_t position) -> Peer & {
    return peers[groupMember(op.group, rank, position)];
  };
  std::vector<char *> inputs(members);
  for (int64_t position = 0; position < members; ++position)
    inputs[position] = memberAt(position).input;
  int64_t width = byteWidth(op.dtype), piece = ceilDiv(op.count, members);
  char *output = peers[rank].output;
  auto fromEachMember = [&](auto copy) {
    return workers.forEach(members, workers.worthwhile(operationsPerElement * op.count),
                           [&](int64_t member, Scratch &) {
                             copy(member);
                             return Status();
                           });
  };

  switch (op.kind) {
  case CollectiveKind::Permute:
    std::memcpy(output, inputs[op.senderTo(rank)], op.count * width);
    return {};
  case CollectiveKind::AllGather:
    return fromEachMember([&](int64_t member) {
      std::memcpy(output + member * op.count * width, inputs[member], op.count * width);
    });
  case CollectiveKind::AllToAll:
    return fromEachMember([&](int64_t member) {
      std::memcpy(output + member * piece * width, inputs[member] + self * piece * width,
                  piece * width);
    });
  case CollectiveKind::ReduceScatter:
    return reduce(op, inputs, self * piece * width, piece, output, workers);
  case CollectiveKind::Exchange:
  case CollectiveKind::AllReduce:
    break;
  }

  if (op.count * members <= smallAllReduce)
    return reduce(op, inputs, 0, op.count, output, workers);
  // Each member reduces one piece in its own output, and then collects the others.
  auto startOf = [&](int64_t member) { return std::min(member * piece, op.count); };
  auto sizeOf = [&](int64_t member) { return startOf(member + 1) - startOf(member); };
  KERF_TRY(reduce(op, inputs, startOf(self) * width, sizeOf(self), output + startOf(self) * width,
                  workers));
  KERF_TRY(barrier(rank, op.group));
  return fromEachMember([&](int64_t member) {
    int64_t start = startOf(member) * width;
    if (member != self)
      std::memcpy(output + start, memberAt(member).output + start, sizeOf(member) * width);
  });
}

} // namespace kerf::rt
