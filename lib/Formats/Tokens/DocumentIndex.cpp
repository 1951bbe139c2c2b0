#include "kerf/Formats/Tokens/DocumentIndex.h"

#include "Megatron.h"
#include "kerf/Support/Formatting.h"

namespace kerf::rt {

static Error damaged(const TokenLayout &layout, const char *how) {
  return {"Megatron's index " + quote(layout.index) + " " + how,
          "write or fetch the file again, or name the documents' last token with --eos-token"};
}

Result<DocumentIndex> DocumentIndex::open(const TokenLayout &layout) {
  DocumentIndex index;
  KERF_LET(file, MappedFile::open(layout.index));
  const std::string_view bytes = file->bytes();
  const auto sequences = integerAt<uint64_t>(bytes, megatron::sequencesAt),
             documents = integerAt<uint64_t>(bytes, megatron::documentsAt);
  if (documents == 0)
    return damaged(layout, "lists no documents");
  if (sequences > bytes.size() || documents > bytes.size() ||
      megatron::firstSequencesAt(sequences) + 8 * documents > bytes.size())
    return damaged(layout, "is cut short in its list of documents");
  index.layout = layout;
  index.file = std::move(file);
  index.sequences = int64_t(sequences);
  index.documents = int64_t(documents);
  return index;
}

Result<int64_t> DocumentIndex::startOf(int64_t document) const {
  const std::string_view bytes = file->bytes();
  const auto sequence =
      integerAt<int64_t>(bytes, megatron::firstSequencesAt(sequences) + 8 * document);
  if (sequence < 0 || sequence > sequences)
    return damaged(layout, "has a document that begins at no sequence");
  // The list ends with an entry for the end of the file.
  if (sequence == sequences)
    return layout.count;
  return integerAt<int64_t>(bytes, megatron::offsetsAt(sequences) + 8 * sequence) /
         layout.type.width;
}

Result<std::vector<int64_t>> DocumentIndex::startsBetween(int64_t first, int64_t last) const {
  int64_t document = 0;
  for (int64_t end = documents; document < end;) {
    const int64_t middle = document + (end - document) / 2;
    KERF_LET(start, startOf(middle));
    if (start <= first)
      document = middle + 1;
    else
      end = middle;
  }
  std::vector<int64_t> starts;
  for (; document < documents; ++document) {
    KERF_LET(start, startOf(document));
    if (start > last)
      break;
    if (start <= first || (!starts.empty() && start < starts.back()))
      return damaged(layout, "has documents that are out of order");
    starts.push_back(start);
  }
  return starts;
}

} // namespace kerf::rt
