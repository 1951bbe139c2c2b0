// Each scalar op against C++ and the C library.

#include "JitFixture.h"
#include "kerf/Formats/DType.h"

#include <bit>
#include <cmath>
#include <numeric>

namespace kerf {
namespace {

template <typename T>
std::vector<T> edgeCases() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_integral_v<T>) {
    return {0, 1, -1, 2, 7, -7, 100, Limits::min(), Limits::max()};
  } else {
    std::vector<T> values = {Limits::quiet_NaN()};
    for (T value : std::initializer_list<T>{0,
                                            Limits::denorm_min(),
                                            Limits::min(),
                                            1e-8,
                                            0.5,
                                            1,
                                            1.5,
                                            2,
                                            2.5,
                                            3,
                                            87.5,
                                            88.7,
                                            88.8,
                                            103.9,
                                            104.1,
                                            710,
                                            1e10,
                                            1e30,
                                            Limits::max(),
                                            Limits::infinity()})
      values.insert(values.end(), {value, -value});
    return values;
  }
}

/// Within `ulps` units in the last place, and with the same sign even at zero.
template <typename T>
bool isClose(T actual, T expected, int ulps) {
  if constexpr (std::is_integral_v<T>) {
    return actual == expected;
  } else {
    if (!std::isfinite(expected))
      return actual == expected || (std::isnan(actual) && std::isnan(expected));
    T unit = std::max(std::abs(expected) - std::nextafter(std::abs(expected), T{0}),
                      std::numeric_limits<T>::denorm_min());
    return std::signbit(actual) == std::signbit(expected) &&
           std::abs(actual - expected) <= ulps * unit;
  }
}

