#include "Search/Candidates.h"

#include "kerf/Support/Wording.h"

#include <cmath>

namespace kerf {

/// Outermost first, so that those which send most are within a node.
constexpr std::pair<StringLiteral, int64_t Candidate::*> searchedAxes[] = {
    {"pp", &Candidate::pp},
    {"dp", &Candidate::dp},
    {"fsdp", &Candidate::fsdp},
    {"tp", &Candidate::tp}};

CompileOptions Candidate::applyTo(CompileOptions base) const {
  base.mesh = {};
  for (auto [name, size] : searchedAxes)
    if (this->*size > 1)
      (void)base.mesh.addAxis(name, this->*size);
  base.sequenceParallel = sequenceParallel;
  base.microbatches = pp > 1 || microbatches > 1 ? microbatches : 0;
  base.schedule = schedule;
  base.stagesPerRank = stagesPerRank > 1 || schedule == "interleaved" ? stagesPerRank : 0;
  base.recompute = recompute;
  base.reshardAfterForward = reshardAfterForward;
  return base;
}

double Candidate::distanceTo(const Candidate &other) const {
  auto doublings = [&](int64_t Candidate::*size) {
    const double ratio = static_cast<double>(this->*size) / (other.*size);
    // Having an axis at all changes more than its size does.
    return std::abs(std::log2(ratio)) / 2 + ((this->*size == 1) != (other.*size == 1));
  };
  return doublings(&Candidate::pp) + doublings(&Candidate::dp) / 2 + doublings(&Candidate::fsdp) +
         doublings(&Candidate::tp) + doublings(&Candidate::microbatches) +
         doublings(&Candidate::stagesPerRank) / 2 + (schedule != other.schedule) +
         (recompute != other.recompute) + (reshardAfterForward != other.reshardAfterForward) +
         (sequenceParallel != other.sequenceParallel);
}

Status checkRequest(const SearchRequest &request) {
  const CompileOptions &options = request.options;
  if (request.devices < 1 || request.devices > Mesh::maxRanks)
    return Error{"a search is for 1 to " + std::to_string(Mesh::maxRanks) + " devices, not " +
                 std::to_string(request.devices)};
  for (auto [isGiven, what] :
       {std::pair(!options.layoutMap.empty(), "a layout map is"),
        std::pair(!options.splitPoints.empty(), "split points are"),
        std::pair(Schedule::isFile(options.schedule), "a schedule's table is")})
    if (isGiven)
      return Error{std::string(what) + " for one mesh, but --auto tries many",
                   "search without, or give --mesh in place of --auto"};
  for (const std::string &name : options.mesh.names())
    if (!llvm::is_contained(llvm::make_first_range(searchedAxes), name))
      return Error{"--auto does not know what the mesh axis " + quote(name) + " is for",
                   "its axes are 'pp', 'dp', 'fsdp' and 'tp', and --mesh may fix any of them"};
  std::optional<unsigned> before;
  for (StringRef name : llvm::make_first_range(searchedAxes))
    if (std::optional<Axis> axis = options.mesh.find(name);
        axis && axis->size > 1 && std::exchange(before, axis->index) > axis->index)
      return Error{"--auto puts the axes in the order pp, dp, fsdp, tp, but the mesh is " +
                       options.mesh.str(),
                   "write them in that order"};
  const int64_t fixed = options.mesh.numRanks();
  if (request.devices % fixed != 0 ||
      (options.mesh.numAxes() == std::size(searchedAxes) && fixed != request.devices))
    return Error{"the mesh " + options.mesh.str() + " cannot be filled up to " +
                     std::to_string(request.devices) + " devices",
                 "with --auto, --mesh fixes some axes, whose product must divide --devices"};
  return {};
}

static SmallVector<int64_t> divisorsOf(int64_t number, int64_t most) {
  return llvm::filter_to_vector(llvm::seq_inclusive<int64_t>(1, std::min(number, most)),
                                [&](int64_t divisor) { return number % divisor == 0; });
}

namespace {

class Lister {
public:
  Lister(const Survey &survey, const SearchRequest &request)
      : survey(survey), request(request), given(request.options) {}

