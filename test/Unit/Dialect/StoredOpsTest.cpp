#include "kerf/Dialect/Exec.h"

#include <gmock/gmock.h>

#include <fstream>

namespace kerf {
namespace {

// Bytecode lists an op's properties by position, so one more or fewer would misread stored files.
TEST(StoredOpsTest, ReleasedOpsKeepTheirProperties) {
  MLIRContext context;
  context.loadDialect<KerfDialect, dist::DistDialect, exec::ExecDialect>();
  std::ifstream file(KERF_FORMATS_DIR "/Inputs/op-properties.v1.txt");
  int count = 0;
  for (std::string line; std::getline(file, line); ++count) {
    SmallVector<StringRef> words;
    StringRef(line).split(words, ' ');
    const auto op = mlir::RegisteredOperationName::lookup(words[0], &context);
    ASSERT_TRUE(op) << line;
    const auto names = llvm::map_to_vector(op->getAttributeNames(),
                                           [](StringAttr name) { return name.getValue(); });
    EXPECT_THAT(names, testing::UnorderedElementsAreArray(words.begin() + 1, words.end())) << line;
  }
  EXPECT_GT(count, 50);
}

} // namespace
} // namespace kerf
