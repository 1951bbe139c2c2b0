#include "Fabric.h"

#include "PerGpu.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <deque>
#include <fcntl.h>
#include <map>
#include <mutex>
#include <semaphore.h>
#include <set>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

namespace kerf::emulator::fabric {
namespace {

constexpr size_t labelBytes = 160;

/// Lies in shared memory. Unlike a mutex, it stays sound when a waiting process is killed.
struct Semaphore {
  sem_t state;
  void initialize(unsigned count) { sem_init(&state, /*pshared=*/1, count); }
  void lock() {
    while (sem_wait(&state) != 0) {
    }
  }
  void unlock() { sem_post(&state); }
};

struct Seat {
  Semaphore bell;
  bool taken, asleep;
  int gpu;
  std::atomic<pid_t> process; ///< 0 before it joins and after it leaves.
  char waitingIn[labelBytes];
};

/// Holds one piece of one transfer. The piece's bytes follow it.
struct Channel {
  bool full;
  size_t bytes;
  char label[labelBytes];
  char *piece() { return reinterpret_cast<char *>(this + 1); }
};

template <size_t Size>
void setText(char (&field)[Size], const std::string &text) {
  field[text.copy(field, Size - 1)] = 0;
}

} // namespace

/// The channels follow it.
struct Hub {
  static constexpr size_t leastPiece = 256, allPieces = 64 << 20;

  size_t pieceBytes() const {
    return std::clamp<size_t>(allPieces / (size_t(ranks) * ranks) / 64 * 64, leastPiece, 256 << 10);
  }
  Channel &channel(int from, int to) {
    char *first = reinterpret_cast<char *>(this + 1);
    return *reinterpret_cast<Channel *>(first + size_t(from * ranks + to) *
                                                    (sizeof(Channel) + pieceBytes()));
  }

  void wake(int rank) {
    if (!std::exchange(seats[rank].asleep, false))
      return;
    ++awake;
    seats[rank].bell.unlock();
  }

  void failAll(const std::string &reason) {
    if (!failure[0])
      setText(failure, reason);
    for (int rank = 0; rank < ranks; ++rank)
      wake(rank);
  }

  /// Called when a rank stops being awake. If it was the last, nothing can wake the sleepers.
  void standDown() {
    if (--awake > 0)
      return;
    for (int rank = 0; rank < ranks; ++rank)
      if (seats[rank].asleep)
        return failAll("deadlock: rank " + std::to_string(rank) + " waits in " +
                       seats[rank].waitingIn + ", and every other rank waits or has finished");
  }

