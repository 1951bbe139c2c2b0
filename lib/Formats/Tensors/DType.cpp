#include "kerf/Formats/DType.h"

#include <bit>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

namespace kerf::rt {
namespace {

static_assert(std::endian::native == std::endian::little, "tensor files are little-endian");

struct Description {
  std::string_view name;
  int64_t width = 0;
  bool isFloat = false;
};

/// It has no name for a number past the last type.
constexpr Description describe(DType type) {
  switch (type) {
  case DType::Bool:
    return {"BOOL", 1};
  case DType::U8:
    return {"U8", 1};
  case DType::U16:
    return {"U16", 2};
  case DType::U32:
    return {"U32", 4};
  case DType::U64:
    return {"U64", 8};
  case DType::I8:
    return {"I8", 1};
  case DType::I16:
    return {"I16", 2};
  case DType::I32:
    return {"I32", 4};
  case DType::I64:
    return {"I64", 8};
  case DType::F16:
    return {"F16", 2, true};
  case DType::BF16:
    return {"BF16", 2, true};
  case DType::F32:
    return {"F32", 4, true};
  case DType::F64:
    return {"F64", 8, true};
  }
  return {};
}

struct Half {
  Half() = default;
  explicit Half(float value) : bits(toF16(value)) {}
  operator float() const { return fromF16(bits); }
  uint16_t bits;
};

struct BrainHalf {
  BrainHalf() = default;
  explicit BrainHalf(float value) : bits(toBF16(value)) {}
  operator float() const { return fromBF16(bits); }
  uint16_t bits;
};

/// Calls `visit` with a value of the C++ type that stores `type`.
template <typename Visit>
void withStorageType(DType type, Visit visit) {
  switch (type) {
  case DType::Bool:
  case DType::U8:
    return visit(uint8_t());
  case DType::U16:
    return visit(uint16_t());
  case DType::U32:
    return visit(uint32_t());
  case DType::U64:
    return visit(uint64_t());
  case DType::I8:
    return visit(int8_t());
  case DType::I16:
    return visit(int16_t());
  case DType::I32:
    return visit(int32_t());
  case DType::I64:
    return visit(int64_t());
  case DType::F16:
    return visit(Half());
  case DType::BF16:
    return visit(BrainHalf());
  case DType::F32:
    return visit(float());
  case DType::F64:
    return visit(double());
  }
}

template <typename T>
T loadAt(const void *elements, int64_t index) {
  T value;
  std::memcpy(&value, static_cast<const char *>(elements) + index * int64_t{sizeof(T)}, sizeof(T));
  return value;
}

template <typename T>
void storeAt(void *elements, int64_t index, T value) {
  std::memcpy(static_cast<char *>(elements) + index * sizeof(T), &value, sizeof(T));
}

template <typename From, typename To>
void convertFloats(const void *source, int64_t stride, void *destination, int64_t count) {
  // With the stride known, this loop is vectorised. The BLAS's 16-bit panels come through it.
  if (stride == 1) {
    for (int64_t i = 0; i < count; ++i)
      storeAt(destination, i, static_cast<To>(loadAt<From>(source, i)));
    return;
  }
  for (int64_t i = 0; i < count; ++i)
    storeAt(destination, i, static_cast<To>(loadAt<From>(source, i * stride)));
}

template <typename From, typename To>
std::optional<int64_t> convertIntegers(const void *source, int64_t stride, void *destination,
                                       int64_t count, bool toBool) {
  const To largest = toBool ? 1 : std::numeric_limits<To>::max();
  for (int64_t i = 0; i < count; ++i) {
    const From value = loadAt<From>(source, i * stride);
    if (!std::in_range<To>(value) || std::cmp_greater(value, largest))
      return static_cast<int64_t>(value);
    storeAt(destination, i, static_cast<To>(value));
  }
  return std::nullopt;
}

} // namespace

int64_t byteWidth(DType type) { return describe(type).width; }

bool isFloat(DType type) { return describe(type).isFloat; }

DType asUnsigned(DType type) {
  using enum DType;
  return type == I8 ? U8 : type == I16 ? U16 : type == I32 ? U32 : type == I64 ? U64 : type;
}

std::string_view dtypeName(DType type) { return describe(type).name; }

std::optional<DType> parseDType(std::string_view name) {
  for (int number = 0; !dtypeName(DType{number}).empty(); ++number)
    if (dtypeName(DType{number}) == name)
      return DType{number};
  return std::nullopt;
}

float fromF16(uint16_t bits) {
  uint32_t magnitude = bits & 0x7fff;
  uint32_t shifted = magnitude << 13;
  uint32_t wide = magnitude >= 0x7c00   ? shifted | 0x7f800000
                  : magnitude >= 0x0400 ? shifted + ((127 - 15) << 23)
                                        : std::bit_cast<uint32_t>(magnitude * 0x1p-24F);
  return std::bit_cast<float>(wide | uint32_t{bits & 0x8000U} << 16);
}

uint16_t toF16(float value) {
  auto bits = std::bit_cast<uint32_t>(value);
  uint32_t sign = (bits >> 16) & 0x8000;
  uint32_t magnitude = bits & 0x7fffffff;
  if (magnitude >= std::bit_cast<uint32_t>(65536.0F))
    return sign | (magnitude > 0x7f800000 ? 0x7e00 : 0x7c00);
  // Floats from 0.5 up are 2^-24 apart, as f16's subnormals are, so the addition does the rounding.
  if (magnitude < std::bit_cast<uint32_t>(0x1p-14F))
    return sign | (std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7ff);
  return sign | (magnitude - ((127 - 15) << 23) + 0xfff + ((magnitude >> 13) & 1)) >> 13;
}

bool isConvertible(DType from, DType to) { return isFloat(from) == isFloat(to); }

std::optional<int64_t> convert(DType from, const void *source, int64_t stride, DType to,
                               void *destination, int64_t count) {
  // A Bool takes the slow way, because kernels rely on its being 0 or 1.
  if (from == to && to != DType::Bool && stride == 1) {
    std::memcpy(destination, source, count * byteWidth(to));
    return std::nullopt;
  }
  std::optional<int64_t> misfit;
  withStorageType(from, [&]<typename From>(From) {
    withStorageType(to, [&]<typename To>(To) {
      if constexpr (std::is_integral_v<From> && std::is_integral_v<To>)
        misfit = convertIntegers<From, To>(source, stride, destination, count, to == DType::Bool);
      else if constexpr (!std::is_integral_v<From> && !std::is_integral_v<To>)
        convertFloats<From, To>(source, stride, destination, count);
    });
  });
  return misfit;
}

} // namespace kerf::rt
