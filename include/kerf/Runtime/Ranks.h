// The ranks of a program that live in this process. A target supplies them to an Instance.

#ifndef KERF_RUNTIME_RANKS_H
#define KERF_RUNTIME_RANKS_H

#include "kerf-c/Instance.h"
#include "kerf/Runtime/Device.h"

#include <functional>
#include <memory>

namespace kerf::rt {

class Ranks {
public:
  using Body = std::function<Status(int64_t rank, Device &)>;
  virtual ~Ranks() = default;

  /// Calls `body` on each of them at once. An error here is of the machine, and ends the waits of
  /// the other ranks as far as the target can.
  virtual Status each(const Body &body) = 0;
  /// If the ranks are processes: each has set some bytes of the buffer and left the rest zero, and
  /// all get the bytes that any has set.
  virtual Status merge(const KerfBuffer &buffer) = 0;

  /// The rest is for device buffers. It is called between two calls of `each`.
  virtual Status checkDeviceBuffer(const KerfBuffer &buffer, const std::string &subject) {
    return Error{"the buffer of " + subject + " is on a device, but the program runs on the CPU",
                 "give host memory, with isOnDevice 0"};
  }
  /// Copies `rank`'s share from the whole tensor and zeroes its padding, or copies it back.
  virtual Status scatter(const Binding &binding, int64_t rank, const void *whole) { return {}; }
  virtual Status gather(const Binding &binding, int64_t rank, void *whole) { return {}; }
  virtual Status clear(const KerfBuffer &buffer) { return {}; }

  int64_t first = 0, count = 1;
  void *stream = nullptr; ///< The caller's.
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_RANKS_H
