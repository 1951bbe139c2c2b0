// Models from files, against PyTorch's answers.

#include "Calls.h"
#include "kerf/Formats/TensorFile.h"

#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <fstream>
#include <thread>

namespace kerf {
namespace {

using rt::TensorView;
using testing::HasSubstr;

const std::string models = KERF_MODELS "/";

/// The tensors of a file of answers. Those in `hf` are for 2 sequences of 12 tokens.
struct Answers {
  explicit Answers(const std::string &folder)
      : inputs(must(rt::TensorFile::open(models + folder + "/inputs.safetensors"))),
        outputs(must(rt::TensorFile::open(models + folder + "/expected.safetensors"))) {}

  /// These models are causal, so the start of a sequence has the start of its logits.
  template <typename T>
  static std::vector<T> corner(const rt::StoredTensor &tensor, int64_t batch, int64_t length) {
    const int64_t row = length * tensor.strides[1];
    std::vector<T> values(batch * row);
    for (int64_t at = 0; at < batch; ++at)
      tensor.read(at * tensor.strides[0], 1, row, rt::dtypeFor<T>(), &values[at * row]);
    return values;
  }
  std::vector<int64_t> ids(int64_t batch, int64_t length) const {
    return corner<int64_t>(*inputs.find("input_ids"), batch, length);
  }
  void check(Runner &runner, int64_t batch, int64_t length) const {
    const rt::HostTensor logits =
        must(runner.call(TensorView::of(ids(batch, length), {batch, length})));
    const rt::StoredTensor &saved = *outputs.find("saved");
    EXPECT_EQ(logits.shape, std::vector({batch, length, saved.shape[2]}));
    EXPECT_THAT(must(logits.values<float>()), isNear(corner<float>(saved, batch, length)))
        << batch << "x" << length;
  }

