#include "kerf/Import/Numbers.h"

#include <cmath>

namespace kerf::nn {

using enum Function;

Number roundTo(Type type, Number number) {
  if (type.isInteger(1))
    return number.real() != 0;
  if (type.isInteger())
    return llvm::SignExtend64(number.integer(), type.getIntOrFloatBitWidth());
  APFloat real(number.real());
  bool isInexact = false;
  real.convert(cast<FloatType>(type).getFloatSemantics(), APFloat::rmNearestTiesToEven, &isInexact);
  return real.convertToDouble();
}

template <typename T>
static std::optional<Number> compare(Function function, T a, T b) {
  if (function == Max || function == Min)
    return Number(std::isnan(b) || (function == Max ? b > a : b < a) ? b : a);
  for (auto [candidate, result] :
       {std::pair(Eq, a == b), {Ne, a != b}, {Lt, a < b}, {Le, a <= b}, {Gt, a > b}, {Ge, a >= b}})
    if (function == candidate)
      return Number(result);
  return std::nullopt;
}

static std::optional<Number> applyToReals(Function function, double a, double b) {
  // clang-format off
  switch (function) {
  case Neg: return -a;
  case Abs: return std::abs(a);
  case Exp: return std::exp(a);
  case Log: return std::log(a);
  case Sqrt: return std::sqrt(a);
  case Rsqrt: return 1 / std::sqrt(a);
  case Floor: return std::floor(a);
  case Ceil: return std::ceil(a);
  case Round: return std::nearbyint(a);
  case Add: return a + b;
  case Sub: return a - b;
  case Mul: return a * b;
  case Div: return a / b;
  case Rem: return std::fmod(a, b);
  case Pow: return std::pow(a, b);
  default: return compare(function, a, b);
  }
  // clang-format on
}

static std::optional<Number> applyToIntegers(Function function, int64_t a, int64_t b) {
  if ((function == Div || function == Rem) && (b == 0 || (a == INT64_MIN && b == -1)))
    return std::nullopt;
  // Unsigned arithmetic wraps around, as the targets do.
  uint64_t x = a, y = b;
  auto wrapped = [](uint64_t bits) { return Number(static_cast<int64_t>(bits)); };
  // clang-format off
  switch (function) {
  case Neg: return wrapped(-x);
  case Abs: return wrapped(a < 0 ? -x : x);
  case Not: return ~a;
  case Add: return wrapped(x + y);
  case Sub: return wrapped(x - y);
  case Mul: return wrapped(x * y);
  case Div: return a / b;
  case Rem: return a % b;
  case And: return a & b;
  case Or: return a | b;
  case Xor: return a ^ b;
  default: return compare(function, a, b);
  }
  // clang-format on
}

std::optional<Number> applyTo(Function function, Number a, Number b) {
  if (function == Cast)
    return a;
  if (function == Not && a.kind() == Number::Kind::Bool)
    return a.integer() == 0;
  return a.kind() == Number::Kind::Real ? applyToReals(function, a.real(), b.real())
                                        : applyToIntegers(function, a.integer(), b.integer());
}

} // namespace kerf::nn
