// The descent proposes plans, and the predictor costs them. The best are then compiled whole. Each
// such compile corrects the predictions for similar plans, which may send the descent further.
//
// Plans are tried in rounds of a fixed size, and recorded in order, so the number of threads
// changes nothing but the time.

#include "Search/FindBest.h"

#include "Search/Descent.h"

#include "kerf/Support/ErrorCode.h"

#include <cmath>

namespace kerf {
namespace {

constexpr size_t numBest = 5, triedInRound = 6, ofMeshInRound = 2, rivalsInRound = 2;
/// The ops that are compiled to try plans. A model that cannot be cut down gets few tries. There
/// are twice as many while fewer than five plans fit.
constexpr int64_t opsBudget = 24'000, leastTries = 16, mostTries = 200;
/// For `Descent::findProspects`. In a shallow model, what a move does varies more from plan to
/// plan.
constexpr double deepDoubt = 0.01, shallowDoubt = 0.1;
constexpr int64_t mostWholeCompiles = 12;
/// A plan that is predicted to be this far over a limit may still keep to it, since the gaps in
/// an arena do not scale. It is compiled if it would then be the winner.
constexpr double nearMiss = 1.06;
/// The same where few plans fit. There are compiles to spare then, and the next plan is much
/// slower.
constexpr double farMiss = 1.15;
/// While few plans fit, a slow one is tried only if it may come this near to the limits, or to the
/// leanest plan if none keeps to them.
constexpr double withinReach = 1.05;

/// A step that runs its forward pass twice takes at most this much longer.
constexpr double mostRecomputed = 4.0 / 3;

bool needsOneMicrobatch(const SearchOutcome &outcome) {
  return outcome.firstError && outcome.firstError->code == ErrorCode::MixesExamples;
}

class Search {
public:
  Search(ArrayRef<Candidate> candidates, const PortableModel &model, Predictor *predictor,
         const SearchRequest &request, int64_t limit)
      : candidates(candidates), model(model), predictor(predictor), request(request), limit(limit),
        budget(std::clamp(opsBudget / (predictor ? predictor->numOps() : model.numOps()),
                          leastTries, mostTries)),
        descent(candidates) {}

  SearchOutcome run() {
    start();
    do {
      descend();
      if (fastestWithin(1).size() < numBest && tryEveryMesh())
        descend();
    } while (predictor && !needsOneMicrobatch(outcome) && compileFinalists());
    if (choosesRecompute(request))
      fitRecomputation();
    outcome.summary.candidates = std::ssize(candidates);
    return std::move(outcome);
  }

private:
  using Ranked = std::vector<std::pair<double, size_t>>; ///< Candidates, the least figure first.

  /// 1 or less if a plan keeps to the limits.
  double excessOf(const PlanCost &cost) const {
    return std::max(cost.bytes / std::max<double>(limit, 0.5),
                    cost.sent / std::max<double>(request.maxBytesSent.value_or(INT64_MAX), 0.5));
  }

  /// A prediction, with the error of the nearest plan that was compiled whole.
  PlanCost corrected(size_t candidate, const PlanCost &prediction) const {
    if (!predictor || compiled.empty())
      return prediction;
    const auto &[nearest, cost] = *std::ranges::min_element(compiled, {}, [&](const auto &entry) {
      return candidates[candidate].distanceTo(candidates[entry.first]);
    });
    return nearest == candidate ? cost : prediction.changedLike(predicted.at(nearest), cost);
  }

  /// The plans that have been tried, and are expected to be at most `excess` of the limits.
  Ranked fastestWithin(double excess) const {
    Ranked ranked;
    for (const auto &[candidate, prediction] : predicted)
      if (const PlanCost cost = corrected(candidate, prediction); excessOf(cost) <= excess)
        ranked.emplace_back(cost.seconds, candidate);
    llvm::sort(ranked);
    return ranked;
  }

  Ranked leanest() const {
    Ranked ranked;
    for (const auto &[candidate, prediction] : predicted)
      ranked.emplace_back(excessOf(corrected(candidate, prediction)), candidate);
    llvm::sort(ranked);
    return ranked;
  }

  /// A start that is fast but too large may be many moves from fitting, so the descent also begins
  /// at the leanest choices for its mesh.
  void start() {
    tryPlans(descent.findStarts(request.cluster.devicesPerNode));
    SmallVector<size_t> lean;
    for (auto [seconds, candidate] : fastestWithin(INFINITY)) {
      if (excessOf(predicted.at(candidate)) <= 1)
        break;
      lean.push_back(descent.leanestLike(candidate));
    }
    tryBesideBudget(lean);
  }

