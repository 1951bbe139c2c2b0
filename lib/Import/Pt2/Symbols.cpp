#include "Symbols.h"

#include "SizeExpression.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace kerf::pt2 {

using llvm::formatv;

constexpr StringLiteral exportAgain =
    "export the model with these sizes, or leave them open with torch.export's dynamic_shapes";

static StringRef expressionOf(const Json &size) {
  return textOf(field(field(size, "as_expr"), "expr_str"));
}

static std::string describe(const Symbols::Input &input, size_t dim) {
  return formatv("dimension {0} of input {1}", dim, quote(input.name));
}

Result<Symbols> Symbols::bind(ArrayRef<Input> inputs, const Json &rangeConstraints,
                              const ImportOptions &options) {
  Symbols symbols;
  KERF_TRY(symbols.bindShapes(inputs, options));
  if (options.batchSize)
    KERF_TRY(symbols.bindOption(inputs, 0, *options.batchSize, "batch size", options));
  if (options.seqLen)
    KERF_TRY(symbols.bindOption(inputs, 1, *options.seqLen, "sequence length", options));
  KERF_TRY(symbols.bindHints(inputs));
  KERF_TRY(symbols.checkRanges(rangeConstraints));
  return symbols;
}

Status Symbols::bindShapes(ArrayRef<Input> inputs, const ImportOptions &options) {
  // A fixed size that the file contradicts is reported by whoever loads the file.
  for (auto step : {&Symbols::solve, &Symbols::require})
    for (const Input &input : inputs) {
      auto given = options.inputShapes.find(input.name.str());
      if (given == options.inputShapes.end() || given->second.size() != input.sizes.size())
        continue;
      for (auto [dim, size] : llvm::enumerate(given->second))
        if (!expressionOf(input.sizes[dim]).empty())
          KERF_TRY((this->*step)(input, dim, size));
    }
  return {};
}

Status Symbols::bindOption(ArrayRef<Input> inputs, size_t dim, int64_t size, StringRef option,
                           const ImportOptions &options) {
  const Input *fixed = nullptr;
  bool fits = false;
  for (const Input &input : inputs) {
    if (dim >= input.sizes.size())
      continue;
    bool isOpen = !expressionOf(input.sizes[dim]).empty();
    if (isOpen)
      KERF_TRY(solve(input, dim, size));
    if (isOpen || options.inputShapes.contains(input.name.str()) || require(input, dim, size).ok())
      fits = true;
    else if (!fixed)
      fixed = &input;
  }
  if (fits || !fixed)
    return {};
  Error mismatch = require(*fixed, dim, size).error();
  mismatch.message = formatv("the {0} is fixed: {1}", option, mismatch.message);
  mismatch.code = dim == 0 ? ErrorCode::BatchSizeDoesNotFit : ErrorCode::SeqLenDoesNotFit;
  return mismatch;
}

Status Symbols::bindHints(ArrayRef<Input> inputs) {
  for (const Input &input : inputs)
    for (auto [dim, size] : llvm::enumerate(input.sizes))
      if (std::optional<int64_t> hint = exampleOf(size))
        KERF_TRY(solve(input, dim, *hint));
  return {};
}

Status Symbols::solve(const Input &input, size_t dim, int64_t size) {
  StringRef unknown;
  auto valueAt = [&](int64_t trial) {
    return computeSize(expressionOf(input.sizes[dim]), [&](StringRef name) {
      if (auto known = bindings.find(name); known != bindings.end())
        return std::optional(known->second.value);
      if (unknown.empty())
        unknown = name;
      return name == unknown ? std::optional(trial) : std::nullopt;
    });
  };
  // torch.export derives one input size from another only as a * symbol + b.
  Result<nn::Number> atOne = valueAt(1), atTwo = valueAt(2);
  if (unknown.empty() || !atOne.ok() || !atTwo.ok())
    return {};
  if (size < 1 || size > limits::elements)
    return Error{formatv("{0} cannot have size {1}", describe(input, dim), size)};
  double slope = atTwo->real() - atOne->real();
  int64_t value = nn::Number(1 + (static_cast<double>(size) - atOne->real()) / slope).integer();
  bindings.try_emplace(unknown, Binding{value, describe(input, dim)});
  return require(input, dim, size);
}

Status Symbols::require(const Input &input, size_t dim, int64_t size) {
  KERF_LET(actual, valueOf(input.sizes[dim]));
  if (actual.integer() == size)
    return {};
  return Error{formatv("{0} is given as {1}, but the export needs {2}", describe(input, dim), size,
                       actual.integer()),
               exportAgain.str()};
}

Status Symbols::checkRanges(const Json &constraints) const {
  for (const auto &[name, binding] : bindings) {
    const Json &range = field(constraints, name);
    int64_t low = integerOf(field(range, "min_val")).value_or(1);
    int64_t high = integerOf(field(range, "max_val")).value_or(INT64_MAX);
    // PyTorch runs such an export with 1 as well, but along the path that it traced for larger
    // sizes. No guard records whether the model has another.
    if (binding.value == 1 && low == 2)
      return Error{formatv("{0} makes its size symbol 1, but the export allows at least 2, and "
                           "does not record what the model does at 1",
                           binding.dimension),
                   "export the model with an example of this size; or, if it treats 1 like any "
                   "other size, with torch.export.Dim(NAME, min=1)"};
    if (binding.value < low || binding.value > high)
      return Error{formatv("{0} makes its size symbol {1}, but the export allows {2} {3}",
                           binding.dimension, binding.value,
                           binding.value < low ? "at least" : "at most",
                           binding.value < low ? low : high),
                   exportAgain.str()};
  }
  return {};
}

static std::optional<double> realOf(const Json &number) {
  if (number.is_number())
    return number.get<double>();
  return llvm::StringSwitch<std::optional<double>>(textOf(number))
      .Case("Infinity", HUGE_VAL)
      .Case("-Infinity", -HUGE_VAL)
      .Case("NaN", NAN)
      .Default(std::nullopt);
}

Result<nn::Number> Symbols::valueOf(const Json &scalar) {
  auto [tag, value] = Union(scalar);
  if (auto integer = tag == "as_int" ? integerOf(value) : std::nullopt)
    return nn::Number(*integer);
  if (auto real = tag == "as_float" ? realOf(value) : std::nullopt)
    return nn::Number(*real);
  if (tag == "as_bool" && value.is_boolean())
    return nn::Number(value.get<bool>());
  if (tag != "as_expr")
    return Error{"a number is missing or malformed"};

  StringRef text = expressionOf(scalar);
  if (auto known = computed.find(text); known != computed.end())
    return known->second;
  KERF_LET(number, computeSize(text, [&](StringRef name) {
             auto known = bindings.find(name);
             return known == bindings.end() ? std::nullopt : std::optional(known->second.value);
           }));
  computed.try_emplace(text, number);
  return number;
}

Result<nn::Shape> Symbols::valuesOf(const Json &integers) {
  if (!integers.is_array())
    return Error{"a list of sizes is missing or malformed"};
  nn::Shape shape;
  for (const Json &integer : integers) {
    KERF_LET(number, valueOf(integer));
    if (number.kind() != nn::Number::Kind::Integer)
      return Error{"a size is not an integer"};
    shape.push_back(number.integer());
  }
  return shape;
}

} // namespace kerf::pt2
