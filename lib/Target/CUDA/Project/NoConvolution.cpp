// Takes the place of Convolution/ in the project of a model that has none.

#include "Convolution/Convolutions.h"

namespace kerf::cuda {

Status Convolutions::prepare(cudaStream_t, Collectives &, bool) { return {}; }

Status Convolutions::run(const rt::Instruction &, char *) {
  return Error{"the program has a convolution, but its runtime was written for one without",
               "write the project again with 'kerf compile'"};
}

} // namespace kerf::cuda
