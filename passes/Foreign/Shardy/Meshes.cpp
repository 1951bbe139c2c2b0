#include "Meshes.h"

#include "DeviceGroups.h"

#include "kerf/Layout/AxisRoles.h"
#include "kerf/Support/Formatting.h"

#include <numeric>

namespace kerf::foreign {

/// Removes from `pool` parts whose sizes multiply to `size`, the major ones first.
static Axes takeParts(Axes &pool, int64_t size) {
  Axes taken;
  for (Axis &axis : pool)
    if (const int64_t common = std::gcd(axis.size, size); common > 1) {
      axis.size /= common;
      size /= common;
      taken.push_back({axis.index, common, axis.stride * axis.size});
    }
  return taken;
}

Integers DeviceMesh::positions() const {
  Integers byId(mesh.numRanks());
  for (int64_t position : llvm::seq(mesh.numRanks()))
    byId[idAt(position)] = position;
  return byId;
}

Result<Axes> DeviceMesh::find(ArrayRef<AxisText> axes) const {
  Axes found;
  for (const AxisText &text : axes) {
    const auto *name = llvm::find(names, text.name);
    if (name == names.end())
      return Error{"the mesh has no axis " + quote(text.name),
                   "its axes are " + quoteAll(llvm::to_vector_of<std::string>(names))};
    Axis axis = mesh.axis(name - names.begin());
    if (text.size != 0) {
      if (text.size < 1 || text.preSize < 1 || axis.size % text.preSize != 0 ||
          axis.size / text.preSize % text.size != 0)
        return Error{"axis " + quote(text.name) + " of size " + std::to_string(axis.size) +
                         " has no sub-axis (" + std::to_string(text.preSize) + ")" +
                         std::to_string(text.size),
                     "the product of the two numbers must divide the axis's size"};
      axis = {axis.index, text.size, axis.size / text.preSize / text.size};
    }
    if (axis.size > 1)
      found.push_back(axis);
  }
  return found;
}

Axes DeviceMesh::translate(ArrayRef<Axis> axes) const {
  Axes result;
  for (Axis axis : axes) {
    Axes pool = inModule[axis.index];
    takeParts(pool, mesh.axis(axis.index).size / axis.size / axis.stride);
    llvm::append_range(result, takeParts(pool, axis.size));
  }
  return result;
}

/// kerf's names are identifiers, and two of them split no tensor.
static std::string nameInKerf(StringRef name, const DeviceMesh &mesh) {
  std::string own = name.str();
  std::ranges::replace_if(own, [](char c) { return !llvm::isAlnum(c); }, '_');
  if (own.empty() || !llvm::isAlpha(own.front()))
    own.insert(0, "axis_");
  while (own == nameOf(AxisRole::Pipeline) || own == microbatchAxis ||
         (own != name && (mesh.mesh.find(own) || llvm::is_contained(mesh.names, own))))
    own += '_';
  return own;
}

/// Stands for the name of a mesh that is written in place.
static std::string keyOf(const MeshText &text) {
  std::string key;
  for (auto [name, size] : text.axes)
    key += quote(name) + "=" + std::to_string(size) + ",";
  for (int64_t id : text.deviceIds)
    key += std::to_string(id) + ",";
  return "<" + key + ">";
}

Status Meshes::add(StringRef name, const MeshText &text) {
  DeviceMesh &mesh = all.emplace_back();
  llvm::append_range(mesh.names, llvm::make_first_range(text.axes));
  for (auto [axis, size] : text.axes)
    KERF_TRY(mesh.mesh.addAxis(nameInKerf(axis, mesh), size));
  mesh.ids = text.deviceIds;
  Integers sorted = mesh.ids;
  llvm::sort(sorted);
  if (text.axes.empty() ? sorted.size() > 1
                        : !sorted.empty() && !llvm::equal(sorted, llvm::seq(mesh.mesh.numRanks())))
    return Error{"the mesh's 'device_ids' do not number its " +
                     std::to_string(mesh.mesh.numRanks()) + " devices",
                 "list each number from 0 up once, or leave them out"};
  byName[name] = &mesh;
  auto standing = [](const Mesh &own) { return std::pair(own.numRanks(), own.numAxes()); };
  if (standing(mesh.mesh) > standing(chosen->mesh))
    chosen = &mesh;
  return {};
}

/// Where the devices along an axis are not those along any parts of the module's mesh, as with 3x2
/// beside 2x3, the axes get parts of the right sizes. That changes no result.
Status Meshes::place(DeviceMesh &own) const {
  const Mesh &mesh = own.mesh, &target = chosen->mesh;
  own.inModule.resize(mesh.numAxes());
  if (mesh.numRanks() == 1)
    return {};
  if (mesh.numRanks() != target.numRanks())
    return Error{"the meshes " + target.str() + " and " + mesh.str() +
                     " have different numbers of devices",
                 "give each function of its own devices to kerf separately"};
  const Integers positions = chosen->positions();
  bool isExact = true;
  for (auto [index, parts] : llvm::enumerate(own.inModule)) {
    Groups groups = groupsAlong(mesh, mesh.axis(index));
    for (Integers &group : groups)
      for (int64_t &position : group)
        position = positions[own.idAt(position)];
    const std::optional<Axes> found = axesOfGroups(target, groups);
    isExact &= found.has_value();
    parts = found.value_or(Axes());
  }
  if (isExact)
    return {};
  Axes pool = llvm::map_to_vector<2>(llvm::seq(target.numAxes()),
                                     [&](unsigned index) { return target.axis(index); });
  for (auto [index, parts] : llvm::enumerate(own.inModule))
    parts = takeParts(pool, mesh.axis(index).size);
  return {};
}

Status Meshes::read(ModuleOp module, ArrayRef<Attribute> shardings) {
  for (Operation &op : module.getOps()) {
    if (op.getName().getStringRef() != "sdy.mesh")
      continue;
    auto name = op.getAttrOfType<StringAttr>("sym_name");
    const std::optional<MeshText> text = readMesh(op.getAttr("mesh"));
    if (!name || !text)
      return Error{"an 'sdy.mesh' needs a name and a #sdy.mesh"};
    KERF_TRY(add(name, *text));
  }
  for (Attribute attribute : shardings) {
    auto texts = readShardings(attribute).value_or(SmallVector<ShardingText, 1>());
    if (std::optional<ShardingText> one = readSharding(attribute))
      texts.push_back(*one);
    for (const ShardingText &text : texts)
      if (text.mesh && !byName.contains(keyOf(*text.mesh)))
        KERF_TRY(add(keyOf(*text.mesh), *text.mesh));
  }
  for (DeviceMesh &mesh : all)
    KERF_TRY(place(mesh));
  return {};
}

Result<Sharding> Meshes::sharding(const ShardingText &text, int64_t rank) const {
  const DeviceMesh *mesh = byName.lookup(text.mesh ? keyOf(*text.mesh) : text.meshName.str());
  if (!mesh)
    return Error{"the sharding names the mesh " + quote(text.meshName) + ", which the module lacks",
                 "declare it with 'sdy.mesh'"};
  Sharding result{mesh, Layout::replicated(rank)};
  if (mesh->names.empty()) {
    // What one device would hold, every rank holds.
    result.mesh = mesh->ids.empty() || chosen->names.empty() ? nullptr : chosen;
    return result;
  }
  if (std::ssize(text.dimensions) != rank)
    return Error{"a sharding of " + std::to_string(text.dimensions.size()) +
                     " dimensions is on a tensor of " + std::to_string(rank),
                 "give each dimension its axes, or {} to keep it whole"};

  Axes seen;
  auto take = [&](ArrayRef<AxisText> names, Axes &axes) -> Status {
    KERF_LET(found, mesh->find(names));
    for (Axis axis : found) {
      if (overlaps(seen, axis))
        return Error{"the sharding uses axis " + quote(mesh->names[axis.index]) + " twice",
                     "an axis splits one dimension of a tensor"};
      seen.push_back(axis);
    }
    axes = found;
    return {};
  };
  for (auto [dim, dimension] : llvm::enumerate(text.dimensions)) {
    KERF_TRY(take(dimension.axes, result.layout.dims[dim]));
    if (dimension.isOpen)
      result.open.push_back(int64_t(dim));
    result.priorities.push_back(std::max<int64_t>(dimension.priority.value_or(0), 0));
  }
  if (llvm::count(result.priorities, 0) == rank)
    result.priorities.clear();
  KERF_TRY(take(text.replicated, result.replicated));
  KERF_TRY(take(text.unreduced, result.layout.pending));
  return result;
}

Result<Sharding> Meshes::sharding(Attribute attribute, int64_t rank) {
  if (auto found = known.find({attribute, rank}); found != known.end())
    return found->second;
  const std::optional<ShardingText> text = readSharding(attribute);
  if (!text)
    return Error{"expected a #sdy.sharding", R"(write it as #sdy.sharding<@mesh, [{"a"}, {}]>)"};
  KERF_LET(result, sharding(*text, rank));
  return known[{attribute, rank}] = result;
}

} // namespace kerf::foreign
