// What a matmul does besides multiplying.

#ifndef KERF_PASSES_LOWER_TOEXEC_EPILOGUES_H
#define KERF_PASSES_LOWER_TOEXEC_EPILOGUES_H

#include "kerf/Dialect/Model.h"

namespace kerf {

/// Gives each legal matmul the bias, the stored addend or the sum over microbatches that follows
/// it, where no kernel could take that over for free. A 16-bit matmul always gets its bias.
void addEpilogues(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_LOWER_TOEXEC_EPILOGUES_H
