// A kerf.conv, read by the roles of its tensors and letters.

#ifndef KERF_DIALECTS_KERF_OPS_CONV_H
#define KERF_DIALECTS_KERF_OPS_CONV_H

#include "Sliding.h"

#include "kerf/Dialect/Subscripts.h"

namespace kerf {

struct Convolution {
  /// The tensors, by the names that they have in a forward pass. Any one may be the op's result.
  enum Role : unsigned { Image, Output, Kernel };
  static constexpr Role roles[] = {Image, Output, Kernel};

  /// The op's spec and windows are valid.
  explicit Convolution(ConvOp op);

  bool gives(Role role) const { return places[role] == 2; }
  Value tensor(Role role) const { return tensorOf(op, places[role]); }
  const std::string &letters(Role role) const { return spec.tensors[places[role]]; }
  SmallVector<int64_t> shape(StringRef letters) const;

  ConvOp op;
  Subscripts spec;
  unsigned places[3]; ///< Of each role in the spec.
  /// For each role, its letter of each window: the rows, the positions and the taps.
  std::string spatial[3];
  std::string batch, groups, channels, features;
  SmallVector<Sliding, 3> windows;
  llvm::SmallDenseMap<int, int64_t, 16> sizes;
};

} // namespace kerf

#endif // KERF_DIALECTS_KERF_OPS_CONV_H
