// Moving elements with as few ops as it takes.
//
// StableHLO has no implicit broadcasting, so JAX wraps most values in broadcasts and in dimensions
// of size 1. These functions see through those, so that arithmetic is done on the elements that
// differ, and a reshape is left only where dimensions are really cut or merged.

#ifndef KERF_PASSES_FOREIGN_STABLEHLO_VIEWS_H
#define KERF_PASSES_FOREIGN_STABLEHLO_VIEWS_H

#include "Parts.h"

namespace kerf::hlo {

/// A tensor whose dimension `i` is dimension `dims[i]` of a larger one that repeats it.
struct Core {
  Tensor tensor;
  Shape dims;
};

Core coreOf(const Tensor &x);
/// `core.dims` may be in any order. A dimension of size 1 is stretched.
Tensor expand(const Core &core, ArrayRef<int64_t> shape);
/// NumPy's broadcasting.
Tensor stretchTo(const Tensor &x, ArrayRef<int64_t> shape);

Tensor reshapeTo(const Tensor &x, ArrayRef<int64_t> shape);
/// The dimensions must have size 1.
Tensor dropDims(const Tensor &x, ArrayRef<int64_t> dims);
Tensor sliceOf(const Tensor &x, int64_t dim, int64_t start, int64_t count, int64_t step = 1);
/// `fill` is a scalar, of which `between` go between each two elements. A negative amount cuts.
Tensor padWith(const Tensor &x, const Tensor &fill, int64_t dim, int64_t before, int64_t after,
               int64_t between = 0);

/// The number in every element, if it is known.
std::optional<Number> numberOf(const Tensor &x);
/// A splat if `x` is arithmetic on splats, and otherwise `x`.
Tensor foldSplats(const Tensor &x);
/// `number` in the shape and type of `x`.
Tensor fullLike(const Tensor &x, Number number);
/// Each element's index along `dim`, in a shape that broadcasts to that of `x`.
Tensor placesAlong(const Tensor &x, int64_t dim);

} // namespace kerf::hlo

#endif // KERF_PASSES_FOREIGN_STABLEHLO_VIEWS_H
