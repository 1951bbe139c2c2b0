// Training, and the CUDA target in the emulator.

#include "Calls.h"
#include "kerf/Formats/TensorFile.h"
#include "kerf/Passes/Passes.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <filesystem>

namespace kerf {
namespace {

using rt::TensorView;
using testing::HasSubstr;

const std::string models = KERF_MODELS "/";

template <typename T>
std::vector<T> valuesOf(const std::string &file, const std::string &name) {
  const rt::TensorFile tensors = must(rt::TensorFile::open(models + file + ".safetensors"));
  const rt::StoredTensor &tensor = *tensors.find(name);
  std::vector<T> values(*rt::denseBytes(rt::DType::U8, tensor.shape));
  tensor.read(0, 1, std::ssize(values), rt::dtypeFor<T>(), values.data());
  return values;
}

class Targets : public testing::TestWithParam<const char *> {
protected:
  void SetUp() override {
    if (GetParam() == StringRef("emulated") && StringRef(KERF_EMULATOR_PATH).empty())
      GTEST_SKIP() << "there is no emulator";
    setenv("KERF_EMULATOR", KERF_EMULATOR_PATH, 1);
    options.target = GetParam();
  }
  RunnerOptions options = on("dp=2");
};

TEST_P(Targets, TrainAndResume) {
  const auto ids = valuesOf<int64_t>("gpt2/batch", "input_ids");
  const auto labels = valuesOf<int64_t>("gpt2/batch", "labels");
  const rt::TensorViews batch = {{"input_ids", TensorView::of(ids, {8, 16})},
                                 {"labels", TensorView::of(labels, {8, 16})}};
  auto lossOf = [&](Runner &runner, const char *entry) {
    return floatsOf(must(runner.callEntry(entry, batch)).at("loss"));
  };
  options.compile.train = true;
  options.settings = {{"lr", "0.01"},
                      {"weight_decay", "0.1"},
                      {"clip_norm", "1"},
                      {"betas", "0.9,0.95"},
                      {"eps", "1e-6"}};
  Runner runner = must(Runner::load(models + "gpt2/model.pt2", options));
  EXPECT_THAT(errorOf(runner.read("loss")), HasSubstr("nothing has been compiled yet"));
  EXPECT_THAT(errorOf(runner.call({{"input_ids", batch.at("input_ids")}})),
              HasSubstr("the call lacks the input 'labels'"));
  EXPECT_THAT(lossOf(runner, "main"), isNear({4.882512}));
  EXPECT_THAT(floatsOf(runner.read("grad/transformer.wpe.weight")),
              isNear(valuesOf<float>("gpt2/grads", "transformer.wpe.weight")));
  EXPECT_THAT(errorOf(runner.prepare({{"input_ids", {4, 16}}})),
              HasSubstr("would lose the weights and the state"));

  SmallString<128> folder;
  ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("kerf", folder));
  ASSERT_TRUE(runner.save(std::string(folder)).ok());
  ASSERT_TRUE(runner.set("lr", "0").ok());
  EXPECT_THAT(lossOf(runner, "main"), isNear({4.479425}));
  EXPECT_THAT(lossOf(runner, "evaluate"), isNear({4.479425}));

  options = on("");
  options.compile.train = true;
  options.resume = folder.str();
  Runner resumed = must(Runner::load(models + "gpt2/model.pt2", options));
  EXPECT_THAT(lossOf(resumed, "main"), isNear({4.479425}));
  EXPECT_THAT(lossOf(resumed, "evaluate"), isNear({3.820980}));

  options.compile.freeze = ".*wpe.*";
  Runner frozen = must(Runner::load(models + "gpt2/model.pt2", options));
  lossOf(frozen, "main");
  const Status saved = frozen.save(options.resume);
  EXPECT_THAT(saved.ok() ? "" : saved.error().message, HasSubstr("which this run would replace"));
  std::filesystem::remove_all(options.resume);
}

TEST_P(Targets, ChangeShapesAndTakeWeightsFromMemory) {
  constexpr const char *text = R"(
    func.func @main(%x: tensor<{0}x2xf32> {{kerf.input = "x"}, %w: tensor<2x2xf32> {{kerf.param = "w"})
        -> (tensor<{0}x2xf32> {{kerf.output = "output/y"}) {{
      %y = kerf.einsum "ni,ji->nj" %x, %w : (tensor<{0}x2xf32>, tensor<2x2xf32>) -> tensor<{0}x2xf32>
      return %y : tensor<{0}x2xf32>
    })";
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  const std::vector<float> swaps = {0, 1, 1, 0}, doubles = {2, 0, 0, 2};
  options.parameters = {{"w", TensorView::of(swaps, {2, 2})}};
  Runner runner = must(Runner::create(
      [&](const Runner::Shapes &shapes) -> Result<OwningOpRef<ModuleOp>> {
        return mlir::parseSourceString<ModuleOp>(
            llvm::formatv(text, shapes.empty() ? 2 : shapes.at("x")[0]).str(), &context);
      },
      options));
  const std::vector<float> two = {1, 2, 3, 4}, three = {1, 2, 3, 4, 5, 6};
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(floatsOf(runner.call(TensorView::of(three, {3, 2}))), isNear({2, 1, 4, 3, 6, 5}));
    EXPECT_THAT(floatsOf(runner.call(TensorView::of(two, {2, 2}))), isNear({2, 1, 4, 3}));
  }
  EXPECT_EQ(runner.numCompiles(), 2);

  ASSERT_TRUE(runner.write("w", TensorView::of(doubles, {2, 2})).ok());
  EXPECT_THAT(floatsOf(runner.call(TensorView::of(two, {2, 2}))), isNear({2, 4, 6, 8}));
  const Result<rt::HostTensor> other = runner.call(TensorView::of(three, {3, 2}));
  if (options.target == "cpu")
    EXPECT_THAT(floatsOf(other), isNear({2, 4, 6, 8, 10, 12}));
  else
    EXPECT_THAT(errorOf(other), HasSubstr("would lose the weights"));
}

TEST(Runner, DecodesTheTokenThatPyTorchFavours) {
  RunnerOptions options = on("");
  options.compile.decode = true;
  options.compile.prefillChunk = 2;
  Runner runner = must(Runner::load(models + "hf/llama", options));
  must(runner.prepare({{"input_ids", {1, 8}}}));
  const auto ids = valuesOf<int64_t>("hf/llama/inputs", "input_ids");
  const std::vector<int64_t> first = {ids[0], ids[1]}, places = {0, 1}, last = {ids[2]},
                             place = {2};
  must(runner.callEntry("prefill", {{"input_ids", TensorView::of(first, {1, 2})},
                                    {"positions", TensorView::of(places, {1, 2})}}));
  ASSERT_TRUE(runner.write("input_ids", TensorView::of(last, {1, 1})).ok());
  ASSERT_TRUE(runner.write("positions", TensorView::of(place, {1, 1})).ok());
  must(runner.call(rt::TensorViews()));

  const auto all = valuesOf<float>("hf/llama/expected", "saved");
  const std::span logits =
      std::span(all).subspan(2 * all.size() / ids.size(), all.size() / ids.size());
  EXPECT_EQ(must(must(runner.read("chosen")).values<int64_t>())[2],
            std::ranges::max_element(logits) - logits.begin());
}

INSTANTIATE_TEST_SUITE_P(Runner, Targets, testing::Values("cpu", "emulated"));

} // namespace
} // namespace kerf
