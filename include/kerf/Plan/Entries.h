// Several entry points over one set of weights and state.
//
// An entry is an exec module of its own, nested in the program's under its name:
//
//   module { exec.program { ... }   module @evaluate { exec.program { ... } } }
//
// Its parameters and its state are the program's buffers. All its other buffers lie where the
// program keeps nothing between steps, so an entry costs no memory unless it needs more of that.

#ifndef KERF_PLAN_ENTRIES_H
#define KERF_PLAN_ENTRIES_H

#include "kerf/Backend/Compile.h"
#include "kerf/Plan/Report.h"

namespace kerf {

/// Adds to the exec module `program`, whose plan is `report`, the entries of its `options`: the
/// prefill of one that decodes, or the evaluation of one that trains. `model` is as it was before
/// the program was compiled. With `doWithout`, an evaluation that cannot be compiled is left out,
/// and that hears why.
Status addUsualEntries(ModuleOp program, Report &report, ModuleOp model, CompileOptions options,
                       const Compiler::WarningHandler &doWithout = {});

} // namespace kerf

#endif // KERF_PLAN_ENTRIES_H
