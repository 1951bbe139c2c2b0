// The parts of the arena that an instruction uses, whatever it does.

#ifndef KERF_RUNTIME_BUFFERS_H
#define KERF_RUNTIME_BUFFERS_H

#include "kerf/Formats/Shard.h"
#include "kerf/Runtime/Calls/Call.h"

namespace kerf::rt {

/// Calls `visit(offset, bytes)` for each buffer of `op`, which is an alternative of `Operation`.
/// `offset` refers to the member. `bytes` is empty if the buffer's shape makes no sense.
template <typename Op, typename Visit>
void forEachExtent(Op &op, Visit visit) {
  Op::forEachBuffer(op, [&]<typename Place>(Place &place, DType dtype, const Sizes &shape) {
    if constexpr (std::is_integral_v<Place>)
      visit(place, denseBytes(dtype, shape));
    else
      visit(place.offset, viewBytes(dtype, shape, place.strides));
  });
}

} // namespace kerf::rt

#endif // KERF_RUNTIME_BUFFERS_H
