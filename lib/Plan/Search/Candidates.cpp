#include "Search/Candidates.h"

#include "ModelSizes.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace kerf {

double Candidate::distanceTo(const RoleSizes &otherSizes, const Choices &otherChoices) const {
  double distance = 0;
  // Having an axis at all changes more than its size does.
  for (auto [own, other] : llvm::zip_equal(sizes, otherSizes))
    if (own != other)
      distance += (std::abs(std::log2(double(own) / other)) + (own == 1 || other == 1)) / 2;
  for (auto [own, other] : llvm::zip_equal(choices, otherChoices))
    distance += std::abs(own - other);
  return distance;
}

bool choosesRecompute(const SearchRequest &request) {
  return request.options.train &&
         (!request.given.contains("recompute") || request.options.recompute == Recompute::Auto);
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
  SmallVector<AxisRole> order;
  for (auto [index, name] : llvm::enumerate(options.mesh.names())) {
    if (!roleNamed(name))
      return Error{"--auto does not know what the mesh axis " + quote(name) + " is for",
                   "its axes are " + quoteAll(roleNames()) + ", and --mesh may fix any of them"};
    if (options.mesh.axis(index).size > 1)
      order.push_back(roleNamed(name)->role);
  }
  if (!llvm::is_sorted(order))
    return Error{"--auto puts the axes in the order " + llvm::join(roleNames(), ", ") +
                     ", but the mesh is " + options.mesh.str(),
                 "write them in that order"};
  const int64_t fixed = options.mesh.numRanks();
  if (request.devices % fixed != 0 ||
      (options.mesh.numAxes() == allRoles().size() && fixed != request.devices))
    return Error{"the mesh " + options.mesh.str() + " cannot be filled up to " +
                     std::to_string(request.devices) + " devices",
                 "with --auto, --mesh fixes some axes, whose product must divide --devices"};
  return {};
}

static SmallVector<int64_t> divisorsOf(int64_t number, int64_t most) {
  return llvm::filter_to_vector(llvm::seq_inclusive<int64_t>(1, std::min(number, most)),
                                [&](int64_t divisor) { return number % divisor == 0; });
}

static Result<std::set<std::string>> findConstrainedAxes(func::FuncOp model) {
  std::set<std::string> names;
  for (dist::ConstraintOp constraint : model.getOps<dist::ConstraintOp>())
    for (dist::AxesAttr axes : constraint.getLayout().getDims())
      for (dist::AxisAttr axis : axes.getAxes())
        names.emplace(StringRef(axis.getName()));
  for (const std::string &name : names)
    if (!roleNamed(name))
      return Error{"a constraint of the model names the mesh axis " + quote(name) +
                       ", but --auto does not know what that axis is for",
                   "its axes are " + quoteAll(roleNames()) +
                       "; use those in the constraints, or give --mesh in place of --auto"};
  return names;
}

namespace {

/// Which of an option's values usually needs the least memory.
enum class Leanest { First, Last, FirstInPipeline, LastInPipeline };

class Lister {
public:
  Lister(const ModelSizes &model, const std::set<std::string> &constrained,
         const SearchRequest &request)
      : model(model), constrained(constrained), request(request), given(request.options),
        all{{given}} {}

  std::vector<Candidate> run() {
    all[0].options.mesh = {};
    for (const RoleInfo &role : allRoles())
      addAxis(role);
    std::erase_if(
        all, [&](const Candidate &own) { return own.options.mesh.numRanks() != request.devices; });
    // An option's values may depend on the mesh, and on the options before it.
    vary("--microbatches", &CompileOptions::microbatches, &Lister::microbatchesFor,
         Leanest::FirstInPipeline);
    vary("--schedule", &CompileOptions::schedule, &Lister::schedulesFor, Leanest::Last);
    vary("--stages-per-rank", &CompileOptions::stagesPerRank, &Lister::stagesFor);
    vary("--recompute", &CompileOptions::recompute, &Lister::recomputeFor, Leanest::Last);
    vary("--reshard-after-forward", &CompileOptions::reshardAfterForward, &Lister::reshardFor,
         Leanest::LastInPipeline);
    vary("--sequence-parallel", &CompileOptions::sequenceParallel, &Lister::sequenceParallelFor);
    for (const Option &row : rows)
      if (row.has(Option::Searched) && !varied.contains(row.flag))
        varyFreely(row.flag);
    return std::move(all);
  }

private:
  static bool has(const Mesh &mesh, RoleTrait trait) { return sizeOf(mesh, trait) > 1; }

