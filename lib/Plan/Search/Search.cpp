// Every candidate is sketched, and the most promising are compiled, two at a time. Each compile
// shows how far off the sketch is there, which corrects the sketches of similar candidates.

#include "kerf/Plan/Search.h"

#include "Search/Sketch.h"
#include "Search/Workers.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Wording.h"

#include <cmath>

namespace kerf {
namespace {

constexpr size_t numBest = 5;
/// The ops of all the compiles together. A large model gets few compiles, and a small one many.
constexpr int64_t opsBudget = 6'000, leastCompiles = 6, mostCompiles = 200;
/// A sketch that no compile has corrected is tried as if it were this much faster.
constexpr double curiosity = 0.1;
/// A candidate is given up once its sketch is this much slower than the fifth best, or this far
/// over a limit. With few compiles to spend, a refusal should not wait for long shots.
constexpr double hopelessTime = 1.5, hopelessExcess = 1.25, costlyExcess = 1.08;

constexpr double Guess::*figures[] = {&Guess::seconds, &Guess::bytes, &Guess::sent};

struct Entry {
  Candidate candidate;
  Guess sketch;
  bool isOpen = true;
  /// The logarithms of compiled over sketched figures, summed with these weights. Their mean over
  /// all compiles counts as much as one compile that is four choices away.
  static constexpr double ownWeight = 1.0 / 64;
  Guess errors;
  double weight = ownWeight;
  double attention = ownWeight; ///< Like `weight`, with the compiles that are about to start.

  double weightOf(const Candidate &other) const {
    return std::pow(std::max(candidate.distanceTo(other), 0.25), -3);
  }
  Guess corrected(Guess mean) const {
    Guess guess = sketch;
    for (auto figure : figures)
      guess.*figure *= std::exp((errors.*figure + ownWeight * mean.*figure) / weight);
    return guess;
  }
};

class Search {
public:
  Search(const SearchRequest &request, const Survey &survey, ArrayRef<Candidate> candidates,
         int64_t limit)
      : request(request), limit(limit),
        budget(std::clamp(opsBudget / survey.ops, leastCompiles, mostCompiles)) {
    const Costs costs(request.cluster);
    Sketcher sketcher(survey, costs, request.options.train);
    for (const Candidate &candidate : candidates)
      entries.push_back({candidate, sketcher.guess(candidate)});
    summary.candidates = std::ssize(entries);
  }

  void run(Workers &workers) {
    compilePromising(workers);
    if (winner)
      return;
    // The sketches may be far off for this model, so they alone must not refuse it.
    compile(workers, chooseLeanest());
    if (winner)
      compilePromising(workers);
  }

  SearchReport summary;
  std::optional<Compiled> winner;
  std::optional<Finalist> leanest; ///< Of those that do not fit.
  std::optional<Error> firstError;

private:
  void compile(Workers &workers, ArrayRef<Entry *> all) {
    for (size_t first = 0; first < all.size(); first += Workers::count) {
      const ArrayRef<Entry *> chosen = all.drop_front(first).take_front(Workers::count);
      const auto plans = llvm::map_to_vector<Workers::count>(
          chosen, [&](Entry *entry) { return entry->candidate.applyTo(request.options); });
      std::vector<Compiled> results = workers.compile(plans);
      for (auto [entry, plan, result] : llvm::zip_equal(chosen, plans, results))
        record(*entry, plan, std::move(result));
    }
  }

  void compilePromising(Workers &workers) {
    const int64_t before = summary.compiled;
    while (summary.compiled - before < (summary.best.size() < numBest ? 2 * budget : budget)) {
      SmallVector<Entry *> chosen;
      while (Entry *entry = chosen.size() < Workers::count ? choose() : nullptr)
        chosen.push_back(entry);
      if (chosen.empty())
        return;
      compile(workers, chosen);
    }
  }

