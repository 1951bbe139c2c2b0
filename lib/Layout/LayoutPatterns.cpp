#include "kerf/Layout/LayoutPatterns.h"

#include "kerf/Layout/LayoutMap.h"
#include "kerf/Support/Json.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <re2/re2.h>
#include <set>

using llvm::ArrayRef;
using llvm::StringRef;

namespace kerf {
namespace {

/// "h.10.fc1" has the texts "h.", ".fc" and "", and between them the numbers "10" and "1".
struct Name {
  std::vector<StringRef> texts, numbers;
  std::string layout; ///< As JSON, or empty.
  size_t place;
};
using Names = std::vector<const Name *>;

struct Entry {
  std::vector<std::string> words; ///< Patterns for what is between the dots.
  std::string layout;
  size_t place, count; ///< Of its first name, and of all.
};

} // namespace

static std::string asJson(const std::string &text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

static std::string asJson(const Layout &layout, const Mesh &mesh) {
  auto list = [](auto &&items) { return "[" + llvm::join(items, ", ") + "]"; };
  auto axis = [&](Axis own) { return asJson(mesh.str(own)); };
  auto dim = [&](const Axes &axes) {
    return axes.empty()       ? "null"
           : axes.size() == 1 ? axis(axes[0])
                              : list(llvm::map_to_vector(axes, axis));
  };
  return layout.isSplit() ? list(llvm::map_to_vector(layout.dims, dim)) : "null";
}

static Name cutAtNumbers(StringRef text) {
  Name name;
  while (true) {
    name.texts.push_back(text.take_until(llvm::isDigit));
    text = text.drop_until(llvm::isDigit);
    if (text.empty())
      return name;
    name.numbers.push_back(text.take_while(llvm::isDigit));
    text = text.drop_while(llvm::isDigit);
  }
}

static std::string anyOf(ArrayRef<std::string> choices) {
  return choices.size() == 1 ? choices[0] : "(" + llvm::join(choices, "|") + ")";
}

/// 1 to 12 are "([1-9]|1[0-2])".
static std::string patternFor(const std::set<StringRef> &numbers) {
  std::map<std::pair<size_t, StringRef>, std::string> lastDigits;
  for (StringRef number : numbers)
    lastDigits[{number.size(), number.drop_back()}] += number.back();
  std::vector<std::string> choices;
  for (auto &[tens, digits] : lastDigits) {
    if (digits.size() > 2 && digits.back() - digits.front() + 1 == std::ssize(digits))
      digits = {digits.front(), '-', digits.back()};
    choices.push_back(tens.second.str() + (digits.size() == 1 ? digits : "[" + digits + "]"));
  }
  return anyOf(choices);
}

/// Adds entries that match `own`, and no other of `kin`, the names that differ only in numbers.
static void foldNumbers(const Names &own, const Names &kin, std::vector<Entry> &entries) {
  const Name &first = *own.front();
  std::vector<std::set<StringRef>> values(first.numbers.size());
  for (const Name *name : own)
    for (auto [seen, number] : llvm::zip_equal(values, name->numbers))
      seen.insert(number);
  std::vector<bool> isOpen(values.size());
  auto matchesOnlyOwn = [&] {
    return std::ssize(own) == llvm::count_if(kin, [&](const Name *name) {
             return llvm::all_of(llvm::seq(values.size()), [&](size_t at) {
               return isOpen[at] || values[at].contains(name->numbers[at]);
             });
           });
  };
  if (!matchesOnlyOwn()) {
    const size_t at =
        llvm::find_if(values, [](auto &seen) { return seen.size() > 1; }) - values.begin();
    // Names that are all the same belong to tensors of different kinds, and cannot be told apart.
    if (at == values.size())
      return;
    for (StringRef value : values[at]) {
      Names some = own;
      std::erase_if(some, [&](const Name *name) { return name->numbers[at] != value; });
      foldNumbers(some, kin, entries);
    }
    return;
  }

  Entry entry{{""}, first.layout, first.place, own.size()};
  for (auto [at, text] : llvm::enumerate(first.texts)) {
    for (char letter : text)
      if (letter == '.')
        entry.words.emplace_back();
      else
        entry.words.back() +=
            (StringRef(R"(\^$|?*+()[]{})").contains(letter) ? "\\" : "") + std::string{letter};
    if (at == values.size())
      break;
    isOpen[at] = values[at].size() > 1;
    isOpen[at] = isOpen[at] && matchesOnlyOwn();
    entry.words.back() += isOpen[at] ? "[0-9]+" : patternFor(values[at]);
  }
  entries.push_back(std::move(entry));
}

/// Joins the entries of one layout that differ only in the word `fromEnd` places before the last.
static std::vector<Entry> foldWords(ArrayRef<Entry> entries, size_t fromEnd) {
  constexpr size_t maxChoices = 6;
  std::vector<Entry> folded;
  std::vector<std::vector<std::string>> choices;
  std::map<std::pair<std::vector<std::string>, std::string>, size_t> open;
  for (const Entry &entry : entries) {
    size_t at = folded.size();
    std::string word;
    if (entry.words.size() > fromEnd) {
      std::vector<std::string> others = entry.words;
      word = std::exchange(others.rbegin()[fromEnd], "");
      size_t &known = open.try_emplace({others, entry.layout}, at).first->second;
      at = known = known < at && choices[known].size() < maxChoices ? known : at;
    }
    if (at == folded.size()) {
      folded.push_back(entry);
      choices.push_back({word});
      continue;
    }
    choices[at].push_back(word);
    folded[at].count += entry.count;
    folded[at].words.rbegin()[fromEnd] = anyOf(choices[at]);
  }
  return folded;
}

/// A bare dot reads better than an escaped one, and will do unless it lets another name in.
static std::string keyOf(const Entry &entry, ArrayRef<NameAndLayout> tensors) {
  const std::string loose = llvm::join(entry.words, ".");
  const RE2 pattern(loose, RE2::Quiet);
  const size_t matches = llvm::count_if(
      tensors, [&](const NameAndLayout &tensor) { return RE2::FullMatch(tensor.name, pattern); });
  return matches == entry.count ? loose : llvm::join(entry.words, "\\.");
}

std::string formatLayoutMap(ArrayRef<NameAndLayout> tensors, const Mesh &mesh,
                            const AxisRoles &roles) {
  std::vector<Name> names;
  for (auto [place, tensor] : llvm::enumerate(tensors)) {
    Name &name = names.emplace_back(cutAtNumbers(tensor.name));
    name.layout = tensor.layout ? asJson(*tensor.layout, mesh) : "";
    name.place = place;
  }
  std::map<std::vector<StringRef>, Names> families;
  for (const Name &name : names)
    families[name.texts].push_back(&name);

  std::vector<Entry> entries;
  for (const auto &[texts, kin] : families) {
    std::map<StringRef, Names> byLayout;
    for (const Name *name : kin)
      if (!name->layout.empty())
        byLayout[name->layout].push_back(name);
    for (const auto &[layout, own] : byLayout)
      foldNumbers(own, kin, entries);
  }
  std::ranges::sort(entries, {}, &Entry::place);
  // Names that differ further up are of different kinds of layer, and are edited apart.
  for (size_t fromEnd : {0, 1})
    entries = foldWords(entries, fromEnd);

  std::vector<std::string> lines{R"("$version": )" + std::to_string(LayoutMap::plainVersion)},
      pairs;
  for (const std::string &axis : mesh.names())
    if (auto role = roles.find(axis); role != roles.end())
      pairs.push_back(asJson(axis) + ": " + asJson(role->second));
  if (!pairs.empty())
    lines.push_back(R"("$roles": {)" + llvm::join(pairs, ", ") + "}");
  for (const Entry &entry : entries)
    lines.push_back(asJson(keyOf(entry, tensors)) + ": " + entry.layout);
  return "{\n  " + llvm::join(lines, ",\n  ") + "\n}\n";
}

} // namespace kerf
