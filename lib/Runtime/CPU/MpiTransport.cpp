#include "MpiTransport.h"

#include "Reduce.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Installation.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cstdlib>
#include <new>

#include <dlfcn.h>

namespace kerf::rt {
namespace {

/// The tickets of collectives are their ids.
constexpr int64_t messageTicket = -1;

/// How a reduction's input is cut. Each member reduces one `piece`. The `rest`, which is what does
/// not divide or all of a small all-reduce, is reduced by every member.
struct Cut {
  explicit Cut(const Collective &op) : members(groupSize(op.group)), width(byteWidth(op.dtype)) {
    const bool isSmall =
        op.kind == CollectiveKind::AllReduce && op.count * members <= smallAllReduce;
    piece = isSmall ? 0 : op.count / members;
    rest = op.count - piece * members;
  }
  int64_t pieceBytes() const { return piece * width; }
  int64_t restBytes() const { return rest * width; }
  /// The same in the input, in the buffer of terms and in an all-reduce's output.
  int64_t restOffset() const { return members * pieceBytes(); }

  int64_t members, width, piece, rest;
};

Status reduceAdjacent(const Collective &op, char *terms, int64_t count, char *result,
                      Workers &workers) {
  std::vector<char *> starts(groupSize(op.group));
  for (size_t member = 0; member < starts.size(); ++member)
    starts[member] = terms + member * count * byteWidth(op.dtype);
  return reduce(op, starts, 0, count, result, workers);
}

} // namespace

Result<Mpi *> loadMpi(const void *communicator) {
  const char *chosen = std::getenv("KERF_MPI_PLUGIN");
  const std::string path = chosen ? chosen : companionPath("kerf-mpi.so");
  // Open MPI's components look for its symbols in the global scope.
  void *plugin = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void *entry = plugin ? dlsym(plugin, communicator ? "kerfMpiOver" : "kerfMpi") : nullptr;
  if (!entry)
    return Error{"cannot load kerf's MPI plugin: " + std::string(dlerror()),
                 "install Open MPI (on Debian, the package libopenmpi-dev) and build kerf again, "
                 "or set KERF_MPI_PLUGIN to the path of kerf-mpi.so"};
  return communicator ? reinterpret_cast<decltype(&kerfMpiOver)>(entry)(communicator)
                      : reinterpret_cast<decltype(&kerfMpi)>(entry)();
}

Result<int64_t> MpiTransport::connect(int segmentBytes) {
  const Waiting waiting(&watchdog(), "MPI's start-up");
  KERF_LET(place, mpi.initialize(segmentBytes));
  if (place.rank != rank() || place.ranks != ranks())
    return Error{launched.launcher + " made this process rank " + std::to_string(rank()) + " of " +
                     std::to_string(ranks()) + ", but to MPI it is rank " +
                     std::to_string(place.rank) + " of " + std::to_string(place.ranks),
                 "start the CPU target with the mpirun of the MPI that kerf was built with"};
  KERF_TRY(makeGroups());
  return place.ranksOnHost;
}

Status MpiTransport::makeGroups() {
  for (const Instruction &instruction : program.partOf(rank()).step)
    if (const auto *op = std::get_if<Collective>(&instruction.operation))
      instructions[op->id] = &instruction;
  for (const RankAxes &axes : groupsOf(program)) {
    KERF_LET(group, mpi.split(groupMember(axes, rank(), 0), groupPosition(axes, rank())));
    groups[axes] = group;
  }
  return {};
}

Status MpiTransport::disconnect() {
  const Waiting waiting(&watchdog(), "MPI's shutdown");
  return mpi.finalize();
}

Status MpiTransport::barrier(int64_t) {
  const Waiting waiting(&watchdog(), "the barrier of all ranks");
  return mpi.barrier();
}

Result<uint8_t> MpiTransport::largestOverRanks(int64_t, uint8_t value) {
  const Waiting waiting(&watchdog(), "the barrier of all ranks");
  std::vector<uint8_t> all(ranks(), value);
  KERF_TRY(mpi.startAllGather(messageTicket, Mpi::world, reinterpret_cast<const char *>(&value),
                              reinterpret_cast<char *>(all.data()), 1));
  KERF_TRY(mpi.wait(messageTicket));
  return std::ranges::max(all);
}

Status MpiTransport::sendBytes(int64_t to, const char *data, int64_t bytes) {
  KERF_TRY(mpi.startSend(messageTicket, Mpi::world, to, data, bytes));
  return mpi.wait(messageTicket);
}

Status MpiTransport::receiveBytes(int64_t from, char *data, int64_t bytes) {
  KERF_TRY(mpi.startReceive(messageTicket, Mpi::world, from, data, bytes));
  return mpi.wait(messageTicket);
}

Status MpiTransport::inCollective(int64_t id, const Status &status) const {
  if (status.ok())
    return {};
  return Error{"rank " + std::to_string(rank()) + " stopped in " +
                   describeCollective(program, *instructions.at(id)) + ": " +
                   status.error().message,
               status.error().remedy};
}

Status MpiTransport::run(int64_t, const Collective &op, Workers &) {
  sent += rt::bytesSent(op);
  return inCollective(op.id, start(op));
}

Status MpiTransport::start(const Collective &op) {
  const Mpi::Group group = groups.at(op.group);
  const char *input = arena + op.input;
  char *output = arena + op.output;
  const int64_t bytes = op.count * byteWidth(op.dtype);
  std::unique_ptr<char[]> &terms = running[op.id];

  switch (op.kind) {
  case CollectiveKind::AllGather:
    return mpi.startAllGather(op.id, group, input, output, bytes);
  case CollectiveKind::AllToAll:
    return mpi.startAllToAll(op.id, group, input, output, bytes / groupSize(op.group));
  case CollectiveKind::Permute:
    KERF_TRY(mpi.startReceive(op.id, group, op.senderTo(rank()), output, bytes));
    return mpi.startSend(op.id, group, op.receiverFrom(rank()), input, bytes);
  case CollectiveKind::Exchange:
    for (const auto &[isSent, peer, offset, length] : op.messages)
      KERF_TRY(isSent ? mpi.startSend(op.id, group, peer, arena + offset, length)
                      : mpi.startReceive(op.id, group, peer, arena + offset, length));
    return {};
  case CollectiveKind::ReduceScatter:
  case CollectiveKind::AllReduce:
    break;
  }

  const Cut cut(op);
  const int64_t termBytes = cut.restOffset() + cut.members * cut.restBytes();
  terms.reset(new (std::nothrow) char[termBytes]);
  if (!terms)
    return Error{"cannot allocate " + formatBytes(termBytes) + " to receive its terms",
                 "use a smaller batch, or fewer ranks on each host"};
  KERF_TRY(mpi.startAllToAll(op.id, group, input, terms.get(), cut.pieceBytes()));
  return mpi.startAllGather(op.id, group, input + cut.restOffset(), terms.get() + cut.restOffset(),
                            cut.restBytes());
}

Status MpiTransport::await(int64_t id) {
  const Waiting waiting(&watchdog(), Waiting::Subject{[this, id] {
    return describeCollective(program, *instructions.at(id));
  }});
  return mpi.wait(id);
}

Status MpiTransport::complete(const Collective &op, char *terms, Workers &workers) {
  KERF_TRY(await(op.id));
  if (!terms)
    return {};
  const Cut cut(op);
  char *output = arena + op.output;
  if (op.kind == CollectiveKind::ReduceScatter)
    return reduceAdjacent(op, terms, cut.piece, output, workers);

  char *ownPiece = output + groupPosition(op.group, rank()) * cut.pieceBytes();
  KERF_TRY(reduceAdjacent(op, terms, cut.piece, ownPiece, workers));
  KERF_TRY(
      reduceAdjacent(op, terms + cut.restOffset(), cut.rest, output + cut.restOffset(), workers));
  // Members must start a group's collectives in one order, so this half cannot start any sooner.
  KERF_TRY(mpi.startAllGather(op.id, groups.at(op.group), nullptr, output, cut.pieceBytes()));
  return await(op.id);
}

Status MpiTransport::wait(int64_t, int64_t id, Workers &workers) {
  const auto entry = running.find(id);
  if (entry == running.end())
    return {};
  const Collective &op = *std::get_if<Collective>(&instructions.at(id)->operation);
  KERF_TRY(inCollective(id, complete(op, entry->second.get(), workers)));
  running.erase(entry);
  return {};
}

Status MpiTransport::waitForAll(int64_t own, Workers &workers) {
  while (!running.empty())
    KERF_TRY(wait(own, running.begin()->first, workers));
  return {};
}

} // namespace kerf::rt
