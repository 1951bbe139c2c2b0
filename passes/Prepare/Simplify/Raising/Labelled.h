// Matches and builds arithmetic whatever broadcasts, transposes and casts lie between its ops.
//
// A matcher gives a letter to each dimension of the op that it starts from, and the letters follow
// the dimensions up the graph. `x - broadcast(transpose(m))` at "abc" has the operands x at "abc"
// and m at "ba", so two values hold the same numbers in the same places just if they are equal.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_RAISING_LABELLED_H
#define KERF_PASSES_PREPARE_SIMPLIFY_RAISING_LABELLED_H

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// A tensor with a letter for each dimension. The letters are any characters, and are never shown.
struct Labelled {
  Value value;
  std::string letters;

  static Labelled of(Value value);

  explicit operator bool() const { return bool(value); }
  bool operator==(const Labelled &) const = default;

  bool has(char letter) const { return StringRef(letters).contains(letter); }
  bool hasAny(StringRef some) const { return some.find_first_of(letters) != StringRef::npos; }
  bool hasAll(StringRef some) const { return some.find_first_not_of(letters) == StringRef::npos; }
  int64_t sizeOf(char letter) const { return shapeOf(value)[letters.find(letter)]; }
  /// The ascending dimensions that have one of these letters.
  SmallVector<int64_t> dimsOf(StringRef some) const;

  /// What this is a broadcast or a transpose of.
  Labelled throughViews() const;
  /// The same, and through casts between floats that lose nothing.
  Labelled throughWidening() const;
  /// The same, and through all casts between floats.
  Labelled source() const;
  bool isSame(const Labelled &other) const { return source() == other.source(); }

  /// The number in every element.
  std::optional<double> number() const;
  /// The operands of the source, or none if it is not this function.
  SmallVector<Labelled, 3> operandsOf(Function function) const;
  /// For `x (function) number`, in either order if that is the same.
  std::optional<std::pair<Labelled, double>> withNumber(Function function) const;
  /// The x and the number of `x * number` or `x / number`, as a factor.
  std::optional<std::pair<Labelled, double>> scaled() const;
};

/// The operand of a reduction. The dimensions that it loses have new letters.
struct Reduced {
  Labelled input;
  std::string letters;

  static std::optional<Reduced> match(const Labelled &result, Reduction reduction);

  /// If `part`, which is labelled as `input` is, is `x`: the letters of x that are reduced, sorted.
  std::optional<std::string> lettersIn(const Labelled &x, const Labelled &part) const;
  std::optional<std::string> lettersIn(const Labelled &x) const { return lettersIn(x, input); }
};

/// `count` letters that are not among `taken`.
std::string newLetters(size_t count, StringRef taken);
/// The letters of `all` that are, or are not, among `some`.
std::string lettersAmong(StringRef all, StringRef some);
std::string lettersExcept(StringRef all, StringRef some);
std::string sortedLetters(std::string letters);

/// The two operands and the result of `op`, where tensor number `known` has these letters. The
/// other dimensions get letters that are not among `taken`.
std::array<Labelled, 3> labelEinsum(EinsumOp op, unsigned known, StringRef letters,
                                    StringRef taken);

/// Builds each op over no more dimensions than its operands have between them.
class LabelledBuilder : public TensorBuilder {
public:
  using TensorBuilder::TensorBuilder;

  /// `x` with the dimensions of `like`, which has all of its letters.
  Value spread(const Labelled &x, const Labelled &like);
  /// The same, and with the element type of `like`.
  Value standIn(const Labelled &x, const Labelled &like);
  Labelled scalar(double number, Type element) { return {splat(number, {}, element), ""}; }
  Labelled convert(const Labelled &x, Type element) { return {cast(x.value, element), x.letters}; }
  Labelled combine(Function function, ArrayRef<Labelled> inputs);
  Labelled combine(Function function, const Labelled &x, double number);
  /// `x` where the condition holds, and `otherwise` elsewhere.
  Labelled keepWhere(const Labelled &condition, const Labelled &x, double otherwise);
  Labelled reduceOver(Reduction reduction, const Labelled &x, StringRef letters);
};

/// Of two float types, one that holds the numbers of both.
Type widerType(Type first, Type second);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_RAISING_LABELLED_H