  Semaphore mutex; ///< Guards all of the shared memory.
  int ranks;
  int awake; ///< Ranks that have not left and are not asleep, those yet to join included.
  char failure[1024];
  Seat seats[maxGpus];
};

namespace {

/// Enough for any number of ranks. Only the pages that are touched exist.
constexpr size_t mappedBytes =
    sizeof(Hub) + Hub::allPieces + size_t(maxGpus) * maxGpus * sizeof(Channel);
static_assert(Hub::leastPiece * maxGpus * maxGpus <= Hub::allPieces);

/// The descriptors of the ids that this process has made, or inherited, and not joined yet. An id
/// is a process and its descriptor.
std::mutex idsMutex;
std::set<uint64_t> ownIds;

Hub *mapHub(int file) {
  void *address = file >= 0 && lseek(file, 0, SEEK_END) == off_t(mappedBytes)
                      ? mmap(nullptr, mappedBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
  return address == MAP_FAILED ? nullptr : static_cast<Hub *>(address);
}

Hub *openHub(uint64_t id) {
  const std::scoped_lock lock(idsMutex);
  if (ownIds.contains(id))
    return mapHub(int(uint32_t(id)));
  const std::string path =
      "/proc/" + std::to_string(id >> 32) + "/fd/" + std::to_string(uint32_t(id));
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  Hub *hub = mapHub(file);
  if (file >= 0)
    close(file);
  return hub;
}

struct Progress {
  const Transfer *transfer;
  size_t moved = 0;
  bool begun = false;
};
using Queues = std::map<int, std::deque<Progress>>;

Queues byPeer(const std::vector<Transfer> &transfers) {
  Queues queues;
  for (const Transfer &transfer : transfers)
    queues[transfer.peer].push_back({&transfer});
  return queues;
}

/// A send is over only when its last piece has been taken: NCCL does not promise to buffer it.
bool advanceSend(Hub &hub, int rank, int peer, std::deque<Progress> &queue) {
  Channel &wire = hub.channel(rank, peer);
  if (wire.full)
    return false;
  auto &[transfer, moved, begun] = queue.front();
  if (begun && moved == transfer->bytes) {
    queue.pop_front();
    return true;
  }
  wire.bytes = std::min(hub.pieceBytes(), transfer->bytes - moved);
  std::memcpy(wire.piece(), transfer->data + moved, wire.bytes);
  setText(wire.label, transfer->label);
  moved += wire.bytes;
  wire.full = begun = true;
  hub.wake(peer);
  return true;
}

bool advanceReceive(Hub &hub, int rank, int peer, std::deque<Progress> &queue) {
  Channel &wire = hub.channel(peer, rank);
  if (!wire.full)
    return false;
  Progress &progress = queue.front();
  const Transfer &transfer = *progress.transfer;
  if (transfer.label != wire.label) {
    hub.failAll("mismatched collectives: rank " + std::to_string(rank) + " is in " +
                transfer.label + ", but rank " + std::to_string(peer) + " is in " + wire.label);
    return true;
  }
  std::memcpy(transfer.data + progress.moved, wire.piece(), wire.bytes);
  progress.moved += wire.bytes;
  wire.full = false;
  if (progress.moved == transfer.bytes)
    queue.pop_front();
  hub.wake(peer);
  return true;
}

bool advanceAll(Hub &hub, int rank, Queues &queues, decltype(&advanceSend) advance) {
  bool advanced = false;
  for (auto &[peer, queue] : queues)
    advanced |= advance(hub, rank, peer, queue);
  std::erase_if(queues, [](const auto &entry) { return entry.second.empty(); });
  return advanced;
}

} // namespace

Result<uint64_t> makeId() {
  const int file = memfd_create("kerf-fabric", MFD_CLOEXEC);
  Hub *hub = file >= 0 && ftruncate(file, mappedBytes) == 0 ? mapHub(file) : nullptr;
  if (!hub)
    return Error{std::string("cannot map memory for the emulated GPUs: ") + std::strerror(errno)};
  hub->mutex.initialize(1);
  for (Seat &seat : hub->seats)
    seat.bell.initialize(0);
  munmap(hub, mappedBytes);
  const std::scoped_lock lock(idsMutex);
  return *ownIds.insert(uint64_t(getpid()) << 32 | uint32_t(file)).first;
}

void dropId(uint64_t id) {
  const std::scoped_lock lock(idsMutex);
  if (ownIds.erase(id))
    close(int(uint32_t(id)));
}

Result<std::shared_ptr<Link>> Link::join(uint64_t id, int rank, int ranks) {
  int gpus = 0;
  (void)cudaGetDeviceCount(&gpus);
  if (ranks > gpus || rank < 0 || rank >= ranks)
    return Error{"there cannot be a rank " + std::to_string(rank) + " of " + std::to_string(ranks) +
                 " on " + std::to_string(gpus) + " GPUs"};
  Hub *opened = openHub(id);
  if (!opened)
    return Error{
        "NCCL's id is not that of a live rank on this host, and the emulator spans one host"};
  std::shared_ptr<Link> link(new Link(opened, rank));
  Hub &hub = *opened;
  const std::lock_guard lock(hub.mutex);
  if (hub.ranks == 0)
    hub.awake = hub.ranks = ranks;
  if (hub.ranks != ranks || hub.seats[rank].taken)
    hub.failAll("the ranks disagree on their count or on who is who");
  for (int other = 0; other < ranks; ++other)
    if (hub.seats[other].taken && hub.seats[other].gpu == currentGpu())
      hub.failAll("two ranks use GPU " + std::to_string(currentGpu()));
  if (hub.failure[0])
    return Error{hub.failure};
  hub.seats[rank].taken = link->hasJoined = true;
  hub.seats[rank].gpu = currentGpu();
  hub.seats[rank].process = getpid();
  return link;
}

Link::~Link() {
  if (hasJoined) {
    const std::lock_guard lock(hub->mutex);
    hub->seats[rank].process = 0;
    hub->standDown();
  }
  munmap(hub, mappedBytes);
}

bool Link::hasLostARank() const {
  const std::atomic<pid_t> &neighbour = hub->seats[(rank + 1) % hub->ranks].process;
  const pid_t process = neighbour;
  return process != 0 && kill(process, 0) != 0 && neighbour != 0;
}

void Link::abort() const {
  // A lost rank may hold the lock, but not if the ranks share a process.
  if (std::count_if(hub->seats, hub->seats + hub->ranks,
                    [](const Seat &seat) { return seat.process == getpid(); }) < 2)
    return;
  const std::lock_guard lock(hub->mutex);
  hub->failAll("rank " + std::to_string(rank) + " has aborted its communicator");
}

Status Link::exchange(const std::vector<Transfer> &sends,
                      const std::vector<Transfer> &receives) const {
  Queues outgoing = byPeer(sends), incoming = byPeer(receives);
  Seat &seat = hub->seats[rank];
  std::unique_lock lock(hub->mutex);
  while (!hub->failure[0]) {
    if (outgoing.empty() && incoming.empty())
      return {};
    const bool sent = advanceAll(*hub, rank, outgoing, advanceSend);
    if (advanceAll(*hub, rank, incoming, advanceReceive) || sent)
      continue;
    const Queues &stuck = incoming.empty() ? outgoing : incoming;
    setText(seat.waitingIn, stuck.begin()->second.front().transfer->label);
    seat.asleep = true;
    hub->standDown();
    lock.unlock();
    seat.bell.lock();
    lock.lock();
  }
  return Error{hub->failure};
}

} // namespace kerf::emulator::fabric
