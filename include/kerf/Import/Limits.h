// The sizes past which a model is refused. Each is far above what Llama-405B needs.

#ifndef KERF_IMPORT_LIMITS_H
#define KERF_IMPORT_LIMITS_H

#include <cstdint>

namespace kerf::limits {

constexpr int64_t rank = 20;
/// Of one tensor. Its size in bytes, and the sum of a few of its dimensions, fit in an int64_t.
constexpr int64_t elements = int64_t{1} << 56;
/// The ops that building one model may create, including those that fold away.
constexpr int64_t ops = 2'000'000;
/// The nodes of a foreign graph, including its subgraphs.
constexpr int64_t nodes = 500'000;
/// Of a graph that is not JSON, which has limits of its own.
constexpr int64_t graphBytes = int64_t{256} << 20;
/// Of brackets in an .mlir file, and of calls in a symbolic size.
constexpr int64_t nesting = 128;
/// Of calls, loops and branches within each other.
constexpr int64_t callDepth = 512;
/// Of one loop, which is unrolled.
constexpr int64_t trips = 65'536;

} // namespace kerf::limits

#endif // KERF_IMPORT_LIMITS_H
