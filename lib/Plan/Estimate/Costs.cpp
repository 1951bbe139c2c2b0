#include "Estimate/Costs.h"

#include "llvm/Support/ErrorHandling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kerf {

// Shares of the published peaks. They are the same for every model and every cluster.
constexpr double matmulEfficiency = 0.7, attentionEfficiency = 0.5, memoryEfficiency = 0.8,
                 linkEfficiency = 0.8;
/// From the end of one kernel until the next is at full speed.
constexpr double launchSeconds = 4e-6;

static double peakFlops(const Cluster &cluster, rt::DType dtype) {
  using enum rt::DType;
  switch (dtype) {
  case F16:
  case BF16:
    return cluster.flops16;
  case F32:
    return cluster.flops32;
  case F64:
    return cluster.flops64;
  case Bool:
  case U8:
  case U16:
  case U32:
  case U64:
  case I8:
  case I16:
  case I32:
  case I64:
    break;
  }
  llvm::report_fatal_error("a cluster has no peak for a call that multiplies integers");
}

double Costs::roofline(double flops, double efficiency, double bytes, rt::DType dtype) const {
  const double peak = peakFlops(cluster, dtype);
  return launchSeconds + std::max(flops / (peak * efficiency),
                                  bytes / (cluster.memoryBandwidth * memoryEfficiency));
}

double Costs::matmul(double flops, double bytes, rt::DType dtype) const {
  return roofline(flops, matmulEfficiency, bytes, dtype);
}

double Costs::attention(double flops, double bytes, rt::DType dtype) const {
  return roofline(flops, attentionEfficiency, bytes, dtype);
}

double Costs::pass(double bytes, bool sharesLaunch) const {
  return (sharesLaunch ? 0 : launchSeconds) + bytes / (cluster.memoryBandwidth * memoryEfficiency);
}

/// For groups that lie differently in the nodes. The pattern repeats after `numRanks` ranks.
Spread Costs::countSpread(const rt::RankAxes &group, int64_t numRanks) const {
  std::map<int64_t, std::map<int64_t, int64_t>> counts; // By a group's first rank, and the node.
  for (int64_t rank = 0; rank < numRanks; ++rank) {
    int64_t first = rank;
    for (auto [stride, size] : group)
      first -= rank / stride % size * stride;
    ++counts[first][rank / cluster.devicesPerNode];
  }
  const int64_t members = numRanks / std::ssize(counts);
  Spread worst{members, members};
  for (const auto &[first, nodes] : counts)
    for (const auto &[node, count] : nodes)
      worst = {members, std::min(worst.inOneNode, count),
               std::max<int64_t>(worst.nodes, nodes.size())};
  return worst;
}

Spread Costs::spreadOf(const rt::RankAxes &group, int64_t numRanks) const {
  constexpr int64_t maxCounted = 1 << 12;
  const int64_t perNode = cluster.devicesPerNode;
  auto isAligned = [&](int64_t ranks) { return perNode % ranks == 0 || ranks % perNode == 0; };
  int64_t members = 1, inOneNode = 1, span = 1;
  bool areAlike = true;
  for (auto [stride, size] : group) {
    members *= size;
    inOneNode *= std::clamp<int64_t>(perNode / stride, 1, size);
    span = std::max(span, stride * size);
    areAlike &= size == 1 || stride >= perNode || (isAligned(stride) && isAligned(stride * size));
  }
  if (areAlike)
    return {members, inOneNode};
  const int64_t period = std::min(numRanks, std::lcm(span, perNode));
  if (period > maxCounted)
    return {members, 1, std::min(members, span / perNode + 1)};
  auto [entry, isNew] = spreads.try_emplace({group, period});
  return isNew ? entry->second = countSpread(group, period) : entry->second;
}

double Costs::collective(rt::CollectiveKind kind, double sent, Spread spread) const {
  if (spread.members == 1)
    return 0;
  if (kind == rt::CollectiveKind::Permute || kind == rt::CollectiveKind::Exchange)
    return message(sent, spread.crossesNodes());

  const Cluster::Link &node = cluster.node, &network = cluster.network;
  const double members = spread.members, local = spread.inOneNode;
  const double nodes = spread.nodes;
  if (kind == rt::CollectiveKind::AllToAll) {
    const double each = sent / (members - 1);
    return launchSeconds + (nodes > 1 ? network : node).latency +
           std::max(each * (local - 1) / node.bandwidth,
                    each * (members - local) / network.bandwidth) /
               linkEfficiency;
  }

  // The members in a node run one ring each, so all their network links are used. The node
  // with the fewest holds the others up.
  const double bandwidth = nodes == 1   ? node.bandwidth
                           : local == 1 ? network.bandwidth
                                        : std::min(node.bandwidth, local * network.bandwidth);
  // An all-reduce that latency bounds goes up a tree of the nodes, and down again.
  const double latency = kind == rt::CollectiveKind::AllReduce
                             ? 2 * ((std::ceil(members / nodes) - 1) * node.latency +
                                    std::ceil(std::log2(nodes)) * network.latency)
                             : (members - nodes) * node.latency + (nodes - 1) * network.latency;
  return launchSeconds + latency + sent / (bandwidth * linkEfficiency);
}

double Costs::message(double bytes, bool crossesNodes) const {
  const Cluster::Link &link = crossesNodes ? cluster.network : cluster.node;
  return launchSeconds + link.latency + bytes / (link.bandwidth * linkEfficiency);
}

int64_t Costs::workspaces(bool multiplies, int64_t groups) const {
  // The groups' communicators are split from one of all the ranks.
  return (multiplies ? rt::Matmul::maxWorkspaceBytes : 0) +
         static_cast<int64_t>((groups + (groups > 0)) * cluster.communicatorBytes);
}

int64_t Costs::peerBuffers(const rt::RankAxes &group, int64_t peers) const {
  // Bounds that hold wherever the group lies.
  const int64_t perNode = cluster.devicesPerNode;
  int64_t inOneNode = 1, span = 1;
  for (auto [stride, size] : group) {
    inOneNode *= std::min(size, (perNode + stride - 1) / stride);
    span = std::max(span, stride * size);
  }
  const int64_t near = std::min({peers, inOneNode - 1, perNode - 1});
  // Peers in other nodes share one set of buffers, which is smaller than a near peer's.
  return static_cast<int64_t>(std::min(peers, near + (perNode % span != 0)) * cluster.peerBytes);
}

} // namespace kerf
