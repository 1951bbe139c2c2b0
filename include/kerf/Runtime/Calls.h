// The one list of what an instruction can do.

#ifndef KERF_RUNTIME_CALLS_H
#define KERF_RUNTIME_CALLS_H

#include "kerf/Runtime/Calls/Argsort.h"
#include "kerf/Runtime/Calls/Attention.h"
#include "kerf/Runtime/Calls/AttentionGrad.h"
#include "kerf/Runtime/Calls/Collective.h"
#include "kerf/Runtime/Calls/Convolution.h"
#include "kerf/Runtime/Calls/Experts.h"
#include "kerf/Runtime/Calls/Launch.h"
#include "kerf/Runtime/Calls/Matmul.h"
#include "kerf/Runtime/Calls/Scatter.h"
#include "kerf/Runtime/Calls/ScatterAdd.h"

#include <concepts>
#include <variant>

namespace kerf::rt {

using Operation = std::variant<Launch, Collective, Wait,
                               // The library calls.
                               Argsort, Attention, AttentionGrad, Convolution, Experts, Matmul,
                               Scatter, ScatterAdd>;

/// An operation that a device computes with hand-written code. Generic code handles all of these
/// alike, through the members that Calls/Call.h lists.
template <typename T>
concept LibraryCall =
    !std::same_as<T, Launch> && !std::same_as<T, Collective> && !std::same_as<T, Wait>;

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_H
