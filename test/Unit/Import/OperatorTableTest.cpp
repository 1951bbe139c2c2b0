#include "Pt2/OperatorTable.h"

#include "kerf/Support/File.h"

#include <gtest/gtest.h>

#include <filesystem>

namespace kerf::pt2 {
namespace {

std::string contentsOf(const std::filesystem::path &path) {
  Result<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  EXPECT_TRUE(file.ok()) << path;
  return file.ok() ? std::string((*file)->bytes()) : "";
}

const std::filesystem::path sourceDir = KERF_SOURCE_DIR;

TEST(OperatorTable, FindsInPlaceForms) {
  const OperatorTable &table = OperatorTable::get();
  EXPECT_FALSE(table.find("aten.add.Tensor")->inPlace);
  EXPECT_FALSE(table.find("aten.__and__.Tensor")->inPlace);
  EXPECT_TRUE(table.find("aten.add_.Tensor")->inPlace);
  EXPECT_TRUE(table.find("aten.__iand__.Tensor")->inPlace);
  EXPECT_TRUE(table.find("aten.pow_.Tensor")->inPlace);
  EXPECT_FALSE(table.find("aten.add.out"));
}

TEST(OperatorTable, EveryEntryIsInAProgramWithPyTorchsAnswers) {
  std::string archives;
  for (const char *folder : {"test/Models/operators", "test/Models/objectives"})
    for (const auto &entry : std::filesystem::recursive_directory_iterator(sourceDir / folder))
      if (entry.path().extension() == ".pt2")
        archives += contentsOf(entry.path());
  for (StringRef target : OperatorTable::get().targets()) {
    EXPECT_TRUE(StringRef(archives).contains(("\"torch.ops." + target + "\"").str()))
        << target.str();
  }
}

TEST(OperatorTable, EveryEntryIsDocumented) {
  std::string manual = contentsOf(sourceDir / "docs/importing.md");
  std::ranges::replace_if(manual, [](char c) { return c == '`' || c == '\n'; }, ' ');
  for (StringRef target : OperatorTable::get().targets()) {
    std::string name = target.rsplit('.').first.rsplit('.').second.str();
    // The manual writes conv1d, conv2d and conv3d as convNd, and leaves out in-place forms.
    for (StringRef rank : {"1d", "2d", "3d"})
      if (size_t at = name.find(rank); at != std::string::npos && name != "rad2deg")
        name[at] = 'N';
    if (!OperatorTable::get().find(target)->inPlace) {
      EXPECT_TRUE(StringRef(manual).contains(" " + name + " ")) << name;
    }
  }
}

} // namespace
} // namespace kerf::pt2
