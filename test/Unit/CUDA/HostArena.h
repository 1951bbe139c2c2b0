// The host's copy of an arena, which runs instructions on an emulated GPU.

#ifndef KERF_TEST_UNIT_CUDA_HOSTARENA_H
#define KERF_TEST_UNIT_CUDA_HOSTARENA_H

#include "CUDA/Gpu.h"

#include <cstring>
#include <random>

namespace kerf {

class HostArena {
public:
  /// Adds a buffer of poison, and returns its offset.
  int64_t add(rt::DType dtype, int64_t count) {
    const int64_t offset = (std::ssize(bytes) / rt::arenaAlignment + 1) * rt::arenaAlignment;
    bytes.resize(offset + count * rt::byteWidth(dtype), char(0xff));
    return offset;
  }

  /// Adds a buffer of floats between -1 and 1.
  int64_t addRandom(rt::DType dtype, int64_t count) {
    const int64_t offset = add(dtype, count);
    for (int64_t i = 0; i < count; ++i)
      set(dtype, offset, i, std::uniform_real_distribution<>(-1, 1)(random));
    return offset;
  }

  void set(rt::DType dtype, int64_t offset, int64_t index, double value) {
    char *element = &bytes[offset + index * rt::byteWidth(dtype)];
    const auto integer = rt::isFloat(dtype) ? 0 : int64_t(value);
    if (rt::isFloat(dtype))
      rt::convert(rt::DType::F64, &value, 1, dtype, element, 1);
    else
      std::memcpy(element, &integer, rt::byteWidth(dtype));
  }

  double get(rt::DType dtype, int64_t offset, int64_t index) const {
    const char *element = &bytes[offset + index * rt::byteWidth(dtype)];
    double value = 0;
    int64_t integer = 0;
    if (rt::isFloat(dtype))
      rt::convert(dtype, element, 1, rt::DType::F64, &value, 1);
    else
      rt::convert(dtype, element, 1, rt::DType::I64, &integer, 1);
    return value + double(integer);
  }

  /// Every step starts from this arena's contents, and the last one's result replaces them.
  Status run(const rt::Program &program, int64_t steps = 1, cuda::Gpu::Placement placement = {}) {
    cuda::Gpu gpu(program, nullptr, placement, steps, {}, tf32);
    KERF_TRY(gpu.allocateArena(std::ssize(bytes)));
    KERF_TRY(gpu.beginSteps());
    for (int64_t step = 0; step < steps; ++step) {
      KERF_TRY(gpu.upload(0, bytes.data(), std::ssize(bytes)));
      KERF_TRY(gpu.runStep());
    }
    return gpu.download(0, bytes.data(), std::ssize(bytes));
  }

  template <typename Operation>
  Status runAlone(const Operation &operation) {
    rt::Program program;
    program.step = {{operation}};
    return run(program);
  }

  bool tf32 = false;
  std::vector<char> bytes;

private:
  std::mt19937 random{1}; // NOLINT(bugprone-random-generator-seed)
};

/// The error of one rounding to `dtype`, with room for a short sum in F32.
inline double toleranceOf(rt::DType dtype) {
  return dtype == rt::DType::BF16  ? 4e-3
         : dtype == rt::DType::F16 ? 5e-4
         : dtype == rt::DType::F32 ? 1e-5
                                   : 1e-13;
}

} // namespace kerf

#endif // KERF_TEST_UNIT_CUDA_HOSTARENA_H
