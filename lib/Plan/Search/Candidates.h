// The plans that a search chooses among.

#ifndef KERF_PLAN_SEARCH_CANDIDATES_H
#define KERF_PLAN_SEARCH_CANDIDATES_H

#include "kerf/Dialect/Model.h"
#include "kerf/Layout/AxisRoles.h"
#include "kerf/Plan/Search.h"

namespace kerf {

/// A size for each of `allRoles`.
using RoleSizes = SmallVector<int64_t, 6>;

/// For each searched option, the place of a plan's value among those that the plan could have. The
/// usual value is the first, and neighbouring values are alike.
using Choices = SmallVector<int64_t, 6>;

struct Candidate {
  CompileOptions options; ///< With the mesh.
  RoleSizes sizes;
  Choices choices;
  /// How many places its choices are, in all, from those that usually need the least memory.
  int64_t fromLeanest = 0;

  /// 0 for itself, and about 1 for each option that differs and each axis that is doubled.
  double distanceTo(const RoleSizes &otherSizes, const Choices &otherChoices) const;
  double distanceTo(const Candidate &other) const { return distanceTo(other.sizes, other.choices); }
};

/// Whether the request leaves anything to search, whatever the model.
Status checkRequest(const SearchRequest &request);

/// Whether the search is to choose what is recomputed.
bool choosesRecompute(const SearchRequest &request);

/// Those that the backend takes, and whose meshes have the axes that the constraints of the
/// pre-processed `model` name. Those of one mesh are together. If there are none, the error says
/// why.
Result<std::vector<Candidate>> listCandidates(func::FuncOp model, const SearchRequest &request);

} // namespace kerf

#endif // KERF_PLAN_SEARCH_CANDIDATES_H
