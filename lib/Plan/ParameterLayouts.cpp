#include "kerf/Plan/ParameterLayouts.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Model.h"

namespace kerf {

using Part = ParameterLayout::Part;

/// The axis of the microbatches, if there is one, goes before the others.
static Layout renumbered(Layout layout, int shift) {
  for (Axes &axes : layout.dims)
    for (Axis &axis : axes)
      axis.index += shift;
  return layout;
}

static Part partOf(NamedTensor tensor) {
  return {llvm::to_vector(tensor.view().getStart()), llvm::to_vector(shapeOf(tensor.value())),
          llvm::to_vector(tensor.view().getDims())};
}

std::optional<Layout> ParameterLayout::asWhole() const {
  auto givesEachPart = [&](const Layout &whole) {
    return llvm::all_of(parts, [&](const Part &part) {
      return spreadOverFactors(whole, part.sources, part.shape) == part.layout;
    });
  };
  for (const Part &part : parts) {
    Layout whole = Layout::replicated(rank);
    for (auto [source, axes] : llvm::zip_equal(part.sources, part.layout.dims))
      whole.dims[source].append(axes);
    Layout joined = whole;
    for (Axes &axes : joined.dims)
      axes = joinParts(numPieces(axes), axes);
    for (const Layout &candidate : {joined, whole})
      if (givesEachPart(candidate))
        return candidate;
  }
  return std::nullopt;
}

std::vector<ParameterLayout> readParameterLayouts(func::FuncOp model) {
  const LayoutTable layouts(model);
  std::vector<ParameterLayout> all;
  llvm::StringMap<size_t> places;
  for (NamedTensor tensor : NamedTensor::all(model)) {
    if (!tensor.isParameter() || tensor.get(attr::copy) || tensor.value().use_empty())
      continue;
    const auto [place, isNew] = places.try_emplace(tensor.name(), all.size());
    if (isNew)
      all.push_back({tensor.name(), tensor.view().getShape().size(), tensor.isWeight()});
    all[place->second].parts.emplace_back(partOf(tensor)).layout =
        renumbered(layouts.get(tensor.value()), layouts.timeAxis() ? -1 : 0);
  }
  return all;
}

/// Pre-processing may factor a dimension in another way for another shape of the inputs.
static std::optional<Layout> layoutFor(const Part &part, size_t rank,
                                       const ParameterLayout &earlier) {
  for (const Part &known : earlier.parts)
    if (known.start == part.start && known.shape == part.shape && known.sources == part.sources)
      return known.layout;
  std::optional<Layout> whole = earlier.asWhole();
  if (!whole || rank != earlier.rank)
    return std::nullopt;
  return spreadOverFactors(*whole, part.sources, part.shape);
}

void pinParameterLayouts(func::FuncOp model, ArrayRef<ParameterLayout> earlier) {
  llvm::StringMap<const ParameterLayout *> byName;
  for (const ParameterLayout &parameter : earlier)
    byName.try_emplace(parameter.name, &parameter);

  const LayoutTable layouts(model);
  Builder builder(model.getContext());
  SmallVector<DictionaryAttr> arguments;
  model.getAllArgAttrs(arguments);
  for (NamedTensor tensor : NamedTensor::all(model)) {
    const ParameterLayout *known = tensor.isParameter() ? byName.lookup(tensor.name()) : nullptr;
    std::optional<Layout> layout =
        known ? layoutFor(partOf(tensor), tensor.view().getShape().size(), *known) : std::nullopt;
    if (!layout)
      continue;
    NamedAttrList attributes(arguments[tensor.position()]);
    attributes.set(attr::layout, layouts.toAttr(renumbered(*layout, layouts.timeAxis() ? 1 : 0)));
    attributes.set(attr::seed, builder.getAttr<dist::SeedAttr>(SeedKind::EarlierCompile));
    attributes.set(attr::fixed, builder.getUnitAttr());
    arguments[tensor.position()] = attributes.getDictionary(model.getContext());
  }
  model.setAllArgAttrs(arguments);
}

} // namespace kerf
