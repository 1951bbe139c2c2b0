#include "WeightFiles.h"

#include "Paths.h"
#include "Slices.h"
#include "kerf/Support/Disk.h"
#include "../../Runtime/Train/Random.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/Json.h"
#include "kerf/Support/Wording.h"

#include <algorithm>
#include <cstring>

namespace kerf::rt {
namespace {

using nanotron::ShardMap;
using nanotron::Slice;
using nanotron::SlicePair;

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
ShardMap mapOf(const Program &layout, const WeightFile &file) {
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
std::string otherAxisOf(const Program &layout, int64_t rank) {
  for (const auto &[name, size] : layout.mesh)
    if (name != "pp" && name != "tp" && groupPosition({axisNamed(layout, name)}, rank) != 0)
      return name;
  return "";
}

Result<std::vector<WeightFile>> filesOf(const Manifest &manifest,
                                        const std::vector<size_t> &bindings) {
  const Program &layout = manifest.layout;
  const Binding &weight = layout.bindings[bindings.front()];
  if (weight.shape.size() > nanotron::maxDims)
    return Error{"the weight " + quote(weight.name) + " has too many dimensions to save",
                 "save with --backend default"};
  std::vector<WeightFile> files;
  const std::vector<Manifest::Shard> &shards = manifest.shards;
  for (int64_t i = 0; i < (shards.empty() ? layout.numRanks() : std::ssize(shards)); ++i) {
    const int64_t rank = shards.empty() ? i : shards[i].rank;
    std::vector<size_t> held;
    std::ranges::copy_if(bindings, std::back_inserter(held), [&](size_t index) {
      return pieceShape(layout.bindings[index], rank).has_value();
    });
    if (!held.empty())
      files.push_back({"", rank, std::move(held)});
  }

  auto isSplit = [](const BoundDim &dim) { return groupSize(dim.axes) > 1; };
  const bool isWhole = files.size() == 1 && std::ranges::none_of(bindings, [&](size_t index) {
                         return std::ranges::any_of(layout.bindings[index].dims, isSplit);
                       });
  for (WeightFile &file : files) {
    if (const std::string axis = otherAxisOf(layout, file.writer); !axis.empty())
      return Error{"Nanotron's layout splits a weight only over 'tp', but " + quote(weight.name) +
                       " is split over " + quote(axis),
                   "change the layout map, or save with --backend default"};
    nanotron::WeightPath name{weight.name};
    if (!isWhole)
      for (RankAxis axis : {axisNamed(layout, "pp"), axisNamed(layout, "tp")})
        name.ranks.push_back({groupPosition({axis}, file.writer), axis.size});
    KERF_LET(path, name.text());
    file.path = path;
    file.dtype = commonType(layout, bindings);
    file.isWhole = isWhole;
  }
  return files;
}

} // namespace

RankAxis axisNamed(const Program &program, std::string_view name) {
  int64_t stride = program.numRanks();
  for (const auto &[axis, size] : program.mesh) {
    stride /= size;
    if (axis == name)
      return {stride, size};
  }
  return {1, 1};
}

Result<std::vector<WeightFile>> weightFilesOf(const Manifest &manifest) {
  const Program &layout = manifest.layout;
  std::map<std::string, std::vector<size_t>> bindingsOf;
  for (size_t i = 0; i < layout.bindings.size(); ++i)
    if (const Binding &binding = layout.bindings[i];
        binding.role == Role::Parameter && *denseBytes(DType::U8, binding.shape) > 0)
      bindingsOf[binding.name].push_back(i);
  std::vector<WeightFile> all;
  for (const auto &[name, bindings] : bindingsOf) {
    KERF_LET(files, filesOf(manifest, bindings));
    std::ranges::move(files, std::back_inserter(all));
  }
  return all;
}

Result<uint64_t> writeWeightFile(const std::string &model, const Program &layout,
                                 const WeightFile &file, const char *whole) {
  const ShardMap map = mapOf(layout, file);
  const int64_t dataBytes = *denseBytes(file.dtype, map.localShape);
  Json header = {{nanotron::dataName,
                  {{"dtype", dtypeName(file.dtype)},
                   {"shape", map.localShape},
                   {"data_offsets", {0, dataBytes}}}}};
  if (!file.isWhole)
    header["__metadata__"] = map.metadata();
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const int64_t headerBytes = std::ssize(text),
                bytes = sizeof headerBytes + headerBytes + dataBytes;

  const std::string path = model + "/" + file.path;
  KERF_LET(pending, PendingFile::create(path));
  KERF_LET(mapping, pending.map(bytes));
  std::memcpy(mapping, &headerBytes, sizeof headerBytes);
  char *data = std::ranges::copy(text, mapping + sizeof headerBytes).out;
  for (const SlicePair &pair : map.pairs)
    nanotron::copyBox(whole, map.wholeShape, pair.global, data, map.localShape, pair.local,
                      byteWidth(file.dtype));
  const uint64_t sum = checksum(std::string_view(mapping, bytes));
  KERF_TRY(pending.commit());
  KERF_TRY(syncToDisk(path));
  return sum;
}

} // namespace kerf::rt
