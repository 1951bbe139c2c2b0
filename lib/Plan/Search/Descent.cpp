#include "Search/Descent.h"

#include <cmath>
#include <numeric>
#include <set>

namespace kerf {

/// Like `timeDoubt`, for the memory and the traffic.
constexpr double sizeDoubt = 0.02;
/// A move that has never been tried counts as having changed nothing, this far away.
constexpr double untriedDistance = 25;
/// The way out of a plan that does not compile is tried when nothing else is left.
constexpr PlanCost failedCost{1e30, 1e30, 1e30};

Descent::Descent(ArrayRef<Candidate> candidates) : candidates(candidates) {
  for (auto [index, candidate] : llvm::enumerate(candidates)) {
    ofMesh.try_emplace(candidate.sizes, index, index).first->second.second = index + 1;
    if (auto [known, isNew] = leanest.try_emplace(candidate.sizes, index);
        candidate.fromLeanest < candidates[known->second].fromLeanest)
      known->second = index;
  }
}

std::vector<size_t> Descent::findLeanest() const {
  const auto all = llvm::make_second_range(leanest);
  return {all.begin(), all.end()};
}

size_t Descent::nearestIn(std::pair<size_t, size_t> range, const RoleSizes &sizes,
                          const Choices &choices, std::optional<size_t> keptChoice) const {
  return std::ranges::min_element(
             candidates.begin() + range.first, candidates.begin() + range.second, {},
             [&](const Candidate &own) {
               return std::pair(keptChoice && own.choices[*keptChoice] != choices[*keptChoice],
                                own.distanceTo(sizes, choices));
             }) -
         candidates.begin();
}

std::vector<size_t> Descent::findStarts(int64_t devicesPerNode) const {
  const int64_t ranks = llvm::product_of(candidates[0].sizes),
                inNode = std::gcd(ranks, devicesPerNode);
  std::set<size_t> starts;
  for (size_t inner : llvm::seq(allRoles().size()))
    for (size_t outer : llvm::seq(inner + 1)) {
      RoleSizes sizes(allRoles().size(), 1);
      sizes[inner] = inNode;
      sizes[outer] *= ranks / inNode;
      starts.insert(
          nearestIn({0, candidates.size()}, sizes, Choices(candidates[0].choices.size(), 0)));
    }
  return {starts.begin(), starts.end()};
}

void Descent::addMovesFrom(size_t candidate) {
  const Candidate &own = candidates[candidate];
  for (auto [option, value] : llvm::enumerate(own.choices))
    // A value may be missing for this plan, or worse than those on both sides of it.
    for (int64_t change : {-2, -1, 1, 2}) {
      Choices choices = own.choices;
      choices[option] += change;
      const size_t to = nearestIn(ofMesh.at(own.sizes), own.sizes, choices, option);
      if (candidates[to].choices[option] == choices[option])
        steps[{Move::Kind::Option, int64_t(option), choices[option], change}].push_back(
            {candidate, to});
    }

  for (auto [giver, size] : llvm::enumerate(own.sizes))
    for (int64_t left = size, factor = 2; left > 1; ++factor) {
      if (left % factor != 0)
        continue;
      while (left % factor == 0)
        left /= factor;
      for (size_t taker : llvm::seq(own.sizes.size())) {
        RoleSizes sizes = own.sizes;
        sizes[giver] /= factor;
        sizes[taker] *= factor;
        const auto mesh = ofMesh.find(sizes);
        if (taker == giver || mesh == ofMesh.end())
          continue;
        // The same places among the values may be far from lean on another mesh.
        const bool isLeanest = candidate == leanestLike(candidate);
        steps[{isLeanest ? Move::Kind::LeanestMesh : Move::Kind::Mesh, int64_t(giver),
               int64_t(taker), factor}]
            .push_back({candidate, isLeanest ? leanest.at(sizes)
                                             : nearestIn(mesh->second, sizes, own.choices)});
      }
    }
}

void Descent::record(size_t candidate, std::optional<PlanCost> cost) {
  seen[candidate] = cost;
  addMovesFrom(candidate);
}

std::vector<Descent::Prospect> Descent::findProspects(double timeDoubt) const {
  // Of several ways to a candidate, the one that is best known counts.
  std::map<size_t, std::pair<double, PlanCost>> hopes;
  for (const std::vector<Step> &alike : llvm::make_second_range(steps)) {
    const SmallVector<Step> tried = llvm::filter_to_vector(
        alike, [&](Step step) { return seen.at(step.from) && seen.contains(step.to); });
    for (Step step : alike) {
      if (seen.contains(step.to))
        continue;
      const std::optional<PlanCost> &before = seen.at(step.from);
      double distance = before ? untriedDistance : 2 * untriedDistance;
      PlanCost hope = before.value_or(failedCost);
      for (Step other : before ? ArrayRef(tried) : ArrayRef<Step>())
        if (const double away = candidates[step.from].distanceTo(candidates[other.from]);
            away < distance && seen.at(other.to)) {
          distance = away;
          hope = before->changedLike(*seen.at(other.from), *seen.at(other.to));
        }
      hope.seconds *= std::exp(-timeDoubt * distance);
      hope.bytes *= std::exp(-sizeDoubt * distance);
      hope.sent *= std::exp(-sizeDoubt * distance);
      if (auto [known, isNew] = hopes.try_emplace(step.to, distance, hope);
          distance < known->second.first)
        known->second = {distance, hope};
    }
  }
  std::vector<Prospect> prospects;
  prospects.reserve(hopes.size());
  for (const auto &[candidate, hope] : hopes)
    prospects.push_back({candidate, hope.second, hope.first > untriedDistance});
  return prospects;
}

} // namespace kerf