  std::vector<Candidate> run() {
    chooseMeshes();
    branch(&Candidate::microbatches, std::bind_front(&Lister::microbatchesFor, this));
    branch(&Candidate::schedule, std::bind_front(&Lister::schedulesFor, this));
    branch(&Candidate::stagesPerRank, std::bind_front(&Lister::stagesFor, this));
    branch(&Candidate::recompute, [&](const Candidate &) -> SmallVector<Recompute> {
      if (!given.train || request.given.contains("recompute"))
        return {given.recompute};
      return {Recompute::None, Recompute::Selective, Recompute::Full};
    });
    branch(&Candidate::reshardAfterForward,
           [&](const Candidate &own) -> SmallVector<ReshardAfterForward> {
             if (request.given.contains("reshard_after_forward"))
               return {given.reshardAfterForward};
             // In a pipeline "auto" is "never", and elsewhere it is nearly "always".
             if (own.fsdp > 1 && given.train)
               return {ReshardAfterForward::Auto,
                       own.pp > 1 ? ReshardAfterForward::Always : ReshardAfterForward::Never};
             return {ReshardAfterForward::Auto};
           });
    branch(&Candidate::sequenceParallel, [&](const Candidate &own) -> SmallVector<bool> {
      if (own.tp == 1 || request.given.contains("sequence_parallel"))
        return {own.tp > 1 && given.sequenceParallel};
      return {false, true};
    });
    return std::move(all);
  }

private:
  /// Replaces each candidate with one for each of its choices.
  template <typename Field, typename Choose>
  void branch(Field Candidate::*field, Choose choicesFor) {
    for (Candidate candidate : std::exchange(all, {}))
      for (Field choice : choicesFor(candidate)) {
        candidate.*field = choice;
        all.push_back(candidate);
      }
  }

  void chooseMeshes() {
    const SmallVector<int64_t> divisors = divisorsOf(request.devices, request.devices);
    auto left = [&](const Candidate &own) {
      return request.devices / (own.pp * own.dp * own.fsdp * own.tp);
    };
    const bool needsStages = !given.schedule.empty() || given.stagesPerRank > 1 ||
                             (!given.train && given.microbatches > 1);
    // Past these, a rank would have only padding.
    const int64_t mostTp = survey.heads > 0 ? std::max<int64_t>(survey.heads, 8) : INT64_MAX;
    for (auto [name, size] : searchedAxes)
      branch(size, [&](const Candidate &own) {
        return llvm::filter_to_vector(divisors, [&](int64_t choice) {
          if (left(own) % choice != 0 || (name == "tp" && choice != left(own)))
            return false;
          if (std::optional<Axis> fixed = given.mesh.find(name))
            return choice == fixed->size;
          if (choice == 1)
            return !(name == "pp" && needsStages) &&
                   !(name == "tp" && request.given.contains("sequence_parallel") &&
                     given.sequenceParallel);
          return name == "pp" ? choice <= std::ssize(survey.blocks)
                 : name == "tp"
                     ? choice <= mostTp || given.mesh.numAxes() + 1 == std::size(searchedAxes)
                     : true;
        });
      });
  }

  SmallVector<int64_t> microbatchesFor(const Candidate &own) const {
    if (!given.train && own.pp == 1)
      return {1};
    if (given.microbatches != 0)
      return {given.microbatches};
    return divisorsOf(llvm::divideCeil(survey.batch, own.dp * own.fsdp), Schedule::maxMicrobatches);
  }

  /// GPipe idles as long as 1F1B does, and holds more.
  SmallVector<StringRef> schedulesFor(const Candidate &own) const {
    if (own.pp == 1)
      return {""};
    if (!given.schedule.empty())
      return {given.schedule};
    if (given.train)
      return {"1f1b", "interleaved", "zero-bubble"};
    return {"1f1b", "interleaved"};
  }

  SmallVector<int64_t> stagesFor(const Candidate &own) const {
    SmallVector<int64_t> choices{1};
    if (own.pp > 1 && given.stagesPerRank != 0)
      choices = {given.stagesPerRank};
    else if (own.schedule == "interleaved")
      choices = {2, 4};
    llvm::erase_if(choices, [&](int64_t each) {
      const int64_t stages = own.pp * each;
      return (own.schedule == "1f1b" && each > 1) || stages > Schedule::maxStages ||
             stages * own.microbatches > Schedule::maxForwardActions ||
             (each > 1 && given.stagesPerRank == 0 && stages > std::ssize(survey.blocks));
    });
    return choices;
  }

  const Survey &survey;
  const SearchRequest &request;
  const CompileOptions &given;
  std::vector<Candidate> all{1};
};

} // namespace

Result<std::vector<Candidate>> listCandidates(const Survey &survey, const SearchRequest &request) {
  std::vector<Candidate> all = Lister(survey, request).run();
  Error refusal{"no plan for " + std::to_string(request.devices) + " devices has these options",
                "give fewer of them; a schedule needs pp, and --sequence-parallel needs tp"};
  std::erase_if(all, [&](const Candidate &candidate) {
    const Result<CompileOptions> resolved = resolveOptions(candidate.applyTo(request.options));
    if (!resolved.ok())
      refusal = resolved.error();
    return !resolved.ok();
  });
  if (all.empty())
    return refusal;
  return all;
}

} // namespace kerf