class ArithmeticTest : public JitTest {
protected:
  /// `body` makes %r from %a and %b. It runs once along lanes with a tail, and once on scalars.
  template <typename To, typename From>
  std::vector<To> apply(const std::string &body, std::vector<From> a, std::vector<From> b,
                        const std::string &from, const std::string &to, bool inLanes) {
    std::vector<To> result(a.size());
    run(fill(R"((%x: memref<$2x$0>, %y: memref<$2x$0>, %z: memref<$2x$1>) space [$2, $3] {
          %a = exec.load %x[1, 0] : memref<$2x$0>
          %b = exec.load %y[1, 0] : memref<$2x$0>
          )" + body +
                 R"(
          exec.store %r, %z[1, 0] : memref<$2x$1>
        })",
             {from, to, std::to_string(a.size()), inLanes ? "1" : "1024"}),
        a, b, result);
    return result;
  }

  /// Tries every pair of edge cases, and for floats a sweep. $0 is `From`, and $1 is `To`.
  template <typename From, typename To = From>
  void expectOp(const std::string &body, const std::function<To(From, From)> &reference,
                int ulps = 0, const std::string &to = typeName<To>()) {
    std::vector<From> a, b;
    for (From x : edgeCases<From>()) {
      for (From y : edgeCases<From>()) {
        a.push_back(x);
        b.push_back(y);
      }
    }
    for (int i = -2001; std::is_floating_point_v<From> && i < 2001; ++i) {
      a.push_back(i * (i % 2 == 0 ? 0.0531 : 0.00137));
      b.push_back(i % 13 * 0.37);
    }
    for (bool inLanes : {true, false}) {
      std::vector<To> result = apply<To>(body, a, b, typeName<From>(), to, inLanes);
      for (size_t i = 0; i < a.size(); ++i)
        ASSERT_PRED3(isClose<To>, result[i], reference(a[i], b[i]), ulps)
            << body << " on the " << typeName<From>() << " " << +a[i] << " and " << +b[i];
    }
  }

  template <typename T>
  void expectFloatOps() {
    using Wide = long double;
    auto binary = [&](const std::string &name, T (*reference)(T, T), int ulps = 0) {
      expectOp<T, T>("%r = " + name + " %a, %b : $0", reference, ulps);
    };
    binary("arith.addf", [](T a, T b) { return a + b; });
    binary("arith.subf", [](T a, T b) { return a - b; });
    binary("arith.mulf", [](T a, T b) { return a * b; });
    binary("arith.divf", [](T a, T b) { return a / b; });
    binary("arith.remf", [](T a, T b) { return std::fmod(a, b); });
    binary("arith.maximumf", [](T a, T b) {
      return std::isunordered(a, b) ? a + b : a > b || (a == b && std::signbit(b)) ? a : b;
    });
    binary("arith.minimumf", [](T a, T b) {
      return std::isunordered(a, b) ? a + b : a < b || (a == b && std::signbit(a)) ? a : b;
    });
    binary("math.powf", [](T a, T b) -> T { return powl(a, b); }, 4);
    for (int power : {2, 3})
      expectOp<T, T>(
          "%n = arith.constant " + std::to_string(power) + ".0 : $0 %r = math.powf %a, %n : $0",
          [=](T a, T) -> T { return powl(a, power); }, 2);

    for (auto [name, function, ulps] :
         {std::tuple<const char *, Wide (*)(Wide), int>{"arith.negf", [](Wide a) { return -a; }, 0},
          {"math.absf", fabsl, 0},
          {"math.floor", floorl, 0},
          {"math.ceil", ceill, 0},
          {"math.roundeven", nearbyintl, 0},
          {"math.sqrt", sqrtl, 1},
          {"math.rsqrt", [](Wide a) { return 1 / sqrtl(a); }, 2},
          {"math.exp", expl, sizeof(T) == 4 ? 2 : 4},
          {"math.expm1", expm1l, 4},
          {"math.log", logl, 4},
          {"math.log1p", log1pl, 4},
          {"math.tanh", tanhl, 4},
          {"math.erf", erfl, 4},
          {"math.sin", sinl, 4},
          {"math.cos", cosl, 4}})
      expectOp<T, T>(
          "%r = " + std::string(name) + " %a : $0",
          [call = function](T a, T) -> T { return call(a); }, ulps);
  }

  template <typename T>
  void expectIntegerOps() {
    auto binary = [&](const std::string &name, T (*reference)(T, T)) {
      expectOp<T, T>("%r = arith." + name + " %a, %b : $0", reference);
    };
    static constexpr auto wrapping = [](T value) { return static_cast<uint64_t>(value); };
    binary("addi", [](T a, T b) -> T { return wrapping(a) + wrapping(b); });
    binary("subi", [](T a, T b) -> T { return wrapping(a) - wrapping(b); });
    binary("muli", [](T a, T b) -> T { return wrapping(a) * wrapping(b); });
    binary("andi", [](T a, T b) -> T { return a & b; });
    binary("ori", [](T a, T b) -> T { return a | b; });
    binary("xori", [](T a, T b) -> T { return a ^ b; });
    binary("maxsi", [](T a, T b) { return std::max(a, b); });
    binary("minsi", [](T a, T b) { return std::min(a, b); });
    const std::string divisor = "%one = arith.constant 1 : $0 %d = arith.maxsi %b, %one : $0 ";
    expectOp<T, T>(divisor + "%r = arith.divsi %a, %d : $0",
                   [](T a, T b) -> T { return a / std::max<T>(b, 1); });
    expectOp<T, T>(divisor + "%r = arith.remsi %a, %d : $0",
                   [](T a, T b) -> T { return a % std::max<T>(b, 1); });
    expectOp<T, T>("%r = math.absi %a : $0", [](T a, T) -> T { return a < 0 ? -wrapping(a) : a; });
    expectOp<T, T>("%p = arith.cmpi ult, %a, %b : $0 %r = arith.select %p, %a, %b : $0",
                   [](T a, T b) { return wrapping(a) < wrapping(b) ? a : b; });
  }
};

TEST_F(ArithmeticTest, F32) { expectFloatOps<float>(); }
TEST_F(ArithmeticTest, F64) { expectFloatOps<double>(); }
TEST_F(ArithmeticTest, I8) { expectIntegerOps<int8_t>(); }
TEST_F(ArithmeticTest, I64) { expectIntegerOps<int64_t>(); }

