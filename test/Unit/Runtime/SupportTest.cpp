#include "Files.h"
#include "kerf/Support/File.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kerf {
namespace {

using namespace std::string_literals;

/// The document on one line, or the error.
std::string parsed(const std::string &bytes) {
  Result<OrderedJson> document = parseOrderedJson(bytes, "f");
  EXPECT_EQ(errorOf(parseJson(bytes, "f")), errorOf(document));
  return document.ok() ? document->dump() : errorOf(document);
}

std::string utf16(std::u16string_view text, bool bigEndian) {
  std::string bytes;
  for (char16_t unit : text)
    for (bool isHigh : {bigEndian, !bigEndian})
      bytes += static_cast<char>(isHigh ? unit >> 8 : unit);
  return bytes;
}

TEST(JsonTest, SkipsAByteOrderMarkAndCommentsAndKeepsOrder) {
  EXPECT_EQ(parsed("\xef\xbb\xbf{\"tp\": 2, // inner\r\n /* outer */ \"dp\": [1.5, null]}"),
            R"({"tp":2,"dp":[1.5,null]})");
}

TEST(JsonTest, ReadsUtf16InBothByteOrders) {
  for (bool bigEndian : {false, true}) {
    EXPECT_EQ(parsed(utf16(u"\ufeff[\"é€😀\"]", bigEndian)), "[\"é€😀\"]");
    EXPECT_EQ(parsed(utf16(u"[1]", bigEndian)), "[1]");
  }
}

TEST(JsonTest, RefusesBrokenUtf16) {
  for (const std::string &bytes : {utf16(u"[1]", false) + " ", utf16(u"[\"\xd800\"]", false),
                                   utf16(u"[\"\xdc00\"]", true), utf16(u"[\xd800", true)})
    EXPECT_THAT(parsed(bytes), HasSubstr("neither UTF-8 nor UTF-16"));
}

TEST(JsonTest, LimitsNesting) {
  auto nested = [](int depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_EQ(parsed(nested(maxJsonDepth)), nested(maxJsonDepth));
  for (int depth : {maxJsonDepth + 1, 1'000'000})
    EXPECT_THAT(parsed(nested(depth)), HasSubstr("nested more than 128 levels"));
}

TEST(JsonTest, RefusesAKeyRepeatedInOneObject) {
  EXPECT_EQ(parsed("{\"a\": 1,\n \"a\": 2}"),
            "error: 'f' is not valid JSON: line 2: the key 'a' appears twice\n"
            "note: remove one of the two\n");
  EXPECT_EQ(parsed(R"({"a":{"a":1},"b":{"a":2}})"), R"({"a":{"a":1},"b":{"a":2}})");
}

TEST(JsonTest, NamesTheLineOfAMistake) {
  EXPECT_THAT(parsed("[1,\n2,\n]"), HasSubstr("line 3: unexpected ']'"));
  for (const char *text : {"", "{", "{} {}", "[1e999]", "\"\xff\""})
    EXPECT_THAT(parsed(text), HasSubstr("'f' is not valid JSON: line 1")) << text;
}

TEST(JsonTest, AllowsZeroBytesOnlyAsPadding) {
  EXPECT_EQ(parsed("[1]\0\0"s), "[1]");
  EXPECT_THAT(parsed("[1]\0[2]"s), HasSubstr("more text after a zero byte"));
}

TEST(JsonTest, ChecksTypesOnAccess) {
  EXPECT_EQ(integerOf(Json(INT64_MIN)), INT64_MIN);
  for (const Json &value : {Json(UINT64_MAX), Json(1.0), Json("1"), Json(true)})
    EXPECT_FALSE(integerOf(value));
  EXPECT_TRUE(memberOf(Json(3), "a").is_null());
}

TEST(FormattingTest, SuggestsOnlyCloseNames) {
  std::vector<std::string> names = {"input_ids", "mask"};
  EXPECT_EQ(suggestName("maks", names, "inputs"), "did you mean 'mask'?");
  EXPECT_EQ(suggestName("labels", names, "inputs"), "the inputs are 'input_ids' and 'mask'");
  EXPECT_EQ(suggestName("x", {}, "inputs"), "there are no inputs");
  EXPECT_THAT(quoteAll(std::vector<std::string>(20, "a")), testing::EndsWith("'a' and 12 more"));
}

TEST(FormattingTest, NeverRoundsBytesUpTo1024) {
  EXPECT_EQ(formatBytes(1023), "1023 B");
  EXPECT_EQ(formatBytes(1536), "1.5 KiB");
  EXPECT_EQ(formatBytes((1 << 20) - 1), "1.0 MiB");
}

using FileTest = FolderTest;

TEST_F(FileTest, MapsOnlyRegularFiles) {
  EXPECT_EQ((*MappedFile::open(put("full", "abc")))->bytes(), "abc");
  EXPECT_EQ((*MappedFile::open(put("empty", "")))->bytes(), "");
  EXPECT_THAT(errorOf(MappedFile::open(pathOf("absent"))), HasSubstr("No such file"));
  EXPECT_THAT(errorOf(MappedFile::open(folder)), HasSubstr("it is a directory"));
  ASSERT_EQ(mkfifo(pathOf("pipe").c_str(), 0600), 0);
  EXPECT_THAT(errorOf(MappedFile::open(pathOf("pipe"))), HasSubstr("not a regular file"));
}

TEST_F(FileTest, ReplacesAFileOnlyOnCommit) {
  Result<PendingFile> file = PendingFile::create(put("out", "old"));
  ASSERT_EQ(errorOf(file), "");
  Result<char *> mapping = file->map(3);
  ASSERT_EQ(errorOf(mapping), "");
  (*mapping)[1] = 'x';
  EXPECT_EQ(contentsOf("out"), "old");
  EXPECT_EQ(errorOf(file->commit()), "");
  EXPECT_EQ(contentsOf("out"), "\0x\0"s);
  EXPECT_EQ(numFiles(), 1);
}

TEST_F(FileTest, LeavesNothingWithoutACommit) {
  EXPECT_EQ(errorOf(PendingFile::create(pathOf("out"))->append("lost")), "");
  EXPECT_EQ(numFiles(), 0);
}

TEST_F(FileTest, WritesThroughALink) {
  std::filesystem::create_symlink(put("real", "old"), pathOf("link"));
  EXPECT_EQ(errorOf(writeFile(pathOf("link"), "new")), "");
  EXPECT_TRUE(std::filesystem::is_symlink(pathOf("link")));
  EXPECT_EQ(contentsOf("real"), "new");
}

TEST_F(FileTest, CopiesIntoAPipe) {
  ASSERT_EQ(mkfifo(pathOf("pipe").c_str(), 0600), 0);
  int reader = open(pathOf("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  ASSERT_GE(reader, 0);
  EXPECT_EQ(errorOf(writeFile(pathOf("pipe"), "abc")), "");
  std::string received(3, ' ');
  EXPECT_EQ(read(reader, received.data(), 3), 3);
  EXPECT_EQ(received, "abc");
  close(reader);
}

TEST_F(FileTest, ExplainsABadDestination) {
  EXPECT_THAT(errorOf(writeFile(pathOf("no/out"), "")), HasSubstr("create its directory first"));
  EXPECT_THAT(errorOf(writeFile(folder, "")), HasSubstr("Is a directory"));
  EXPECT_THAT(errorOf(writeFile("", "")), HasSubstr("cannot write ''"));
}

TEST_F(FileTest, ReportsASizeLimitInsteadOfDying) {
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  rlimit small{10, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  std::string appending = errorOf(writeFile(pathOf("out"), std::string(11, 'x')));
  std::string mapping = errorOf(PendingFile::create(pathOf("out"))->map(11));
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_THAT(appending, HasSubstr("File too large"));
  EXPECT_THAT(mapping, HasSubstr("File too large"));
  EXPECT_EQ(numFiles(), 0);
}

} // namespace
} // namespace kerf
