// Shardy's meshes and shardings, in kerf's terms.
//
// A module may have several meshes of the same devices. One of them becomes the module's mesh, and
// the axes of the others are parts of its axes: beside ["a"=2, "b"=4], the axis of ["x"=8] is
// `a * b`. A device's place in a mesh, counted in row-major order, is its *position*.

#ifndef KERF_PASSES_FOREIGN_SHARDY_MESHES_H
#define KERF_PASSES_FOREIGN_SHARDY_MESHES_H

#include "Syntax/AttributeText.h"

#include "kerf/Dialect/LayoutTable.h"

#include <deque>

namespace kerf::foreign {

struct DeviceMesh {
  /// Without axes, this is the empty mesh, or with one id a single device.
  Mesh mesh;
  SmallVector<StringRef> names; ///< As Shardy has them, where `mesh` may need others.
  Integers ids;                 ///< By position. Without any, the id is the position.
  SmallVector<Axes> inModule;   ///< For each axis, the parts of the module's mesh that it is.

  int64_t idAt(int64_t position) const { return ids.empty() ? position : ids[position]; }
  /// By id.
  Integers positions() const;
  Result<Axes> find(ArrayRef<AxisText> axes) const;
  /// The same axes in the module's mesh.
  Axes translate(ArrayRef<Axis> axes) const;
};

/// Its axes are those of `mesh`, and none has size 1.
struct Sharding {
  /// Null if the sharding says nothing, as one on the empty mesh does.
  const DeviceMesh *mesh = nullptr;
  Layout layout; ///< The unreduced axes are pending.
  Integers open, priorities;
  Axes replicated;
};

class Meshes {
public:
  /// Reads the `sdy.mesh` ops, and the meshes that `shardings` write in place.
  Status read(ModuleOp module, ArrayRef<Attribute> shardings);

  /// The mesh that the module gets. It has no axes if none of them has any.
  const DeviceMesh &main() const { return *chosen; }

  Result<Sharding> sharding(const ShardingText &text, int64_t rank) const;
  /// The same for a `#sdy.sharding`, whose text is read once.
  Result<Sharding> sharding(Attribute attribute, int64_t rank);

private:
  Status add(StringRef name, const MeshText &text);
  Status place(DeviceMesh &mesh) const;

  DeviceMesh none;
  const DeviceMesh *chosen = &none;
  std::deque<DeviceMesh> all;
  llvm::StringMap<const DeviceMesh *> byName;
  DenseMap<std::pair<Attribute, int64_t>, Sharding> known;
};

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SHARDY_MESHES_H