TEST_F(ArithmeticTest, ComparesIntoBytes) {
  using Outcomes = std::pair<std::string, std::string>;
  auto holdsFor = [](const std::string &outcomes, auto a, auto b) -> int8_t {
    return outcomes.find(a < b ? '<' : a == b ? '=' : a > b ? '>' : '?') != std::string::npos;
  };
  auto floats = [&](const std::string &name, const std::string &outcomes) {
    expectOp<float, int8_t>(
        "%r = arith.cmpf " + name + ", %a, %b : $0",
        [&](float a, float b) { return holdsFor(outcomes, a, b); }, 0, "i1");
  };
  auto integers = [&](const std::string &name, const std::string &outcomes) {
    expectOp<int32_t, int8_t>(
        "%r = arith.cmpi " + name + ", %a, %b : $0",
        [&](int32_t a, int32_t b) {
          return name[0] == 'u' ? holdsFor(outcomes, uint32_t(a), uint32_t(b))
                                : holdsFor(outcomes, a, b);
        },
        0, "i1");
  };
  for (const Outcomes &test :
       {Outcomes{"lt", "<"}, {"le", "<="}, {"gt", ">"}, {"ge", ">="}, {"eq", "="}, {"ne", "<>"}}) {
    floats("o" + test.first, test.second);
    floats("u" + test.first, test.second + "?");
    bool hasSign = test.first != "eq" && test.first != "ne";
    integers((hasSign ? "s" : "") + test.first, test.second);
    if (hasSign)
      integers("u" + test.first, test.second);
  }
  floats("ord", "<=>");
  floats("uno", "?");
}

TEST_F(ArithmeticTest, Casts) {
  auto cast = [](const std::string &name) { return "%r = arith." + name + " %a : $0 to $1"; };
  expectOp<int16_t, int64_t>(cast("extsi"), [](int16_t a, int16_t) { return a; });
  expectOp<int16_t, int64_t>(cast("extui"), [](uint16_t a, int16_t) { return a; });
  expectOp<int64_t, int16_t>(cast("trunci"), [](int64_t a, int64_t) { return a; });
  expectOp<int64_t, float>(cast("sitofp"), [](int64_t a, int64_t) { return a; });
  expectOp<int32_t, double>(cast("uitofp"), [](uint32_t a, int32_t) { return a; });
  expectOp<float, double>(cast("extf"), [](float a, float) { return a; });
  expectOp<double, float>(cast("truncf"), [](double a, double) { return a; });
  expectOp<float, int32_t>(cast("fptosi"), [](float a, float) {
    return std::isnan(a) ? 0 : std::clamp<double>(a, INT32_MIN, INT32_MAX);
  });
}

TEST_F(ArithmeticTest, WidensAndRoundsEvery16BitFloat) {
  std::vector<uint16_t> all(1 << 16);
  std::iota(all.begin(), all.end(), 0);
  // These low bits are at, below and above the ties of both types.
  std::vector<float> floats;
  for (uint32_t high : all)
    for (uint32_t low : {0, 1, 0xfff, 0x1000, 0x1001, 0x3000, 0x7fff, 0x8000, 0x8001})
      floats.push_back(std::bit_cast<float>(high << 16 | low));

  for (auto [type, widen, narrow] :
       {std::tuple{"f16", &rt::fromF16, &rt::toF16}, {"bf16", &rt::fromBF16, &rt::toBF16}}) {
    auto wide = apply<float>("%r = arith.extf %a : $0 to $1", all, all, type, "f32", true);
    for (uint16_t bits : all)
      ASSERT_TRUE(isClose(wide[bits], widen(bits), 0)) << type << " " << bits;
    auto rounded =
        apply<uint16_t>("%r = arith.truncf %a : $0 to $1", floats, floats, "f32", type, true);
    for (size_t i = 0; i < floats.size(); ++i)
      ASSERT_TRUE(isClose(widen(rounded[i]), widen(narrow(floats[i])), 0)) << type << floats[i];
  }
}

} // namespace
} // namespace kerf
