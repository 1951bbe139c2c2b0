// When the messages between a pipeline's ranks arrive.

#ifndef KERF_PLAN_ESTIMATE_POINTTOPOINT_H
#define KERF_PLAN_ESTIMATE_POINTTOPOINT_H

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace kerf {

/// Each rank has one stream, which works through its groups in order. A message leaves when both of
/// its ends have started their groups, and a group ends with its last message.
class PointToPoint {
public:
  struct Message {
    /// A collective over `pp` is a message with everyone.
    static constexpr int64_t everyone = -1;

    int64_t peer;
    bool isSent;
    double seconds;
  };

  explicit PointToPoint(int64_t ranks) : streams(ranks) {}

  /// Returns the group's number on that rank.
  size_t post(int64_t rank, double time, std::vector<Message> messages);
  /// Ends what groups of `rank` it can. False if nothing has changed.
  bool advance(int64_t rank);
  /// Nothing while the group waits for a peer.
  std::optional<double> endOf(int64_t rank, size_t group) const;

private:
  struct Group {
    double posted;
    std::vector<Message> messages;
    std::vector<size_t> places; ///< Of each message on its wire, once the group has started.
  };
  struct Stream {
    std::vector<Group> groups;
    std::vector<double> ends; ///< Of the first groups.
    size_t started = 0;
  };

  /// When `rank` started each of its messages of this kind.
  std::vector<double> &startsOf(int64_t rank, const Message &message);
  std::optional<double> findEnd(int64_t rank, const Group &group, double start);

  std::vector<Stream> streams;
  std::map<std::tuple<int64_t, int64_t, bool>, std::vector<double>> starts;
};

} // namespace kerf

#endif // KERF_PLAN_ESTIMATE_POINTTOPOINT_H
