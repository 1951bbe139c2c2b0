// The files beside a Hugging Face model's config and weights that `from_pretrained` reads: the
// generation config, and those of the tokenizer or the processor.

#ifndef KERF_FORMATS_CHECKPOINT_COMPANIONS_H
#define KERF_FORMATS_CHECKPOINT_COMPANIONS_H

#include "kerf/Support/Result.h"

#include <map>

namespace kerf::rt {

/// The contents of each, by its path inside the folder.
using Companions = std::map<std::string, std::string>;

/// No such name leads out of a folder.
bool isCompanion(const std::string &name);

/// `path` is a model's folder, or the config.json in one. Any other path has none.
Result<Companions> readCompanions(const std::string &path);

/// Takes the generation config of `more` if `companions` has none, and likewise its tokenizer. Two
/// tokenizers' files are never mixed.
void addMissing(Companions &companions, const Companions &more);

} // namespace kerf::rt

#endif // KERF_FORMATS_CHECKPOINT_COMPANIONS_H
