// Between the dist dialect's attributes and the layout algebra.

#ifndef KERF_DIALECT_LAYOUTTABLE_H
#define KERF_DIALECT_LAYOUTTABLE_H

#include "kerf/Dialect/Dist.h"
#include "kerf/Layout/Layout.h"

namespace kerf {

/// Reads and writes the layouts of one module. Except in `check`, attributes must be verified.
class LayoutTable {
public:
  /// For the module that is or holds `op`. A module without a mesh has one rank.
  explicit LayoutTable(Operation *op);
  /// For a mesh that no module has yet.
  LayoutTable(MLIRContext *context, Mesh mesh) : context(context), ranks(std::move(mesh)) {}

  const Mesh &mesh() const { return ranks; }
  /// The axis of the microbatches, if there are several.
  std::optional<Axis> timeAxis() const;
  /// `pp`, if it has several ranks.
  std::optional<Axis> stageAxis() const;
  /// The axes whose coordinates are those of ranks, with their sizes.
  std::vector<std::pair<std::string, int64_t>> rankAxes() const;
  static dist::MeshAttr toAttr(MLIRContext *context, const Mesh &mesh);

  Axes fromAttr(dist::AxesAttr axes) const;
  Layout fromAttr(dist::LayoutAttr layout) const;
  dist::AxesAttr toAttr(ArrayRef<Axis> axes) const;
  dist::LayoutAttr toAttr(const Layout &layout) const;

  /// Whether the axes are the mesh's, and none overlaps another.
  Status check(ArrayRef<dist::AxesAttr> lists) const;
  Status check(dist::LayoutAttr layout, size_t rank) const;

  /// The layout of a function's argument or an op's result. Without one, it is replicated.
  Layout get(Value value) const;
  /// The result of a dist.constraint keeps the layout that the op asks for.
  void set(Value value, const Layout &layout) const;

  /// Whether propagation may add `axis` to a dimension of the constraint.
  bool mayGain(dist::ConstraintOp constraint, unsigned dim, Axis axis) const;

  /// The layout that `function` gives its result number `index`, if it has one.
  std::optional<Layout> getResult(func::FuncOp function, unsigned index) const;

  /// The axes that split the first dimension of some input of `model`.
  Axes batchAxes(func::FuncOp model) const;

private:
  MLIRContext *context;
  Mesh ranks;
};

} // namespace kerf

#endif // KERF_DIALECT_LAYOUTTABLE_H
