// Between lists of devices, as StableHLO's collectives name them, and the axes of a mesh.
//
// On ["a"=2, "b"=3], the groups [[0, 3], [1, 4], [2, 5]] are those along `a`, and the one group
// [0, 3, 1, 4, 2, 5] is along `b * a`. A *member* is a device's place in such a group.

#ifndef KERF_PASSES_FOREIGN_SHARDY_DEVICEGROUPS_H
#define KERF_PASSES_FOREIGN_SHARDY_DEVICEGROUPS_H

#include "Syntax/AttributeText.h"

#include "kerf/Layout/Mesh.h"
#include "kerf/Support/MLIR.h"

namespace kerf::foreign {

/// Each device's position is in one group, and the groups have one size.
using Groups = SmallVector<Integers, 2>;

int64_t memberAt(const Mesh &mesh, ArrayRef<Axis> axes, int64_t position);
/// The position of `member` in the group along `axes` that has position 0.
int64_t positionOf(const Mesh &mesh, ArrayRef<Axis> axes, int64_t member);

/// In the order of their first members.
Groups groupsAlong(const Mesh &mesh, ArrayRef<Axis> axes);
/// The axes that the groups are along, if there are such.
std::optional<Axes> axesOfGroups(const Mesh &mesh, const Groups &groups);

/// The mesh's axes, cut so that each of `wanted` is made of whole parts. They are cut into primes
/// if the cuts are at odds, or `wanted` has a group that is along no axes.
Axes cutAxes(const Mesh &mesh, ArrayRef<std::optional<Axes>> wanted);
/// `axes` as a list of `parts`, if they are made of those.
std::optional<Axes> inParts(ArrayRef<Axis> axes, ArrayRef<Axis> parts);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SHARDY_DEVICEGROUPS_H
