// What a mesh axis is for. An axis has the role that it is named for, or one that the user gives
// it: in batch=2,model=4, `batch` may do what `dp` would do, and `model` what `tp` would.
// docs/layouts.md says how to add a role.

#ifndef KERF_LAYOUT_AXISROLES_H
#define KERF_LAYOUT_AXISROLES_H

#include "kerf/Layout/Mesh.h"

#include <map>

namespace kerf {

/// In the order of the mesh that a search builds. Those that send most come last, so that their
/// groups are within a node.
enum class AxisRole { Pipeline, Data, ShardedData, Context, Expert, Tensor };

/// How much of each kind a model has for the ranks to share out.
struct ModelSizes {
  int64_t batch = 1, blocks = 1;
  int64_t heads = 0;     ///< Of its attention, if it has any.
  int64_t positions = 1; ///< The most queries that it has in a sequence.
  int64_t experts = 1;   ///< The most that a layer routes its tokens to.
};

/// A row of the table of roles.
struct RoleInfo {
  AxisRole role;
  llvm::StringRef name;                 ///< In a mesh, a layout map and `dist.roles`.
  std::vector<llvm::StringRef> aliases; ///< Axes for which `completeRoles` assumes this role.
  llvm::StringRef splits;               ///< For help and messages: "the batch".
  bool splitsBatch = false, storesWeights = false, splitsMatmuls = false, splitsLayers = false;
  /// The largest size that a search tries unasked. Past it, a rank would have only padding.
  int64_t (*largestUseful)(const ModelSizes &) = [](const ModelSizes &) { return Mesh::maxRanks; };
};

/// One of the flags of `RoleInfo`.
using RoleTrait = bool RoleInfo::*;

/// In the order of `AxisRole`.
llvm::ArrayRef<RoleInfo> allRoles();
std::vector<std::string> roleNames();
llvm::StringRef nameOf(AxisRole role);
/// Null if no role has this name.
const RoleInfo *roleNamed(llvm::StringRef name);
/// "pp splits the layers, dp the batch, ..."
std::string describeRoles();

/// The product of the sizes of the axes that are named for a role with `trait`.
int64_t sizeOf(const Mesh &mesh, RoleTrait trait);

/// From an axis to the name of its role, as the user wrote them. An axis that is named for its role
/// need not be listed.
using AxisRoles = std::map<std::string, std::string>;

/// Whether the axes are the mesh's, the roles exist, and no two axes have one role.
Status checkRoles(const AxisRoles &roles, const Mesh &mesh);

/// Gives a role to each axis that has none from `given`, from its name or as an alias. Of two such
/// axes, the first splits the batch and the last the matmuls. Anything else is an error.
Result<AxisRoles> completeRoles(AxisRoles given, const Mesh &mesh);

} // namespace kerf

#endif // KERF_LAYOUT_AXISROLES_H
