// The only file that includes mpi.h.

#include "Mpi.h"

#include <algorithm>
#include <map>
#include <vector>

#include <mpi.h>

namespace kerf::rt {
namespace {

Status check(int code, std::string_view call) {
  if (code == MPI_SUCCESS)
    return {};
  char reason[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, reason, &length);
  return Error{std::string(call.substr(0, call.find('('))) +
                   " failed: " + std::string(reason, length),
               "look for a rank that has died, or a link that is down"};
}

#define KERF_MPI(...) KERF_TRY(check((__VA_ARGS__), #__VA_ARGS__))

class Library final : public Mpi {
public:
  Library() = default;
  explicit Library(MPI_Comm callers) : callers(callers) {}

  Result<Place> initialize(int longestSegment) override {
    segmentBytes = longestSegment;
    int rank = 0, ranks = 0, ranksOnHost = 0;
    KERF_TRY(openWorld());
    KERF_MPI(MPI_Comm_set_errhandler(groups[world], MPI_ERRORS_RETURN));
    KERF_MPI(MPI_Comm_rank(groups[world], &rank));
    KERF_MPI(MPI_Comm_size(groups[world], &ranks));
    MPI_Comm host = MPI_COMM_NULL;
    KERF_MPI(MPI_Comm_split_type(groups[world], MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host));
    KERF_MPI(MPI_Comm_size(host, &ranksOnHost));
    KERF_MPI(MPI_Comm_free(&host));
    return Place{rank, ranks, ranksOnHost};
  }

  Status finalize() override {
    KERF_TRY(freeHandles());
    KERF_MPI(MPI_Finalize());
    return {};
  }

  void release() override {
    if (isRunning())
      (void)freeHandles();
    delete this;
  }

  Result<Group> split(int color, int position) override {
    MPI_Comm part = MPI_COMM_NULL;
    KERF_MPI(MPI_Comm_split(groups[world], color, position, &part));
    groups.push_back(part);
    return Group(groups.size() - 1);
  }

  Status barrier() override {
    KERF_MPI(MPI_Barrier(groups[world]));
    return {};
  }

  Status merge(char *data, int64_t bytes) override {
    for (int64_t at = 0; at < bytes; at += segmentBytes)
      KERF_MPI(MPI_Allreduce(MPI_IN_PLACE, data + at, int(std::min(segmentBytes, bytes - at)),
                             MPI_BYTE, MPI_BOR, groups[world]));
    return {};
  }

  // The analyzer looks for a request's wait in the function that starts it.
  // NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
  Status startAllGather(int64_t ticket, Group group, const char *input, char *output,
                        int64_t bytes) override {
    return inSegments(ticket, bytes, [&](int64_t at, int length, MPI_Request *request) -> Status {
      KERF_LET(segment, segmentType(length, bytes));
      const void *source = input ? input + at : MPI_IN_PLACE;
      KERF_MPI(MPI_Iallgather(source, 1, segment, output + at, 1, segment, groups[group], request));
      return {};
    });
  }

  Status startAllToAll(int64_t ticket, Group group, const char *input, char *output,
                       int64_t bytes) override {
    return inSegments(ticket, bytes, [&](int64_t at, int length, MPI_Request *request) -> Status {
      KERF_LET(segment, segmentType(length, bytes));
      KERF_MPI(
          MPI_Ialltoall(input + at, 1, segment, output + at, 1, segment, groups[group], request));
      return {};
    });
  }

  Status startSend(int64_t ticket, Group group, int to, const char *data, int64_t bytes) override {
    return inSegments(ticket, bytes, [&](int64_t at, int length, MPI_Request *request) -> Status {
      KERF_MPI(MPI_Isend(data + at, length, MPI_BYTE, to, /*tag=*/0, groups[group], request));
      return {};
    });
  }

  Status startReceive(int64_t ticket, Group group, int from, char *data, int64_t bytes) override {
    return inSegments(ticket, bytes, [&](int64_t at, int length, MPI_Request *request) -> Status {
      KERF_MPI(MPI_Irecv(data + at, length, MPI_BYTE, from, /*tag=*/0, groups[group], request));
      return {};
    });
  }
  // NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

  Status advance() override {
    // A test of one unfinished request drives them all.
    for (auto &[ticket, pending] : requests) {
      int areDone = 0;
      KERF_MPI(MPI_Testall(int(pending.size()), pending.data(), &areDone, MPI_STATUSES_IGNORE));
      if (!areDone)
        break;
    }
    return {};
  }

  Status wait(int64_t ticket) override {
    if (auto pending = requests.extract(ticket))
      KERF_MPI(
          MPI_Waitall(int(pending.mapped().size()), pending.mapped().data(), MPI_STATUSES_IGNORE));
    return {};
  }

private:
  static bool isRunning() {
    int hasStarted = 0, hasEnded = 0;
    MPI_Initialized(&hasStarted);
    MPI_Finalized(&hasEnded);
    return hasStarted && !hasEnded;
  }

  Status openWorld() {
    MPI_Comm own = MPI_COMM_WORLD;
    int provided = 0;
    if (!callers)
      KERF_MPI(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    else if (!isRunning() || *callers == MPI_COMM_NULL)
      return Error{"the MPI communicator is null, or MPI is not running",
                   "call MPI_Init first, of the MPI that kerf was built with"};
    else
      KERF_MPI(MPI_Comm_dup(*callers, &own));
    groups = {own};
    return {};
  }

  Status freeHandles() {
    for (auto &[shape, type] : segmentTypes)
      KERF_MPI(MPI_Type_free(&type));
    for (MPI_Comm &group : groups)
      if (group != MPI_COMM_WORLD)
        KERF_MPI(MPI_Comm_free(&group));
    return {};
  }

  template <typename Start>
  Status inSegments(int64_t ticket, int64_t bytes, Start start) {
    for (int64_t at = 0; at < bytes; at += segmentBytes)
      KERF_TRY(
          start(at, int(std::min(segmentBytes, bytes - at)), &requests[ticket].emplace_back()));
    return {};
  }

  /// `length` bytes with the extent of a whole piece, so that member i's start at i * `pieceBytes`.
  Result<MPI_Datatype> segmentType(int length, int64_t pieceBytes) {
    auto [entry, isNew] = segmentTypes.try_emplace({length, pieceBytes});
    if (isNew) {
      MPI_Datatype dense = MPI_DATATYPE_NULL;
      KERF_MPI(MPI_Type_contiguous(length, MPI_BYTE, &dense));
      KERF_MPI(MPI_Type_create_resized(dense, 0, pieceBytes, &entry->second));
      KERF_MPI(MPI_Type_commit(&entry->second));
      KERF_MPI(MPI_Type_free(&dense));
    }
    return entry->second;
  }

  std::optional<MPI_Comm> callers;
  int64_t segmentBytes = 0;
  std::vector<MPI_Comm> groups;
  std::map<std::pair<int, int64_t>, MPI_Datatype> segmentTypes;
  std::map<int64_t, std::vector<MPI_Request>> requests;
};

} // namespace
} // namespace kerf::rt

kerf::rt::Mpi *kerfMpi() {
  static kerf::rt::Library library;
  return &library;
}

kerf::rt::Mpi *kerfMpiOver(const void *communicator) {
  return new kerf::rt::Library(*static_cast<const MPI_Comm *>(communicator));
}