  /// Those of the leanest plans that are not compiled yet: by the sketches, and by the rule that
  /// full recomputation and sharding save memory, with one microbatch and with the most.
  SmallVector<Entry *> chooseLeanest() {
    SmallVector<Entry *> chosen;
    auto takeLeast = [&](auto key) {
      Entry &least = *std::ranges::min_element(entries, {}, key);
      if (std::exchange(least.isOpen, false))
        chosen.push_back(&least);
    };
    for (int64_t sign : {1, -1})
      takeLeast([&](const Entry &entry) {
        const Candidate &own = entry.candidate;
        return std::tuple(own.recompute != Recompute::Full, -own.fsdp, own.dp, own.pp,
                          own.reshardAfterForward == ReshardAfterForward::Never,
                          sign * own.microbatches, entry.sketch.bytes);
      });
    takeLeast([&](const Entry &entry) { return excessOf(entry.sketch.bytes, entry.sketch.sent); });
    takeLeast([&](const Entry &entry) {
      const Guess guess = entry.corrected(meanError);
      return excessOf(guess.bytes, guess.sent);
    });
    return chosen;
  }

  /// 1 or less if a plan keeps to the limits.
  double excessOf(double bytes, double sent) const {
    return std::max(bytes / std::max<double>(limit, 0.5),
                    request.maxBytesSent ? sent / std::max<double>(*request.maxBytesSent, 0.5) : 0);
  }

  /// The fastest that should fit, or else the one that is closest to fitting.
  Entry *choose() {
    Entry *best = nullptr;
    std::pair<double, double> bestRank;
    const double slowest = summary.best.size() < numBest
                               ? INFINITY
                               : hopelessTime * summary.best.back().estimatedStepSeconds;
    const double farthest = !winner && !leanest      ? INFINITY
                            : budget > leastCompiles ? hopelessExcess
                                                     : costlyExcess;
    for (Entry &entry : entries) {
      const Guess guess = entry.corrected(meanError);
      const double excess = excessOf(guess.bytes, guess.sent);
      if (!entry.isOpen || guess.seconds > slowest || excess > farthest)
        continue;
      const std::pair<double, double> rank(
          std::max(excess, 1.0),
          guess.seconds * (1 - curiosity * Entry::ownWeight / entry.attention));
      if (!best || rank < bestRank)
        std::tie(best, bestRank) = std::pair(&entry, rank);
    }
    if (!best)
      return nullptr;
    best->isOpen = false;
    for (Entry &entry : entries)
      entry.attention += entry.weightOf(best->candidate);
    return best;
  }

  void learn(const Entry &from, Guess found) {
    Guess errors;
    ++lessons;
    for (auto figure : figures) {
      const double error = std::log(found.*figure / from.sketch.*figure);
      errors.*figure = std::isfinite(error) ? error : 0;
      meanError.*figure += (errors.*figure - meanError.*figure) / lessons;
    }
    for (Entry &entry : entries) {
      const double weight = entry.weightOf(from.candidate);
      entry.weight += weight;
      for (auto figure : figures)
        entry.errors.*figure += weight * errors.*figure;
    }
  }

  void recordFailure(const Entry &failed, const Error &error) {
    if (!firstError)
      firstError = error;
    if (Guess worse = failed.corrected(meanError); error.code != ErrorCode::MixesExamples) {
      worse.seconds *= 2;
      return learn(failed, worse);
    }
    for (Entry &entry : entries)
      entry.isOpen &= entry.candidate.microbatches == 1;
  }

  void record(const Entry &entry, const CompileOptions &plan, Compiled result) {
    ++summary.compiled;
    if (!result.status.ok())
      return recordFailure(entry, result.status.error());
    const Report &report = result.report;
    const Finalist found{plan, report.estimatedStepSeconds, report.memory.total,
                         report.bytesSentPerRank};
    learn(entry,
          {found.estimatedStepSeconds, static_cast<double>(found.memoryBytes), found.bytesSent});
    if (const double excess = excessOf(found.memoryBytes, found.bytesSent); excess > 1) {
      if (!leanest || excess < excessOf(leanest->memoryBytes, leanest->bytesSent))
        leanest = found;
      return;
    }
    auto place = std::ranges::upper_bound(
        summary.best, std::pair(found.estimatedStepSeconds, found.memoryBytes), {},
        [](const Finalist &own) { return std::pair(own.estimatedStepSeconds, own.memoryBytes); });
    if (place == summary.best.begin())
      winner = std::move(result);
    summary.best.insert(place, found);
    summary.best.resize(std::min(summary.best.size(), numBest));
  }

