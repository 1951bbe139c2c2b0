#include "DeviceGroups.h"

#include <set>

namespace kerf::foreign {

int64_t memberAt(const Mesh &mesh, ArrayRef<Axis> axes, int64_t position) {
  int64_t member = 0;
  for (Axis axis : axes)
    member = member * axis.size + mesh.coordinate(axis, position);
  return member;
}

int64_t positionOf(const Mesh &mesh, ArrayRef<Axis> axes, int64_t member) {
  int64_t position = 0;
  for (Axis axis : llvm::reverse(axes)) {
    position += member % axis.size * mesh.rankStride(axis);
    member /= axis.size;
  }
  return position;
}

Groups groupsAlong(const Mesh &mesh, ArrayRef<Axis> axes) {
  Groups groups;
  for (int64_t first : llvm::seq(mesh.numRanks()))
    if (memberAt(mesh, axes, first) == 0)
      groups.push_back(llvm::map_to_vector<4>(llvm::seq(numPieces(axes)), [&](int64_t member) {
        return first + positionOf(mesh, axes, member);
      }));
  return groups;
}

/// The longest part of an axis along which members 0, `step`, 2 * `step` and so on lie.
static std::optional<Axis> findPart(const Mesh &mesh, ArrayRef<int64_t> group, int64_t step) {
  const int64_t distance = group[step], left = std::ssize(group) / step;
  for (unsigned index : llvm::seq(mesh.numAxes())) {
    const Axis whole = mesh.axis(index);
    const int64_t stride = distance / mesh.rankStride(whole);
    if (distance % mesh.rankStride(whole) != 0 || stride == 0 || stride >= whole.size)
      continue;
    std::optional<Axis> part;
    for (int64_t size = 2; size <= left && group[(size - 1) * step] == (size - 1) * distance;
         ++size)
      if (left % size == 0 && whole.size % (size * stride) == 0)
        part = {index, size, stride};
    return part;
  }
  return std::nullopt;
}

std::optional<Axes> axesOfGroups(const Mesh &mesh, const Groups &groups) {
  Groups sorted = groups;
  llvm::sort(sorted);
  Axes axes;
  while (numPieces(axes) < std::ssize(sorted[0])) {
    const std::optional<Axis> part = findPart(mesh, sorted[0], numPieces(axes));
    if (!part || overlaps(axes, *part))
      return std::nullopt;
    axes.insert(axes.begin(), *part);
  }
  return groupsAlong(mesh, axes) == sorted ? std::optional(axes) : std::nullopt;
}

Axes cutAxes(const Mesh &mesh, ArrayRef<std::optional<Axes>> wanted) {
  SmallVector<std::set<int64_t, std::greater<>>> cuts(mesh.numAxes());
  for (auto [index, own] : llvm::enumerate(cuts))
    own = {1, mesh.axis(index).size};
  bool needsPrimes = false;
  for (const std::optional<Axes> &axes : wanted) {
    needsPrimes |= !axes;
    for (Axis axis : axes.value_or(Axes()))
      cuts[axis.index].insert({axis.stride, axis.stride * axis.size});
  }
  Axes parts;
  for (auto [index, own] : llvm::enumerate(cuts))
    for (auto [high, low] : llvm::zip(own, llvm::drop_begin(own))) {
      needsPrimes |= high % low != 0;
      parts.push_back({unsigned(index), high / low, low});
    }
  if (!needsPrimes)
    return parts;
  parts.clear();
  for (unsigned index : llvm::seq(mesh.numAxes()))
    for (int64_t left = mesh.axis(index).size, prime = 2; left > 1; ++prime)
      while (left % prime == 0)
        parts.push_back({index, prime, left /= prime});
  return parts;
}

std::optional<Axes> inParts(ArrayRef<Axis> axes, ArrayRef<Axis> parts) {
  Axes result;
  for (Axis axis : axes) {
    const auto own = llvm::filter_to_vector(parts, [&](Axis part) { return overlaps(axis, part); });
    if (numPieces(own) != axis.size || own.back().stride != axis.stride)
      return std::nullopt;
    llvm::append_range(result, own);
  }
  return result;
}

} // namespace kerf::foreign
