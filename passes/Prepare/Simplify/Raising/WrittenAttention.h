// Attention as a model writes it out: the ops around one softmax, all labelled alike.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_RAISING_WRITTENATTENTION_H
#define KERF_PASSES_PREPARE_SIMPLIFY_RAISING_WRITTENATTENTION_H

#include "Labelled.h"
#include "MaskAnalysis.h"

namespace kerf {

/// A boolean and the value that it must have.
struct Condition {
  Labelled value;
  bool wanted = true;

  bool isSame(const Condition &other) const {
    return wanted == other.wanted && value.isSame(other.value);
  }
};

/// One thing that is done to the scores: `bias` times `number` is added, or without a bias, the
/// scores where `keeps` fails become `number`.
struct ScoreStep {
  Labelled bias;
  Condition keeps;
  double number = 1;
};

/// The result of a product, which is `factor` times one of attention's gradients. It may be summed
/// over the letters that it lacks.
struct WrittenGradient {
  enum Of : uint8_t { Query, Key, Value } of;
  Labelled result;
  double factor = 1;
};

struct WrittenAttention {
  Labelled product, softmax;
  /// The values that are computed from the product by no other product.
  SetVector<Value> reached;
  /// The softmax's own letters, and those that the query and the key are contracted over.
  std::string keyLetters, headLetters;
  Labelled query, key, value;
  /// All of the scale, wherever the model applies it.
  double scale = 1;
  double softCap = 0; ///< Of the scaled product, unless it is 0.
  /// The score of one more key, whose weight is cut off. It has a key letter of size 1.
  Labelled sinks;
  /// In order, and as if the scale came first.
  SmallVector<ScoreStep> steps;
  /// Null in a backward pass that needs only the weights again.
  Labelled result;

  /// If the model holds a backward pass.
  Labelled resultGradient;
  SmallVector<WrittenGradient> gradients;

  std::string takenLetters() const { return softmax.letters + headLetters + value.letters; }
  /// Whether `x` is the softmax, perhaps with zeros for the keys that are hidden anyway.
  bool isWeights(const Labelled &x, MaskAnalysis &masks) const;
};

/// A product that reads the scores or the weights, as operand number `side`.
struct Reader {
  EinsumOp product;
  unsigned side;
};

/// Succeeds only if nothing else needs the scores, so that they are never stored. `masks` is called
/// for once there is a product under the softmax.
std::optional<WrittenAttention> matchAttention(SoftmaxOp softmax,
                                               function_ref<MaskAnalysis &()> masks);

/// Fills in the gradients of `attention`, if that is what all these readers compute.
bool matchGradients(WrittenAttention &attention, ArrayRef<Reader> readers, MaskAnalysis &masks);

/// The reader's operand, with the letters of the scores that it is computed from, or null.
Labelled labelAsScores(const WrittenAttention &attention, Reader reader);

/// `x` without its constant factors and exact casts, and the product of the factors.
std::pair<Labelled, double> withoutScale(Labelled x);

/// For `select(condition, x, number)` in either order, or `x * cast(condition)`: that step, and x.
std::optional<std::pair<ScoreStep, Labelled>> matchFill(const Labelled &filled,
                                                        MaskAnalysis &masks);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_RAISING_WRITTENATTENTION_H
