// What the descriptions of library calls are made of. A call is an aggregate with these members:
//
//   name           Its key in the program's JSON, and its kind in a profile.
//   forEachField   Calls `f(key, member)` for each member, both to write the JSON and to read it.
//                  An empty optional is left out, and `f.unlessDefault` also leaves out a zero.
//   forEachBuffer  Calls `visit(place, dtype, shape)` for all that the call reads or writes. The
//                  place is a member: a `Strided`, or the offset of a row-major array. The runtime
//                  checks that it lies in the arena, and moves it for each microbatch.
//   isValid        Whatever else a device relies on. It is asked only if the buffers lie in the
//                  arena, so each `Strided` has a stride for each dimension of its shape.
//   figures        What a profile shows beside the plan's flops and bytes.
//
// nvcc reads these headers, so they are C++17. docs/adding-a-library-call.md has an example.

#ifndef KERF_RUNTIME_CALLS_CALL_H
#define KERF_RUNTIME_CALLS_CALL_H

#include "kerf/Formats/DType.h"

#include <optional>
#include <vector>

namespace kerf::rt {

using Sizes = std::vector<int64_t>;

/// `offset` counts bytes from the start of the arena. Strides count elements.
struct Strided {
  int64_t offset;
  std::vector<int64_t> strides;

  /// Whether the elements along dimension `dim` lie side by side. A lone element has any stride.
  bool isAdjacent(size_t dim, int64_t size) const { return size <= 1 || strides[dim] == 1; }
};

struct CallFigure {
  const char *name;
  Sizes values;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_CALLS_CALL_H
