#include "WeightFiles.h"

#include "Paths.h"
#include "Slices.h"
#include "kerf/Formats/Safetensors.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <utility>

namespace kerf::rt::nanotron {
namespace {

/// For each dimension of a weight, some of its indices in rising order. They stand for the elements
/// at every combination of them.
using Indices = std::vector<std::vector<int64_t>>;

Indices indicesOf(const Binding &binding, int64_t rank) {
  Indices indices;
  for (int64_t start : binding.start)
    indices.push_back({start});
  for (const BoundDim &dim : binding.dims) {
    if (dim.size == 1)
      continue;
    const Block block = blockOf(dim, rank);
    for (int64_t outer : std::exchange(indices[dim.sourceDim], {}))
      for (int64_t i = block.first; i < block.first + block.count; ++i)
        indices[dim.sourceDim].push_back(outer + i * dim.step);
  }
  for (std::vector<int64_t> &list : indices)
    std::ranges::sort(list);
  return indices;
}

int64_t numElements(const Indices &indices) {
  int64_t count = 1;
  for (const std::vector<int64_t> &list : indices)
    count *= std::ssize(list);
  return count;
}

/// The boxes of adjacent elements that make up `part`, in a shard that has the indices `all`.
std::vector<SlicePair> pairsOf(const Indices &part, const Indices &all) {
  std::vector<SlicePair> pairs(1);
  for (size_t d = 0; d < part.size(); ++d) {
    std::vector<Slice> stretches;
    for (int64_t index : part[d])
      if (!stretches.empty() && stretches.back().first + stretches.back().count == index)
        ++stretches.back().count;
      else
        stretches.push_back({index, 1});
    for (const SlicePair &outer : std::exchange(pairs, {}))
      for (const Slice &stretch : stretches) {
        SlicePair &pair = pairs.emplace_back(outer);
        pair.global.push_back(stretch);
        pair.local.push_back(
            {std::ranges::lower_bound(all[d], stretch.first) - all[d].begin(), stretch.count});
      }
  }
  return pairs;
}

/// A shard has the weight's own dimensions, and in each the indices that its rank holds, in order.
ShardMap mapOf(const ShardTable &layout, const WeightFile &file) {
  ShardMap map{.wholeShape = layout.bindings[file.bindings.front()].shape};
  Indices all(map.wholeShape.size());
  std::vector<Indices> parts;
  int64_t held = 0;
  for (size_t index : file.bindings) {
    const Indices &part = parts.emplace_back(indicesOf(layout.bindings[index], file.writer));
    held += numElements(part);
    for (size_t d = 0; d < all.size(); ++d)
      std::ranges::set_union(std::exchange(all[d], {}), part[d], std::back_inserter(all[d]));
  }
  // Otherwise the parts are split along different dimensions, and zeros fill the gaps between them.
  if (held == numElements(all))
    parts = {all};
  for (const Indices &part : parts)
    std::ranges::move(pairsOf(part, all), std::back_inserter(map.pairs));
  for (const std::vector<int64_t> &list : all)
    map.localShape.push_back(std::ssize(list));
  return map;
}

/// The name of the first axis but pp and tp on which `rank` is not at 0, or "".
std::string otherAxisOf(const ShardTable &layout, int64_t rank) {
  for (const auto &[name, size] : layout.mesh)
    if (name != "pp" && name != "tp" && groupPosition({layout.axis(name)}, rank) != 0)
      return name;
  return "";
}

} // namespace

Result<std::string> pathOfWeightFile(const ShardTable &layout, const WeightFile &file) {
  const Binding &weight = layout.bindings[file.bindings.front()];
  if (weight.shape.size() > maxDims)
    return Error{"the weight " + quote(weight.name) + " has too many dimensions to save",
                 "save with --backend default"};
  if (const std::string axis = otherAxisOf(layout, file.writer); !axis.empty())
    return Error{"Nanotron's layout splits a weight only over 'tp', but " + quote(weight.name) +
                     " is split over " + quote(axis),
                 "leave out --shard-optimizer, or change the layout map, if either splits it; or "
                 "save with --backend default"};
  WeightPath name{weight.name};
  if (!file.isWhole)
    for (RankAxis axis : {layout.axis("pp"), layout.axis("tp")})
      name.ranks.push_back({groupPosition({axis}, file.writer), axis.size});
  return name.text();
}

Status writeWeightFile(const std::string &path, const ShardTable &layout, const WeightFile &file,
                       const char *whole) {
  const ShardMap map = mapOf(layout, file);
  KERF_LET(header, SafetensorsHeader::of({{dataName, file.dtype, map.localShape}},
                                         file.isWhole ? NamedTexts() : map.metadata()));
  KERF_LET(pending, PendingFile::create(path));
  KERF_LET(data, header.writeTo(pending));
  for (const SlicePair &pair : map.pairs)
    copyBox(whole, map.wholeShape, pair.global, data.data(), map.localShape, pair.local,
            byteWidth(file.dtype));
  return pending.commit();
}

} // namespace kerf::rt::nanotron
