#include "Attentions.h"

#include "LibraryKernels.h"
#ifdef KERF_HAS_CUDNN
#include "CudnnAttention.h"
#endif

#include "kerf/Support/Wording.h"

#include <cstdlib>

namespace kerf::cuda {

Status Attentions::prepare([[maybe_unused]] const rt::Program &program, cudaStream_t given,
                           [[maybe_unused]] bool warns) {
  stream = given;
  const char *variable = std::getenv("KERF_CUDNN");
  const std::string mode = variable && *variable ? variable : "on";
  if (mode != "on" && mode != "off" && mode != "nondeterministic")
    return Error{"KERF_CUDNN cannot be " + quote(mode),
                 "set it to 'on', 'off' or 'nondeterministic'"};
#ifdef KERF_HAS_CUDNN
  if (mode != "off") {
    fused = std::make_shared<CudnnAttention>(stream, mode == "nondeterministic", warns);
    return fused->prepare(program);
  }
#endif
  return {};
}

bool Attentions::ranFused([[maybe_unused]] const void *operation,
                          [[maybe_unused]] char *arena) const {
#ifdef KERF_HAS_CUDNN
  return fused && fused->run(operation, arena);
#else
  return false;
#endif
}

Status Attentions::run(const rt::Attention &op, char *arena) const {
  return ranFused(&op, arena) ? Status() : runAttention(op, arena, stream);
}

Status Attentions::run(const rt::AttentionGrad &grad, char *arena) const {
  return ranFused(&grad, arena) ? Status() : runAttentionGrad(grad, arena, stream);
}

} // namespace kerf::cuda
