#include "kerf/Layout/AxisRoles.h"

#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>

namespace kerf {
namespace {

TEST(AxisRolesTest, TheTableIsInTheOrderOfTheEnum) {
  for (auto [index, info] : llvm::enumerate(allRoles())) {
    EXPECT_EQ(static_cast<size_t>(info.role), index);
    EXPECT_EQ(roleNamed(nameOf(info.role)), &info);
  }
  EXPECT_EQ(roleNamed("batch"), nullptr);
}

TEST(AxisRolesTest, ATraitCountsEveryAxisThatHasIt) {
  const Mesh mesh = *Mesh::parse("dp=2,fsdp=3,tp=5,other=7");
  EXPECT_EQ(sizeOf(mesh, &RoleInfo::splitsBatch), 6);
  EXPECT_EQ(sizeOf(mesh, &RoleInfo::storesWeights), 3);
  EXPECT_EQ(sizeOf(mesh, &RoleInfo::splitsLayers), 1);
}

} // namespace
} // namespace kerf
