// A user's layouts for named tensors.
//
//   {".*fc1.weight": ["model", null], "input_ids": [["a", "b"], null]}
//
// An exact name wins. Otherwise a pattern (RE2) must match the whole name. The key
// "$roles" gives roles to axes: {"$roles": {"model": "tp"}}. Under "$activations", the names are
// modules' paths, and the layouts are those of their outputs.

#ifndef KERF_LAYOUT_LAYOUTMAP_H
#define KERF_LAYOUT_LAYOUTMAP_H

#include "kerf/Layout/AxisRoles.h"
#include "kerf/Layout/Layout.h"

#include <memory>

namespace re2 {
class RE2;
} // namespace re2

namespace kerf {

class LayoutMap {
public:
  static constexpr int version = 2;
  /// The version of a map with no "$activations".
  static constexpr int plainVersion = 1;

  struct Match {
    Layout layout;
    std::string key; ///< The name or pattern that gave it.
  };

  /// `origin` names the text in errors.
  static Result<LayoutMap> parse(std::string_view json, const std::string &origin,
                                 const Mesh &mesh);
  static Result<LayoutMap> read(const std::string &path, const Mesh &mesh);

  /// The layout of the tensor that has these names (several, if it is tied), if the map gives one.
  Result<std::optional<Match>> find(llvm::ArrayRef<std::string> names,
                                    llvm::ArrayRef<int64_t> shape);

  /// After `find` has seen every tensor: an error for a key that is neither a name nor a valid
  /// pattern, or else a warning for each key that matched nothing. `modules` gives the model's
  /// module paths, which such a key may have been meant for.
  Result<std::vector<Error>>
  unusedKeys(llvm::function_ref<std::vector<std::string>()> modules = nullptr) const;

  /// The entries under "$activations", as a map of their own.
  LayoutMap activations() const;
  bool empty() const { return entries.empty(); }

  /// Whether some entry names this mesh axis.
  bool mentions(unsigned axis) const { return mentioned >> axis & 1; }
  const AxisRoles &roles() const { return axisRoles; }

private:
  struct Entry {
    std::string key;
    std::shared_ptr<re2::RE2> pattern;
    std::optional<Layout> layout; ///< None for `null`: replicated, whatever the rank.
    bool used = false;
  };

  Result<std::optional<Match>> findOne(const std::string &name, llvm::ArrayRef<int64_t> shape);
  Result<Match> apply(const Entry &entry, const std::string &name,
                      llvm::ArrayRef<int64_t> shape) const;

  Mesh mesh;
  AxisRoles axisRoles;
  std::vector<Entry> entries, activationEntries;
  bool namesModules = false;
  std::vector<std::string> seenNames;
  uint32_t mentioned = 0;
};

/// The remedy for a pattern that matches none of `names`.
std::string suggestPattern(const std::string &pattern, llvm::ArrayRef<std::string> names);

} // namespace kerf

#endif // KERF_LAYOUT_LAYOUTMAP_H
