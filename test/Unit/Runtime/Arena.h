// One rank's memory, seen as doubles whatever type it stores.

#ifndef KERF_TEST_UNIT_RUNTIME_ARENA_H
#define KERF_TEST_UNIT_RUNTIME_ARENA_H

#include "kerf/Formats/TensorFile.h"
#include "kerf/Runtime/Program.h"

#include <random>

namespace kerf::rt {

class Arena {
public:
  explicit Arena(unsigned seed = 1) : random(seed) {}

  /// Appends a buffer of sixteenths from -2 to 2, whose sums of products are exact in F32. An
  /// integer is 16 times that, and a Bool is 0 or 1. Returns the buffer's offset.
  int64_t add(DType type, int64_t count) {
    int64_t offset = std::ssize(bytes);
    bytes.resize(offset + (count * byteWidth(type) / arenaAlignment + 1) * arenaAlignment);
    for (int64_t i = 0; i < count; ++i) {
      int number = std::uniform_int_distribution(-32, 32)(random);
      set(type, offset, i,
          isFloat(type)         ? number / 16.0
          : type == DType::Bool ? number > 0
                                : number);
    }
    return offset;
  }

  Strided add(DType type, const std::vector<int64_t> &shape, const std::vector<int64_t> &strides) {
    return {add(type, *viewBytes(DType::U8, shape, strides)), strides};
  }

  double get(DType type, int64_t offset, int64_t index) const {
    double real = 0;
    int64_t integer = 0;
    const char *element = bytes.data() + offset + index * byteWidth(type);
    if (isFloat(type))
      convert(type, element, 1, DType::F64, &real, 1);
    else
      convert(type, element, 1, DType::I64, &integer, 1);
    return isFloat(type) ? real : static_cast<double>(integer);
  }

  double get(DType type, const Strided &view, std::initializer_list<int64_t> index) const {
    int64_t element = 0, d = 0;
    for (int64_t i : index)
      element += i * view.strides[d++];
    return get(type, view.offset, element);
  }

  void set(DType type, int64_t offset, int64_t index, double value) {
    char *element = bytes.data() + offset + index * byteWidth(type);
    if (isFloat(type)) {
      convert(DType::F64, &value, 1, type, element, 1);
      return;
    }
    auto integer = static_cast<int64_t>(value);
    convert(DType::I64, &integer, 1, type, element, 1);
  }

  std::vector<char> bytes;

private:
  std::mt19937 random;
};

inline double roundedTo(DType type, double value) {
  if (type == DType::F16)
    return fromF16(toF16(value));
  if (type == DType::BF16)
    return fromBF16(toBF16(value));
  return type == DType::F32 ? static_cast<float>(value) : value;
}

} // namespace kerf::rt

#endif // KERF_TEST_UNIT_RUNTIME_ARENA_H
