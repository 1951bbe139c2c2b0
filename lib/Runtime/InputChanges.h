// The parts of `adaptInputs`, for prompts and for data that is judged once and read by batches.

#ifndef KERF_RUNTIME_INPUTCHANGES_H
#define KERF_RUNTIME_INPUTCHANGES_H

#include "kerf/Formats/Shard.h"
#include "kerf/Formats/TensorFile.h"
#include "kerf/Runtime/Program.h"

namespace kerf::rt {

/// In row-major order.
template <typename Number>
Result<std::vector<Number>> readAll(const StoredTensor &tensor, DType dtype) {
  std::vector<Number> values(*denseBytes(DType::U8, tensor.shape));
  if (!values.empty())
    KERF_TRY(readShard(wholeOutput("", dtype, tensor.shape), 0, tensor,
                       reinterpret_cast<char *>(values.data())));
  return values;
}

/// transformers takes a mask of any type, and asks only whether an element is zero.
Status makeMaskIntegers(TensorFile &inputs);

/// Refuses inputs that the program would misread. Returns whether the labels need a shift.
Result<bool> judgeInputs(const TensorFile &inputs, const Program &program, bool allowCopiedLabels);

/// Gives the mask and the labels the form that the program takes, if nothing is lost by it.
Status changeInputs(TensorFile &inputs, const Program &program, bool shiftsLabels);

} // namespace kerf::rt

#endif // KERF_RUNTIME_INPUTCHANGES_H
