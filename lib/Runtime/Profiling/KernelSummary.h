// Adds up the kernel profiler's events.

#ifndef KERF_RUNTIME_PROFILING_KERNELSUMMARY_H
#define KERF_RUNTIME_PROFILING_KERNELSUMMARY_H

#include "kerf/Support/Json.h"

#include <map>
#include <span>

namespace kerf::rt {

class KernelSummary {
public:
  /// The events of one whole step. The step's own is the last.
  void add(int64_t rank, std::span<const Json> events);

  std::string formatText(const std::string &heading) const;
  std::string formatJson() const;

private:
  struct Sums {
    double calls = 0, seconds = 0, exposed = 0, flops = 0, bytes = 0;
    double estimate = 0, exposedEstimate = 0;
    /// The plan has neither for a receive, and only the first for a send.
    bool hasEstimate = false, hasExposedEstimate = false;

    void add(const Json &event);
    Sums over(double count) const;
  };
  /// By the module without its layer's number, and the kind of work.
  using Rows = std::map<std::pair<std::string, std::string>, Sums>;

  /// For one step of one rank, the longest first.
  std::vector<std::pair<Rows::key_type, Sums>> meansOf(const Rows &rows) const;

  std::map<int64_t, Sums> ranks; ///< A call is a step.
  Rows kernels, collectives;
  double steps = 0; ///< Over all the ranks.
  std::string cluster;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_PROFILING_KERNELSUMMARY_H
