// Finds the best of a list of candidates.

#ifndef KERF_PLAN_SEARCH_FINDBEST_H
#define KERF_PLAN_SEARCH_FINDBEST_H

#include "Search/Candidates.h"
#include "Search/Predictor.h"

namespace kerf {

struct SearchOutcome {
  SearchReport summary;
  std::optional<Compiled> winner;
  std::optional<Finalist> leanest; ///< Of those that were compiled whole, and do not fit.
  std::optional<Error> firstError;
};

/// `limit` is for a rank's memory. Without a predictor, each plan that is tried is compiled whole.
SearchOutcome findBest(ArrayRef<Candidate> candidates, const PortableModel &model,
                       Predictor *predictor, const SearchRequest &request, int64_t limit);

} // namespace kerf

#endif // KERF_PLAN_SEARCH_FINDBEST_H
