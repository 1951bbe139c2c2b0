#include "LibraryCalls.h"
#include "RunAlone.h"

namespace kerf::rt {

Status runOnTarget(const Program &program, Arena &arena, int64_t threads) {
  Workers workers;
  KERF_TRY(workers.start(threads));
  return std::visit(
      [&]<typename Op>(const Op &op) -> Status {
        if constexpr (LibraryCall<Op>)
          return runCall(op, arena.bytes.data(), workers);
        else
          return Error{"only a library call can run alone"};
      },
      program.step.front().operation);
}

} // namespace kerf::rt
