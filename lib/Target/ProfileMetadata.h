// Reads what a module's attributes say for profilers, statistics and the host. They may have been
// written by hand, so whatever is missing or of another type counts as empty.

#ifndef KERF_TARGET_PROFILEMETADATA_H
#define KERF_TARGET_PROFILEMETADATA_H

#include "kerf/Dialect/Exec.h"
#include "kerf/Formats/HuggingFace/Conventions.h"
#include "kerf/Runtime/ProfileMetadata.h"
#include "kerf/Support/Result.h"

namespace kerf {

class NoteReader {
public:
  explicit NoteReader(exec::ProgramOp program);

  /// Both are empty unless the program has been annotated.
  std::optional<rt::PlanMetadata> plan;
  std::optional<rt::InstructionMetadata> of(Operation *op) const;

private:
  DenseMap<Operation *, int64_t> numbers; ///< Of the buffers.
};

/// `buffer` is the output that holds the figures.
Status readStatistics(ModuleOp module, exec::BufferOp buffer, rt::Statistics &statistics);

std::optional<rt::Conventions> readConventions(ModuleOp module);

} // namespace kerf

#endif // KERF_TARGET_PROFILEMETADATA_H
