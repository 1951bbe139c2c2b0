// Where documents begin in a file of tokens, as Megatron's .idx has it.

#ifndef KERF_FORMATS_TOKENS_DOCUMENTINDEX_H
#define KERF_FORMATS_TOKENS_DOCUMENTINDEX_H

#include "kerf/Formats/Tokens/TokenFormats.h"
#include "kerf/Support/File.h"

#include <vector>

namespace kerf::rt {

class DocumentIndex {
public:
  /// `layout` has an index. It is mapped, and only the entries that are asked for are read.
  static Result<DocumentIndex> open(const TokenLayout &layout);

  /// The tokens after `first`, up to and including `last`, that begin a document.
  Result<std::vector<int64_t>> startsBetween(int64_t first, int64_t last) const;

private:
  Result<int64_t> startOf(int64_t document) const;

  TokenLayout layout;
  std::shared_ptr<MappedFile> file;
  int64_t sequences = 0, documents = 0;
};

} // namespace kerf::rt

#endif // KERF_FORMATS_TOKENS_DOCUMENTINDEX_H
