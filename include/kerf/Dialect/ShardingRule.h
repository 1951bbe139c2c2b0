// One rule per op, as data.
//
// A rule is an einsum with annotations. For `y[b,f] = sum over d of x[b,d] * w[f,d]`:
//
//   factors   b: 8 parallel    d: 64 sum    f: 256 parallel
//   tensors   x: [b, d]        w: [f, d]    y: [b, f]
//
// Splitting a factor over a mesh axis splits that dimension of every tensor that has it. Split f,
// and each rank computes some columns of y. Split d, and each computes a term of y, which leaves
// a sum pending on the axis. Propagation, the solver, resharding and verification read only this.

#ifndef KERF_DIALECT_SHARDINGRULE_H
#define KERF_DIALECT_SHARDINGRULE_H

#include "kerf/Support/MLIR.h"

#include "mlir/IR/Operation.h"

namespace kerf {

enum class FactorKind {
  Parallel, ///< Pieces are computed apart.
  Sum,      ///< Pieces give terms of each result that lacks the factor.
  Max,      ///< Pieces give candidates for the result.
  Whole,    ///< Every rank needs all of it.
};

struct Factor {
  int64_t size;
  FactorKind kind = FactorKind::Parallel;
  /// The op uses the index along this factor, so it must remain one dimension.
  bool atomic = false;
  /// The factor is only the major part of some dimension, so its pieces must need no padding.
  bool even = false;
  /// The op inspects every element, so padding must be zeroed even though nothing is reduced.
  bool readsPadding = false;
  /// A whole factor of a composite. If it is split, decomposing the op beats gathering the operand.
  bool decomposes = false;
  /// A window slides along it, so one operand has a dimension of another size. See `addWindow`.
  bool slides = false;
  /// It counts a mixture's experts, which stay on their ranks while the tokens travel to them.
  bool routed = false;

  bool isReduced() const { return kind == FactorKind::Sum || kind == FactorKind::Max; }
};

/// How a window's positions meet the rows of an image: position `p` covers at most the rows from
/// `p * stride + low` to `p * stride + high`.
struct Reach {
  int64_t stride, low, high;
  /// The op reads positions and gives rows, as a transposed convolution does. Otherwise it reads
  /// rows.
  bool folds;

  /// What an op adds to its padding once it runs on a shard with a halo, since its rows and its
  /// positions then both count from somewhere else.
  int64_t padOfHalo() const;

  bool operator==(const Reach &) const = default;
};

/// A piece of `factor` needs more of `operand` than that operand's own piece. The ranks beside it
/// send the rest, which is called a halo. The factor's size is that of the op's other tensors.
struct SlidingWindow {
  unsigned factor, operand;
  Reach reach;
};

/// When a pending sum may pass through an op.
enum class Linearity {
  None,
  Joint,    ///< If it is pending in every operand: add, transpose.
  Separate, ///< If it is pending in exactly one operand: multiply, einsum.
};

/// What a parameter that the op reads is to the tensor-parallel solver.
enum class WeightUse {
  None,
  Product, ///< Any operand may be the matrix of a dense layer.
  Table,   ///< Operand 0 is a table that the others index.
};

struct ShardingRule {
  SmallVector<Factor> factors;
  /// For each operand and then each result, the factor of each dimension.
  SmallVector<SmallVector<unsigned>, 4> tensors;
  unsigned numOperands = 0;
  Linearity linearity = Linearity::None;
  WeightUse weightUse = WeightUse::None;
  SmallVector<SlidingWindow, 0> windows;

  /// One parallel factor for each dimension of `shape`, shared by the operands and one result.
  static ShardingRule pointwise(ArrayRef<int64_t> shape, unsigned numOperands,
                                Linearity linearity = Linearity::None);

  unsigned addFactor(Factor factor);
  /// Where the factor is split, the op's `localize` must add `Reach::padOfHalo` to its padding.
  void addWindow(const SlidingWindow &window);
  /// The window that reads `factor` of `tensor` with a halo, if any.
  const SlidingWindow *windowOn(unsigned tensor, unsigned factor) const;

  /// The dimension of `tensor` that is `factor`, if any.
  std::optional<unsigned> dimOf(unsigned tensor, unsigned factor) const;

  /// Whether the op only repeats its one operand, so that copying the op beats moving its result.
  bool isExpansion() const;
};

/// The rule of `op`, if it has one.
std::optional<ShardingRule> getShardingRule(Operation *op);

/// Emits an error that names the op and the fault, unless `rule` is well formed and fits `op`.
LogicalResult verifyShardingRule(Operation *op, const ShardingRule &rule);

/// The value that is tensor number `tensor` of the rule of `op`.
Value tensorOf(Operation *op, unsigned tensor);

/// See ShardingOpInterface::localize.
using FactorOffsets = function_ref<Value(unsigned factor)>;

} // namespace kerf

#endif // KERF_DIALECT_SHARDINGRULE_H
