// The plans that a search chooses among.

#ifndef KERF_PLAN_SEARCH_CANDIDATES_H
#define KERF_PLAN_SEARCH_CANDIDATES_H

#include "Search/Survey.h"

#include "kerf/Plan/Search.h"

namespace kerf {

/// The strings are literals, or the request's.
struct Candidate {
  int64_t pp = 1, dp = 1, fsdp = 1, tp = 1;
  int64_t microbatches = 1, stagesPerRank = 1;
  StringRef schedule;
  Recompute recompute = Recompute::None;
  ReshardAfterForward reshardAfterForward = ReshardAfterForward::Auto;
  bool sequenceParallel = false;

  /// `base`, with these choices.
  CompileOptions applyTo(CompileOptions base) const;
  /// 0 for itself, and about 1 for each choice that differs or is doubled.
  double distanceTo(const Candidate &other) const;
};

/// Whether the request leaves anything to search, whatever the model.
Status checkRequest(const SearchRequest &request);

/// Those that the backend takes. If there are none, the error says why.
Result<std::vector<Candidate>> listCandidates(const Survey &survey, const SearchRequest &request);

} // namespace kerf

#endif // KERF_PLAN_SEARCH_CANDIDATES_H
