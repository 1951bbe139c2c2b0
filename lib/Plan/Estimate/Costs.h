// How long one kernel or one collective takes on a cluster. Every constant of the estimates that is
// not the cluster's is in Costs.cpp.

#ifndef KERF_PLAN_ESTIMATE_COSTS_H
#define KERF_PLAN_ESTIMATE_COSTS_H

#include "kerf/Plan/Cluster.h"
#include "kerf/Runtime/Program.h"

#include <map>

namespace kerf {

/// How the members of a group lie in the nodes.
struct Spread {
  int64_t members = 1;
  int64_t inOneNode = 1; ///< In the node that has fewest.
  int64_t nodes = (members + inOneNode - 1) / inOneNode;
  bool crossesNodes() const { return inOneNode < members; }
};

/// Results are seconds. `dtype` is the float type of the operands.
class Costs {
public:
  explicit Costs(const Cluster &cluster) : cluster(cluster) {}

  double matmul(double flops, double bytes, rt::DType dtype) const;
  double attention(double flops, double bytes, rt::DType dtype) const;
  /// A kernel that only memory bounds. One that joins the launch before it starts for nothing.
  double pass(double bytes, bool sharesLaunch = false) const;

  /// Of the group that lies worst, among those along these axes.
  Spread spreadOf(const rt::RankAxes &group, int64_t numRanks) const;
  /// `sent` is what one member sends in the ring model.
  double collective(rt::CollectiveKind kind, double sent, Spread spread) const;
  double message(double bytes, bool crossesNodes) const;

  /// What the libraries allocate beside the arena, in bytes.
  int64_t workspaces(bool multiplies, int64_t groups) const;
  /// What NCCL adds to that for a rank that sends to `peers` members of a group, and receives from
  /// as many.
  int64_t peerBuffers(const rt::RankAxes &group, int64_t peers) const;

  const Cluster &cluster;

private:
  double roofline(double flops, double efficiency, double bytes, rt::DType dtype) const;
  Spread countSpread(const rt::RankAxes &group, int64_t numRanks) const;

  mutable std::map<std::pair<rt::RankAxes, int64_t>, Spread> spreads;
};

} // namespace kerf

#endif // KERF_PLAN_ESTIMATE_COSTS_H
