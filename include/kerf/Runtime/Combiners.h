// The arithmetic of a scatter, which gives both targets the same bits.
//
// nvcc reads this header, so it is C++17.

#ifndef KERF_RUNTIME_COMBINERS_H
#define KERF_RUNTIME_COMBINERS_H

#include "kerf/Runtime/Calls/Scatter.h"
#include "kerf/Support/HostDevice.h"

#include <type_traits>

namespace kerf::rt {

template <Combiner Kind, typename T>
struct Combine {
  using Element = T;

  KERF_HOST_DEVICE static T apply(T old, T update) {
    // Integers wrap around, which C++ promises only of unsigned types.
    using Number = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    if constexpr (Kind == Combiner::Add)
      return T(Number(old) + Number(update));
    else if constexpr (Kind == Combiner::Mul)
      return T(Number(old) * Number(update));
    else if constexpr (Kind == Combiner::Max)
      return old >= update || old != old ? old : update; // NOLINT(misc-redundant-expression)
    else
      return update;
  }
};

/// Calls `body` with the `Combine` of a valid call.
template <typename Body>
auto withCombine(const Scatter &op, Body body) {
  if (op.combiner == Combiner::Replace) {
    const int64_t bytes = byteWidth(op.dtype);
    return bytes == 1   ? body(Combine<Combiner::Replace, uint8_t>())
           : bytes == 2 ? body(Combine<Combiner::Replace, uint16_t>())
           : bytes == 4 ? body(Combine<Combiner::Replace, uint32_t>())
                        : body(Combine<Combiner::Replace, uint64_t>());
  }
  const auto withType = [&](auto zero) {
    using T = decltype(zero);
    return op.combiner == Combiner::Add   ? body(Combine<Combiner::Add, T>())
           : op.combiner == Combiner::Mul ? body(Combine<Combiner::Mul, T>())
                                          : body(Combine<Combiner::Max, T>());
  };
  return op.dtype == DType::F32   ? withType(float())
         : op.dtype == DType::F64 ? withType(double())
         : op.dtype == DType::I32 ? withType(int32_t())
                                  : withType(int64_t());
}

} // namespace kerf::rt

#endif // KERF_RUNTIME_COMBINERS_H