  const SearchRequest &request;
  int64_t limit, budget;
  std::vector<Entry> entries;
  int64_t lessons = 0;
  Guess meanError; ///< Logarithms, as in an entry.
};

} // namespace

static std::string describeLimit(const SearchRequest &request, int64_t limit) {
  return formatBytes(limit) + (limit == request.maxMemory
                                   ? " that --max-memory allows"
                                   : " of a device of " + quote(request.cluster.name));
}

static std::string noPlanFits(const SearchRequest &request) {
  return "no plan fits the memory of " + std::to_string(request.devices) +
         (request.devices == 1 ? " device: " : " devices: ");
}

static Status checkResidentsFit(const Survey &survey, const SearchRequest &request, int64_t limit) {
  const double each = survey.residentBytes / request.devices;
  if (each <= limit)
    return {};
  return Error{noPlanFits(request) +
                   (request.options.train ? "the weights, their gradients and the optimizer's state"
                                          : "the weights") +
                   " alone need " + formatBytes(each) + " on each, which is " +
                   formatBytes(each - limit) + " more than the " + describeLimit(request, limit),
               "those alone take " +
                   std::to_string(static_cast<int64_t>(
                       std::ceil(survey.residentBytes / std::max<int64_t>(limit, 1)))) +
                   " such devices, and the activations take more"};
}

Result<std::vector<CompileOptions>> listPlans(ModuleOp model, const SearchRequest &request) {
  KERF_TRY(checkRequest(request));
  KERF_LET(survey, surveyModel(model, request.options));
  KERF_LET(candidates, listCandidates(survey, request));
  std::vector<CompileOptions> plans;
  plans.reserve(candidates.size());
  for (const Candidate &candidate : candidates)
    plans.push_back(candidate.applyTo(request.options));
  return plans;
}

Result<Report> searchPlans(ModuleOp model, const SearchRequest &request,
                           const Compiler::WarningHandler &warn) {
  KERF_TRY(checkRequest(request));
  if (model->hasAttr(attr::mesh))
    return Error{"the model is annotated for one mesh, but --auto tries many",
                 "remove the module's dist attributes, or leave --auto out"};
  const int64_t limit =
      std::min(request.cluster.usableBytes(), request.maxMemory.value_or(INT64_MAX));
  KERF_LET(survey, surveyModel(model, request.options));
  KERF_TRY(checkResidentsFit(survey, request, limit));
  KERF_LET(candidates, listCandidates(survey, request));

  Search search(request, survey, candidates, limit);
  Workers workers(model, request.cluster);
  search.run(workers);
  const std::optional<Finalist> &leanest = search.leanest;
  if (leanest && !search.winner && leanest->memoryBytes <= limit)
    return Error{"no plan that fits keeps to --max-bytes-sent: the nearest that was found, " +
                     formatFlags(leanest->options) + ", sends " + formatBytes(leanest->bytesSent),
                 "raise the limit, or use a smaller batch"};
  if (leanest && !search.winner)
    return Error{noPlanFits(request) + "the leanest that was found, " +
                     formatFlags(leanest->options) + ", needs " +
                     formatBytes(leanest->memoryBytes) + ", which is " +
                     formatBytes(leanest->memoryBytes - limit) + " more than the " +
                     describeLimit(request, limit),
                 "use more devices, or a smaller batch or sequence; 'kerf plan' with those options "
                 "shows what takes the memory"};
  if (!search.winner)
    return *search.firstError;
  if (warn)
    llvm::for_each(search.winner->warnings, warn);
  search.winner->report.search = std::move(search.summary);
  return std::move(search.winner->report);
}

} // namespace kerf
