#include "kerf/Runtime/Program.h"

#include "Files.h"
#include "kerf/Support/File.h"

namespace kerf::rt {
namespace {

/// The program in test/Formats/program-v1.json, which uses every field.
Program sample() {
  Program program;
  program.mesh = {{"dp", 2}, {"tp", 3}};
  program.arenaBytes = 4096;
  program.rankOffset = 768;
  program.bindings = {
      {Role::Parameter, "embed", {"head"}, DType::BF16, {12}, {2}, {{5, 0, 2, {{1, 3}}}}, 0},
      {Role::Input, "ids", {}, DType::I64, {4}, {0}, {{4, 0, 1, {{3, 2}}}}, 256},
      {Role::Output, "loss", {}, DType::F32, {}, {}, {}, 512}};
  program.literals = {{1024, {0, 0x9a, 0xff}}};
  program.checks = {{1280, 0, 5, "input 'ids'", "embed"}};
  program.kernels = {"gather"};
  Strided rows{1536, {8, 4, 1}};
  program.step = {
      {Launch{0, {0, 256, 1536}}, "embed"},
      {Matmul{DType::F32, 2, 2, 4, 4, rows, {1792, {0, 1, 4}}, {2048, {8, 4, 1}}}, "fc"},
      {Attention{DType::F16,
                 {2},
                 2,
                 2,
                 4,
                 4,
                 rows,
                 rows,
                 rows,
                 Strided{2304, {8, 4, 1}},
                 Strided{1024, {0, 0, 1}},
                 DType::Bool,
                 0.1,
                 true,
                 2,
                 768},
       "attn"},
      {Collective{CollectiveKind::ReduceScatter,
                  Reduction::Max,
                  DType::F32,
                  {{1, 3}},
                  {},
                  6,
                  2048,
                  2560,
                  0},
       "fc"},
      {Collective{CollectiveKind::Permute,
                  Reduction::Sum,
                  DType::I8,
                  {{3, 2}, {1, 3}},
                  {{1, 3}, {3, 2}},
                  4,
                  2304,
                  2816,
                  1},
       ""},
      {Wait{0}, "fc"},
      {Wait{1}, ""}};
  return program;
}

std::string storedSample() {
  auto file = MappedFile::open(KERF_FORMATS_DIR "/program-v1.json");
  return file.ok() ? std::string((*file)->bytes()) : errorOf(file);
}

std::string refusalOf(const std::string &from, const std::string &to) {
  std::string text = storedSample();
  size_t at = text.find(from);
  return at == std::string::npos ? "" : errorOf(deserialize(text.replace(at, from.size(), to)));
}

TEST(ProgramFormatTest, WritesVersion1) { EXPECT_EQ(serialize(sample()), storedSample()); }

TEST(ProgramFormatTest, ReadsVersion1) {
  Result<Program> program = deserialize(storedSample());
  ASSERT_EQ(errorOf(program), "");
  EXPECT_EQ(serialize(*program), serialize(sample()));
}

TEST(ProgramFormatTest, ReadsAndWritesVersion2) {
  Program program = sample();
  program.conventions = {TokenTypes::Added, 0.5, {{"w", 0, 0.25, 3}}};
  auto file = MappedFile::open(KERF_FORMATS_DIR "/program-v2.json");
  ASSERT_EQ(errorOf(file), "");
  EXPECT_EQ(serialize(program), (*file)->bytes());
  Result<Program> read = deserialize((*file)->bytes());
  ASSERT_EQ(errorOf(read), "");
  EXPECT_EQ(serialize(*read), serialize(program));
}

TEST(ProgramFormatTest, ReadsAndWritesVersion3) {
  auto file = MappedFile::open(KERF_FORMATS_DIR "/program-v3.json");
  ASSERT_EQ(errorOf(file), "");
  Result<Program> read = deserialize((*file)->bytes());
  ASSERT_EQ(errorOf(read), "");
  EXPECT_EQ(serialize(*read), (*file)->bytes());
  EXPECT_THAT(serialize(*read), HasSubstr(R"("kerf_program": 3)"));
}

TEST(ProgramFormatTest, ReadsAndWritesVersion4) {
  auto file = MappedFile::open(KERF_FORMATS_DIR "/program-v4.json");
  ASSERT_EQ(errorOf(file), "");
  Result<Program> read = deserialize((*file)->bytes());
  ASSERT_EQ(errorOf(read), "");
  EXPECT_EQ(serialize(*read), (*file)->bytes());
  const Program unrolled = unroll(*read);
  EXPECT_EQ(unrolled.findEntry(evaluationEntry), 1);
  EXPECT_EQ(unrolled.stepOf(0).size(), read->step.size());
  EXPECT_EQ(unrolled.stepOf(1).size(), read->entry(1).step.size());
}

TEST(ProgramFormatTest, GivesAnOlderSettingItsFormula) {
  const Program old = {.arenaBytes = 4, .bindings = {{Role::Setting, "step_size", {}, DType::F32}}};
  Result<Program> read = deserialize(serialize(old));
  ASSERT_EQ(errorOf(read), "");
  EXPECT_EQ(read->bindings[0].name, "lr / (1 - beta1 ^ step)");
}

TEST(ProgramFormatTest, RefusesANewerVersion) {
  EXPECT_EQ(
      refusalOf(R"("kerf_program": 1)", R"("kerf_program": 5)"),
      "error: the compiled program has format version 5, but this runtime reads up to version 4\n"
      "note: compile the model again\n");
  EXPECT_THAT(errorOf(deserialize("[]")), HasSubstr("no 'kerf_program' version"));
}

TEST(ProgramFormatTest, NamesTheFieldThatItCannotRead) {
  for (auto [from, to, field] : {std::tuple{"4096", "4096.5", "arena_bytes"},
                                 {"BF16", "F8", "dtype"},
                                 {"009aff", "009afg", "bytes"},
                                 {"009aff", "009af", "bytes"},
                                 {"true", "1", "causal"},
                                 {"\"stride\"", "\"other\"", "stride"}})
    EXPECT_THAT(refusalOf(from, to), HasSubstr("lacks a valid '" + std::string(field)));
}

TEST(ProgramTest, RefusesWhatLeavesTheArenaOrTheMesh) {
  for (auto [from, to, part] :
       {std::tuple{R"("name":"tp","size":3)", R"("name":"tp","size":0)", "mesh axis 'tp'"},
        {R"("rank_offset": 768)", R"("rank_offset": 4089)", "the rank's number"},
        {R"("start":[2])", R"("start":[4])", "the binding of 'embed'"},
        {R"("size":2,"stride":3)", R"("size":4,"stride":3)", "the binding of 'ids'"},
        {R"("offset":512)", R"("offset":-4)", "the binding of 'loss'"},
        {R"("offset":1024)", R"("offset":4094)", "the literal"},
        {R"("offset":1280)", R"("offset":4096)", "the index check"},
        {R"("kernel":0)", R"("kernel":1)", "instruction 0"},
        {R"("batch":2)", R"("batch":4611686018427387904)", "instruction 1"},
        {R"("mask_type":"BOOL")", R"("mask_type":"F32")", "instruction 2"},
        {R"("count":6)", R"("count":7)", "instruction 3"},
        {R"("output":2816)", R"("output":4093)", "instruction 4"},
        {R"({"id":1})", R"({"id":2})", "instruction 6"}})
    EXPECT_THAT(refusalOf(from, to), HasSubstr("inconsistent at " + std::string(part)));
}

TEST(ProgramTest, RefusesViewsThatTheLibrariesWouldMisread) {
  EXPECT_THAT(refusalOf("[0,1,4]", "[0,2,4]"), HasSubstr("instruction 1"));
  EXPECT_THAT(refusalOf(R"(2048,"strides":[8,4,1])", R"(4092,"strides":[0,0,0])"),
              HasSubstr("instruction 1"));
  EXPECT_THAT(refusalOf(R"(2048,"strides":[8,4,1])", R"(2048,"strides":[16,8,1])"),
              HasSubstr("instruction 1"));
  EXPECT_THAT(refusalOf(R"(2304,"strides":[8,4,1])", R"(4094,"strides":[0,0,0])"),
              HasSubstr("instruction 2"));
  EXPECT_THAT(refusalOf(R"("causal":true)", R"("causal":false)"), HasSubstr("instruction 2"));
}

} // namespace
} // namespace kerf::rt
