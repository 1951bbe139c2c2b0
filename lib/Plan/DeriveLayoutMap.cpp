// The solver's plan is the one for a map that holds only the roles.

#include "kerf/Plan/DeriveLayoutMap.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Layout/LayoutPatterns.h"
#include "kerf/Plan/ParameterLayouts.h"
#include "kerf/Plan/Planning.h"
#include "kerf/Support/File.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileUtilities.h"

namespace kerf {
namespace {

constexpr const char *planIsSame = "the plan is the same, and 'kerf plan' shows every layout";

struct Plan {
  Report report;
  std::vector<ParameterLayout> parameters;
  llvm::StringSet<> seeded; ///< The parameters that were split before propagation.
};

} // namespace

/// The map goes through a file, as it will for its user.
static Result<Plan> planUnder(const std::string &map, ModuleOp model, CompileOptions options,
                              const Compiler::WarningHandler &warn) {
  SmallString<128> path;
  if (std::error_code code = llvm::sys::fs::createTemporaryFile("kerf-map", "json", path))
    return Error{"cannot create a temporary file: " + code.message(),
                 "set TMPDIR to a folder that you can write to"};
  const llvm::FileRemover remover(path);
  options.layoutMap = std::string(path);
  KERF_TRY(writeFile(options.layoutMap, map));

  Plan plan;
  OwningOpRef<ModuleOp> copy = model.clone();
  auto read = [&](func::FuncOp main) { plan.parameters = readParameterLayouts(main); };
  auto findSeeded = [&](func::FuncOp main) {
    for (const ParameterLayout &parameter : readParameterLayouts(main))
      if (llvm::any_of(parameter.parts, [](const auto &part) { return part.layout.isSplit(); }))
        plan.seeded.insert(parameter.name);
  };
  KERF_TRY(planModel(copy, options, plan.report, {findSeeded, read, warn}));
  return plan;
}

static std::optional<std::string> findDifference(const RankCosts &a, const RankCosts &b) {
  // The causes differ, since they say who chose a layout.
  using Key = std::tuple<std::string, std::string, std::vector<std::string>>;
  std::map<Key, std::array<std::pair<int64_t, double>, 2>> totals;
  for (auto [side, figures] : llvm::enumerate(std::array{&a, &b}))
    for (const CollectiveReport &row : figures->collectives) {
      auto &[count, bytes] = totals[{row.source, row.kind, row.axes}][side];
      count += row.count;
      bytes += row.bytesSent;
    }
  for (const auto &[key, sides] : totals)
    if (sides[0].first != sides[1].first || std::abs(sides[0].second - sides[1].second) > 0.5)
      return "the " + std::get<1>(key) + " in " + quote(std::get<0>(key));
  if (a.matmulFlopsPerRank != b.matmulFlopsPerRank)
    return "the work of a rank";
  if (a.parameterBytesPerRank != b.parameterBytesPerRank ||
      a.peakBytesPerRank != b.peakBytesPerRank)
    return "the memory of a rank";
  return std::nullopt;
}

static std::optional<std::string> findDifference(const Plan &a, const Plan &b) {
  for (auto [own, other] : llvm::zip(a.parameters, b.parameters))
    if (own != other)
      return "the layout of " + quote(own.name);
  for (auto tensors : {&Report::inputs, &Report::parameters, &Report::outputs})
    for (auto [own, other] : llvm::zip(a.report.*tensors, b.report.*tensors))
      if (own.layout != other.layout || own.bytesPerRank != other.bytesPerRank ||
          own.stages != other.stages)
        return "the layout of " + quote(own.name);
  if (a.report.pipeline && b.report.pipeline)
    for (auto [own, other] : llvm::zip(a.report.pipeline->ranks, b.report.pipeline->ranks))
      if (std::optional<std::string> difference = findDifference(own, other))
        return difference;
  return findDifference(a.report, b.report);
}

/// Every name that a pattern could match. Only a weight's first name gets a layout, so that a tied
/// weight is edited in one place.
static std::vector<NameAndLayout> listTensors(const Plan &plan, bool onlySeeded,
                                              std::vector<std::string> &unsaid) {
  llvm::StringMap<std::optional<Layout>> layouts;
  for (const ParameterLayout &parameter : plan.parameters) {
    if (!parameter.isWeight || (onlySeeded && !plan.seeded.contains(parameter.name)))
      continue;
    if (std::optional<Layout> whole = parameter.asWhole())
      layouts[parameter.name] = whole;
    else
      unsaid.push_back(parameter.name);
  }
  std::vector<NameAndLayout> tensors;
  tensors.reserve(plan.report.parameters.size());
  for (const TensorReport &tensor : plan.report.parameters)
    tensors.push_back({tensor.name, layouts.lookup(tensor.name)});
  for (const TensorReport &tensor :
       llvm::concat<const TensorReport>(plan.report.inputs, plan.report.outputs))
    tensors.push_back({tensor.name});
  return tensors;
}

Result<std::string> deriveLayoutMap(ModuleOp model, const CompileOptions &given,
                                    const AxisRoles &givenRoles,
                                    const Compiler::WarningHandler &warn) {
  if (!given.layoutMap.empty())
    return Error{"a layout map is derived from the solver's plan, and not from another map",
                 "leave out --layout-map"};
  CompileOptions options = given;
  if (options.mesh.numAxes() == 0)
    options.mesh = LayoutTable(model).mesh();
  KERF_LET(resolved, resolveOptions(options));
  const Mesh &mesh = resolved.mesh;
  if (mesh.numAxes() == 0)
    return Error{"a layout map needs a mesh", "give one, such as --mesh batch=2,model=4"};
  KERF_LET(roles, completeRoles(givenRoles, mesh));
  KERF_LET(solved, planUnder(formatLayoutMap({}, mesh, roles), model, options, warn));

  // The solver prices a weight that must stay whole otherwise than one that it leaves so.
  std::optional<std::string> difference;
  for (bool onlySeeded : {false, true}) {
    std::vector<std::string> unsaid;
    std::string map = formatLayoutMap(listTensors(solved, onlySeeded, unsaid), mesh, roles);
    KERF_LET(mapped, planUnder(map, model, options, nullptr));
    const std::optional<std::string> earlier =
        std::exchange(difference, findDifference(solved, mapped));
    if (difference)
      continue;
    if (warn && earlier)
      warn({"the map names only the weights that the solver splits, since an entry for each "
            "would change " +
                *earlier,
            planIsSame});
    if (warn && !unsaid.empty())
      warn({"no entry can say how " + quote(unsaid[0]) +
                (unsaid.size() == 1 ? " is"
                                    : " and " + std::to_string(unsaid.size() - 1) + " more are") +
                " split, so the map leaves that to the axes' roles",
            planIsSame});
    return map;
  }
  return Error{"no layout map was found that reproduces the solver's plan: " + *difference +
                   " would differ",
               "write a map with only '$roles' and the entries that you want to change"};
}

} // namespace kerf
