// Pre-processing factors dimensions and splits fused weights. This puts them together again.

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Seeds.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Dialect/Statistics.h"
#include "kerf/Plan/Report.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/MapVector.h"

#include <set>

namespace kerf {

namespace {

/// One value of a named tensor.
struct Part {
  NamedTensor tensor;
  Layout layout;
  int64_t rounds;

  int64_t pieces() const {
    return llvm::product_of(llvm::map_range(layout.dims, numPieces), int64_t(1));
  }

  /// The value's dimensions that make up dimension `source` of the named tensor, major first.
  SmallVector<unsigned> factorsOf(int64_t source) const {
    ViewAttr view = tensor.view();
    auto dims = llvm::filter_to_vector(llvm::seq<unsigned>(layout.dims.size()),
                                       [&](unsigned dim) { return view.getDims()[dim] == source; });
    llvm::sort(dims,
               [&](unsigned a, unsigned b) { return view.getSteps()[a] > view.getSteps()[b]; });
    return dims;
  }

  /// Whether the factors' axes cut dimension `source` as they would cut it unfactored.
  bool cutsPlainBlocks(int64_t source) const {
    bool mayBeSplit = true;
    SmallVector<unsigned> dims = factorsOf(source);
    for (unsigned dim : dims) {
      int64_t size = tensor.globalShape()[dim], pieces = numPieces(layout.dims[dim]);
      if (pieces > 1 && (!mayBeSplit || (dims.size() > 1 && size % pieces != 0)))
        return false;
      mayBeSplit &= pieces == size;
    }
    return true;
  }
};

} // namespace

static TensorReport describe(ArrayRef<Part> all, const Mesh &mesh) {
  auto parts =
      llvm::filter_to_vector<1>(all, [](const Part &part) { return !part.tensor.get(attr::copy); });
  const Part &finest = *llvm::max_element(
      parts, [](const Part &a, const Part &b) { return a.pieces() < b.pieces(); });
  TensorReport report{finest.tensor.name(), finest.tensor.view().getShape()};

  bool isPlain = true;
  for (int64_t source : llvm::seq<int64_t>(report.shape.size())) {
    Axes axes;
    for (unsigned dim : finest.factorsOf(source))
      axes.append(finest.layout.dims[dim]);
    report.pieces.push_back(numPieces(axes));
    report.layout.emplace_back();
    for (Axis axis : joinParts(numPieces(axes), axes))
      report.layout.back().push_back(mesh.str(axis));
    isPlain &= finest.cutsPlainBlocks(source);
  }
  if (parts.size() > 1 && finest.layout.isSplit())
    report.detail = std::to_string(parts.size()) + " parts, each split on its own";
  if (!isPlain)
    report.detail += (report.detail.empty() ? "as " : ", as ") +
                     formatShape(finest.tensor.globalShape()) + " " + finest.layout.str(mesh);

  if (const dist::SeedAttr seed = seedOf(finest.tensor); seed || finest.layout.isSplit())
    report.chosenBy = describeSeed(seed);
  for (const Part &part : parts)
    report.bytesPerRank +=
        part.tensor.value().use_empty() ? 0 : part.rounds * bytesOf(part.tensor.value());
  std::set<int64_t> stages;
  for (const Part &part : all)
    if (std::optional<int64_t> stage = stageOf(part.tensor))
      stages.insert(*stage);
  report.stages.assign(stages.begin(), stages.end());
  if (report.bytesPerRank == 0)
    report.detail = "the model never reads it";
  return report;
}

void reportLayouts(ModuleOp module, Report &report) {
  LayoutTable layouts(module);
  const Mesh &mesh = layouts.mesh();
  report.mesh = layouts.rankAxes();

  using Key = std::pair<std::vector<TensorReport> *, StringAttr>;
  llvm::MapVector<Key, SmallVector<Part, 1>> tensors;
  for (NamedTensor tensor : NamedTensor::all(module.lookupSymbol<func::FuncOp>("main"))) {
    if (tensor.get(attr::state) || tensor.get(attr::setting) || tensor.get(attr::gradient) ||
        tensor.get(attr::update) ||
        (tensor.isOutput() &&
         (tensor.name() == statisticsOutput || tensor.name().starts_with(rt::loadPrefix) ||
          tensor.name().starts_with(rt::metricPrefix))))
      continue;
    auto layout = cast_or_null<dist::LayoutAttr>(tensor.get(attr::layout));
    Key key{tensor.isOutput()  ? &report.outputs
            : tensor.isInput() ? &report.inputs
                               : &report.parameters,
            StringAttr::get(module.getContext(), tensor.name())};
    Layout own = layout ? layouts.fromAttr(layout) : Layout::replicated(rankOf(tensor.value()));
    // A rank keeps an output for all the microbatches.
    const std::optional<Axis> time = layouts.timeAxis();
    const int64_t rounds = time && own.uses(*time) ? time->size : 1;
    for (Axes &axes : own.dims)
      llvm::erase_if(axes, [&](Axis axis) { return axis == time; });
    tensors[key].push_back({tensor, own, rounds});
  }

  for (auto &[key, parts] : tensors) {
    TensorReport first = describe(parts, mesh);
    for (const std::string &name : parts.front().tensor.names()) {
      TensorReport &row = key.first->emplace_back(first);
      row.name = name;
      row.tiedTo = name == first.name ? "" : first.name;
    }
  }
}

} // namespace kerf
