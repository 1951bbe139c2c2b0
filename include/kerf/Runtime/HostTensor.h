// Whole, row-major tensors in the memory of the process that embeds kerf.

#ifndef KERF_RUNTIME_HOSTTENSOR_H
#define KERF_RUNTIME_HOSTTENSOR_H

#include "kerf/Formats/DType.h"
#include "kerf/Support/Result.h"

#include <map>
#include <span>
#include <vector>

namespace kerf::rt {

template <typename T>
constexpr DType dtypeFor() {
  constexpr std::pair<bool, DType> all[] = {
      {std::is_same_v<T, bool>, DType::Bool},    {std::is_same_v<T, uint8_t>, DType::U8},
      {std::is_same_v<T, int8_t>, DType::I8},    {std::is_same_v<T, int16_t>, DType::I16},
      {std::is_same_v<T, int32_t>, DType::I32},  {std::is_same_v<T, int64_t>, DType::I64},
      {std::is_same_v<T, float>, DType::F32},    {std::is_same_v<T, double>, DType::F64},
      {std::is_same_v<T, uint16_t>, DType::U16}, {std::is_same_v<T, uint32_t>, DType::U32},
      {std::is_same_v<T, uint64_t>, DType::U64}};
  for (auto [isSame, dtype] : all)
    if (isSame)
      return dtype;
  __builtin_unreachable();
}

/// Someone else's memory.
struct TensorView {
  /// A view of `values`, which is a vector, an array or a span.
  template <typename Values>
  static TensorView of(const Values &values, std::vector<int64_t> shape) {
    constexpr DType dtype = dtypeFor<std::remove_cvref_t<decltype(*std::data(values))>>();
    return {dtype, std::move(shape), std::as_bytes(std::span(values))};
  }

  /// Whether the bytes are as many as the shape needs. `subject` names the tensor in the error.
  Status check(const std::string &subject) const;

  DType dtype;
  std::vector<int64_t> shape;
  std::span<const std::byte> bytes;
};

struct HostTensor {
  operator TensorView() const { return {dtype, shape, bytes}; }

  /// The elements, converted. Floats and integers are not converted to each other.
  template <typename T>
    requires(!std::is_same_v<T, bool>) // A vector of those is packed. Read `bytes`.
  Result<std::vector<T>> values() const {
    constexpr DType wanted = dtypeFor<T>();
    std::vector<T> all(bytes.size() / byteWidth(dtype));
    KERF_TRY(convertTo(wanted, all.data()));
    return all;
  }

  DType dtype;
  std::vector<int64_t> shape;
  std::vector<std::byte> bytes;

private:
  Status convertTo(DType wanted, void *destination) const;
};

using TensorViews = std::map<std::string, TensorView>;
using HostTensors = std::map<std::string, HostTensor>;

/// One rank's share of a parameter, or of one part of a fused one.
struct ParameterBuffer {
  int64_t rank;
  const void *address;
  int64_t bytes;

  auto operator<=>(const ParameterBuffer &) const = default;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_HOSTTENSOR_H
