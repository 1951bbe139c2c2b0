// The costs of single kernels and collectives, and the order of messages.

#include "Estimate/Costs.h"
#include "Estimate/LinkContention.h"
#include "Estimate/PointToPoint.h"

#include "kerf/Dialect/Exec.h"

#include <gtest/gtest.h>

namespace kerf {
namespace {

using enum rt::CollectiveKind;
using enum rt::DType;

TEST(Costs, AProductIsBoundByFlopsOrByBytes) {
  const Costs costs(Cluster::usual());
  const double launch = costs.pass(0), large = costs.matmul(1e15, 0, BF16);
  EXPECT_GT(large, 1e15 / 989e12);
  EXPECT_EQ(costs.matmul(1e15, 1e9, F16), large);
  EXPECT_EQ(costs.matmul(1e9, 1e12, BF16), costs.pass(1e12));
  EXPECT_NEAR((costs.matmul(1e15, 0, F32) - launch) / (large - launch), 989.0 / 67, 1e-9);
}

TEST(Costs, AGroupLiesInANodeOnlyIfEveryGroupLikeItDoes) {
  const Costs costs(Cluster::usual());
  auto inOneNode = [&](const rt::RankAxes &group, int64_t ranks) {
    return costs.spreadOf(group, ranks).inOneNode;
  };
  EXPECT_EQ(inOneNode({{1, 8}}, 64), 8);
  EXPECT_EQ(inOneNode({{8, 8}}, 64), 1);
  EXPECT_EQ(inOneNode({{2, 32}}, 64), 4);
  EXPECT_EQ(inOneNode({{16, 4}, {1, 2}}, 64), 2);
  EXPECT_EQ(inOneNode({{1, 6}}, 6), 6);
  // Ranks 6 to 11 are in two nodes.
  EXPECT_EQ(inOneNode({{1, 6}}, 12), 2);
  EXPECT_EQ(inOneNode({{1, 9}}, 9), 1);
  EXPECT_EQ(inOneNode({{1, 12}}, 24), 4);
}

TEST(Costs, ARingUsesTheNetworkLinksOfAllItsMembersInANode) {
  const Costs costs(Cluster::usual());
  constexpr double bytes = 1e12;
  const double inside = costs.collective(AllGather, bytes, {8, 8});
  EXPECT_NEAR(costs.collective(AllGather, bytes, {8, 1}) / inside, 450.0 / 50, 1e-3);
  EXPECT_NEAR(costs.collective(AllGather, bytes, {8, 2}) / inside, 450.0 / 100, 1e-3);
  EXPECT_EQ(costs.collective(AllReduce, 0, {1, 1}), 0);
}

TEST(Costs, ASmallRingIsBoundByItsHops) {
  const Costs costs(Cluster::usual());
  EXPECT_NEAR(costs.collective(AllGather, 0, {16, 8}) - costs.pass(0), 14 * 1.9e-6 + 4e-6, 1e-12);
}

TEST(LinkContention, StreamsShareALinkAndKeepTheirOrder) {
  LinkContention links;
  const int streams[3] = {};
  const size_t large = links.start(&streams[0], true, 10, 0),
               next = links.start(&streams[0], true, 1, 0);
  const size_t small = links.start(&streams[1], true, 1, 2),
               inside = links.start(&streams[2], false, 3, 2);
  EXPECT_EQ(links.await(small), 4);
  EXPECT_EQ(links.await(inside), 5);
  EXPECT_EQ(links.await(next), 12);
  EXPECT_EQ(links.await(large), 11);
}

TEST(PointToPoint, AMessageLeavesWhenBothEndsAreReady) {
  PointToPoint pointToPoint(2);
  pointToPoint.post(0, 1, {{1, true, 10}, {1, true, 20}});
  pointToPoint.advance(0);
  EXPECT_EQ(pointToPoint.endOf(0, 0), std::nullopt);
  pointToPoint.post(1, 5, {{0, false, 10}, {0, false, 20}});
  pointToPoint.advance(1);
  pointToPoint.advance(0);
  EXPECT_EQ(pointToPoint.endOf(0, 0), 35);
  EXPECT_EQ(pointToPoint.endOf(1, 0), 35);
}

TEST(PointToPoint, AGroupWaitsForTheOneBeforeIt) {
  PointToPoint pointToPoint(3);
  pointToPoint.post(1, 0, {{2, false, 1}});
  pointToPoint.post(1, 0, {{0, true, 1}});
  pointToPoint.post(0, 0, {{1, false, 1}});
  pointToPoint.post(2, 100, {{1, true, 1}});
  for (int64_t rank : {2, 0, 1, 0})
    pointToPoint.advance(rank);
  EXPECT_EQ(pointToPoint.endOf(0, 0), 102);
}

TEST(PointToPoint, ACollectiveWaitsForTheLastRank) {
  PointToPoint pointToPoint(3);
  for (int64_t rank : {0, 1, 2})
    pointToPoint.post(rank, rank == 1 ? 7 : 0, {{PointToPoint::Message::everyone, true, 2}});
  for (int64_t rank : {0, 1, 2, 0})
    pointToPoint.advance(rank);
  EXPECT_EQ(pointToPoint.endOf(0, 0), 9);
}

} // namespace
} // namespace kerf
