#include "kerf/Formats/TensorFile.h"

#include "Files.h"
#include "kerf/Runtime/Compare.h"

#include <cmath>

namespace kerf::rt {
namespace {

class SafetensorsTest : public FolderTest {
protected:
  Result<TensorFile> open(const std::string &bytes) {
    return TensorFile::open(put(std::to_string(numFiles()) + ".safetensors", bytes));
  }
  std::string refusalOf(const std::string &entry) {
    return errorOf(open(safetensors(R"({"x": {"dtype": "F32", )" + entry + "}}", "12345678")));
  }
  double distance(const std::vector<float> &actual, const std::vector<double> &expected) {
    std::string shape = std::to_string(actual.size());
    return compareFiles(*open(oneTensor("F32", shape, bytesOf(actual))),
                        *open(oneTensor("F64", shape, bytesOf(expected))))
        ->at("x");
  }
};

TEST_F(SafetensorsTest, ReadsTensorsAndSetsAsideUnknownTypes) {
  Result<TensorFile> file = open(safetensors(R"({"__metadata__": {"format": "pt"},
      "odd": {"dtype": "F8_E4M3", "shape": [1], "data_offsets": [0, 1]},
      "x": {"dtype": "I16", "shape": [2, 2], "data_offsets": [1, 9]},
      "none": {"dtype": "F32", "shape": [0, 3], "data_offsets": [9, 9]}})",
                                             "?" + bytesOf<int16_t>({1, 2, 3, 4})));
  ASSERT_EQ(errorOf(file), "");
  EXPECT_EQ(file->tensors.size(), 2);
  EXPECT_THAT(file->tensors.at("x").strides, ElementsAre(2, 1));
  EXPECT_THAT(valuesAt<int16_t>(file->tensors.at("x").data, 4), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(file->unusable.at("odd").message, HasSubstr("'F8_E4M3'"));
}

TEST_F(SafetensorsTest, RefusesEveryTruncation) {
  std::string whole = oneTensor("F32", "2", "12345678");
  ASSERT_EQ(errorOf(open(whole)), "");
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_FALSE(open(whole.substr(0, size)).ok()) << size;
}

TEST_F(SafetensorsTest, RefusesAHeaderThatLies) {
  EXPECT_THAT(errorOf(open(bytesOf<uint64_t>({UINT64_MAX}) + "{}")), HasSubstr("only 2 follow"));
  EXPECT_THAT(errorOf(open(safetensors("[]", ""))), HasSubstr("not a JSON object"));
  EXPECT_THAT(refusalOf(R"("shape": [3], "data_offsets": [0, 12])"), HasSubstr("4 bytes past"));
  EXPECT_THAT(refusalOf(R"("shape": [3], "data_offsets": [0, 8])"), HasSubstr("size of 3 F32"));
  // This product wraps round to 8 bytes.
  EXPECT_THAT(refusalOf(R"("shape": [4611686018427387906], "data_offsets": [0, 8])"),
              HasSubstr("not the size"));
  for (const char *entry :
       {R"("shape": [-1, -2], "data_offsets": [0, 8])", R"("shape": [2], "data_offsets": [8, 0])",
        R"("shape": [2], "data_offsets": [-4, 4])", R"("shape": 2, "data_offsets": [0, 8])",
        R"("shape": [2], "data_offsets": [])"})
    EXPECT_THAT(refusalOf(entry), HasSubstr("lacks a valid")) << entry;
}

TEST_F(SafetensorsTest, GivesEachByteToOneTensor) {
  auto refusalOfPair = [&](const std::string &a, const std::string &b, size_t bytes) {
    std::string entry = R"({"dtype": "F32", "shape": [1], "data_offsets": [)";
    return errorOf(open(safetensors(R"({"a": )" + entry + a + R"(]}, "b": )" + entry + b + "]}}",
                                    std::string(bytes, '\0'))));
  };
  EXPECT_EQ(refusalOfPair("4, 8", "0, 4", 8), "");
  EXPECT_THAT(refusalOfPair("0, 4", "0, 4", 4), HasSubstr("tensors 'a' and 'b' in"));
  EXPECT_THAT(refusalOfPair("4, 8", "2, 6", 8), HasSubstr("overlap, from byte 4"));
  EXPECT_THAT(refusalOfPair("2, 6", "6, 10", 10), HasSubstr("bytes 0 to 2 of the data"));
  EXPECT_THAT(refusalOfPair("0, 4", "8, 12", 12), HasSubstr("bytes 4 to 8 of the data"));
  EXPECT_THAT(refusalOfPair("0, 4", "4, 8", 9), HasSubstr("belong to no tensor"));
}

using CompareTest = SafetensorsTest;

TEST_F(CompareTest, DividesByTheExpectedNormUnlessItIsZero) {
  EXPECT_DOUBLE_EQ(distance({3, 5}, {3, 4}), 0.2);
  EXPECT_DOUBLE_EQ(distance({3, 4}, {0, 0}), 5);
  std::vector<float> lastDiffers(40000, 1);
  lastDiffers.back() = 3;
  EXPECT_DOUBLE_EQ(distance(lastDiffers, std::vector<double>(40000, 1)), 0.01);
}

TEST_F(CompareTest, NeedsSpecialValuesInBothFiles) {
  EXPECT_EQ(distance({NAN, -INFINITY, 1}, {NAN, -INFINITY, 1}), 0);
  EXPECT_EQ(distance({NAN}, {1}), INFINITY);
  EXPECT_EQ(distance({1}, {NAN}), INFINITY);
  EXPECT_EQ(distance({INFINITY}, {-INFINITY}), INFINITY);
}

TEST_F(CompareTest, PassesOverNoExpectedTensor) {
  Result<TensorFile> actual = open(oneTensor("I8", "2", "ab"));
  EXPECT_THAT(errorOf(compareFiles(*actual, *open(oneTensor("I8", "1, 2", "ab")))),
              HasSubstr("lacks 'x' of shape 1x2"));
  EXPECT_THAT(errorOf(compareFiles(*actual, *open(oneTensor("F8_E5M2", "2", "ab")))),
              HasSubstr("does not support"));
}

using Entries = std::vector<std::pair<std::string, std::string>>;

std::string field(uint64_t value, int width) { return bytesOf<uint64_t>({value}).substr(0, width); }
std::string zeros(int count) { return std::string(count, '\0'); }

/// With `wide`, sizes and offsets are in zip64 records, as they are in an archive of over 4 GiB.
std::string zip(const Entries &entries, bool wide = false, int method = 0) {
  auto small = [&](uint64_t value, int width) { return field(wide ? UINT64_MAX : value, width); };
  std::string body, directory;
  for (const auto &[name, contents] : entries) {
    uint64_t size = contents.size(), start = body.size();
    std::string extra =
        wide ? field(1, 2) + field(24, 2) + bytesOf<uint64_t>({size, size, start}) : "";
    body += "PK\3\4" + zeros(22) + field(name.size(), 2) + field(3, 2) + name + "pad" + contents;
    directory += "PK\1\2" + zeros(6) + field(method, 2) + zeros(8) + small(size, 4) +
                 small(size, 4) + field(name.size(), 2) + field(extra.size(), 2) + zeros(10) +
                 small(start, 4) + name + extra;
  }
  std::string archive = body + directory;
  if (wide)
    archive += "PK\6\6" + zeros(28) +
               bytesOf<uint64_t>({entries.size(), directory.size(), body.size()}) + "PK\6\7" +
               zeros(4) + field(archive.size(), 8) + zeros(4);
  return archive + "PK\5\6" + zeros(6) + small(entries.size(), 2) + zeros(4) +
         small(body.size(), 4) + zeros(2);
}

class Pt2Test : public FolderTest {
protected:
  /// Holds 'w', a transposed view into five floats. `from` becomes `to` in its description.
  static Entries model(const std::string &from = "", const std::string &to = "") {
    std::string config = R"({"config": {"w": {"path_name": "w0", "use_pickle": false,
      "tensor_meta": {"dtype": 7, "layout": 7, "device": {"type": "cpu"},
        "sizes": [{"as_int": 2}, {"as_int": 2}], "strides": [{"as_int": 1}, {"as_int": 2}],
        "storage_offset": {"as_int":1}}}}})";
    config.replace(config.find(from), from.size(), to);
    return {{"m/archive_format", "pt2"},
            {"m/data/weights/model_weights_config.json", config},
            {"m/data/constants/model_constants_config.json", R"({"config": {}})"},
            {"m/data/weights/w0", bytesOf<float>({0, 1, 2, 3, 4})}};
  }
  Result<TensorFile> open(const std::string &bytes) {
    return TensorFile::open(put("model.pt2", bytes));
  }
};

