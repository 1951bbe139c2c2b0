// Each block of the result starts as a copy of the table's, unless it is the table.

#include "LibraryCalls.h"
#include "TableBlocks.h"

#include "kerf/Runtime/Combiners.h"

namespace kerf::rt {

template <>
Status runCall(const Scatter &op, char *arena, Workers &workers) {
  return withCombine(op, [&]<typename Combine>(Combine) {
    using T = Combine::Element;
    return scatterByBlocks<Combine>(
        op, arena, workers, /*isInPlace=*/op.table == op.out, [&](int64_t first, int64_t count) {
          if (op.table != op.out)
            std::copy_n(reinterpret_cast<T *>(arena + op.table) + first, count,
                        reinterpret_cast<T *>(arena + op.out) + first);
        });
  });
}

} // namespace kerf::rt
