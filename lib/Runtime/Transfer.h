// Moves a binding's buffer between the host and a device, with no copy where the two share memory.

#ifndef KERF_RUNTIME_TRANSFER_H
#define KERF_RUNTIME_TRANSFER_H

#include "kerf/Runtime/Device.h"

#include <functional>

namespace kerf::rt {

/// `write` must set all `bufferBytes` of the buffer. Neither callback is called for an empty one.
Status writeBuffer(Device &device, const Binding &binding,
                   const std::function<Status(char *)> &write);
Status readBuffer(Device &device, const Binding &binding,
                  const std::function<Status(const char *)> &read);

/// Runs `count` steps and fails if one met a bad index. Returns their seconds. With `timed`,
/// it fills in when the step and its instructions ran.
Result<double> runCheckedStep(const Program &program, Device &device, TimedStep *timed = nullptr,
                              int64_t count = 1);
/// The same for another entry of the whole `program`, whose constants and inputs are loaded.
Result<double> runEntry(const Program &program, size_t entry, int64_t rank, Device &device);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRANSFER_H
