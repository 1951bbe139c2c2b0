#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>
#include <vector>

namespace kerf {
namespace {

constexpr size_t maxListedNames = 8;

/// Names come from files, and the cost of a comparison is quadratic in their length.
constexpr size_t maxComparedLength = 200;

std::string_view comparedPart(std::string_view name) {
  return name.substr(name.size() - std::min(name.size(), maxComparedLength));
}

/// Counts insertions, deletions, replacements and swaps of neighbours.
size_t editDistance(std::string_view a, std::string_view b) {
  a = comparedPart(a);
  b = comparedPart(b);
  std::vector<size_t> beforeLast(b.size() + 1), last(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    beforeLast.swap(last);
    last.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], beforeLast[j - 2] + 1);
    }
  }
  return row.back();
}

bool isClose(std::string_view name, std::string_view candidate) {
  // A forgotten prefix is as likely as a slip: 'ids' for 'input_ids'.
  if (std::min(name.size(), candidate.size()) >= 3 &&
      (name.ends_with(candidate) || candidate.ends_with(name)))
    return true;
  size_t distance = editDistance(name, candidate);
  size_t length = comparedPart(name).size();
  return distance < length && distance <= std::max<size_t>(1, length / 3);
}

} // namespace

std::string quote(std::string_view name) {
  std::string text = "'";
  text.append(name).push_back('\'');
  return text;
}

std::string quoteAll(std::span<const std::string> names, bool isWhole) {
  size_t listed = isWhole || names.size() <= maxListedNames + 1 ? names.size() : maxListedNames;
  std::string text;
  for (size_t i = 0; i < listed; ++i) {
    if (i > 0)
      text += i + 1 == names.size() ? " and " : ", ";
    text += quote(names[i]);
  }
  if (listed < names.size())
    text += " and " + std::to_string(names.size() - listed) + " more";
  return text;
}

std::string nearestName(std::string_view name, std::span<const std::string> candidates) {
  std::string_view nearest;
  size_t least = SIZE_MAX;
  for (const std::string &candidate : candidates) {
    if (size_t distance = editDistance(name, candidate); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return std::string(nearest);
}

std::string suggestName(std::string_view name, std::span<const std::string> candidates,
                        std::string_view plural) {
  if (candidates.empty())
    return "there are no " + std::string(plural);
  if (std::string nearest = nearestName(name, candidates); isClose(name, nearest))
    return "did you mean " + quote(nearest) + "?";
  return "the " + std::string(plural) + " are " + quoteAll(candidates);
}

std::string formatShape(std::span<const int64_t> shape) {
  if (shape.empty())
    return "scalar";
  std::string text = std::to_string(shape.front());
  for (int64_t size : shape.subspan(1))
    text.append("x").append(std::to_string(size));
  return text;
}

std::string formatBytes(double bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  // The threshold is where the figure would round up to 1024.
  for (; bytes >= (unit == 0 ? 1023.5 : 1023.95) && unit + 1 < units.size(); ++unit)
    bytes /= 1024;
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%.*f %s", unit == 0 ? 0 : 1, bytes, units[unit]);
  return text.data();
}

} // namespace kerf
