#include "Scope.h"

#include "../ElementType.h"
#include "NodeList.h"
#include "kerf/Formats/Pt2/Pt2Archive.h"
#include "kerf/Import/Arithmetic.h"
#include "kerf/Support/Formatting.h"

namespace kerf::pt2 {

Result<ScalarType> ScalarType::parse(const Json &number, MLIRContext &context) {
  std::optional<int64_t> code = integerOf(number);
  if (!code)
    return Error{"a dtype is missing or malformed"};
  std::optional<rt::DType> dtype = rt::pt2DType(*code);
  if (!dtype)
    return Error{
        "dtype " + rt::pt2DTypeName(*code) + " is not supported",
        "the dtypes are bool, uint8, int8, int16, int32, int64, float16, bfloat16, float32 "
        "and float64"};
  return ScalarType{toElementType(*dtype, context), *dtype};
}

nn::Tensor ScalarType::wrap(const nn::Tensor &x) const { return isByte() ? x & UINT8_MAX : x; }

Status Scope::define(StringRef name, Variable *variable) {
  if (!names.try_emplace(name, variable).second)
    return Error{"the value " + quote(name) + " is defined twice"};
  return {};
}

Result<Variable *> Scope::find(StringRef name) const {
  if (Variable *variable = names.lookup(name))
    return variable;
  if (auto problem = problems.find(name); problem != problems.end())
    return problem->second;
  return Error{"the value " + quote(name) + " is used before it is defined"};
}

const Json *Scope::producerOf(StringRef name) {
  if (producers.empty())
    for (const Json &node : elementsOf(field(graph, "nodes")))
      for (StringRef result : resultNamesOf(node))
        producers[result] = &node;
  return producers.lookup(name);
}

Result<TensorRecord> Scope::record(StringRef name) const {
  const Json &meta = field(field(graph, "tensor_values"), name);
  if (!meta.is_object())
    return Error{"the value " + quote(name) + " has no recorded shape"};
  constexpr int64_t strided = 7;
  if (integerOf(field(meta, "layout")) != strided)
    return Error{"the value " + quote(name) + " is not a dense tensor"};
  KERF_LET(type, ScalarType::parse(field(meta, "dtype"), program.model.context()));
  KERF_LET(shape, program.symbols.valuesOf(field(meta, "sizes")));
  return TensorRecord{type, std::move(shape)};
}

Result<nn::Shape> Scope::strides(StringRef name) const {
  return program.symbols.valuesOf(field(field(field(graph, "tensor_values"), name), "strides"));
}

Result<nn::Number> Scope::number(const Json &argument) const {
  auto [tag, value] = Union(argument);
  // The elements of a list of sizes are bare: {"as_name": ...} or {"as_int": ...}.
  if (tag == "as_name")
    return program.symbols.valueOf(field(field(graph, "sym_int_values"), textOf(value)));
  if (!tag.consume_front("as_sym_"))
    return program.symbols.valueOf(argument);

  const Json &table = field(graph, ("sym_" + tag + "_values").str());
  StringRef name = textOf(field(value, "as_name"));
  KERF_LET(number, program.symbols.valueOf(name.empty() ? value : field(table, name)));
  if (tag == "float")
    return nn::Number(number.real());
  return tag == "bool" ? nn::Number(number.real() != 0) : number;
}

} // namespace kerf::pt2
