// The launch of a kernel that the compiler generated. Call.h explains the members.

#ifndef KERF_RUNTIME_CALLS_LAUNCH_H
#define KERF_RUNTIME_CALLS_LAUNCH_H

#include "kerf/Runtime/Calls/Call.h"

namespace kerf::rt {

/// Runs a generated kernel, with a pointer for each of its arguments.
struct Launch {
  static constexpr const char *name = "launch";

  int64_t kernel; ///< Index into Program::kernels.
  std::vector<int64_t> offsets;
  /// The instruction before is a launch too, and this one is independent of every launch back to
  /// the last that is not alongside. A device may run such a batch as one launch.
  bool alongside = false;

  template <typename Self, typename Visit>
  static void forEachField(Self &x, Visit &f) {
    f("kernel", x.kernel)("offsets", x.offsets).unlessDefault("alongside", x.alongside);
  }

  /// Only the kernel knows how far each buffer reaches.
  template <typename Self, typename Visit>
  static void forEachBuffer(Self &x, Visit visit) {
    const Sizes unknown = {0};
    for (auto &offset : x.offsets)
      visit(offset, DType::U8, unknown);
  }
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_LAUNCH_H
