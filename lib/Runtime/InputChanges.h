// The two halves of `adaptInputs`, for data that is judged once and then read batch by batch.

#ifndef KERF_RUNTIME_INPUTCHANGES_H
#define KERF_RUNTIME_INPUTCHANGES_H

#include "kerf/Formats/TensorFile.h"
#include "kerf/Runtime/Program.h"

namespace kerf::rt {

/// Refuses inputs that the program would misread. Returns whether the labels need a shift.
Result<bool> judgeInputs(const TensorFile &inputs, const Program &program, bool allowCopiedLabels);

/// Gives the mask and the labels the form that the program takes, if nothing is lost by it.
Status changeInputs(TensorFile &inputs, const Program &program, bool shiftsLabels);

} // namespace kerf::rt

#endif // KERF_RUNTIME_INPUTCHANGES_H
