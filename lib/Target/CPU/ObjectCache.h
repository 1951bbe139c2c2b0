// Keeps the JIT's object code on disk. The cache only saves time, so nothing here is an error: an
// entry that is missing or damaged is compiled again, and one that cannot be written is not kept.

#ifndef KERF_LIB_TARGET_CPU_OBJECTCACHE_H
#define KERF_LIB_TARGET_CPU_OBJECTCACHE_H

#include "llvm/Support/MemoryBuffer.h"

namespace kerf::cpu {

/// Beyond either limit, the entries that were used longest ago go.
constexpr size_t mostCachedObjects = 512;
constexpr uint64_t mostCachedBytes = uint64_t{256} << 20;

/// `name` is a `contentName`. Null unless the entry is exactly what was kept under that name.
std::unique_ptr<llvm::MemoryBuffer> findObject(const std::string &name);

void keepObject(const std::string &name, llvm::StringRef object);

} // namespace kerf::cpu

#endif // KERF_LIB_TARGET_CPU_OBJECTCACHE_H
