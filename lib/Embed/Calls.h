// The C interface, with the tensors and the errors of C++.

#ifndef KERF_LIB_EMBED_CALLS_H
#define KERF_LIB_EMBED_CALLS_H

#include "kerf/Formats/Binding.h"
#include "kerf/Formats/TensorFile.h"
#include "kerf/Runtime/HostTensor.h"
#include "kerf/Runtime/InstanceHandle.h"

namespace kerf::embed {

/// Runs `entry` on `inputs`, and gives all its outputs. No buffer stays bound. An input that the
/// entry does not read is an error, unless it `mayIgnore` those.
Result<rt::HostTensors> callEntry(KerfInstance *instance, const std::string &entry,
                                  const rt::TensorViews &inputs, bool mayIgnore);

Result<rt::HostTensor> readTensor(KerfInstance *instance, const std::string &name);
Status writeTensor(KerfInstance *instance, const std::string &name, const rt::TensorView &values);

/// Writes each parameter among `bindings` from `weights`.
Status writeWeights(KerfInstance *instance, std::span<const rt::Binding> bindings,
                    const rt::TensorFile &weights);

} // namespace kerf::embed

#endif // KERF_LIB_EMBED_CALLS_H
