// One StableHLO op as its converter sees it, and the table of converters.
//
// Nothing has verified the op, so each accessor checks what it reads. After a failure it gives
// something harmless, and the builder keeps the first failure.

#ifndef KERF_PASSES_FOREIGN_STABLEHLO_NODE_H
#define KERF_PASSES_FOREIGN_STABLEHLO_NODE_H

#include "Views.h"

#include "Syntax/AttributeText.h"

namespace kerf::hlo {

class Conversion;

class Node {
public:
  Node(Operation *op, Conversion &conversion, ArrayRef<PartType> results);

  int64_t numOperands() const { return op->getNumOperands(); }
  /// Of a complex operand, the half that is being converted.
  Tensor operand(int64_t index) const;
  Complex complex(int64_t index) const;
  /// All the parts of `count` operands.
  Tensors parts(int64_t first, int64_t count) const;
  /// For a value that another op reads.
  Tensor tensorOf(Value value) const;
  /// An operand of integers as i64, in which an unsigned number stays positive.
  Tensor index(int64_t operand) const;
  Tensor indexOf(Value value) const;

  /// The element type as StableHLO has it. Null if there is no such operand.
  Type declaredElement(int64_t operand) const;
  bool isUnsigned(int64_t operand = 0) const;

  /// Of the first result.
  ArrayRef<int64_t> shape() const;
  Type element() const;

  int64_t integer(StringRef name, std::optional<int64_t> absent = {}) const;
  /// An integer in a custom call's configuration.
  int64_t option(StringRef name) const;
  double real(StringRef name) const;
  bool flag(StringRef name) const;
  /// An enumeration's case.
  StringRef keyword(StringRef name, std::optional<StringRef> absent = {}) const;
  Function comparison() const;
  Shape integers(StringRef name) const;
  Shape integers(StringRef name, int64_t count, std::optional<int64_t> absent = {}) const;
  /// One of the `rank` dimensions.
  int64_t dim(StringRef name, int64_t rank) const;
  foreign::Fields fields(StringRef name, StringRef kind) const;
  /// Fails unless these are distinct dimensions of `rank`.
  bool checkDims(StringRef name, ArrayRef<int64_t> dims, int64_t rank) const;

  /// A region that takes `numArguments` scalars and returns `numResults`. Null after a failure.
  Block *body(unsigned region, int64_t numArguments, int64_t numResults) const;
  /// Applies a body to each element of tensors that broadcast together.
  Tensors evaluate(Block &body, ArrayRef<Tensor> arguments) const;

  Tensor fail(const Twine &message, const Twine &remedy = "") const {
    return model.fail(message, remedy);
  }
  /// False if this or an earlier check has failed.
  bool require(bool condition, const Twine &message) const;

  Operation *op;
  ModelBuilder &model;
  ArrayRef<PartType> results;
  SmallVector<Tensors, 3> operands;
  /// Which half of the first two complex operands is being converted: 0 or 1.
  std::optional<std::array<int, 2>> halves;

private:
  Tensor halfOf(const Tensors &parts, int64_t index) const;

  Conversion &conversion;
};

/// "add" for `stablehlo.add`, and "chlo.erf" for itself. Empty for an op of any other dialect.
StringRef shortName(Operation *op);

/// "@target" for a custom call, and otherwise the short name.
std::string tableName(Operation *op);

/// What a converter for real numbers can do with complex ones.
enum class Halves {
  Refused,
  Linear,   ///< It is applied to each half.
  Bilinear, ///< It is a product of its two operands.
  Together  ///< It reads all the parts itself.
};

struct Operator {
  using Converter = std::function<Results(Node &)>;
  Converter real, complex;
  Halves halves = Halves::Refused;
  /// It treats each element alike, so it may be given operands of another shape than it declares.
  bool isPointwise = false;
};

/// Each method takes one or more short names, with spaces between them. A custom call is named by
/// its target, as "@mhlo.topk".
class OperatorTable {
public:
  void add(StringRef names, const Operator::Converter &convert, Halves halves = Halves::Refused);
  void addPointwise(StringRef names, const Operator::Converter &convert,
                    Halves halves = Halves::Refused);
  /// For operands or results that are complex. The op must be pointwise.
  void addComplex(StringRef names, const Operator::Converter &convert);
  void refuse(StringRef names, StringLiteral reason, StringLiteral remedy);

  /// Null if the op is unknown.
  static const Operator *find(Operation *op);

private:
  llvm::StringMap<Operator> operators;
};

void addComplexOperators(OperatorTable &table);
void addElementwiseOperators(OperatorTable &table);
void addFourierOperators(OperatorTable &table);
void addGatherOperators(OperatorTable &table);
void addLinearAlgebraOperators(OperatorTable &table);
void addProductOperators(OperatorTable &table);
void addRandomOperators(OperatorTable &table);
void addReductionOperators(OperatorTable &table);
void addScatterOperators(OperatorTable &table);
void addShapeOperators(OperatorTable &table);
void addSortOperators(OperatorTable &table);
void addSpecialFunctions(OperatorTable &table);
void addWindowOperators(OperatorTable &table);

} // namespace kerf::hlo

#endif // KERF_PASSES_FOREIGN_STABLEHLO_NODE_H
