// The modules that --stats-modules selects.

#ifndef KERF_PASSES_SUPPORT_MODULEPATTERN_H
#define KERF_PASSES_SUPPORT_MODULEPATTERN_H

#include "kerf/Support/MLIR.h"

#include "llvm/ADT/StringMap.h"

#include <re2/re2.h>

namespace kerf {

class ModulePattern {
public:
  explicit ModulePattern(const std::string &pattern) : compiled(pattern, RE2::Quiet) {}

  /// Of "a", "a.b" and "a.b.c" for the last, those that match whole.
  SmallVector<StringRef> around(StringRef path) {
    SmallVector<StringRef> modules;
    for (StringRef name : llvm::split(path, '.')) {
      if (name.empty())
        continue;
      StringRef module = path.take_front(name.end() - path.begin());
      auto [entry, isNew] = seen.try_emplace(module);
      if (isNew)
        entry->second = RE2::FullMatch(module.str(), compiled);
      if (entry->second)
        modules.push_back(module);
    }
    return modules;
  }

  const RE2 compiled;
  llvm::StringMap<bool> seen; ///< Every module that was tried, and whether it matches.
};

} // namespace kerf

#endif // KERF_PASSES_SUPPORT_MODULEPATTERN_H
