#include "kerf/Runtime/RunOptions.h"
#include "kerf/Support/Flags.h"

#include <gmock/gmock.h>

namespace kerf {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

enum class Tip { Round, Flat };
ChoiceNames<Tip> choicesOf(Tip) { return {{Tip::Round, "round"}, {Tip::Flat, "flat"}}; }

struct Brush {
  int64_t width = 1;
  Tip tip = Tip::Flat;
  bool isWet = false;
  std::map<std::string, std::string> tints;
  std::vector<std::string> layers;
};

OptionTable optionRows(Brush &o) {
  return {{"--line-width", "N", "", countField(o.width, 1, 9)},
          {"--tip", "SHAPE", "", choiceField(o.tip)},
          {"--wet", "", "", switchField(o.isWet)},
          {"--tint", "KEY=VALUE", "", mapField(o.tints), Option::General, Option::Repeats},
          {"--layers", "A,B", "", listField(o.layers, "names")}};
}

class OptionTest : public testing::Test {
protected:
  std::string parse(const std::vector<std::string> &words) {
    const Result<Flags> flags = Flags::parse(words, {.name = "'paint'", .options = table});
    const Status status = flags.ok() ? flags->apply() : flags.error();
    return status.ok() ? "" : status.error().str();
  }

  bool set(const char *key, const OrderedJson &value) {
    return findKey(table, key)->field.set({value}).ok();
  }

  Brush brush;
  OptionTable table = optionTable(brush);
};

TEST_F(OptionTest, FlagsSetTheFields) {
  ASSERT_EQ(parse({"--tip", "round", "--wet", "--tint=a=1", "--tint", "b=2", "--layers=x, y"}), "");
  EXPECT_EQ(brush.tip, Tip::Round);
  EXPECT_TRUE(brush.isWet);
  EXPECT_THAT(brush.layers, ElementsAre("x", "y"));
  EXPECT_EQ(findFlag(table, "--tint")->text(), "a=1,b=2");
  EXPECT_FALSE(findFlag(table, "--tip")->isDefault());
  EXPECT_TRUE(findFlag(table, "--line-width")->isDefault());
}

TEST_F(OptionTest, RefusesWrongFlags) {
  EXPECT_EQ(parse({"--tpi", "flat"}),
            "error: 'paint' has no option '--tpi'\nnote: did you mean '--tip'?\n");
  EXPECT_EQ(parse({"--tip=square"}),
            "error: option '--tip' takes 'round' or 'flat', not 'square'\n");
  EXPECT_THAT(parse({"--wet", "--wet"}), HasSubstr("is given twice"));
  EXPECT_THAT(parse({"--wet=true"}), HasSubstr("takes no value"));
  EXPECT_THAT(parse({"--tip", "--wet"}), HasSubstr("needs a value"));
  EXPECT_THAT(parse({"--line-width", "-1"}), HasSubstr("from 1 to 9, not '-1'"));
}

TEST_F(OptionTest, AKeyTakesJsonOrTheTextOfAFlag) {
  for (const OrderedJson &three : {OrderedJson(3), OrderedJson(3.0), OrderedJson("3")}) {
    brush.width = 1;
    EXPECT_TRUE(set("line_width", three));
    EXPECT_EQ(brush.width, 3);
  }
  EXPECT_TRUE(set("wet", "true") && brush.isWet);
  EXPECT_TRUE(set("wet", false) && !brush.isWet);
  EXPECT_FALSE(set("wet", 1));
  EXPECT_FALSE(set("line_width", 2.5));
  EXPECT_FALSE(set("layers", OrderedJson::array({"a", 1})));
  EXPECT_EQ(brush.width, 3);
}

TEST(RunOptionTableTest, EachRowHasAFlagOfItsOwnAndTakesItsChoices) {
  rt::RunRequest request;
  const OptionTable table = optionRows(request);
  for (const Option &option : table) {
    EXPECT_EQ(findFlag(table, option.flag), &option) << option.flag;
    for (const OrderedJson &choice : option.field.choices) {
      EXPECT_TRUE(option.field.set({choice}).ok()) << option.flag;
      EXPECT_EQ(option.field.get(), choice) << option.flag;
    }
  }
}

} // namespace
} // namespace kerf
