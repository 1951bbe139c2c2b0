// Each block of the result starts as a copy of the table's.

#include "LibraryCalls.h"
#include "TableBlocks.h"

#include "kerf/Runtime/Combiners.h"

namespace kerf::rt {

template <>
Status runCall(const Scatter &op, char *arena, Workers &workers) {
  return withCombine(op, [&]<typename Combine>(Combine) {
    using T = Combine::Element;
    return scatterByBlocks<Combine>(op, arena, workers, [&](int64_t first, int64_t count) {
      std::copy_n(reinterpret_cast<T *>(arena + op.table) + first, count,
                  reinterpret_cast<T *>(arena + op.out) + first);
    });
  });
}

} // namespace kerf::rt
