#include "Pt2/SizeExpression.h"
#include "Pt2/PythonExpression.h"

#include <gmock/gmock.h>

namespace kerf::pt2 {
namespace {

using testing::HasSubstr;

Result<nn::Number> compute(StringRef text) {
  return computeSize(
      text, [](StringRef name) { return name == "s0" ? std::optional<int64_t>(7) : std::nullopt; });
}

double valueOf(StringRef text) {
  Result<nn::Number> number = compute(text);
  EXPECT_TRUE(number.ok()) << text.str();
  return number.ok() ? number->real() : 0;
}

std::string errorOf(StringRef text) {
  Result<nn::Number> number = compute(text);
  return number.ok() ? "" : number.error().message;
}

TEST(SizeExpression, ComputesLikePython) {
  EXPECT_EQ(valueOf("Mul(Integer(48), Symbol('s0', positive=True, integer=True))"), 336);
  EXPECT_EQ(valueOf("Add(Symbol('s0'), Integer(-1), Integer(10))"), 16);
  EXPECT_EQ(valueOf("FloorDiv(Integer(-7), Integer(2))"), -4);
  EXPECT_EQ(valueOf("PythonMod(Integer(-7), Integer(3))"), 2);
  EXPECT_EQ(valueOf("CeilToInt(IntTrueDiv(Symbol('s0'), Integer(2)))"), 4);
  EXPECT_EQ(valueOf("FloatPow(ToFloat(Integer(4)), Float('-0.5', precision=53))"), 0.5);
  EXPECT_EQ(valueOf("And(true, StrictLessThan(Symbol('s0'), Integer(7)))"), 0);
}

TEST(SizeExpression, KeepsLargeIntegersExact) {
  EXPECT_EQ(compute("Min(Integer(9223372036854775807), Integer(9223372036854775806))")->integer(),
            INT64_MAX - 1);
}

TEST(SizeExpression, NamesWhatItCannotCompute) {
  EXPECT_THAT(errorOf("Symbol('u0')"), HasSubstr("symbol 'u0' is not a size of any input"));
  EXPECT_THAT(errorOf("__import__('os')"), HasSubstr("function '__import__' is not supported"));
  EXPECT_THAT(errorOf("FloorDiv(Integer(1), Integer(0))"), HasSubstr("no finite value"));
  EXPECT_THAT(errorOf("Add(Integer(1), "), HasSubstr("ends early"));
  EXPECT_THAT(errorOf("Integer(1) 2"), HasSubstr("malformed"));
}

TEST(SizeExpression, RefusesDeepNesting) {
  std::string text;
  for (int depth = 0; depth < 100'000; ++depth)
    text += "Add(";
  EXPECT_THAT(errorOf(text), HasSubstr("nested more than 128 deep"));
}

/// "true", "false" or the error. Dimension 1 of `L['x']['a b'][2].field` is 7.
std::string verdictOf(StringRef text) {
  Result<bool> holds = computeCondition(text, [](const InputProperty &property) {
    bool isKnown = llvm::equal(property.path, ArrayRef<StringRef>{"x", "a b", "2", "field"}) &&
                   property.method == "size" && property.dim == 1;
    return isKnown ? std::optional<int64_t>(7) : std::nullopt;
  });
  if (!holds.ok())
    return holds.error().message;
  return *holds ? "true" : "false";
}

TEST(PythonExpression, HasPythonsPrecedence) {
  for (StringRef text :
       {"1 + 2*3 == 7", "10 - 3 - 2 == 5", "-7 // 2 == -4", "-7 % 3 == 2", "2**3**2 == 512",
        "-2**2 == -4", "2**-1 == 0.5", "1e-02 < 1 / 64", "1 == 1 or 1 == 2 and 1 == 3",
        "not 1 >= 2", "(1 + 2)*3 != 7", "max(1, 3, 2) <= math.ceil(torch.sym_float(5) / 2)"})
    EXPECT_EQ(verdictOf(text), "true") << text.str();
  EXPECT_EQ(verdictOf("(L['x']['a b'][2].field.size()[1] % 2) == 0"), "false");
  EXPECT_EQ(verdictOf("(L['x']['a b'][2].field.size()[1] % 2) == 1"), "true");
}

TEST(PythonExpression, NamesWhatItCannotCompute) {
  EXPECT_THAT(verdictOf("L['y'].size()[0] > 1"), HasSubstr("L['y'].size()[0] is not a size"));
  EXPECT_THAT(verdictOf("__import__('os')"), HasSubstr("function '__import__' is not supported"));
  EXPECT_THAT(verdictOf("1 % 0 == 0"), HasSubstr("no finite value"));
  for (StringRef text : {"3 > 2 > 1", "1 << 2", "1 if 2 else 3", "L['x'", "L['n'] > 2"})
    EXPECT_THAT(verdictOf(text), HasSubstr("malformed")) << text.str();
  EXPECT_THAT(verdictOf(std::string(100'000, '(')), HasSubstr("nested more than 128 deep"));
}

} // namespace
} // namespace kerf::pt2
