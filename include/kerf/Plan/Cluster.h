// The hardware that a plan is estimated for. docs/planning.md describes the JSON.

#ifndef KERF_PLAN_CLUSTER_H
#define KERF_PLAN_CLUSTER_H

#include "kerf/Support/Option.h"

#include <cstdint>
#include <string_view>
#include <vector>

namespace kerf {

/// Equal devices, in equal nodes. Neighbouring ranks share a node. Units are bytes and seconds.
struct Cluster {
  struct Link {
    double bandwidth = 0; ///< Of one device, in one direction.
    double latency = 0;   ///< Of one hop.
  };

  std::string name;
  double memoryBytes = 0;
  double reservedBytes = 0;       ///< Of the memory, by the driver and the CUDA context.
  double communicatorBytes = 0;   ///< What NCCL allocates for each group of ranks.
  double peerBytes = 384 << 20;   ///< And more, for each member in the node that a rank sends to.
  double mostCudnnBytes = 0x1p60; ///< The most that is counted for cuDNN's workspace.
  double memoryBandwidth = 0;
  double flops16 = 0, flops32 = 0, flops64 = 0; ///< Of dense products, by the operands' width.
  int64_t devicesPerNode = 1;
  Link node, network;

  int64_t usableBytes() const { return static_cast<int64_t>(memoryBytes - reservedBytes); }

  /// Of those that kerf ships.
  static std::vector<std::string> names();
  /// Whether what a user gave is the path of a file, and not a name.
  static bool isFile(std::string_view given);
  /// One of `names`, or a JSON file.
  static Result<Cluster> find(const std::string &given);
  /// "h100"
  static const Cluster &usual();
};

/// The row for what `Cluster::find` takes.
Option clusterOption(std::string &field);

} // namespace kerf

#endif // KERF_PLAN_CLUSTER_H
