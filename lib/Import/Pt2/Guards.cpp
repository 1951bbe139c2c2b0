#include "Guards.h"

#include "PythonExpression.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf::pt2 {
namespace {

using llvm::formatv;

/// The name that torch.export gives to the input at this place in `forward`'s arguments.
std::string inputNameAt(ArrayRef<StringRef> path) {
  std::string name = StringRef(llvm::join(path, "_")).lower();
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  return name;
}

class GuardChecker {
public:
  GuardChecker(const Json &program, Symbols &symbols)
      : records(field(field(program, "graph"), "tensor_values")), symbols(symbols) {
    for (const Json &spec : elementsOf(field(field(program, "signature"), "input_specs")))
      if (auto [kind, details] = Union(spec); kind == "user_input" || kind == "constant_input")
        inputs.push_back(tensorName(field(details, "arg")));
    names.insert_range(inputs);
    names.erase("");
    change = findChange();
  }

  Status check(StringRef guard) {
    llvm::SetVector<StringRef> read;
    Result<bool> holds = computeCondition(guard, [&](const InputProperty &property) {
      StringRef input = findInput(property.path);
      read.insert(input);
      return valueOf(input, property);
    });
    if (holds.ok() ? *holds : change.empty())
      return {};
    std::string text = guard.take_front(200).str();
    if (!holds.ok())
      return Error{formatv("{0}, and the export's guard {1} cannot be checked: {2}", change, text,
                           holds.error().message),
                   "use the example's sizes, or export the model again with these"};
    std::string shapes;
    for (StringRef input : read)
      if (Result<nn::Shape> shape = symbols.valuesOf(field(field(records, input), "sizes"));
          shape.ok())
        shapes += formatv("; {0} has shape {1}", quote(input), formatShape(*shape));
    return Error{"the export holds only where " + text + shapes,
                 "the model takes another path at these sizes, so export it again with them"};
  }

private:
  /// Returns "" if there is no such tensor.
  StringRef findInput(ArrayRef<StringRef> path) const {
    // A strict export may number the inputs.
    if (size_t index = 0; path.size() == 2 && path[0] == "flat_args" &&
                          !path[1].getAsInteger(10, index) && index < inputs.size())
      return inputs[index];
    auto found = names.find(inputNameAt(path));
    // What arrives in `**kwargs` is named without them.
    if (found == names.end() && path.size() > 1)
      found = names.find(inputNameAt(path.drop_front()));
    return found == names.end() ? "" : found->getKey();
  }

  std::optional<int64_t> valueOf(StringRef input, const InputProperty &property) {
    const Json &record = field(records, input);
    ArrayRef<Json> values = property.method == "storage_offset"
                                ? ArrayRef(field(record, "storage_offset"))
                                : elementsOf(field(record, (property.method + "s").str()));
    if (property.dim >= values.size())
      return std::nullopt;
    Result<nn::Number> value = symbols.valueOf(values[property.dim]);
    return value.ok() ? std::optional(value->integer()) : std::nullopt;
  }

  /// Describes the first size that is not the example's, or returns "".
  std::string findChange() {
    for (StringRef input : inputs)
      for (auto [dim, size] : llvm::enumerate(elementsOf(field(field(records, input), "sizes")))) {
        std::optional<int64_t> example = exampleOf(size);
        Result<nn::Number> value = symbols.valueOf(size);
        if (example && value.ok() && value->integer() != *example)
          return formatv("dimension {0} of input {1} is {2}, where the example had {3}", dim,
                         quote(input), value->integer(), *example);
      }
    return "";
  }

  const Json &records;
  Symbols &symbols;
  SmallVector<StringRef> inputs; ///< In order, with "" for what is not a tensor.
  llvm::StringSet<> names;
  std::string change;
};

} // namespace

Status checkGuards(const Json &exported, Symbols &symbols) {
  GuardChecker checker(field(exported, "graph_module"), symbols);
  for (const Json &guard : elementsOf(field(exported, "guards_code")))
    KERF_TRY(checker.check(textOf(guard)));
  return {};
}

} // namespace kerf::pt2
