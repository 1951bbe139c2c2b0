#include "Reduce.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace kerf::rt {
namespace {

/// Elements reduced at a time: the running result stays in the first-level cache.
constexpr int64_t chunkSize = 2048;

template <typename T>
void combine(Reduction reduction, T *result, const T *operand, int64_t count) {
  if (reduction == Reduction::Max) {
    // NOLINTBEGIN(misc-redundant-expression): true of a NaN, and fine for integers
    for (int64_t i = 0; i < count; ++i)
      result[i] = operand[i] > result[i] || operand[i] != operand[i] ? operand[i] : result[i];
    // NOLINTEND(misc-redundant-expression)
  } else if constexpr (std::is_integral_v<T>) {
    for (int64_t i = 0; i < count; ++i)
      result[i] = static_cast<uint64_t>(result[i]) + static_cast<uint64_t>(operand[i]);
  } else {
    for (int64_t i = 0; i < count; ++i)
      result[i] += operand[i];
  }
}

/// Reduces `count` elements at `offset` of each term, always in the group's order.
template <typename T>
void reduceAs(Reduction reduction, std::span<char *const> terms, int64_t offset, char *result,
              int64_t count) {
  std::memcpy(result, terms.front() + offset, count * sizeof(T));
  for (const char *term : terms.subspan(1))
    combine(reduction, reinterpret_cast<T *>(result), reinterpret_cast<const T *>(term + offset),
            count);
}

void reduceChunk(const Collective &op, std::span<char *const> terms, int64_t offset, char *result,
                 int64_t count) {
  switch (op.dtype) {
  case DType::Bool: // The sum of truths is their disjunction.
    return reduceAs<uint8_t>(Reduction::Max, terms, offset, result, count);
  case DType::U8:
    return reduceAs<uint8_t>(op.reduction, terms, offset, result, count);
  case DType::U16:
    return reduceAs<uint16_t>(op.reduction, terms, offset, result, count);
  case DType::U32:
    return reduceAs<uint32_t>(op.reduction, terms, offset, result, count);
  case DType::U64:
    return reduceAs<uint64_t>(op.reduction, terms, offset, result, count);
  case DType::I8:
    return reduceAs<int8_t>(op.reduction, terms, offset, result, count);
  case DType::I16:
    return reduceAs<int16_t>(op.reduction, terms, offset, result, count);
  case DType::I32:
    return reduceAs<int32_t>(op.reduction, terms, offset, result, count);
  case DType::I64:
    return reduceAs<int64_t>(op.reduction, terms, offset, result, count);
  case DType::F32:
    return reduceAs<float>(op.reduction, terms, offset, result, count);
  case DType::F64:
    return reduceAs<double>(op.reduction, terms, offset, result, count);
  case DType::F16:
  case DType::BF16:
    break;
  }
  std::array<float, chunkSize> wide, operand;
  convert(op.dtype, terms.front() + offset, 1, DType::F32, wide.data(), count);
  for (const char *term : terms.subspan(1)) {
    convert(op.dtype, term + offset, 1, DType::F32, operand.data(), count);
    combine(op.reduction, wide.data(), operand.data(), count);
  }
  convert(DType::F32, wide.data(), 1, op.dtype, result, count);
}

} // namespace

Status reduce(const Collective &op, std::span<char *const> terms, int64_t offset, int64_t count,
              char *result, Workers &workers) {
  int64_t width = byteWidth(op.dtype);
  return workers.forEach(ceilDiv(count, chunkSize),
                         workers.worthwhile(operationsPerElement * count * terms.size()),
                         [&](int64_t chunk, Scratch &) {
                           int64_t done = chunk * chunkSize;
                           reduceChunk(op, terms, offset + done * width, result + done * width,
                                       std::min(chunkSize, count - done));
                           return Status();
                         });
}

} // namespace kerf::rt
