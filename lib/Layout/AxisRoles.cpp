#include "kerf/Layout/AxisRoles.h"

#include "kerf/Support/Formatting.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace kerf {

llvm::ArrayRef<RoleInfo> allRoles() {
  static const RoleInfo table[] = {
      {.role = AxisRole::Pipeline,
       .name = "pp",
       .splits = "the layers",
       .splitsLayers = true,
       .largestUseful = [](const ModelSizes &model) { return model.blocks; }},
      {.role = AxisRole::Data,
       .name = "dp",
       .aliases = {"batch", "data"},
       .splits = "the batch",
       .splitsBatch = true},
      {.role = AxisRole::ShardedData,
       .name = "fsdp",
       .splits = "the batch and the stored weights",
       .splitsBatch = true,
       .storesWeights = true},
      {.role = AxisRole::Context,
       .name = "cp",
       .aliases = {"context"},
       .splits = "the sequence",
       .storesWeights = true,
       // With fewer positions, a rank would mostly wait for its weights.
       .largestUseful =
           [](const ModelSizes &model) { return std::max<int64_t>(model.positions / 2048, 1); }},
      {.role = AxisRole::Expert,
       .name = "ep",
       .aliases = {"expert", "experts"},
       .splits = "the experts",
       .splitsBatch = true,
       .storesWeights = true,
       .largestUseful = [](const ModelSizes &model) { return model.experts; }},
      {.role = AxisRole::Tensor,
       .name = "tp",
       .aliases = {"model", "tensor"},
       .splits = "the weights of every matmul",
       .splitsMatmuls = true,
       // With few heads, the other matmuls may still be worth a whole node.
       .largestUseful =
           [](const ModelSizes &model) {
             return model.heads > 0 ? std::max<int64_t>(model.heads, 8) : Mesh::maxRanks;
           }},
  };
  return table;
}

std::vector<std::string> roleNames() {
  std::vector<std::string> names;
  for (const RoleInfo &info : allRoles())
    names.push_back(info.name.str());
  return names;
}

StringRef nameOf(AxisRole role) { return allRoles()[static_cast<size_t>(role)].name; }

const RoleInfo *roleNamed(StringRef name) {
  const llvm::ArrayRef<RoleInfo> all = allRoles();
  const RoleInfo *found = std::ranges::find(all, name, &RoleInfo::name);
  return found == all.end() ? nullptr : found;
}

/// "a, b and c"
static std::string listOf(llvm::ArrayRef<std::string> items, StringRef beforeLast) {
  return llvm::join(items.drop_back(), ", ") + beforeLast.str() + items.back();
}

std::string describeRoles() {
  std::vector<std::string> each;
  for (const RoleInfo &info : allRoles())
    each.push_back((info.name + (each.empty() ? " splits " : " ") + info.splits).str());
  return listOf(each, ", and ");
}

int64_t sizeOf(const Mesh &mesh, RoleTrait trait) {
  int64_t size = 1;
  for (const RoleInfo &info : allRoles())
    if (std::optional<Axis> axis = mesh.find(info.name); axis && info.*trait)
      size *= axis->size;
  return size;
}

/// A pipeline's axis is known by its name alone, also to the runtime.
static auto givableRoles() {
  return llvm::make_filter_range(allRoles(),
                                 [](const RoleInfo &info) { return !info.splitsLayers; });
}

static Error cannotGive(const std::string &axis, const std::string &role) {
  std::vector<std::string> names;
  for (const RoleInfo &info : givableRoles())
    names.push_back(quote(info.name));
  return {"axis " + quote(axis) + " cannot be given the role " + quote(role),
          "the roles are " + listOf(names, " and ") + "; a pipeline's axis must be named " +
              quote(nameOf(AxisRole::Pipeline))};
}

static Error needsRole(const std::string &axis) {
  std::vector<std::string> choices;
  for (const RoleInfo &info : givableRoles())
    choices.push_back((axis + "=" + info.name + " for " + info.splits).str());
  return {"cannot tell what mesh axis " + quote(axis) + " is to split",
          "add --roles " + listOf(choices, ", or ")};
}

Status checkRoles(const AxisRoles &roles, const Mesh &mesh) {
  std::map<std::string, std::string> holders;
  for (const std::string &name : mesh.names())
    if (roleNamed(name))
      holders[name] = name;
  for (const auto &[axis, role] : roles) {
    if (!mesh.find(axis))
      return Error{"the role " + quote(role) + " is given to axis " + quote(axis) +
                       ", which the mesh lacks",
                   mesh.numAxes() ? "the mesh's axes are " + quoteAll(mesh.names())
                                  : "give a mesh, such as --mesh " + axis + "=2"};
    if (axis == role && roleNamed(role))
      continue;
    if (!roleNamed(role) || roleNamed(role)->splitsLayers)
      return cannotGive(axis, role);
    if (roleNamed(axis))
      return Error{"axis " + quote(axis) + " is named for one role, and is given the role " +
                       quote(role),
                   "give the axis another name"};
    if (auto [holder, isNew] = holders.try_emplace(role, axis); !isNew)
      return Error{"axes " + quote(holder->second) + " and " + quote(axis) +
                       " both have the role " + quote(role),
                   "join them into one axis, or give one of them another role"};
  }
  return {};
}

Result<AxisRoles> completeRoles(AxisRoles given, const Mesh &mesh) {
  KERF_TRY(checkRoles(given, mesh));
  AxisRoles roles = std::move(given);
  for (const std::string &name : mesh.names())
    for (const RoleInfo &info : allRoles())
      if (llvm::is_contained(info.aliases, name))
        roles.try_emplace(name, info.name);
  auto roleOf = [&](const std::string &axis) {
    return roleNamed(roles.contains(axis) ? roles[axis] : axis);
  };

  if (mesh.numAxes() == 2) {
    const std::string &first = mesh.names()[0], &last = mesh.names()[1];
    if (!roleOf(first) && (!roleOf(last) || roleOf(last)->splitsMatmuls))
      roles[first] = nameOf(AxisRole::Data);
    if (!roleOf(last) && roleOf(first) && roleOf(first)->splitsBatch)
      roles[last] = nameOf(AxisRole::Tensor);
  }
  for (const std::string &name : mesh.names())
    if (!roleOf(name))
      return needsRole(name);
  std::erase_if(roles, [](const auto &entry) { return entry.first == entry.second; });
  KERF_TRY(checkRoles(roles, mesh));
  return roles;
}

} // namespace kerf