  static void choose(Candidate &candidate, size_t place, size_t count, Leanest leanest) {
    const bool isLast =
        leanest == Leanest::Last || leanest == (has(candidate.options.mesh, &RoleInfo::splitsLayers)
                                                    ? Leanest::LastInPipeline
                                                    : Leanest::FirstInPipeline);
    candidate.choices.push_back(place);
    candidate.fromLeanest += isLast ? count - 1 - place : place;
  }

  void addAxis(const RoleInfo &role) {
    const bool needsStages = !given.schedule.empty() || given.stagesPerRank > 1 ||
                             (!given.train && given.microbatches > 1);
    const bool isConstrained = constrained.contains(role.name.str());
    const bool isNeeded = isConstrained || (role.splitsLayers && needsStages) ||
                          (role.splitsMatmuls && request.given.contains("sequence_parallel") &&
                           given.sequenceParallel);
    // An axis that is the only one left to choose must take the rest, unless it cannot.
    const bool takesRest = given.mesh.numAxes() + 1 == allRoles().size() && !role.splitsLayers;
    SmallVector<int64_t> sizes =
        divisorsOf(request.devices, takesRest ? request.devices : role.largestUseful(model));
    if (isNeeded)
      llvm::erase(sizes, 1);
    if (std::optional<Axis> fixed = given.mesh.find(role.name))
      sizes = {fixed->size};

    for (const Candidate &before : std::exchange(all, {}))
      for (int64_t size : sizes) {
        if (request.devices % (before.options.mesh.numRanks() * size) != 0)
          continue;
        Candidate &candidate = all.emplace_back(before);
        candidate.sizes.push_back(size);
        if (size > 1 || isConstrained)
          (void)candidate.options.mesh.addAxis(role.name, size);
      }
  }

  /// Replaces each candidate with one for each value that `valuesFor` gives it.
  template <typename Value>
  void vary(StringRef flag, Value CompileOptions::*option,
            SmallVector<Value> (Lister::*valuesFor)(const CompileOptions &) const,
            Leanest leanest = Leanest::First) {
    varied.insert(flag);
    for (const Candidate &before : std::exchange(all, {})) {
      const SmallVector<Value> values = (this->*valuesFor)(before.options);
      for (auto [place, value] : llvm::enumerate(values)) {
        Candidate &candidate = all.emplace_back(before);
        candidate.options.*option = value;
        choose(candidate, place, values.size(), leanest);
      }
    }
  }

  /// Replaces each candidate with one for each value of a switch or an enum, the default first.
  void varyFreely(StringRef flag) {
    varied.insert(flag);
    const Option &row = *findFlag(rows, flag);
    if (row.field.choices.empty())
      llvm::reportFatalInternalError(flag + " is searched, but nothing lists its values");
    std::vector<OrderedJson> values(1, row.field.get());
    if (!request.given.contains(row.key()) && (given.train || row.scope != Option::Training)) {
      values.front() = row.defaultValue;
      llvm::copy_if(row.field.choices, std::back_inserter(values),
                    [&](const OrderedJson &choice) { return choice != row.defaultValue; });
    }
    for (const Candidate &before : std::exchange(all, {}))
      for (auto [place, value] : llvm::enumerate(values)) {
        scratch = before.options;
        (void)row.field.set({value});
        Candidate &candidate = all.emplace_back(before);
        candidate.options = scratch;
        choose(candidate, place, values.size(), Leanest::First);
      }
    scratch = given;
  }

  /// A pipeline usually wants many, and any other plan wants one, which is written as 0.
  SmallVector<int64_t> microbatchesFor(const CompileOptions &plan) const {
    SmallVector<int64_t> counts{given.microbatches};
    if (given.microbatches == 0)
      counts = divisorsOf(llvm::divideCeil(model.batch, sizeOf(plan.mesh, &RoleInfo::splitsBatch)),
                          Schedule::maxMicrobatches);
    if (has(plan.mesh, &RoleInfo::splitsLayers))
      return llvm::to_vector(llvm::reverse(counts));
    llvm::replace(counts, int64_t(1), int64_t(0));
    return given.train ? counts : SmallVector<int64_t>{0};
  }