  rt::TensorFile inputs, outputs;
};

using AllBuffers = std::map<std::string, std::vector<rt::ParameterBuffer>>;

AllBuffers buffersOf(const Runner &runner, const Report &plan) {
  AllBuffers all;
  for (const TensorReport &parameter : plan.parameters)
    all[parameter.name] = runner.buffersOf(parameter.name);
  return all;
}

void checkShapesShareBuffers(const std::string &folder, const RunnerOptions &options) {
  const Answers answers(folder);
  Runner runner = must(Runner::load(models + folder, options));
  EXPECT_EQ(runner.numCompiles(), 0);
  answers.check(runner, 1, 10);
  const Report plan = must(runner.prepare({{"input_ids", {1, 10}}}));
  const AllBuffers buffers = buffersOf(runner, plan);
  const int64_t loaded = runner.parameterBytesLoaded();
  EXPECT_GT(loaded, 0);
  EXPECT_THAT(buffers, testing::Each(testing::Pair(testing::_, testing::Not(testing::IsEmpty()))));

  using Call = std::array<int64_t, 3>;
  for (auto [batch, length, compiles] :
       {Call{1, 10, 1}, Call{1, 11, 2}, Call{2, 12, 3}, Call{1, 10, 3}, Call{1, 1, 4}}) {
    answers.check(runner, batch, length);
    EXPECT_EQ(runner.numCompiles(), compiles);
    EXPECT_EQ(buffersOf(runner, plan), buffers);
    EXPECT_EQ(runner.parameterBytesLoaded(), loaded);
  }
}

TEST(Runner, TakesAMaskOrPositionsInAnyCall) {
  Runner runner = must(Runner::load(models + "hf/gpt2", on("tp=3")));
  const auto expected = must(rt::TensorFile::open(models + "hf-batches/expected.safetensors"));
  for (auto [name, extra] : {std::pair("padded", "attention_mask"), {"packed", "position_ids"}}) {
    const auto batch = must(rt::TensorFile::open(models + "hf-batches/" + name + ".safetensors"));
    const auto ids = Answers::corner<int64_t>(*batch.find("input_ids"), 2, 12);
    const auto given = Answers::corner<int64_t>(*batch.find(extra), 2, 12);
    const rt::HostTensors outputs = must(runner.call(
        {{"input_ids", TensorView::of(ids, {2, 12})}, {extra, TensorView::of(given, {2, 12})}}));
    auto logits = must(outputs.at("logits").values<float>());
    auto wanted = Answers::corner<float>(*expected.find(std::string("gpt2-") + name), 2, 12);
    // What a model gives for padding is arbitrary.
    for (size_t at = 0; batch.find("attention_mask") && at < logits.size(); ++at)
      if (given[at * given.size() / logits.size()] == 0)
        logits[at] = wanted[at];
    EXPECT_THAT(logits, isNear(wanted)) << name;
  }
  Answers("hf/gpt2").check(runner, 2, 12);
}

struct NewShapes : testing::TestWithParam<std::pair<const char *, const char *>> {};

TEST_P(NewShapes, CompileAgainAndKeepTheBuffers) {
  checkShapesShareBuffers(GetParam().first, on(GetParam().second));
}

INSTANTIATE_TEST_SUITE_P(
    Runner, NewShapes,
    testing::Values(std::pair("hf/llama", ""), std::pair("hf/llama", "tp=2"),
                    std::pair("hf/mistral", ""), std::pair("hf/mistral", "tp=2"),
                    std::pair("hf/gpt2", "tp=3"), std::pair("hf/opt", "fsdp=2,tp=2"),
                    std::pair("hf/gpt2", "pp=2"), std::pair("hf/llama", "pp=2,fsdp=2")));

TEST(Runner, TakesAnyBackend) {
  RunnerOptions options = on("tp=2");
  options.compile.backend = "nanotron";
  options.compile.backendOptions["tp_mode"] = "REDUCE_SCATTER";
  checkShapesShareBuffers("hf/llama", options);
}

TEST(Runner, GivesTheSameAnswerOnMoreRanks) {
  for (const char *mesh : {"tp=4", "tp=8"}) {
    Runner runner = must(Runner::load(models + "hf/llama", on(mesh)));
    Answers("hf/llama").check(runner, 1, 10);
  }
}

TEST(Runner, HasOneBufferForTiedWeights) {
  for (int64_t ranks : {1, 2}) {
    Runner runner = must(Runner::load(models + "hf/opt", on("tp=" + std::to_string(ranks))));
    Answers("hf/opt").check(runner, 1, 10);
    const auto table = runner.buffersOf("model.decoder.embed_tokens.weight");
    ASSERT_EQ(table.size(), ranks);
    EXPECT_EQ(table, runner.buffersOf("lm_head.weight"));
    // 19 tokens of 12 floats, padded.
    EXPECT_EQ(table[0].bytes, (ranks == 1 ? 19 : 10) * 12 * 4);
  }
}

TEST(Runner, ReadsTheWeightsOnce) {
  SmallString<128> path;
  ASSERT_FALSE(llvm::sys::fs::createTemporaryFile("weights", "safetensors", path));
  RunnerOptions options = on("tp=2");
  options.weights = path.str();
  std::ofstream(options.weights) << std::ifstream(models + "hf/mistral/model.safetensors").rdbuf();
  Runner runner = must(Runner::load(models + "hf/mistral/config.json", options));
  Answers("hf/mistral").check(runner, 1, 10);
  std::filesystem::remove(options.weights);
  Answers("hf/mistral").check(runner, 2, 12);
}

TEST(Runner, TakesTensorsByName) {
  const std::string folder = "architectures/bloom-dynamic";
  const Answers answers(folder);
  Runner split = must(Runner::load(models + folder + "/model.pt2", on("dp=2,tp=2")));
  EXPECT_THAT(split.inputNames(), testing::ElementsAre("input_ids", "attention_mask"));
  for (auto [batch, length] : {std::pair<int64_t, int64_t>(3, 13), {2, 5}}) {
    const auto ids = answers.ids(batch, length);
    const auto mask =
        Answers::corner<int32_t>(*answers.inputs.find("attention_mask"), batch, length);
    const TensorView idsView = TensorView::of(ids, {batch, length});
    rt::HostTensors outputs = must(split.call(
        {{"input_ids", idsView}, {"attention_mask", TensorView::of(mask, {batch, length})}}));
    EXPECT_THAT(floatsOf(outputs.at("output_0")),
                isNear(Answers::corner<float>(*answers.outputs.find("output_0"), batch, length)));
    EXPECT_EQ(errorOf(split.call(idsView)),
              "error: the model takes 2 inputs, not one\n"
              "note: call it with 'input_ids' and 'attention_mask' by name\n");
  }
}

TEST(Runner, WorksAfterEachError) {
  const Answers answers("hf/gpt2");
  Runner runner = must(Runner::load(models + "hf/gpt2", on("pp=2,tp=2")));
  auto refuses = [&](const rt::TensorViews &inputs, const char *words) {
    EXPECT_THAT(errorOf(runner.call(inputs)), HasSubstr(words));
    answers.check(runner, 1, 10);
  };
  std::vector<int64_t> ids = answers.ids(1, 10);
  refuses({{"input_id", TensorView::of(ids, {1, 10})}},
          "the model has no input 'input_id'\nnote: did you mean 'input_ids'?");
  refuses({}, "the call lacks the input 'input_ids'");
  refuses({{"input_ids", TensorView::of(ids, {10})}},
          "input 'input_ids' has the shape 10, but the model needs 2 dimensions");
  refuses({{"input_ids", TensorView::of(ids, {1, 11})}}, "has 80 bytes, but 1x11 I64 takes 88");
  refuses({{"input_ids", TensorView::of(ids, {0, 10})}}, "holds no elements");
  refuses({{"input_ids", TensorView::of(std::vector<float>(10), {1, 10})}},
          "input 'input_ids' is F32, but the model needs I64");
  refuses({{"input_ids", TensorView::of(std::vector<int64_t>(5000), {1, 5000})}}, "5000");
  for (int64_t id : {19, -1}) {
    ids[3] = id;
    refuses({{"input_ids", TensorView::of(ids, {1, 10})}}, "takes 0 to 18");
  }
  EXPECT_EQ(runner.numCompiles(), 1);
}

TEST(Runner, RefusesAnotherShapeOfAFixedModel) {
  const Answers answers("gpt2");
  Runner runner = must(Runner::load(models + "gpt2/model.pt2", on("dp=2")));
  EXPECT_THAT(errorOf(runner.call(TensorView::of(answers.ids(1, 10), {1, 10}))),
              HasSubstr("input 'input_ids' has the shape 1x10, but the model fixes it at 8x16"));
  EXPECT_THAT(floatsOf(runner.call(TensorView::of(answers.ids(8, 16), {8, 16}))),
              isNear(Answers::corner<float>(*answers.outputs.find("output_0"), 8, 16)));
}

TEST(Runner, RefusesWhatItCannotDo) {
  auto loading = [](RunnerOptions options) {
    return errorOf(Runner::load(models + "hf/opt", std::move(options)));
  };
  EXPECT_THAT(loading({.target = "gpu"}), HasSubstr("unknown target 'gpu'"));
  EXPECT_THAT(loading({.resume = "run"}), HasSubstr("are for training"));
  EXPECT_THAT(loading({.compile = {.backend = "other"}}), HasSubstr("unknown backend 'other'"));
  EXPECT_THAT(loading({.maxPrograms = 0}), HasSubstr("maxPrograms is 0"));
  EXPECT_THAT(errorOf(Runner::load(models + "absent.pt2")), HasSubstr("cannot read"));
  Runner bare = must(Runner::load(models + "hf/opt/config.json"));
  EXPECT_THAT(errorOf(bare.prepare({{"input_ids", {1, 2}}})), HasSubstr("comes with no weights"));
}

TEST(Runner, AsksForExampleShapesIfASizeStaysOpen) {
  // One Relu, whose input has three dimensions with three names.
  EXPECT_THAT(errorOf(Runner::load(models + "../Unit/Embed/Inputs/open-sizes.onnx")),
              HasSubstr("of 'x' open\nnote: set RunnerOptions::exampleShapes"));
}

TEST(Runner, LetsThreadsTakeTurns) {
  const Answers answers("hf/opt");
  Runner runner = must(Runner::load(models + "hf/opt", on("tp=2")));
  auto callOften = [&](int64_t length) {
    for (int round = 0; round < 10; ++round)
      answers.check(runner, 1, length);
  };
  std::thread other(callOften, 5);
  callOften(7);
  other.join();
  EXPECT_EQ(runner.numCompiles(), 2);
}

} // namespace
} // namespace kerf
