// The element types of files and buffers. nvcc reads this header, so it is C++17.

#ifndef KERF_FORMATS_DTYPE_H
#define KERF_FORMATS_DTYPE_H

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace kerf::rt {

/// A Bool is one byte, 0 or 1. The unsigned types occur only in files and in bindings: a program
/// computes with the signed type of the same bits.
enum class DType { Bool, U8, I8, I16, I32, I64, F16, BF16, F32, F64, U16, U32, U64 };

int64_t byteWidth(DType type);
bool isFloat(DType type);
/// A float that is only stored in 16 bits, and computed with in F32.
constexpr bool isHalf(DType type) { return type == DType::F16 || type == DType::BF16; }

/// The unsigned type of the same width, if `type` is an integer.
DType asUnsigned(DType type);

/// The name that safetensors uses: "F32", "BOOL".
std::string_view dtypeName(DType type);
std::optional<DType> parseDType(std::string_view name);

inline float fromBF16(uint16_t bits) {
  const uint32_t wide = uint32_t{bits} << 16;
  float value = 0;
  std::memcpy(&value, &wide, sizeof value);
  return value;
}
float fromF16(uint16_t bits);

/// Both round to nearest even, and keep a NaN.
inline uint16_t toBF16(float value) {
  uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  bool isNan = (bits & 0x7fffffff) > 0x7f800000;
  return isNan ? (bits >> 16) | 0x40 : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}
uint16_t toF16(float value);

/// Whether a file's `from` may be loaded as `to`: both are floats, or neither is.
bool isConvertible(DType from, DType to);

/// Reads `count` elements that lie `stride` elements apart, and writes them side by side as `to`.
/// Neither pointer need be aligned, and the types must be convertible. Stops at an integer that
/// `to` cannot hold, and returns it.
std::optional<int64_t> convert(DType from, const void *source, int64_t stride, DType to,
                               void *destination, int64_t count);

} // namespace kerf::rt

#endif // KERF_FORMATS_DTYPE_H
