// Packed documents, as a model spells them out: tokens see each other if as many documents have
// begun up to the one as up to the other.
//
//   number = cumsum(starts);   keeps = number[query] == number[key]
//
// The numbers never fall, so each query sees one range of keys.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_RAISING_DOCUMENTS_H
#define KERF_PASSES_PREPARE_SIMPLIFY_RAISING_DOCUMENTS_H

#include "ScoreMask.h"

namespace kerf {

/// If `keeps` has that form, the number of each query's document. Otherwise null.
Labelled matchDocuments(const Labelled &keeps, const Positions &positions);

/// For each token, where its document begins, or with `isEnd` where the next one does, as i32.
/// The tokens lie along `dim`.
Value findDocumentBound(TensorBuilder &b, Value numbers, int64_t dim, bool isEnd);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_RAISING_DOCUMENTS_H
