// An architecture of the user's own, through the public headers alone.

#include "kerf/Import/HuggingFace.h"
#include "kerf/Import/Import.h"
#include "kerf/Support/File.h"

#include "llvm/Support/FileSystem.h"

#include <gmock/gmock.h>

namespace kerf {
namespace {

using testing::HasSubstr;

nn::Tensor bigram(hf::Model &model, const nn::Tensor &ids) {
  int64_t vocabulary = model.config.size("vocab_size", 256);
  nn::Tensor x;
  {
    hf::Module body(model, "body");
    x = nn::relu(hf::embedding(model, "embed", ids, vocabulary, model.config.size("width", 64)));
  }
  return hf::linear(model, "lm_head", x, vocabulary, /*bias=*/false);
}

class ArchitectureTest : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("kerf-architecture", folder));
    hf::registerArchitecture("bigram", bigram);
  }
  void TearDown() override { EXPECT_FALSE(llvm::sys::fs::remove_directories(folder)); }

  /// The text of the model, or its error.
  std::string import(std::string_view config) {
    EXPECT_TRUE(writeFile((folder + "/config.json").str(), config).ok());
    auto module = importModel(std::string(folder), context, {.batchSize = 2, .seqLen = 3});
    if (!module.ok())
      return module.error().str();
    std::string text;
    llvm::raw_string_ostream stream(text);
    (*module)->print(stream, OpPrintingFlags().enableDebugInfo().useLocalScope());
    return text;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  SmallString<128> folder;
};

TEST_F(ArchitectureTest, BuildsFromTheConfigAndTheDefaults) {
  std::string text = import(R"({"model_type": "bigram", "width": 8})");
  EXPECT_THAT(text, HasSubstr(R"(tensor<256x8xf32> {kerf.param = "body.embed.weight"})"));
  EXPECT_THAT(text, HasSubstr(R"(tensor<256x8xf32> {kerf.param = "lm_head.weight"})"));
  EXPECT_THAT(text, HasSubstr(R"(tensor<2x3x256xf32> {kerf.output = "logits"})"));
  EXPECT_THAT(text, testing::ContainsRegex(R"(max [^"]*kerf.scope = "body")"));
}

TEST_F(ArchitectureTest, RefusesABadValue) {
  EXPECT_THAT(import(R"({"model_type": "bigram", "width": 0.5})"),
              HasSubstr("'width' in the config is 0.5, but must be an integer from 1 to 16777216"));
}

TEST_F(ArchitectureTest, ChecksTheCheckpoint) {
  ASSERT_FALSE(llvm::sys::fs::copy_file(KERF_SOURCE_DIR "/test/Models/hf/gpt2/model.safetensors",
                                        folder + "/model.safetensors"));
  EXPECT_THAT(import(R"({"model_type": "bigram"})"),
              HasSubstr("the checkpoint lacks the weight 'body.embed.weight' (256x64)"));
}

TEST_F(ArchitectureTest, IsListedAmongTheKnownTypes) {
  EXPECT_THAT(import(R"({"model_type": "trigram"})"),
              HasSubstr("builds only 'bigram', 'deepseek_v3'"));
}

TEST_F(ArchitectureTest, MayHaveItsOwnPythonCode) {
  EXPECT_THAT(import(R"({"model_type": "bigram", "auto_map": {"AutoModelForCausalLM": "a.B"}})"),
              HasSubstr("kerf.output"));
}

} // namespace
} // namespace kerf