TEST_F(Pt2Test, ReadsAViewFromZipAndZip64) {
  for (bool wide : {false, true}) {
    Result<TensorFile> file = open(zip(model(), wide));
    ASSERT_EQ(errorOf(file), "");
    EXPECT_THAT(file->tensors.at("w").strides, ElementsAre(1, 2));
    EXPECT_THAT(valuesAt<float>(file->tensors.at("w").data, 4), ElementsAre(1, 2, 3, 4));
  }
}

TEST_F(Pt2Test, SetsAsideATensorWithoutData) {
  Result<TensorFile> file = open(zip(model("cpu", "meta")));
  ASSERT_EQ(errorOf(file), "");
  EXPECT_THAT(file->unusable.at("w").message, HasSubstr("exported without weights"));
}

TEST_F(Pt2Test, SetsAsideATensorOfAnotherType) {
  Result<TensorFile> file = open(zip(model(R"("dtype": 7)", R"("dtype": 10)")));
  ASSERT_EQ(errorOf(file), "");
  EXPECT_THAT(file->unusable.at("w").message, HasSubstr("complex64"));
}

TEST_F(Pt2Test, RefusesADescriptionThatLies) {
  for (auto [from, to, error] :
       {std::tuple{":1}", ":2}", "needs 24 bytes, but its storage 'w0' has 20"},
        {":1}", ":-1}", "impossible sizes"},
        {": 1}", ": -1}", "impossible sizes"},
        {": 1}", ": 9223372036854775807}", "impossible sizes"},
        {R"({"as_int": 1},)", "", "impossible sizes"},
        {"as_int", "as_expr", "lacks a valid"},
        {"w0", "../w0", "has no entry"},
        {"false", "true", "never loads a pickle"},
        {R"("layout": 7)", R"("layout": 1)", "not a dense tensor"},
        {"config", "other", "no 'config' object"}})
    EXPECT_THAT(errorOf(open(zip(model(from, to)))), HasSubstr(error));
}

