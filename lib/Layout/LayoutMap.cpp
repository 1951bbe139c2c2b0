#include "kerf/Layout/LayoutMap.h"

#include "kerf/Support/File.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"

#include <re2/re2.h>

using llvm::ArrayRef;

namespace kerf {

static const char *const layoutExample =
    R"(give each dimension null, an axis or a list of axes, as in ["tp", null])";

/// Reads "tp", or "tp(2 by 4)" as plans print a part of it.
static Result<Axis> parseAxis(const std::string &key, const std::string &text, const Mesh &mesh) {
  static const RE2 part(R"((\w+)\((\d{1,7}) by (\d{1,7})\))");
  std::string name = text;
  int64_t size = 0, stride = 0;
  bool isPart = RE2::FullMatch(text, part, &name, &size, &stride);
  std::optional<Axis> axis = mesh.find(name);
  if (!axis)
    return Error{
        "the layout of " + quote(key) + " uses axis " + quote(name) + ", which the mesh lacks",
        mesh.numAxes()
            ? "the mesh's axes are " + quoteAll(mesh.names()) +
                  (mesh.numAxes() > 1 ? "; the nearest is " + quote(nearestName(name, mesh.names()))
                                      : "")
            : "give a mesh, such as --mesh " + name + "=2"};
  if (!isPart)
    return *axis;
  if (size * stride == 0 || axis->size % (size * stride) != 0)
    return Error{"the layout of " + quote(key) + " uses " + quote(text) +
                     ", which is no part of an axis of size " + std::to_string(axis->size),
                 "the product of the two numbers must divide the axis's size"};
  return Axis{axis->index, size, stride};
}

static Result<Layout> parseLayout(const std::string &key, const OrderedJson &dims, const Mesh &mesh,
                                  uint32_t &mentioned) {
  Error malformed{"the layout of " + quote(key) + " is not a list of dimensions", layoutExample};
  if (!dims.is_array())
    return malformed;
  Layout layout;
  Axes seen;
  for (const OrderedJson &dim : dims) {
    Axes &axes = layout.dims.emplace_back();
    if (dim.is_object())
      return malformed;
    // A string iterates as itself, and null as nothing.
    for (const OrderedJson &item : dim) {
      if (!item.is_string())
        return Error{"the layout of " + quote(key) + " has " + item.dump(-1, ' ', true) +
                         " in the place of an axis's name",
                     layoutExample};
      const auto &name = item.get_ref<const std::string &>();
      KERF_LET(axis, parseAxis(key, name, mesh));
      if (overlaps(seen, axis) || llvm::is_contained(seen, axis))
        return Error{"the layout of " + quote(key) + " uses axis " + quote(name) + " twice",
                     "an axis splits one dimension of a tensor"};
      seen.push_back(axis);
      mentioned |= 1U << axis.index;
      if (axis.size > 1)
        axes.push_back(axis);
    }
  }
  return layout;
}

static Result<AxisRoles> parseRoles(const OrderedJson &object, const std::string &origin,
                                    const Mesh &mesh) {
  const std::string subject = "'$roles' in " + quote(origin);
  if (!object.is_object() ||
      !llvm::all_of(object, [](const OrderedJson &role) { return role.is_string(); }))
    return Error{subject + " is not an object from axes to roles",
                 R"(write it as {"batch": "dp", "model": "tp"})"};
  AxisRoles roles;
  for (const auto &item : object.items())
    roles[item.key()] = item.value().get<std::string>();
  if (Status status = checkRoles(roles, mesh); !status.ok())
    return Error{subject + ": " + status.error().message, status.error().remedy};
  return roles;
}

Result<LayoutMap> LayoutMap::parse(std::string_view json, const std::string &origin,
                                   const Mesh &mesh) {
  KERF_LET(document, parseOrderedJson(json, origin));
  if (!document.is_object())
    return Error{
        quote(origin) + " is not a layout map",
        R"(write an object from names or patterns to layouts: {".*fc1.weight": ["tp", null]})"};
  // No name can match this key as a pattern, since text follows the `$`.
  if (auto own = document.find("$version"); own != document.end()) {
    if (*own == plainVersion && document.contains("$activations"))
      return Error{quote(origin) + " has '$activations', which a layout map of version 1 cannot",
                   "set '$version' to 2"};
    if (*own != plainVersion && *own != version)
      return Error{quote(origin) + " is a layout map of version " + own->dump(-1, ' ', true) +
                       ", but this kerf reads versions 1 to " + std::to_string(version),
                   "use a newer kerf, or correct '$version'"};
    document.erase(own);
  }
  LayoutMap map;
  map.mesh = mesh;
  if (auto object = document.find("$roles"); object != document.end()) {
    KERF_LET(roles, parseRoles(*object, origin, mesh));
    map.axisRoles = std::move(roles);
    document.erase(object);
  }
  auto parseEntries = [&](const OrderedJson &object, std::vector<Entry> &entries) -> Status {
    for (const auto &item : object.items()) {
      Entry entry{item.key(), std::make_shared<RE2>(item.key(), RE2::Quiet)};
      if (!item.value().is_null() && item.value() != OrderedJson::array()) {
        KERF_LET(layout, parseLayout(item.key(), item.value(), mesh, map.mentioned));
        entry.layout = layout;
      }
      entries.push_back(std::move(entry));
    }
    return {};
  };
  if (auto object = document.find("$activations"); object != document.end()) {
    if (!object->is_object())
      return Error{"'$activations' in " + quote(origin) +
                       " is not an object from modules to layouts",
                   R"(write it as {"layers.0.mlp": ["dp", null, null]})"};
    KERF_TRY(parseEntries(*object, map.activationEntries));
    document.erase(object);
  }
  KERF_TRY(parseEntries(document, map.entries));
  return map;
}

LayoutMap LayoutMap::activations() const {
  LayoutMap map;
  map.mesh = mesh;
  map.entries = activationEntries;
  map.namesModules = true;
  return map;
}

Result<LayoutMap> LayoutMap::read(const std::string &path, const Mesh &mesh) {
  KERF_LET(file, MappedFile::open(path));
  return parse(file->bytes(), path, mesh);
}

Result<LayoutMap::Match> LayoutMap::apply(const Entry &entry, const std::string &name,
                                          ArrayRef<int64_t> shape) const {
  Layout layout = entry.layout.value_or(Layout::replicated(shape.size()));
  if (layout.dims.size() == shape.size())
    return Match{layout, entry.key};
  std::string remedy = "give one entry for each dimension";
  if (!namesModules && llvm::StringRef(entry.key).ends_with(".*") &&
      layout.dims.size() > shape.size())
    remedy = "to match only the matrix, write " + quote(entry.key + "weight");
  else if (entry.key != name)
    remedy += ", or narrow the pattern";
  return Error{"pattern " + quote(entry.key) + " gives " + std::to_string(layout.dims.size()) +
                   (layout.dims.size() == 1 ? " dimension, but " : " dimensions, but ") +
                   quote(name) + " has " + std::to_string(shape.size()) + " (shape " +
                   formatShape({shape.data(), shape.size()}) + ")",
               remedy};
}

Result<std::optional<LayoutMap::Match>> LayoutMap::findOne(const std::string &name,
                                                           ArrayRef<int64_t> shape) {
  seenNames.push_back(name);
  bool hasExact = llvm::any_of(entries, [&](const Entry &entry) { return entry.key == name; });
  std::optional<Match> found;
  for (Entry &entry : entries) {
    bool isExact = entry.key == name;
    if (!isExact && !(entry.pattern->ok() && RE2::FullMatch(name, *entry.pattern)))
      continue;
    entry.used = true;
    if (hasExact && !isExact)
      continue;
    KERF_LET(match, apply(entry, name, shape));
    if (found && found->layout != match.layout)
      return Error{"patterns " + quote(found->key) + " and " + quote(match.key) + " disagree on " +
                       quote(name) + ": " + found->layout.str(mesh) + " and " +
                       match.layout.str(mesh),
                   "narrow one of them, or add an entry with the exact name, which wins"};
    found = found.value_or(match);
  }
  return found;
}

Result<std::optional<LayoutMap::Match>> LayoutMap::find(ArrayRef<std::string> names,
                                                        ArrayRef<int64_t> shape) {
  std::optional<Match> found;
  std::string foundFor;
  for (const std::string &name : names) {
    KERF_LET(match, findOne(name, shape));
    if (match && found && match->layout != found->layout)
      return Error{quote(foundFor) + " and " + quote(name) + " are tied, but " + quote(found->key) +
                       " gives " + found->layout.str(mesh) + " and " + quote(match->key) +
                       " gives " + match->layout.str(mesh),
                   "they are one tensor: give both one layout, or name only one of them"};
    if (match && !found) {
      found = match;
      foundFor = name;
    }
  }
  return found;
}

/// The name that is nearest to the literal text of `pattern`, comparing like lengths.
static std::string nearestTo(const std::string &pattern, ArrayRef<std::string> names) {
  llvm::StringRef text = pattern;
  bool isSuffix = text.consume_front(".*");
  std::string literal = text.str();
  llvm::erase(literal, '\\');
  std::vector<std::string> parts;
  for (const std::string &name : names)
    parts.push_back(isSuffix ? llvm::StringRef(name).take_back(literal.size()).str() : name);
  return names[llvm::find(parts, nearestName(literal, parts)) - parts.begin()];
}

std::string suggestPattern(const std::string &pattern, ArrayRef<std::string> names) {
  if (names.empty())
    return "";
  std::string rule = "a pattern must match a whole name; ";
  for (const char *rest : {"", ".*"}) {
    RE2 wider(".*(?:" + pattern + ")" + rest, RE2::Quiet);
    if (wider.ok() &&
        llvm::any_of(names, [&](const std::string &name) { return RE2::FullMatch(name, wider); }))
      return rule + "did you mean " + quote(".*" + pattern + rest) + "?";
  }
  return rule + "the nearest is " + quote(nearestTo(pattern, names));
}

Result<std::vector<Error>>
LayoutMap::unusedKeys(llvm::function_ref<std::vector<std::string>()> modules) const {
  std::vector<Error> warnings;
  for (const Entry &entry : entries) {
    if (entry.used)
      continue;
    if (!entry.pattern->ok())
      return Error{quote(entry.key) + " is not a valid pattern: " + entry.pattern->error(),
                   "patterns are regular expressions in RE2's syntax, so any text is '.*'"};
    warnings.push_back({"pattern " + quote(entry.key) + " matches no " +
                            (namesModules ? "module" : "parameter, input or output"),
                        suggestPattern(entry.key, seenNames)});
    if (modules && llvm::any_of(modules(), [&](const std::string &path) {
          return RE2::FullMatch(path, *entry.pattern);
        }))
      warnings.back().remedy += " (to pin a module's output, put the entry under '$activations')";
  }
  return warnings;
}

} // namespace kerf
