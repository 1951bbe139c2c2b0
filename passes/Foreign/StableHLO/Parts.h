// How StableHLO's values are held in kerf's tensors, which have fewer types.
//
// A value is a list of parts: one tensor, the two halves of a complex tensor, the parts of a
// tuple's members, or nothing for a token. An unsigned integer is the signed one with its bits. A
// float of less than 16 bits is an f32, and an integer of less than 8 is an i8.

#ifndef KERF_PASSES_FOREIGN_STABLEHLO_PARTS_H
#define KERF_PASSES_FOREIGN_STABLEHLO_PARTS_H

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Shaping.h"

namespace kerf::hlo {

using namespace nn;
using Tensors = SmallVector<Tensor, 2>;

struct PartType {
  RankedTensorType carried;
  /// The element type as StableHLO has it, or that of one half of a complex number.
  Type declared;
  /// What a file adds to the value's name for this part, such as ".0.real".
  std::string suffix;

  bool isEmpty() const { return llvm::is_contained(carried.getShape(), 0); }
};

Result<SmallVector<PartType, 2>> partTypesOf(Type type);

/// Whether the type has fewer bits than the one that carries it.
bool isNarrow(Type declared);
/// The element type that carries `declared`. Null if there is none.
Type carrierOf(Type declared);

struct Complex {
  Tensor real, imaginary;
};

/// The parts of all of an op's results, in order.
struct Results : Tensors {
  Results() = default;
  Results(const Tensor &only) { push_back(only); }
  Results(const Complex &only) { append({only.real, only.imaginary}); }
  Results(const Tensors &parts) : Tensors(parts) {}
};

} // namespace kerf::hlo

#endif // KERF_PASSES_FOREIGN_STABLEHLO_PARTS_H
