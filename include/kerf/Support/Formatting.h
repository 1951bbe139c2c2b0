// The phrases that messages and reports share.

#ifndef KERF_SUPPORT_FORMATTING_H
#define KERF_SUPPORT_FORMATTING_H

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace kerf {

/// 'name'
std::string quote(std::string_view name);

/// 'a', 'b' and 'c'. A long list ends in "and N more", unless it `isWhole`.
std::string quoteAll(std::span<const std::string> names, bool isWhole = false);

/// The candidate with the least edit distance from `name`, or "" if there are no candidates.
std::string nearestName(std::string_view name, std::span<const std::string> candidates);

/// "did you mean 'x'?" if a candidate is close to `name`; otherwise "the <plural> are 'a' and 'b'".
std::string suggestName(std::string_view name, std::span<const std::string> candidates,
                        std::string_view plural);

/// 8x16, or "scalar".
std::string formatShape(std::span<const int64_t> shape);

/// 512 B, 1.5 KiB, 3.2 GiB.
std::string formatBytes(double bytes);

} // namespace kerf

#endif // KERF_SUPPORT_FORMATTING_H