  /// False if that has been done.
  bool tryEveryMesh() {
    if (std::exchange(hasTriedEveryMesh, true))
      return false;
    tryBesideBudget(descent.findLeanest());
    // What this has found deserves a descent of its own.
    tries = 0;
    return true;
  }

  void tryBesideBudget(ArrayRef<size_t> wanted) {
    if (needsOneMicrobatch(outcome))
      return;
    const auto chosen =
        llvm::filter_to_vector(wanted, [&](size_t own) { return !descent.hasSeen(own); });
    tryPlans(chosen);
    tries -= std::ssize(chosen);
  }

  /// The first few, with at most `mostOfMesh` of one mesh.
  SmallVector<size_t> chooseRound(const Ranked &ranked, size_t mostOfMesh) const {
    SmallVector<size_t> chosen;
    std::map<RoleSizes, size_t> ofMesh;
    for (size_t candidate : llvm::make_second_range(ranked))
      if (chosen.size() < triedInRound && ++ofMesh[candidates[candidate].sizes] <= mostOfMesh)
        chosen.push_back(candidate);
    return chosen;
  }

  void descend() {
    while (!needsOneMicrobatch(outcome)) {
      const Ranked fitting = fastestWithin(1);
      if (tries >= (fitting.size() < numBest ? 2 : 1) * budget)
        return;
      const bool fewFit = fitting.size() < numBest;
      const double toBeat = fitting.empty() ? 0 : fitting[fewFit ? 0 : numBest - 1].first;
      const double reach =
          predicted.empty() ? INFINITY : withinReach * std::max(leanest()[0].first, 1.0);
      // Until a plan fits, only the limits count. After that, a fast plan that is a little over
      // them is still worth a try, since one of its neighbours may fit.
      Ranked ranked;
      for (const auto &[candidate, hope, followsFailure] :
           descent.findProspects(predictor ? deepDoubt : shallowDoubt)) {
        const PlanCost cost = corrected(candidate, hope);
        const double score = fitting.empty()
                                 ? excessOf(cost)
                                 : cost.seconds * std::pow(std::max(excessOf(cost), 1.0), 2);
        if (score <= toBeat || (fewFit && (followsFailure || excessOf(cost) <= reach)))
          ranked.emplace_back(score, candidate);
      }
      if (ranked.empty())
        return;
      llvm::sort(ranked);
      // While few plans fit, one mesh that nearly does must not use up the tries.
      tryPlans(chooseRound(ranked, fewFit ? ofMeshInRound : triedInRound));
    }
  }

  void tryPlans(ArrayRef<size_t> chosen) {
    tries += std::ssize(chosen);
    const auto plans =
        llvm::map_to_vector<0>(chosen, [&](size_t own) { return candidates[own].options; });
    const std::vector<Result<PlanCost>> costs =
        predictor ? predictor->predict(plans) : compileWhole(chosen);
    for (auto [candidate, cost] : llvm::zip_equal(chosen, costs)) {
      descent.record(candidate, cost.ok() ? std::optional(*cost) : std::nullopt);
      if (cost.ok())
        predicted[candidate] = *cost;
      else
        recordFailure(cost.error());
    }
  }

  /// False if no plan is worth it.
  bool compileFinalists() {
    SetVector<size_t> wanted;
    auto wantFirst = [&](size_t count, Ranked ranked) {
      std::erase_if(ranked, [&](auto entry) { return compiled.contains(entry.second); });
      wanted.insert_range(llvm::make_second_range(ArrayRef(ranked).take_front(count)));
    };
    const Ranked fitting = fastestWithin(1);
    wantFirst(numBest - outcome.summary.best.size(), fitting);
    const bool isTight = outcome.winner && fitting.size() < numBest;
    Ranked rivals = fastestWithin(isTight ? farMiss : nearMiss);
    std::erase_if(rivals, [&](auto rival) { return !fitting.empty() && rival > fitting[0]; });
    wantFirst(rivalsInRound, rivals);
    if (wanted.empty())
      wantFirst(numBest - outcome.summary.best.size(), fastestWithin(nearMiss));
    // Only a compile of the whole model may refuse it.
    if (rivals.empty())
      wantFirst(rivalsInRound, ArrayRef<Ranked::value_type>(leanest()).take_front(rivalsInRound));

    const ArrayRef<size_t> chosen =
        wanted.getArrayRef().take_front(mostWholeCompiles - outcome.summary.compiled);
    for (auto [candidate, cost] : llvm::zip_equal(chosen, compileWhole(chosen)))
      if (!cost.ok()) {
        predicted.erase(candidate);
        recordFailure(cost.error());
      }
    return !chosen.empty();
  }

