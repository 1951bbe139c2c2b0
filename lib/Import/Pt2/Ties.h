// An archive without data does not record which tensors are one. Its graph shows most of them: it
// reads a tied group under one name only, also inside the modules that own the other names.

#ifndef KERF_LIB_IMPORT_PT2_TIES_H
#define KERF_LIB_IMPORT_PT2_TIES_H

#include "JsonFields.h"
#include "kerf/Formats/Pt2/Pt2Archive.h"

#include "llvm/ADT/StringMap.h"

namespace kerf::pt2 {

/// For each tensor without data that is tied, the name under which the graph reads its group.
llvm::StringMap<std::string> findTies(const Json &graph, ArrayRef<Json> inputSpecs,
                                      const llvm::StringMap<const rt::Pt2Tensor *> &stored);

} // namespace kerf::pt2

#endif // KERF_LIB_IMPORT_PT2_TIES_H
