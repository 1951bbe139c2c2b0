// Connects the ranks of an emitted program to rank 0 by TCP, with no help from the launcher.
//
// Rank 0 listens on a free port, and leaves its address and a secret in a file that is named after
// the job. The others read it from the file system that they share. No port is agreed beforehand,
// so nothing collides with another job, or with torchrun's store on MASTER_PORT.

#ifndef KERF_RUNTIME_CUDA_LAUNCH_SOCKETPEERS_H
#define KERF_RUNTIME_CUDA_LAUNCH_SOCKETPEERS_H

#include "kerf/Runtime/Peers.h"

#include <map>

namespace kerf::cuda {

/// The connections stay open until the process ends. A rank that fails has thus printed its error
/// before the others notice and the launcher kills them all.
class SocketPeers final : public rt::Peers {
public:
  using Peers::Peers;
  ~SocketPeers() override { watchdog().askAboutPeers(nullptr); }

  /// Returns on rank 0 when all have come. From then on the watchdog notices a rank that ends.
  Status connect();

private:
  Status sendBytes(int64_t to, const char *data, int64_t bytes) override;
  Status receiveBytes(int64_t from, char *data, int64_t bytes) override;

  Status host(const std::string &notice);
  Status admit(int listener, uint64_t secret, const std::string &notice);
  bool tryToVisit(const std::string &notice);
  std::string findLoss() const;

  std::map<int64_t, int> sockets;
};

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_LAUNCH_SOCKETPEERS_H
