// Each block of the result starts as zeros.

#include "LibraryCalls.h"
#include "TableBlocks.h"

#include "kerf/Runtime/Combiners.h"

namespace kerf::rt {

template <>
Status runCall(const ScatterAdd &op, char *arena, Workers &workers) {
  if (op.batch == 0 || op.rows == 0 || op.width == 0)
    return {};
  const auto run = [&]<typename T>(T zero) {
    return scatterByBlocks<Combine<Combiner::Add, T>>(
        op, arena, workers, /*isInPlace=*/false, [&](int64_t first, int64_t count) {
          std::fill_n(reinterpret_cast<T *>(arena + op.out) + first, count, zero);
        });
  };
  return op.dtype == DType::F32 ? run(0.0F) : run(0.0);
}

} // namespace kerf::rt
