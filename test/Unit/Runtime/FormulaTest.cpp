#include "kerf/Runtime/Formula.h"

#include <cmath>
#include <gmock/gmock.h>

namespace kerf::rt {
namespace {

Result<double> evaluate(const std::string &formula) {
  return evaluateFormula(formula, [](std::string_view name) -> std::optional<double> {
    return name == "beta2"      ? std::optional(0.5)
           : name == "momentum" ? std::optional<double>(NAN)
                                : std::nullopt;
  });
}

TEST(FormulaTest, FollowsTheUsualPrecedence) {
  for (auto [formula, value] : {std::pair{"1 - 2 - 3", -4.0},
                                {"8 / 2 / 2 + 1 * 3", 5},
                                {"-2 ^ 2", -4},
                                {"2 ^ 3 ^ 2", 512},
                                {"2 ^ -1", 0.5},
                                {"1/(1-beta2)*1e-1 ", 0.2},
                                {"1 - (momentum or 0.75)", 0.25},
                                {"beta2 or 3", 0.5}}) {
    const Result<double> result = evaluate(formula);
    ASSERT_TRUE(result.ok()) << formula;
    EXPECT_DOUBLE_EQ(*result, value) << formula;
  }
}

TEST(FormulaTest, SaysWhatItCannotRead) {
  for (const auto &[formula, fault] : {std::pair<std::string, std::string>{"", "lacks an operand"},
                                       {"1 +", "lacks an operand"},
                                       {"(1", "lacks a ')'"},
                                       {"1 2", "cannot be read from '2'"},
                                       {"beta3", "has the unknown variable 'beta3'"},
                                       {std::string(100'000, '('), "is too long"}}) {
    const Result<double> result = evaluate(formula);
    ASSERT_FALSE(result.ok()) << formula;
    EXPECT_THAT(result.error().message, testing::EndsWith(fault));
  }
}

} // namespace
} // namespace kerf::rt
