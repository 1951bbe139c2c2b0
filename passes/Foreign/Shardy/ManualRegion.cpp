#include "ManualRegion.h"

#include "Collectives.h"
#include "DeviceGroups.h"

namespace kerf::foreign {

static Axes among(ArrayRef<Axis> parts, ArrayRef<Axis> axes) {
  return without(parts, without(parts, axes));
}

static Batch keepFirst(const Batch &x, const Axes &axes, BatchBuilder &builder) {
  return builder.keepOn(
      x, [&](int64_t position) { return memberAt(builder.mesh, axes, position) == 0; });
}

Result<ManualRegion::Boundary> ManualRegion::cut(Sharding sharding) const {
  Boundary boundary;
  for (Axes &axes : sharding.layout.dims) {
    const auto isOwn = [&](Axis axis) { return overlaps(own, axis); };
    const ArrayRef<Axis> leading = ArrayRef(axes).take_while(isOwn);
    const std::optional<Axes> parts = inParts(leading, own);
    axes.erase(axes.begin(), axes.begin() + leading.size());
    if (!parts || llvm::any_of(axes, isOwn))
      return Error{"a sharding of a manual region must begin each dimension with its manual "
                   "axes, whole"};
    boundary.dealt.push_back(*parts);
  }
  boundary.unreduced = among(own, sharding.layout.pending);
  boundary.local = std::move(sharding);
  return boundary;
}

Status ManualRegion::read(const ManualAxes &outer, const Meshes &meshes) {
  const auto ins = readShardings(op->getAttr("in_shardings")),
             outs = readShardings(op->getAttr("out_shardings"));
  const std::optional<AxesText> names = readAxes(op->getAttr("manual_axes"));
  Block *body = op->getNumRegions() == 1 && op->getRegion(0).hasOneBlock()
                    ? &op->getRegion(0).front()
                    : nullptr;
  if (!ins || !outs || !names || !body || body->empty() ||
      body->back().getName().getStringRef() != "sdy.return" ||
      ins->size() != op->getNumOperands() || ins->size() != body->getNumArguments() ||
      outs->size() != op->getNumResults() || outs->size() != body->back().getNumOperands())
    return Error{"'sdy.manual_computation' needs its manual axes, a body that ends in "
                 "'sdy.return', and a sharding for each operand and result"};

  std::vector<Sharding> shardings;
  const DeviceMesh *mesh = outer.parts.empty() ? nullptr : outer.mesh;
  for (auto [text, value] : llvm::zip_equal(
           llvm::concat<const ShardingText>(*ins, *outs),
           llvm::concat<Value>(ValueRange(op->getOperands()), ValueRange(op->getResults())))) {
    KERF_LET(sharding, hasElements(value)
                           ? meshes.sharding(text, std::ssize(batches.of(value).localShape()))
                           : Sharding());
    if (mesh && sharding.mesh && sharding.mesh != mesh)
      return Error{"a manual region has shardings on two meshes", "use one mesh for all of them"};
    mesh = mesh ? mesh : sharding.mesh;
    shardings.push_back(sharding);
  }
  manual.mesh = mesh ? mesh : outer.mesh;
  KERF_LET(axes, manual.mesh->find(*names));
  if (llvm::any_of(axes, [&](Axis axis) { return overlaps(outer.parts, axis); }))
    return Error{"a manual region names an axis that is manual already"};
  manual.all = outer.parts.empty() ? partsFor(op, *manual.mesh) : outer.all;
  own = among(manual.all, axes);
  manual.parts = among(manual.all, unionOf(outer.parts, axes));
  for (const Sharding &sharding : shardings) {
    KERF_LET(boundary, cut(sharding));
    (inputs.size() < ins->size() ? inputs : outputs).push_back(boundary);
  }
  return {};
}

Status ManualRegion::enter(const ManualAxes &outer, const Meshes &meshes) {
  KERF_TRY(read(outer, meshes));
  BatchBuilder builder(op, manual, layouts);
  for (auto [operand, argument, boundary] :
       llvm::zip_equal(op->getOperands(), op->getRegion(0).getArguments(), inputs)) {
    if (!hasElements(operand)) {
      argument.replaceAllUsesWith(operand);
      continue;
    }
    Batch x = batches.of(operand);
    for (auto [size, axes] : llvm::zip_equal(x.localShape(), boundary.dealt))
      if (!dividesEvenly(size, axes))
        return Error{"the manual axes " + builder.mesh.str(sortedSet(axes)) +
                         " do not divide a dimension of size " + std::to_string(size),
                     "pad the operand, or leave those axes to the partitioner"};
    x = builder.deal(x, boundary.dealt);
    if (!boundary.unreduced.empty())
      x = keepFirst(x, boundary.unreduced, builder);
    KERF_LET(held, builder.constrain(x, boundary.local, seedFor(op, "manual region")));
    KERF_TRY(batches.replace(argument, held));
  }
  return {};
}

Status ManualRegion::leave() {
  Block &body = op->getRegion(0).front();
  op->getBlock()->getOperations().splice(op->getIterator(), body.getOperations(), body.begin(),
                                         std::prev(body.end()));
  BatchBuilder builder(op, manual, layouts);
  for (auto [value, result, boundary] :
       llvm::zip_equal(body.back().getOperands(), op->getResults(), outputs)) {
    if (!hasElements(result))
      continue;
    Batch x = batches.of(value);
    if (!hasElements(value) || x.localShape().size() != boundary.dealt.size())
      return Error{"a manual region returns a value of another rank than its result"};
    Axes wanted = without(x.axes, own);
    for (const Axes &axes : boundary.dealt)
      llvm::append_range(wanted, axes);
    // The result is said to be the same along these, and JAX too would read the first device's.
    const Axes unchecked = without(without(x.axes, wanted), boundary.unreduced);
    if (!unchecked.empty())
      x = builder.sum(keepFirst(x, unchecked, builder), unchecked);
    x = builder.arrange(builder.sum(x, boundary.unreduced), wanted);
    if (boundary.local.layout.pending.empty()) {
      KERF_LET(held, builder.constrain(x, boundary.local, seedFor(op, "manual region")));
      x = held;
    }
    KERF_TRY(batches.replace(result, builder.collect(x, boundary.dealt)));
  }
  return {};
}

} // namespace kerf::foreign
