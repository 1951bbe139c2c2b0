// Fits labelled tensors to attention's letters, of which s, t, d and e each name one dimension.
//
// A model's keys may be [rows, columns] of an image, and a single query has no dimension at all.
// Such a group of any number of letters is reshaped to one dimension, and back afterwards.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_RAISING_ATTENTIONFRAME_H
#define KERF_PASSES_PREPARE_SIMPLIFY_RAISING_ATTENTIONFRAME_H

#include "WrittenAttention.h"

namespace kerf {

class AttentionFrame {
public:
  AttentionFrame(const WrittenAttention &attention, StringRef queryLetters);

  int64_t sizeOf(StringRef letters) const;
  /// The scores' letters that count neither queries nor keys.
  const std::string &batch() const { return batchLetters; }
  /// The letters of `role`, which is one of "stde".
  const std::string &group(char role) const { return groups[StringRef("stde").find(role)]; }

  /// `x` with attention's letters. It has the `roles`, and with `wholeBatch` every batch letter.
  /// Its dimensions stay in their order if they can, unless it must be `ordered` as these are.
  Labelled pack(TensorBuilder &b, const Labelled &x, StringRef roles, bool wholeBatch,
                bool ordered = false) const;
  /// The reverse, for a tensor with attention's letters.
  Labelled unpack(TensorBuilder &b, const Labelled &x) const;

  /// Attention's letters and the shape for its result, which is laid out as `like` if it can be.
  std::pair<std::string, SmallVector<int64_t>> resultLike(const Labelled &like) const;

private:
  bool isPlain(StringRef roles) const;
  std::string rename(std::string letters) const;
  /// The model's letters for one of attention's.
  std::string lettersOf(char name) const;

  std::array<std::string, 4> groups;
  std::string batchLetters, batchNames;
  SmallVector<Labelled, 3> sized; ///< Between them, they have every letter.
};

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_RAISING_ATTENTIONFRAME_H
