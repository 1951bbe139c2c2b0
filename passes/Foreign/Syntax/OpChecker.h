// The stand-in dialects have no verifier, so the constraints of StableHLO's specification are
// checked here, once, and the converters rely on them.
//
// Only the first broken constraint is reported. After it every query still gives a harmless value
// of the size that was asked for, so a check reads straight through.

#ifndef KERF_PASSES_FOREIGN_SYNTAX_OPCHECKER_H
#define KERF_PASSES_FOREIGN_SYNTAX_OPCHECKER_H

#include "Syntax/AttributeText.h"
#include "kerf/Support/MLIR.h"

#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/TypeUtilities.h"

namespace kerf::foreign {

/// Sizes and attributes are at most `limits::elements`, so sums of their products fit in this.
using Wide = __int128;

/// Any size may be unknown, and then it matches every other.
struct Sizes : Integers {
  using Integers::Integers;
  Sizes(Value value);

  int64_t rank() const { return std::ssize(*this); }
  /// Unknown if there is no such dimension.
  int64_t at(int64_t dim) const;
  /// Without these dimensions.
  Sizes without(ArrayRef<int64_t> dims) const;
  Sizes only(ArrayRef<int64_t> dims) const;
};

constexpr int64_t unknownSize = ShapedType::kDynamic;
bool agree(int64_t a, int64_t b);
bool agree(ArrayRef<int64_t> a, ArrayRef<int64_t> b);
/// A size that no tensor has, if `size` is negative or too large.
int64_t narrow(Wide size);
Integers joined(ArrayRef<int64_t> a, ArrayRef<int64_t> b);

/// Kinds of elements, as bits.
enum Elements : uint8_t { Bool = 1, Int = 2, Float = 4, Complex = 8, AnyElement = 15 };
/// Zero if StableHLO has no such element.
unsigned kindOf(Type element);

class OpChecker {
public:
  OpChecker(Operation *op, SymbolTableCollection &symbols) : op(op), symbols(symbols) {}

  Operation *op;
  SymbolTableCollection &symbols;

  bool ok() const { return !hasFailed; }
  /// Gives `ok()`. The words follow the op's name.
  template <typename... Words>
  bool require(bool holds, const Words &...words) {
    if (!holds && !std::exchange(hasFailed, true))
      (op->emitOpError() << ... << words);
    return ok();
  }

  Value in(unsigned index = 0) const { return op->getOperand(index); }
  Value out(unsigned index = 0) const { return op->getResult(index); }
  static Type element(Value value) { return getElementTypeOrSelf(value); }

  int64_t integer(StringRef name, std::optional<int64_t> fallback = {});
  /// An integer below `rank`.
  int64_t dimension(StringRef name, int64_t rank);
  Integers integers(StringRef name, std::optional<int64_t> count = {});
  /// All ones, if it is missing and not `needed`.
  Integers positives(StringRef name, int64_t count, bool needed = false);
  /// Before and after each of `count` dimensions. All zeros if it is missing.
  Integers padding(int64_t count);
  /// A bool, if it is there.
  void flag(StringRef name);
  void choice(StringRef name, StringRef words, bool needed = true);
  /// An attribute whose fields are among `names`.
  Fields fields(StringRef name, StringRef kind, ArrayRef<StringRef> names);

  /// Each is below `rank`, and none is there twice.
  bool areDimensions(StringRef what, ArrayRef<int64_t> dims, int64_t rank);
  void hasElements(Value value, unsigned kinds);
  /// A null `element` stands for any.
  void is(Value value, ArrayRef<int64_t> sizes, Type element = {});
  void isLike(Value value, Value model) { is(value, Sizes(model), element(model)); }
  void match(StringRef what, TypeRange actual, TypeRange expected);
  /// The region takes and returns these.
  void body(unsigned region, TypeRange arguments, TypeRange results);
  /// The region combines two scalars for each of `inputs`, whose elements it may widen. Gives the
  /// element types that it works in.
  SmallVector<Type> combiner(unsigned region, ValueRange inputs);
  Type scalar(Type element) const { return RankedTensorType::get({}, element); }
  Type boolean() const { return IntegerType::get(op->getContext(), 1); }

private:
  bool hasFailed = false;
};

struct OpConstraints {
  static constexpr int many = -1;

  /// The ops that they are for, with spaces between them. StableHLO's go without their dialect.
  StringRef names;
  /// Counts, which are checked first.
  int operands, results, regions;
  void (*check)(OpChecker &);
  /// Otherwise every operand and result is checked to be a tensor, also first.
  bool takesAnyValue = false;
};

ArrayRef<OpConstraints> elementwiseConstraints();
ArrayRef<OpConstraints> shapeConstraints();
ArrayRef<OpConstraints> contractionConstraints();
ArrayRef<OpConstraints> indexingConstraints();
ArrayRef<OpConstraints> programConstraints();

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SYNTAX_OPCHECKER_H