TEST_F(Pt2Test, RefusesOtherArchives) {
  auto with = [](const char *name, const char *contents) {
    Entries entries = model();
    entries.emplace_back(name, contents);
    return zip(entries);
  };
  EXPECT_THAT(errorOf(open("plain text")), HasSubstr("not a zip file"));
  EXPECT_THAT(errorOf(open(zip({{"m/data.pkl", ""}}))), HasSubstr("pickles that torch.save"));
  EXPECT_THAT(errorOf(open(zip(model(), false, /*method=*/8))), HasSubstr("is compressed"));
  EXPECT_THAT(errorOf(open(with("m/data/weights/w0", ""))), HasSubstr("two entries named"));
  EXPECT_THAT(errorOf(open(with("m/byteorder", "big"))), HasSubstr("little-endian"));
}

TEST_F(Pt2Test, RefusesEveryTruncation) {
  std::string whole = zip(model(), true);
  for (size_t size = 4; size < whole.size(); ++size)
    ASSERT_THAT(errorOf(open(whole.substr(0, size))), HasSubstr("is truncated")) << size;
}

TEST_F(Pt2Test, PointsOnlyIntoTheFileWhicheverByteIsDamaged) {
  for (bool wide : {false, true}) {
    const std::string whole = zip(model(), wide);
    for (size_t at = 0; at < whole.size(); ++at) {
      std::string damaged = whole;
      damaged[at] = static_cast<char>(~damaged[at]);
      Result<TensorFile> file = open(damaged);
      if (!file.ok())
        continue;
      const StoredTensor &w = file->tensors.at("w");
      int64_t start = w.data - file->mappings.front()->bytes().data();
      ASSERT_GE(start, 0) << at;
      ASSERT_LE(start + *viewBytes(w.dtype, w.shape, w.strides), std::ssize(whole)) << at;
    }
  }
}

} // namespace
} // namespace kerf::rt
