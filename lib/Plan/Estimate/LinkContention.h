// When one rank's collectives end, if several are in flight.

#ifndef KERF_PLAN_ESTIMATE_LINKCONTENTION_H
#define KERF_PLAN_ESTIMATE_LINKCONTENTION_H

#include <cstddef>
#include <deque>
#include <map>
#include <vector>

namespace kerf {

/// A device has one link into its node and one to the network. The collectives of one stream run in
/// order, and streams that use a link at the same time share it equally.
class LinkContention {
public:
  /// `seconds` is what the collective would take alone. Returns its number. Times never go back.
  size_t start(const void *stream, bool usesNetwork, double seconds, double now);
  /// When a collective ends, if nothing else starts before that.
  double await(size_t collective);

private:
  struct Transfer {
    size_t number;
    bool usesNetwork;
    double left; ///< Seconds, at the link's full speed.
  };

  /// Goes on until `limit`, or until the next transfer ends.
  void step(double limit);

  double clock = 0;
  std::map<const void *, std::deque<Transfer>> streams; ///< None is empty.
  std::vector<double> ends;                             ///< Negative while in flight.
};

} // namespace kerf

#endif // KERF_PLAN_ESTIMATE_LINKCONTENTION_H
