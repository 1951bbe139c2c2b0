#include "Slices.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace kerf::rt::nanotron {
namespace {

constexpr const char *versionKey = "version", *shapeKey = "unsharded_shape",
                     *pairsKey = "local_global_slices_pairs";
constexpr int64_t newestMinorVersion = 5;

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t at = 0; (at = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string excerpt(std::string_view text) {
  constexpr size_t most = 80;
  return quote(std::string(text.substr(0, most)) + (text.size() > most ? "..." : ""));
}

/// "(8, 5)" or "(8,)". Under NumPy 2, Nanotron writes a fused size as "np.int64(8)".
std::optional<std::vector<int64_t>> parseShape(std::string_view text) {
  if (!text.starts_with('(') || !text.ends_with(')'))
    return std::nullopt;
  std::vector<std::string_view> sizes = split(text.substr(1, text.size() - 2), ',');
  if (sizes.back().empty())
    sizes.pop_back();
  std::vector<int64_t> shape;
  for (std::string_view size : sizes) {
    constexpr std::string_view wrapper = "np.int64(";
    size.remove_prefix(size.starts_with(' '));
    if (size.starts_with(wrapper) && size.ends_with(')'))
      size = size.substr(wrapper.size(), size.size() - wrapper.size() - 1);
    shape.push_back(parseCount(size).value_or(-1));
  }
  return denseBytes(DType::F64, shape) ? std::optional(shape) : std::nullopt;
}

Result<Box> parseBox(std::string_view text, const std::vector<int64_t> &shape) {
  const std::vector<std::string_view> slices = split(text, '|');
  if (slices.size() != shape.size())
    return Error{"has the slices " + excerpt(text) + " for a tensor of " + formatShape(shape)};
  Box box;
  for (size_t d = 0; d < shape.size(); ++d) {
    const std::vector<std::string_view> fields = split(slices[d], ',');
    auto field = [&](size_t index, int64_t absent) {
      return fields.size() != 3        ? -1
             : fields[index] == "None" ? absent
                                       : parseCount(fields[index]).value_or(-1);
    };
    const int64_t start = field(0, 0), stop = field(1, shape[d]), step = field(2, 1);
    if (start < 0 || stop < start || step < 1)
      return Error{"has the slice " + excerpt(slices[d]) +
                   ", which is not a rising start,stop,step"};
    const int64_t count = (stop - start + step - 1) / step;
    if (count > 0 && start + (count - 1) * step >= shape[d])
      return Error{"has the slice " + excerpt(slices[d]) + ", which leaves a tensor of " +
                   formatShape(shape)};
    box.push_back({start, count, count > 1 ? step : 1});
  }
  return box;
}

std::string formatBox(const Box &box, const std::vector<int64_t> &shape) {
  std::string text;
  for (size_t d = 0; d < box.size(); ++d) {
    const auto [first, count, step] = box[d];
    text += d > 0 ? "|" : "";
    text += count == shape[d] ? "None,None,"
                              : std::to_string(first) + "," +
                                    std::to_string(first + (count - 1) * step + 1) + ",";
    text += step == 1 ? "None" : std::to_string(step);
  }
  return text;
}

/// Calls `visit` with each stretch of adjacent indices in `slice`, as its start and its end.
void forEachStretch(const Slice &slice, const auto &visit) {
  const int64_t length = slice.step == 1 ? slice.count : 1;
  for (int64_t i = 0; i < slice.count; i += length)
    visit(slice.first + i * slice.step, slice.first + i * slice.step + length);
}

/// A tensor, cut in each dimension wherever a slice starts or stops. A cell has one owner.
struct Grid {
  /// Gives `owner` the cells of `box`. Returns the owner of one that was taken.
  std::optional<size_t> claim(const Box &box, size_t owner, size_t d = 0, size_t cell = 0) {
    if (d == box.size())
      return std::exchange(owners[cell], owner);
    std::optional<size_t> rival;
    forEachStretch(box[d], [&](int64_t start, int64_t end) {
      size_t at = std::ranges::lower_bound(cuts[d], start) - cuts[d].begin();
      for (; !rival && cuts[d][at] < end; ++at)
        rival = claim(box, owner, d + 1, cell * (cuts[d].size() - 1) + at);
    });
    return rival;
  }

  std::vector<std::vector<int64_t>> cuts;
  std::vector<std::optional<uint32_t>> owners;
};

/// One side of a copy. The strides are in bytes.
std::pair<int64_t, std::vector<int64_t>> walkOf(const std::vector<int64_t> &shape, const Box &box,
                                                int64_t width) {
  int64_t start = 0;
  std::vector<int64_t> strides = rowMajorStrides(shape);
  for (size_t d = 0; d < box.size(); ++d) {
    start += box[d].first * strides[d] * width;
    strides[d] *= box[d].step * width;
  }
  return {start, strides};
}

} // namespace

std::optional<int64_t> parseCount(std::string_view text) {
  uint64_t count = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (problem != std::errc() || end != text.data() + text.size() || count >> 62 != 0)
    return std::nullopt;
  return count;
}

Status checkVersion(std::string_view version) {
  const std::vector<std::string_view> parts = split(version, '.');
  if (parts.size() != 2 || !parseCount(parts[0]) || !parseCount(parts[1]))
    return Error{"has " + excerpt(version) + " for its version"};
  if (std::pair(*parseCount(parts[0]), *parseCount(parts[1])) >
      std::pair(int64_t{1}, newestMinorVersion))
    return Error{"is of Nanotron's version " + excerpt(version) +
                     ", but this kerf reads up to '1." + std::to_string(newestMinorVersion) + "'",
                 "use a newer kerf"};
  return {};
}

int64_t numElements(const Box &box) {
  int64_t count = 1;
  for (const Slice &slice : box)
    count *= slice.count;
  return count;
}

Bounds boundsOf(const Box &box) {
  Bounds bounds;
  for (const Slice &slice : box)
    bounds.emplace_back(slice.first, slice.first + (slice.count - 1) * slice.step);
  return bounds;
}

ShardMap ShardMap::whole(const std::vector<int64_t> &shape) {
  Box box;
  for (int64_t size : shape)
    box.push_back({0, size});
  return {shape, shape, std::vector<SlicePair>(numElements(box) > 0, {box, box})};
}

Result<ShardMap> ShardMap::parse(const std::map<std::string, std::string> &metadata,
                                 const std::vector<int64_t> &localShape) {
  for (const char *key : {versionKey, shapeKey, pairsKey})
    if (!metadata.contains(key))
      return Error{"has no " + quote(key) + " in its metadata"};
  KERF_TRY(checkVersion(metadata.at(versionKey)));
  std::optional<std::vector<int64_t>> wholeShape = parseShape(metadata.at(shapeKey));
  if (!wholeShape || wholeShape->size() != localShape.size())
    return Error{"is " + formatShape(localShape) + ", but has " + excerpt(metadata.at(shapeKey)) +
                 " for its " + shapeKey};

  ShardMap map{localShape, *wholeShape};
  int64_t unused = *denseBytes(DType::U8, localShape);
  for (std::string_view pair : split(metadata.at(pairsKey), ';')) {
    const std::vector<std::string_view> sides = split(pair, '#');
    if (sides.size() != 2)
      return Error{"has the slices " + excerpt(pair) + ", which are not LOCAL#GLOBAL"};
    KERF_LET(local, parseBox(sides[0], localShape));
    KERF_LET(global, parseBox(sides[1], *wholeShape));
    if (!std::ranges::equal(local, global, {}, &Slice::count, &Slice::count))
      return Error{"pairs slices of different sizes in " + excerpt(pair)};
    unused -= numElements(local);
    if (unused < 0)
      return Error{"has slices of more elements than its " + formatShape(localShape)};
    if (numElements(local) > 0)
      map.pairs.push_back({local, global});
  }

  // An element that was given to two places would load as if nothing were wrong.
  ShardMap inward{localShape, localShape, map.pairs};
  for (SlicePair &pair : inward.pairs)
    pair.global = pair.local;
  if (const ShardMap *only = &inward; findOverlap({&only, 1}))
    return Error{"has local slices that overlap"};
  return map;
}

std::map<std::string, std::string> ShardMap::metadata() const {
  std::string shape, slices;
  for (int64_t size : wholeShape)
    shape += (shape.empty() ? "" : ", ") + std::to_string(size);
  for (const SlicePair &pair : pairs)
    slices += (slices.empty() ? "" : ";") + formatBox(pair.local, localShape) + "#" +
              formatBox(pair.global, wholeShape);
  return {{versionKey, writtenVersion},
          {shapeKey, "(" + shape + (wholeShape.size() == 1 ? ",)" : ")")},
          {pairsKey, slices}};
}

std::optional<std::pair<size_t, size_t>> findOverlap(std::span<const ShardMap *const> shards) {
  Grid grid;
  size_t cells = 1;
  for (size_t d = 0; d < shards.front()->wholeShape.size(); ++d) {
    std::vector<int64_t> &cuts = grid.cuts.emplace_back(1, 0);
    for (const ShardMap *shard : shards)
      for (const SlicePair &pair : shard->pairs)
        forEachStretch(pair.global[d],
                       [&](int64_t start, int64_t end) { cuts.insert(cuts.end(), {start, end}); });
    std::ranges::sort(cuts);
    cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
    cells *= cuts.size() - 1;
  }
  grid.owners.resize(cells);
  for (size_t i = 0; i < shards.size(); ++i)
    for (const SlicePair &pair : shards[i]->pairs)
      if (std::optional<size_t> rival = grid.claim(pair.global, i))
        return std::pair(*rival, i);
  return std::nullopt;
}

void copyBox(const char *from, const std::vector<int64_t> &fromShape, const Box &fromBox, char *to,
             const std::vector<int64_t> &toShape, const Box &toBox, int64_t width) {
  const auto source = walkOf(fromShape, fromBox, width), target = walkOf(toShape, toBox, width);
  size_t outer = fromBox.size();
  int64_t run = width;
  for (; outer > 0 && source.second[outer - 1] == run && target.second[outer - 1] == run; --outer)
    run *= fromBox[outer - 1].count;

  for (int64_t done = 0, runs = numElements(fromBox) * width / run; done < runs; ++done) {
    int64_t inSource = source.first, inTarget = target.first, rest = done;
    for (size_t d = outer; d-- > 0; rest /= fromBox[d].count) {
      inSource += rest % fromBox[d].count * source.second[d];
      inTarget += rest % fromBox[d].count * target.second[d];
    }
    std::memcpy(to + inTarget, from + inSource, run);
  }
}

} // namespace kerf::rt::nanotron
