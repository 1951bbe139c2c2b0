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

/// Runs one step and fails if it met a bad index. Returns the seconds that it took. With `timed`,
/// it fills in when the step and its instructions ran.
Result<double> runCheckedStep(const Program &program, Device &device, TimedStep *timed = nullptr);

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRANSFER_H
