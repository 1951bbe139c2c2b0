// Chooses which candidates to look at next, so that a search need not look at all.
//
// It begins with a few plain meshes, and goes on by moves: one option takes its next value, or one
// axis gives ranks to another. A move is expected to change the costs by the same factors as it did
// from the most similar plan that it has been tried on.

#ifndef KERF_PLAN_SEARCH_DESCENT_H
#define KERF_PLAN_SEARCH_DESCENT_H

#include "Search/Candidates.h"
#include "Search/Scaling.h"

namespace kerf {

class Descent {
public:
  /// A candidate that is one move from one that has been seen, and the least that it may cost.
  struct Prospect {
    size_t candidate;
    PlanCost hope;
    bool followsFailure; ///< Then nothing is known of it, and the hope is huge.
  };

  explicit Descent(ArrayRef<Candidate> candidates);

  /// The meshes in which one role has all the ranks, or another one has those within a node.
  std::vector<size_t> findStarts(int64_t devicesPerNode) const;

  /// The candidate with the same mesh that is likely to need the least memory.
  size_t leanestLike(size_t candidate) const { return leanest.at(candidates[candidate].sizes); }
  /// That of each mesh.
  std::vector<size_t> findLeanest() const;

  bool hasSeen(size_t candidate) const { return seen.contains(candidate); }

  /// A candidate that does not compile has no cost.
  void record(size_t candidate, std::optional<PlanCost> cost);

  /// In the candidates' order. A move is hoped to gain the share `timeDoubt` more than it did
  /// elsewhere, for each unit of distance from there.
  std::vector<Prospect> findProspects(double timeDoubt) const;

private:
  /// An option, its value and the next; or two roles, and the factor between them.
  struct Move {
    enum class Kind { Option, Mesh, LeanestMesh } kind;
    int64_t what, to, by;

    auto operator<=>(const Move &) const = default;
  };
  struct Step {
    size_t from, to;
  };

  size_t nearestIn(std::pair<size_t, size_t> range, const RoleSizes &sizes, const Choices &choices,
                   std::optional<size_t> keptChoice = {}) const;
  void addMovesFrom(size_t candidate);

  ArrayRef<Candidate> candidates;
  std::map<RoleSizes, std::pair<size_t, size_t>> ofMesh; ///< A range of the candidates.
  std::map<RoleSizes, size_t> leanest;
  std::map<size_t, std::optional<PlanCost>> seen;
  std::map<Move, std::vector<Step>> steps; ///< From each candidate that has been seen.
};

} // namespace kerf

#endif // KERF_PLAN_SEARCH_DESCENT_H
