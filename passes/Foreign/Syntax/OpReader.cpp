#include "Syntax/OpReader.h"

#include "Syntax/WideBooleans.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"

namespace kerf::foreign {

OpReader &OpReader::step(function_ref<ParseResult()> parse) {
  hasFailed = hasFailed || failed(parse());
  return *this;
}

OpReader &OpReader::fail(const llvm::Twine &message) {
  return step([&] { return ParseResult(parser.emitError(parser.getCurrentLocation(), message)); });
}

bool OpReader::sees(char first) {
  return ok() && *parser.getCurrentLocation().getPointer() == first;
}

static ParseResult parseOptionalToken(AsmParser &parser, StringRef token) {
  switch (token.front()) {
  case '(':
    return parser.parseOptionalLParen();
  case ')':
    return parser.parseOptionalRParen();
  case '[':
    return parser.parseOptionalLSquare();
  case ']':
    return parser.parseOptionalRSquare();
  case '{':
    return parser.parseOptionalLBrace();
  case '}':
    return parser.parseOptionalRBrace();
  case '<':
    return parser.parseOptionalLess();
  case '>':
    return parser.parseOptionalGreater();
  case ',':
    return parser.parseOptionalComma();
  case ':':
    return parser.parseOptionalColon();
  case '=':
    return parser.parseOptionalEqual();
  case '?':
    return parser.parseOptionalQuestion();
  case '-':
    return parser.parseOptionalArrow();
  default:
    return parser.parseOptionalKeyword(token);
  }
}

bool OpReader::accept(StringRef token) {
  return ok() && succeeded(parseOptionalToken(parser, token));
}

OpReader &OpReader::expect(StringRef token) {
  return accept(token) ? *this : fail("expected '" + token + "'");
}

OpReader &OpReader::key(StringRef name) {
  accept(",");
  return expect(name).expect("=");
}

bool OpReader::acceptKey(StringRef name) {
  accept(",");
  return accept(name) && expect("=").ok();
}

OpReader &OpReader::list(function_ref<void()> readItem) {
  if (expect("[").accept("]"))
    return *this;
  do
    readItem();
  while (accept(","));
  return expect("]");
}

StringRef OpReader::word() {
  StringRef value;
  step([&] { return parser.parseKeyword(&value); });
  return value;
}

int64_t OpReader::number() {
  int64_t value = 0;
  step([&] { return parser.parseInteger(value); });
  return value;
}

Integers OpReader::numbers() {
  Integers values;
  list([&] { values.push_back(number()); });
  return values;
}

StringRef OpReader::bracketed() {
  constexpr llvm::StringLiteral openers = "<[{(", closers = ">]})";
  const char *start = parser.getCurrentLocation().getPointer();
  if (!openers.contains(*start))
    fail("expected an opening bracket");
  std::string awaited;
  while (ok()) {
    const char *next = parser.getCurrentLocation().getPointer();
    const StringRef first(next, 1);
    std::string quoted;
    StringAttr name;
    if (openers.contains(*next)) {
      awaited += closers[openers.find(*next)];
      expect(first);
    } else if (*next == awaited.back()) {
      awaited.pop_back();
      if (expect(first).ok() && awaited.empty())
        return {start, static_cast<size_t>(next + 1 - start)};
    } else if (llvm::isDigit(*next)) {
      number();
    } else if (*next == '@') {
      step([&] { return parser.parseSymbolName(name); });
    } else if (StringRef(",:=?-").contains(*next)
                   ? !accept(first)
                   : failed(parser.parseOptionalKeywordOrString(&quoted))) {
      fail("expected '" + llvm::Twine(awaited.back()) + "'");
    }
  }
  return {};
}

Attribute OpReader::dialectAttribute(const llvm::Twine &text) {
  return OpaqueAttr::get(builder.getStringAttr(state.name.getDialectNamespace()), text.str(),
                         builder.getNoneType());
}

OpReader &OpReader::set(StringRef name, Attribute value) {
  if (ok())
    state.addAttribute(name, value);
  return *this;
}

OpReader &OpReader::integer(StringRef name, unsigned width) {
  const int64_t value = number();
  if (!llvm::isIntN(width, value))
    return fail("integer value too large");
  return set(name, builder.getIntegerAttr(builder.getIntegerType(width), value));
}

OpReader &OpReader::integers(StringRef name) {
  return set(name, builder.getDenseI64ArrayAttr(numbers()));
}

OpReader &OpReader::string(StringRef name) {
  std::string value;
  step([&] { return parser.parseString(&value); });
  return set(name, builder.getStringAttr(value));
}

OpReader &OpReader::symbol(StringRef name) {
  StringAttr value;
  step([&] { return parser.parseSymbolName(value); });
  return set(name, value);
}

OpReader &OpReader::attribute(StringRef name) {
  Attribute value;
  step([&] { return parser.parseAttribute(value); });
  return set(name, value);
}

OpReader &OpReader::enumeration(StringRef name, StringRef kind) {
  return set(name, dialectAttribute(kind + " " + word()));
}

OpReader &OpReader::text(StringRef name, StringRef before, StringRef after) {
  return set(name, dialectAttribute(before + bracketed() + after));
}

OpReader &OpReader::operand() {
  return step([&] { return parser.parseOperand(uses.emplace_back()); });
}

OpReader &OpReader::operands() {
  while (sees('%') && operand().accept(","))
    continue;
  return *this;
}

OpReader &OpReader::operandsInParentheses() { return expect("(").operands().expect(")"); }

OpReader::Arguments OpReader::arguments() {
  Arguments values;
  step([&] {
    return parser.parseArgumentList(values, AsmParser::Delimiter::Paren, /*allowType=*/true);
  });
  return values;
}

OpReader &OpReader::region(const Arguments &arguments) {
  return step([&] { return parser.parseRegion(*state.addRegion(), arguments); });
}

OpReader &OpReader::dictionary() {
  return step([&] { return parser.parseOptionalAttrDict(state.attributes); });
}

OpReader &OpReader::namedDictionary() {
  return step([&] { return parser.parseOptionalAttrDictWithKeyword(state.attributes); });
}

void OpReader::expand(Shorthand shorthand, SmallVector<Type> &inputs, SmallVector<Type> &results) {
  if (shorthand == Shorthand::Pairwise)
    results = inputs;
  if (shorthand == Shorthand::Pairwise || shorthand == Shorthand::Operands)
    return;
  if (inputs.size() != (shorthand == Shorthand::Select ? 2 : 1)) {
    fail("expected '->' and the result's type");
    return;
  }
  results = {inputs.back()};
  auto tuple = dyn_cast<TupleType>(inputs.back());
  auto tensor = dyn_cast<TensorType>(inputs.back());
  auto complex = tensor ? dyn_cast<ComplexType>(tensor.getElementType()) : nullptr;
  if (shorthand == Shorthand::Tuple && tuple)
    inputs = llvm::to_vector(tuple.getTypes());
  else if (shorthand == Shorthand::Complex && complex)
    inputs.assign(2, tensor.clone(complex.getElementType()));
  else
    inputs.resize(uses.size(), results.front());
}

OpReader &OpReader::types(Shorthand shorthand) {
  SmallVector<Type> inputs, results;
  const SMLoc start = dictionary().expect(":").parser.getCurrentLocation();
  if (sees('(')) {
    FunctionType type;
    if (!step([&] { return parser.parseType(type); }).ok())
      return *this;
    llvm::append_range(inputs, type.getInputs());
    llvm::append_range(results, type.getResults());
  } else if (step([&] { return parser.parseTypeList(inputs); }).sees('-')) {
    step([&] { return parser.parseArrowTypeList(results); });
  } else if (ok()) {
    expand(shorthand, inputs, results);
  }
  state.addTypes(results);
  return step([&] { return parser.resolveOperands(uses, inputs, start, state.operands); });
}

void readConstant(OpReader &in) {
  // A value whose type is not the result's, as a quantized one has, is written generically.
  if (in.sees('(')) {
    in.step([&] { return in.parser.parseGenericOperationAfterOpName(in.state); });
    return;
  }
  // Not every tool that loads this dialect can call adaptNewerText.
  const SmallVector<bool> flags =
      readWideBooleans(in.dictionary().parser.getCurrentLocation().getPointer());
  std::string digits;
  RankedTensorType type;
  if (flags.empty())
    in.attribute("value");
  else if (in.expect("dense")
               .expect("<")
               .step([&] { return in.parser.parseString(&digits); })
               .expect(">")
               .step([&] { return in.parser.parseColonType(type); })
               .ok())
    in.set("value", DenseElementsAttr::get(type, ArrayRef(flags)));
  if (auto value = dyn_cast_or_null<ElementsAttr>(in.state.attributes.get("value")))
    in.state.addTypes(value.getType());
  else
    in.fail("expected a tensor's elements, such as dense<1.0> : tensor<f32>");
}

void readReturn(OpReader &in) {
  if (in.operands().uses.empty())
    in.dictionary();
  else
    in.types(Shorthand::Operands);
}

} // namespace kerf::foreign
