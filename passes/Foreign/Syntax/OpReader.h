// The pieces that the custom syntax of StableHLO's and Shardy's ops is made of.
//
//   stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
//
// is read by `in.operands().key("dims").integers("permutation").types()`. After the first error
// every step does nothing, so a syntax needs no checks of its own.

#ifndef KERF_PASSES_FOREIGN_SYNTAX_OPREADER_H
#define KERF_PASSES_FOREIGN_SYNTAX_OPREADER_H

#include "Syntax/AttributeText.h"
#include "kerf/Support/MLIR.h"

#include "mlir/IR/OpImplementation.h"

namespace kerf::foreign {

/// What a list of types means when it has no arrow.
enum class Shorthand : uint8_t {
  Same,     ///< The one type of every operand and of the result.
  Select,   ///< The condition's, and that of the rest.
  Complex,  ///< The result's, whose parts the operands are.
  Tuple,    ///< The result's, whose elements the operands are.
  Pairwise, ///< Each operand's, which the result beside it has too.
  Operands, ///< Each operand's. There is no result.
};

class OpReader {
public:
  using Arguments = SmallVector<OpAsmParser::Argument>;

  OpReader(OpAsmParser &parser, OperationState &state)
      : parser(parser), state(state), builder(parser.getContext()) {}

  OpAsmParser &parser;
  OperationState &state;
  Builder builder;
  SmallVector<OpAsmParser::UnresolvedOperand, 4> uses;

  bool ok() const { return !hasFailed; }
  /// Runs one of MLIR's own parsing steps.
  OpReader &step(function_ref<ParseResult()> parse);
  OpReader &fail(const llvm::Twine &message);

  /// Whether the next token starts with this character.
  bool sees(char first);
  /// Punctuation or a keyword.
  bool accept(StringRef token);
  OpReader &expect(StringRef token);
  /// `, name =`, whose comma may be gone already.
  OpReader &key(StringRef name);
  bool acceptKey(StringRef name);
  /// `[item, item]`
  OpReader &list(function_ref<void()> readItem);

  StringRef word();
  int64_t number();
  Integers numbers();
  /// The text from an opening bracket to the one that closes it.
  StringRef bracketed();
  /// An attribute of the op's own dialect, from what follows the dialect's name.
  Attribute dialectAttribute(const llvm::Twine &text);

  // Each of these reads a value and makes it the attribute `name`.
  OpReader &set(StringRef name, Attribute value);
  OpReader &integer(StringRef name, unsigned width = 64);
  OpReader &integers(StringRef name);
  OpReader &string(StringRef name);
  OpReader &symbol(StringRef name);
  OpReader &attribute(StringRef name);
  OpReader &enumeration(StringRef name, StringRef kind);
  OpReader &text(StringRef name, StringRef before, StringRef after = "");

  OpReader &operand();
  /// Any number of operands, and the comma after them.
  OpReader &operands();
  OpReader &operandsInParentheses();
  /// `(%a: type, %b: type)`
  Arguments arguments();
  OpReader &region(const Arguments &arguments = {});

  /// `{name = value}`, if it is there.
  OpReader &dictionary();
  /// `attributes {name = value}`, if it is there.
  OpReader &namedDictionary();
  /// The dictionary, a colon, and the types of operands and results in any of their spellings.
  OpReader &types(Shorthand shorthand = Shorthand::Same);

private:
  void expand(Shorthand shorthand, SmallVector<Type> &inputs, SmallVector<Type> &results);

  bool hasFailed = false;
};

/// Reads what follows the name of an op.
struct OpSyntax {
  /// The ops that are written this way, with spaces between them.
  StringRef names;
  void (*read)(OpReader &);

  ParseResult operator()(OpAsmParser &parser, OperationState &state) const {
    OpReader reader(parser, state);
    read(reader);
    return success(reader.ok());
  }
};

ArrayRef<OpSyntax> stablehloSyntax();
ArrayRef<OpSyntax> chloSyntax();
ArrayRef<OpSyntax> shardySyntax();

/// Pieces that more than one dialect has.
void readConstant(OpReader &in);
void readReturn(OpReader &in);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SYNTAX_OPREADER_H
