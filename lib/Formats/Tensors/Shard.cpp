#include "kerf/Formats/Shard.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <new>

namespace kerf::rt {
namespace {

int64_t coordinate(RankAxis axis, int64_t rank) { return rank / axis.stride % axis.size; }

struct Walk {
  int64_t count, bufferStride, tensorStride;
};

} // namespace

int64_t groupPosition(const RankAxes &axes, int64_t rank) {
  int64_t position = 0;
  for (RankAxis axis : axes)
    position = position * axis.size + coordinate(axis, rank);
  return position;
}

int64_t groupMember(const RankAxes &axes, int64_t rank, int64_t position) {
  int64_t member = rank;
  for (size_t i = axes.size(); i-- > 0;) {
    RankAxis axis = axes[i];
    member += (position % axis.size - coordinate(axis, rank)) * axis.stride;
    position /= axis.size;
  }
  return member;
}

Block blockOf(const BoundDim &dim, int64_t rank) {
  Block block{0, dim.size, dim.size};
  for (RankAxis axis : dim.axes) {
    block.padded = block.padded / axis.size + (block.padded % axis.size != 0);
    int64_t skipped = coordinate(axis, rank) * block.padded;
    block.first += skipped;
    block.count = std::clamp<int64_t>(block.count - skipped, 0, block.padded);
  }
  return block;
}

Binding wholeOutput(const std::string &name, DType dtype, const std::vector<int64_t> &shape) {
  Binding binding{Role::Output, name, {}, dtype, shape, std::vector<int64_t>(shape.size()), {}, 0};
  for (int64_t d = 0; d < std::ssize(shape); ++d)
    binding.dims.push_back({shape[d], d, 1, {}});
  return binding;
}

int64_t bufferBytes(const Binding &binding) {
  int64_t bytes = byteWidth(binding.dtype);
  for (const BoundDim &dim : binding.dims)
    bytes *= blockOf(dim, 0).padded;
  return bytes;
}

bool holds(const Binding &binding, int64_t rank) {
  return !binding.holders || coordinate(binding.holders->axis, rank) == binding.holders->coordinate;
}

bool isFirstReplica(const Binding &binding, int64_t rank) {
  if (binding.isCopy || !holds(binding, rank))
    return false;
  int64_t rest = rank;
  if (binding.holders)
    rest -= binding.holders->coordinate * binding.holders->axis.stride;
  for (const BoundDim &dim : binding.dims)
    for (RankAxis axis : dim.axes)
      rest -= coordinate(axis, rank) * axis.stride;
  return rest == 0;
}

Bounds boundsOf(const Binding &binding, int64_t rank) {
  Bounds bounds;
  for (int64_t start : binding.start)
    bounds.emplace_back(start, start);
  for (const BoundDim &dim : binding.dims) {
    if (dim.size == 1)
      continue;
    const Block block = blockOf(dim, rank + binding.rankShift);
    const int64_t first = block.first * dim.step, last = first + (block.count - 1) * dim.step;
    bounds[dim.sourceDim].first += std::min(first, last);
    bounds[dim.sourceDim].second += std::max(first, last);
  }
  return bounds;
}

Status forEachRun(const Binding &binding, int64_t rank, const std::vector<int64_t> &strides,
                  const std::function<Status(const ShardRun &)> &visit) {
  rank += binding.rankShift;
  for (const BoundDim &dim : binding.dims)
    if (blockOf(dim, rank).count == 0)
      return {};

  int64_t inTensor = 0;
  for (size_t d = 0; d < strides.size(); ++d)
    inTensor += binding.start[d] * strides[d];

  // Innermost first. The first loop is the run.
  std::vector<Walk> loops = {{1, 1, 1}};
  int64_t bufferStride = 1;
  for (size_t d = binding.dims.size(); d-- > 0;) {
    const BoundDim &dim = binding.dims[d];
    Block block = blockOf(dim, rank);
    int64_t stride = dim.size == 1 ? 0 : dim.step * strides[dim.sourceDim];
    inTensor += block.first * stride;
    Walk &inner = loops.back();
    if (block.count > 1) {
      if (bufferStride == 1)
        inner = {block.count, 1, stride};
      else if (bufferStride == inner.count * inner.bufferStride &&
               stride == inner.count * inner.tensorStride)
        inner.count *= block.count;
      else
        loops.push_back({block.count, bufferStride, stride});
    }
    bufferStride *= block.padded;
  }

  ShardRun run{0, inTensor, loops.front().tensorStride, loops.front().count};
  std::vector<int64_t> index(loops.size(), 0);
  while (true) {
    KERF_TRY(visit(run));
    size_t d = 1;
    for (; d < loops.size() && index[d] + 1 == loops[d].count; ++d) {
      run.inBuffer -= index[d] * loops[d].bufferStride;
      run.inTensor -= index[d] * loops[d].tensorStride;
      index[d] = 0;
    }
    if (d == loops.size())
      return {};
    ++index[d];
    run.inBuffer += loops[d].bufferStride;
    run.inTensor += loops[d].tensorStride;
  }
}

Status readShard(const Binding &binding, int64_t rank, const StoredTensor &tensor, char *buffer) {
  if (tensor.assemble) {
    KERF_LET(dense, tensor.assembled(boundsOf(binding, rank)));
    return readShard(binding, rank, dense, buffer);
  }
  int64_t width = byteWidth(binding.dtype);
  int64_t filled = 0;
  KERF_TRY(forEachRun(binding, rank, tensor.strides, [&](const ShardRun &run) -> Status {
    std::fill(buffer + filled, buffer + run.inBuffer * width, 0);
    filled = (run.inBuffer + run.count) * width;
    if (auto misfit = tensor.read(run.inTensor, run.stride, run.count, binding.dtype,
                                  buffer + run.inBuffer * width))
      return Error{quote(binding.name) + " holds " + std::to_string(*misfit) +
                   ", which does not fit the model's " + std::string(dtypeName(binding.dtype))};
    return {};
  }));
  std::fill(buffer + filled, buffer + bufferBytes(binding), 0);
  return {};
}

Result<std::unique_ptr<char[]>> allocateStaging(const Binding &binding, int64_t bytes) {
  std::unique_ptr<char[]> staging(new (std::nothrow) char[bytes]);
  if (!staging)
    return Error{"cannot allocate " + formatBytes(bytes) + " of host memory to copy " +
                 describe(binding)};
  return staging;
}

} // namespace kerf::rt