  /// GPipe idles as long as 1F1B does, and holds more.
  SmallVector<std::string> schedulesFor(const CompileOptions &plan) const {
    if (!has(plan.mesh, &RoleInfo::splitsLayers))
      return {""};
    if (!given.schedule.empty())
      return {given.schedule};
    if (given.train)
      return {"interleaved", "zero-bubble", "1f1b"};
    return {"interleaved", "1f1b"};
  }

  SmallVector<int64_t> stagesFor(const CompileOptions &plan) const {
    const int64_t ranks = sizeOf(plan.mesh, &RoleInfo::splitsLayers);
    const bool interleaves = plan.schedule == "interleaved";
    SmallVector<int64_t> counts{1};
    if (ranks > 1 && given.stagesPerRank != 0)
      counts = {given.stagesPerRank};
    else if (interleaves)
      counts = {2, 4};
    llvm::erase_if(counts, [&](int64_t each) {
      const int64_t stages = ranks * each;
      return (plan.schedule == "1f1b" && each > 1) || stages > Schedule::maxStages ||
             stages * plan.microbatches > Schedule::maxForwardActions ||
             (each > 1 && given.stagesPerRank == 0 && stages > model.blocks);
    });
    if (!interleaves)
      llvm::replace(counts, int64_t(1), int64_t(0));
    return counts;
  }

  /// The search fits `Auto` to its best plans afterwards.
  SmallVector<Recompute> recomputeFor(const CompileOptions &) const {
    if (choosesRecompute(request))
      return {Recompute::None, Recompute::Selective, Recompute::Full};
    return {given.recompute};
  }

  SmallVector<ReshardAfterForward> reshardFor(const CompileOptions &plan) const {
    using enum ReshardAfterForward;
    if (request.given.contains("reshard_after_forward"))
      return {given.reshardAfterForward};
    // In a pipeline "auto" is "never", and elsewhere it is nearly "always".
    if (has(plan.mesh, &RoleInfo::storesWeights) && given.train)
      return {Auto, has(plan.mesh, &RoleInfo::splitsLayers) ? Always : Never};
    return {Auto};
  }

  SmallVector<bool> sequenceParallelFor(const CompileOptions &plan) const {
    if (!has(plan.mesh, &RoleInfo::splitsMatmuls))
      return {false};
    if (request.given.contains("sequence_parallel"))
      return {given.sequenceParallel};
    return {false, true};
  }

  const ModelSizes &model;
  const std::set<std::string> &constrained;
  const SearchRequest &request;
  const CompileOptions &given;
  std::vector<Candidate> all;
  /// The table's rows read and write this.
  CompileOptions scratch = given;
  const OptionTable rows = optionTable(scratch);
  std::set<StringRef> varied{"--mesh"};
};

} // namespace

Result<std::vector<Candidate>> listCandidates(func::FuncOp model, const SearchRequest &request) {
  // One rank needs no mesh, and then constraints are ignored.
  std::set<std::string> constrained;
  if (request.devices > 1) {
    KERF_LET(axes, findConstrainedAxes(model));
    constrained = std::move(axes);
  }
  const ModelSizes sizes = measureModel(model);
  std::vector<Candidate> all = Lister(sizes, constrained, request).run();
  if (all.empty() && !Lister(sizes, {}, request).run().empty())
    return Error{"the model's constraints name " +
                     quoteAll(std::vector(constrained.begin(), constrained.end())) +
                     ", but no plan for " + std::to_string(request.devices) +
                     " devices gives ranks to each such axis",
                 "use another number of devices, or let --mesh give an axis the size 1"};
  Error refusal{"no plan for " + std::to_string(request.devices) + " devices has these options",
                "give fewer of them; a schedule needs pp, and --sequence-parallel needs tp"};
  std::erase_if(all, [&](const Candidate &candidate) {
    const Result<CompileOptions> resolved = resolveOptions(candidate.options);
    if (!resolved.ok())
      refusal = resolved.error();
    return !resolved.ok();
  });
  if (all.empty())
    return refusal;
  return all;
}

} // namespace kerf
