// Takes the place of Attention/ in the project of a model that has none.

#include "Attention/Attentions.h"

namespace kerf::cuda {

Status Attentions::prepare(cudaStream_t, Collectives &, bool) { return {}; }

Status Attentions::run(const rt::Instruction &, char *) {
  return Error{"the program has attention, but its runtime was written for one without",
               "write the project again with 'kerf compile'"};
}

} // namespace kerf::cuda