  std::vector<Result<PlanCost>> compileWhole(ArrayRef<size_t> chosen) {
    std::vector<Compiled> results(chosen.size());
    runJobs(chosen.size(), request.threads, model, [&](size_t index) {
      results[index] = model.compile(candidates[chosen[index]].options, request.cluster);
    });
    outcome.summary.compiled += std::ssize(chosen);
    std::vector<Result<PlanCost>> costs;
    for (auto [candidate, result] : llvm::zip_equal(chosen, results))
      costs.push_back(record(candidate, std::move(result)));
    return costs;
  }

  Result<PlanCost> record(size_t candidate, Compiled result) {
    KERF_TRY(result.status);
    return compiled[candidate] = rank(candidates[candidate].options, std::move(result));
  }

  /// The best plans that recompute have memory to spare, so they keep as much as it holds.
  void fitRecomputation() {
    std::vector<Finalist> &best = outcome.summary.best;
    std::vector<Finalist> chosen;
    for (const Finalist &own : best)
      if (own.options.recompute != Recompute::None && chosen.size() < rivalsInRound &&
          own.estimatedStepSeconds < mostRecomputed * best[0].estimatedStepSeconds)
        chosen.push_back(own);
    std::vector<Compiled> results(chosen.size());
    runJobs(chosen.size(), request.threads, model, [&](size_t index) {
      CompileOptions fitted = chosen[index].options;
      fitted.recompute = Recompute::Auto;
      results[index] = model.compile(fitted, request.cluster, {}, request.maxMemory);
    });
    outcome.summary.compiled += std::ssize(chosen);
    for (auto [plan, result] : llvm::zip_equal(chosen, results)) {
      if (!result.status.ok() || result.report.estimatedStepSeconds >= plan.estimatedStepSeconds ||
          excessOf(PlanCost::of(result.report)) > 1)
        continue;
      const std::string old = formatFlags(plan.options);
      plan.options.recompute = Recompute::Auto;
      const std::string fitted = formatFlags(plan.options);
      // If it keeps everything, it is the plan that recomputes nothing.
      if (llvm::any_of(best, [&](const Finalist &own) {
            return formatFlags(own.options) == fitted ||
                   own.estimatedStepSeconds == result.report.estimatedStepSeconds;
          }))
        continue;
      std::erase_if(best, [&](const Finalist &own) { return formatFlags(own.options) == old; });
      rank(plan.options, std::move(result));
    }
  }

  PlanCost rank(const CompileOptions &options, Compiled result) {
    const PlanCost cost = PlanCost::of(result.report);
    const Finalist found{options, cost.seconds, result.report.memory.total, cost.sent};
    if (excessOf(cost) > 1) {
      if (excessOf(cost) < leastExcess)
        std::tie(leastExcess, outcome.leanest) = std::pair(excessOf(cost), found);
      return cost;
    }
    std::vector<Finalist> &best = outcome.summary.best;
    auto keyOf = [](const Finalist &own) {
      return std::pair(own.estimatedStepSeconds, own.memoryBytes);
    };
    auto place = std::ranges::upper_bound(best, keyOf(found), {}, keyOf);
    if (place == best.begin())
      outcome.winner = std::move(result);
    best.insert(place, found);
    best.resize(std::min(best.size(), numBest));
    return cost;
  }

  void recordFailure(const Error &error) {
    if (!outcome.firstError || error.code == ErrorCode::MixesExamples)
      outcome.firstError = error;
  }

  ArrayRef<Candidate> candidates;
  const PortableModel &model;
  Predictor *predictor;
  const SearchRequest &request;
  int64_t limit, budget, tries = 0;
  bool hasTriedEveryMesh = false;
  Descent descent;
  std::map<size_t, PlanCost> predicted, compiled;
  double leastExcess = INFINITY;
  SearchOutcome outcome;
};

} // namespace

SearchOutcome findBest(ArrayRef<Candidate> candidates, const PortableModel &model,
                       Predictor *predictor, const SearchRequest &request, int64_t limit) {
  SearchOutcome outcome = Search(candidates, model, predictor, request, limit).run();
  if (needsOneMicrobatch(outcome)) {
    const auto whole = llvm::filter_to_vector<0>(
        candidates, [](const Candidate &own) { return own.options.microbatches <= 1; });
    if (!whole.empty() && whole.size() < candidates.size())
      return findBest(whole, model, predictor, request, limit);
  }
  // The copies failed, and only the model itself can say whether that is its own fault.
  if (predictor && outcome.summary.compiled == 0)
    return findBest(candidates, model, nullptr, request, limit);
  return outcome;
}

} // namespace kerf
