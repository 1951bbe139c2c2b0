#include "kerf/Formats/Binding.h"

#include "kerf/Formats/Shard.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>

namespace kerf::rt {

std::string describe(const Binding &binding) {
  constexpr const char *roles[] = {"weight ",          "input ",       "output ",
                                   "optimizer state ", "gradient of ", "setting "};
  return roles[static_cast<int>(binding.role)] + quote(binding.name);
}

bool isGroup(RankAxes axes, int64_t numRanks) {
  std::ranges::sort(axes);
  int64_t covered = 1;
  for (RankAxis axis : axes) {
    if (axis.size == 1 && axis.stride > 0)
      continue;
    if (axis.stride < 1 || axis.size < 1 || axis.stride % covered != 0 ||
        __builtin_mul_overflow(axis.stride, axis.size, &covered))
      return false;
  }
  return numRanks % covered == 0;
}

static bool staysInsideTensor(const Binding &binding) {
  std::vector<int64_t> lowest = binding.start, highest = binding.start;
  for (const BoundDim &dim : binding.dims) {
    if (dim.size == 1)
      continue;
    int64_t reach = 0;
    if (dim.sourceDim < 0 || dim.sourceDim >= std::ssize(binding.shape) ||
        __builtin_mul_overflow(dim.size - 1, dim.step, &reach))
      return false;
    int64_t &bound = (reach < 0 ? lowest : highest)[dim.sourceDim];
    if (__builtin_add_overflow(bound, reach, &bound))
      return false;
  }
  for (size_t d = 0; d < binding.shape.size(); ++d)
    if (lowest[d] < 0 || highest[d] >= binding.shape[d])
      return false;
  return true;
}

std::optional<int64_t> checkedBufferBytes(const Binding &binding, int64_t numRanks) {
  std::vector<int64_t> whole, padded;
  RankAxes used;
  for (const BoundDim &dim : binding.dims) {
    used.insert(used.end(), dim.axes.begin(), dim.axes.end());
    whole.push_back(dim.size);
  }
  if (const auto &holders = binding.holders) {
    used.push_back(holders->axis);
    if (holders->coordinate < 0 || holders->coordinate >= holders->axis.size)
      return std::nullopt;
  }
  if (binding.rankShift < 0 || binding.rankShift >= numRanks || !isGroup(used, numRanks) ||
      !denseBytes(binding.dtype, whole) || !denseBytes(binding.dtype, binding.shape) ||
      binding.start.size() != binding.shape.size())
    return std::nullopt;
  for (const BoundDim &dim : binding.dims)
    padded.push_back(blockOf(dim, 0).padded);
  if (std::ranges::count(whole, 0) == 0 && !staysInsideTensor(binding))
    return std::nullopt;
  return denseBytes(binding.dtype, padded);
}

} // namespace kerf::rt
