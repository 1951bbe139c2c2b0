// What cuDNN's three convolution operations mean.

#ifndef KERF_RUNTIME_EMULATOR_GRAPHCONVOLUTION_H
#define KERF_RUNTIME_EMULATOR_GRAPHCONVOLUTION_H

#include "kerf/Formats/DType.h"

#include <map>
#include <string>
#include <vector>

namespace kerf::emulator {

struct GraphConvolution {
  using Numbers = std::vector<int64_t>;
  /// x and y are [n, channels, rows...], and w is [y's channels, x's of one group, taps...].
  struct Tensor {
    int64_t id;
    Numbers sizes, strides;

    int64_t extent() const;
  };
  enum Role { X, Y, W };

  Tensor tensors[3];
  Role written;
  rt::DType dtype;
  Numbers before, after, dilations, strides;
  bool roundsToTf32 = false;

  /// Why the operation is not well formed, or "".
  std::string findFlaw() const;
  void run(const std::map<int64_t, void *> &addresses) const;
};

} // namespace kerf::emulator

#endif // KERF_RUNTIME_EMULATOR_GRAPHCONVOLUTION_H
