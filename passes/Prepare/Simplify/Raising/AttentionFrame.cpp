#include "AttentionFrame.h"

#include "kerf/Dialect/Subscripts.h"

namespace kerf {

AttentionFrame::AttentionFrame(const WrittenAttention &attention, StringRef queryLetters)
    : groups{queryLetters.str(), attention.keyLetters, attention.headLetters,
             lettersExcept(attention.value.letters, attention.softmax.letters)},
      batchLetters(lettersExcept(attention.softmax.letters, groups[0] + groups[1])),
      sized{attention.softmax, attention.query, attention.value} {
  while (batchNames.size() < batchLetters.size())
    batchNames.insert(0, 1, Subscripts{{batchNames + "stde"}}.unusedLetter().value_or('?'));
}

int64_t AttentionFrame::sizeOf(StringRef letters) const {
  int64_t size = 1;
  for (char letter : letters)
    size *= llvm::find_if(sized, [&](const Labelled &x) { return x.has(letter); })->sizeOf(letter);
  return size;
}

bool AttentionFrame::isPlain(StringRef roles) const {
  return llvm::all_of(roles, [&](char role) { return group(role).size() == 1; });
}

std::string AttentionFrame::rename(std::string letters) const {
  for (char &letter : letters) {
    const auto *own = llvm::find(groups, std::string(1, letter));
    letter =
        own == groups.end() ? batchNames[batchLetters.find(letter)] : "stde"[own - groups.begin()];
  }
  return letters;
}

std::string AttentionFrame::lettersOf(char name) const {
  const size_t at = batchNames.find(name);
  return at == std::string::npos ? group(name) : batchLetters.substr(at, 1);
}

Labelled AttentionFrame::pack(TensorBuilder &b, const Labelled &x, StringRef roles, bool wholeBatch,
                              bool ordered) const {
  const std::string names =
      rename(wholeBatch ? batchLetters : lettersAmong(batchLetters, x.letters)) + roles.str();
  std::string letters;
  SmallVector<int64_t> shape, merged;
  for (char name : names) {
    letters += lettersOf(name);
    merged.push_back(sizeOf(lettersOf(name)));
  }
  if (!ordered && isPlain(roles) && x.hasAll(letters))
    return {x.value, rename(x.letters)};
  for (const char &letter : letters)
    shape.push_back(sizeOf(StringRef(&letter, 1)));
  return {b.reshape(b.rearrange(x.value, x.letters, letters, shape), merged), names};
}

Labelled AttentionFrame::unpack(TensorBuilder &b, const Labelled &x) const {
  std::string letters;
  for (char name : x.letters)
    letters += lettersOf(name);
  SmallVector<int64_t> shape;
  for (const char &letter : letters)
    shape.push_back(sizeOf(StringRef(&letter, 1)));
  return {b.reshape(x.value, shape), letters};
}

std::pair<std::string, SmallVector<int64_t>>
AttentionFrame::resultLike(const Labelled &like) const {
  const std::string names = like && isPlain("se") ? rename(like.letters) : batchNames + "se";
  return {names, llvm::map_to_vector(names, [&](char name) { return sizeOf(lettersOf(name)); })};
}

} // namespace kerf
