#include "kerf/Formats/Checkpoint/ShardTable.h"

#include "kerf/Formats/JsonFields.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>

namespace kerf::rt {

/// The stored table is spelled as a program of this version that has no step.
constexpr int64_t tableVersion = 1;

void fields(auto &f, Is<ShardTable> auto &x) {
  f("mesh", x.mesh)("bindings", x.bindings)
      .unlessDefault("checkpoint_layout", x.checkpointLayout, std::string(ownLayoutName));
}

Result<ShardTable> ShardTable::of(const Mesh &mesh, const std::string &checkpointLayout,
                                  const std::vector<Binding> &bindings) {
  ShardTable table{mesh, checkpointLayout};
  for (const Binding &binding : bindings)
    if (isCheckpointed(binding) && !binding.isCopy)
      table.bindings.emplace_back(binding).offset = 0;
  if (std::optional<std::string> name = table.findUntiled())
    return Error{"the program does not hold each element of " + quote(*name) +
                     " once, and so cannot save it",
                 "compile the model again; if this remains, it is a bug in kerf"};
  return table;
}

std::optional<ShardTable> ShardTable::parse(const std::string &text) {
  const Json document = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  ShardTable table;
  const char *culprit = nullptr;
  if (memberOf(document, "kerf_program") != tableVersion ||
      !FieldReader{document, culprit}.read(document, table))
    return std::nullopt;
  int64_t ranks = 1;
  for (const auto &[name, size] : table.mesh)
    if (size < 1 || __builtin_mul_overflow(ranks, size, &ranks))
      return std::nullopt;
  for (const Binding &binding : table.bindings)
    if (!checkedBufferBytes(binding, ranks))
      return std::nullopt;
  return table;
}

std::string ShardTable::text() const {
  Json document = FieldWriter::write(*this);
  int64_t largest = 0;
  for (const Binding &binding : bindings)
    largest = std::max(largest, bufferBytes(binding));
  document["arena_bytes"] = largest;
  for (const char *key : {"checks", "kernels", "literals", "step"})
    document[key] = Json::array();
  return printTable(tableVersion, document);
}

int64_t ShardTable::numRanks() const {
  int64_t ranks = 1;
  for (const auto &[name, size] : mesh)
    ranks *= size;
  return ranks;
}

RankAxis ShardTable::axis(std::string_view name) const {
  int64_t stride = numRanks();
  for (const auto &[own, size] : mesh) {
    stride /= size;
    if (own == name)
      return {stride, size};
  }
  return {1, 1};
}

int64_t numBound(const Binding &binding) {
  std::vector<int64_t> sizes;
  sizes.reserve(binding.dims.size());
  for (const BoundDim &dim : binding.dims)
    sizes.push_back(dim.size);
  return *denseBytes(DType::U8, sizes);
}

std::optional<std::string> ShardTable::findUntiled() const {
  std::map<std::string, std::pair<const Binding *, int64_t>> unbound;
  for (const Binding &binding : bindings) {
    auto &[first, left] =
        unbound.try_emplace(binding.name, &binding, *denseBytes(DType::U8, binding.shape))
            .first->second;
    left -= numBound(binding);
    if (left < 0 || first->shape != binding.shape || first->role != binding.role)
      return binding.name;
  }
  for (const auto &[name, entry] : unbound)
    if (entry.second != 0)
      return name;
  return std::nullopt;
}

bool isCheckpointed(const Binding &binding) {
  return binding.role == Role::State ||
         (binding.role == Role::Parameter && binding.initial != Initial::None);
}

bool hasState(const std::string &weight, std::span<const Binding> all) {
  return std::ranges::any_of(all, [&](const Binding &state) {
    return state.role == Role::State &&
           std::string_view(state.name).substr(state.name.find('/') + 1) == weight;
  });
}

bool isUntrainedBias(const Binding &weight, std::span<const Binding> all) {
  return weight.initial == Initial::Zeros && !hasState(weight.name, all);
}

std::optional<std::vector<int64_t>> pieceShape(const Binding &binding, int64_t rank) {
  if (!isFirstReplica(binding, rank))
    return std::nullopt;
  std::vector<int64_t> shape;
  for (const BoundDim &dim : binding.dims)
    if (shape.emplace_back(blockOf(dim, rank).count) == 0)
      return std::nullopt;
  return shape;
}

Status scatterPiece(const Binding &part, int64_t rank, const char *piece, DType type, char *whole) {
  return forEachRun(part, rank, rowMajorStrides(part.shape), [&](const ShardRun &run) {
    const int64_t adjacent = run.stride == 1 ? run.count : 1;
    for (int64_t i = 0; i < run.count; i += adjacent) {
      convert(part.dtype, piece, 1, type, whole + (run.inTensor + i * run.stride) * byteWidth(type),
              adjacent);
      piece += adjacent * byteWidth(part.dtype);
    }
    return Status();
  });
}

DType commonType(const ShardTable &layout, const std::vector<size_t> &bindings) {
  DType common = layout.bindings[bindings.front()].dtype;
  for (size_t index : bindings)
    if (const DType type = layout.bindings[index].dtype; byteWidth(type) > byteWidth(common))
      common = type;
    else if (type != common && isHalf(type) && isHalf(common))
      common = DType::F32;
  return common;
}

} // namespace kerf::rt
