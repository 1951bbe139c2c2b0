#include "kerf/Runtime/SequenceInputs.h"

#include "kerf/Runtime/Shard.h"
#include "kerf/Support/Wording.h"

#include <algorithm>

namespace kerf::rt {
namespace {

constexpr int64_t ignoredLabel = -100;

struct Kind {
  std::string_view name;
  const char *usual; ///< What a model assumes without the tensor.
  bool (*isUsual)(double value, int64_t column);
};

constexpr Kind kinds[] = {
    {"attention_mask", "a matrix of ones", [](double value, int64_t) { return value == 1; }},
    {"position_ids", "0, 1, 2 and so on in each row",
     [](double value, int64_t column) { return value == static_cast<double>(column); }},
    {"token_type_ids", "all zeros", [](double value, int64_t) { return value == 0; }}};
constexpr const Kind *masks = &kinds[0], *tokenTypes = &kinds[2];

const Kind *kindOf(const std::string &name) {
  for (const Kind &kind : kinds)
    if (name == kind.name || name.ends_with("_" + std::string(kind.name)))
      return &kind;
  return nullptr;
}

/// In row-major order.
template <typename Number>
Result<std::vector<Number>> readAll(const StoredTensor &tensor, DType dtype) {
  std::vector<Number> values(*denseBytes(DType::U8, tensor.shape));
  if (!values.empty())
    KERF_TRY(readShard(wholeOutput("", dtype, tensor.shape), 0, tensor,
                       reinterpret_cast<char *>(values.data())));
  return values;
}

Result<bool> isUsual(const StoredTensor &tensor, const Kind &kind) {
  // A mask for each pair of tokens takes the place of the causal one, even if it is all ones.
  if (&kind == masks && tensor.shape.size() > 2)
    return false;
  auto check = [&](const auto &read) -> Result<bool> {
    if (!read.ok())
      return read.error();
    const int64_t columns = tensor.shape.empty() ? 1 : tensor.shape.back();
    for (int64_t i = 0; i < std::ssize(*read); ++i)
      if (!kind.isUsual(static_cast<double>((*read)[i]), i % columns))
        return false;
    return true;
  };
  return isFloat(tensor.dtype) ? check(readAll<double>(tensor, DType::F64))
                               : check(readAll<int64_t>(tensor, DType::I64));
}

bool attendsCausally(const Program &program) {
  auto isCausal = [](const Instruction &instruction) {
    const auto *attention = std::get_if<Attention>(&instruction.operation);
    return attention && attention->causal;
  };
  return std::ranges::any_of(program.allParts(), [&](const Program &part) {
    return std::ranges::any_of(part.step, isCausal) ||
           std::ranges::any_of(part.tasks, [&](const TaskBody &task) {
             return std::ranges::any_of(task.instructions, isCausal);
           });
  });
}

/// Whether each label that counts is the token `distance` after it in its row, if there is one.
bool labelsAreTokens(const std::vector<int64_t> &labels, const std::vector<int64_t> &tokens,
                     int64_t columns, int64_t distance) {
  for (int64_t i = 0; i < std::ssize(labels); ++i)
    if (labels[i] != ignoredLabel && i % columns + distance < columns &&
        labels[i] != tokens[i + distance])
      return false;
  return true;
}

StoredTensor holding(const std::vector<int64_t> &values, const std::vector<int64_t> &shape) {
  const size_t bytes = values.size() * sizeof(int64_t);
  StoredTensor tensor{DType::I64, shape, rowMajorStrides(shape)};
  tensor.owned.reset(new char[bytes]);
  tensor.data = tensor.owned.get();
  std::copy_n(reinterpret_cast<const char *>(values.data()), bytes, tensor.owned.get());
  return tensor;
}

/// transformers takes a mask of any type, and asks only whether an element is zero.
Status makeMaskIntegers(TensorFile &inputs) {
  const std::string name(masks->name);
  const StoredTensor *mask = inputs.find(name);
  if (!mask || !isFloat(mask->dtype))
    return {};
  KERF_LET(reals, readAll<double>(*mask, DType::F64));
  std::vector<int64_t> flags(reals.size());
  std::ranges::transform(reals, flags.begin(), [](double real) { return real != 0; });
  inputs.tensors[name] = holding(flags, mask->shape);
  return {};
}

/// Each row loses its first label, and ends in one that does not count.
StoredTensor shifted(std::vector<int64_t> labels, const std::vector<int64_t> &shape) {
  for (size_t i = 0; i < labels.size(); ++i)
    labels[i] = (i + 1) % shape.back() == 0 ? ignoredLabel : labels[i + 1];
  return holding(labels, shape);
}

Status alignLabels(TensorFile &batch, const Program &program, bool hasOwnDecoderTokens) {
  // transformers prefers these, which a collator has shifted already.
  if (const StoredTensor *aligned = batch.find("shift_labels"); aligned && program.conventions) {
    batch.tensors["labels"] = *aligned;
    return {};
  }
  const StoredTensor *ids = batch.find("input_ids"), *given = batch.find("labels");
  if (!ids || !given || ids->shape != given->shape || ids->shape.size() != 2 ||
      isFloat(ids->dtype) || isFloat(given->dtype))
    return {};
  KERF_LET(tokens, readAll<int64_t>(*ids, DType::I64));
  KERF_LET(labels, readAll<int64_t>(*given, DType::I64));
  const int64_t columns = ids->shape.back();
  if (labels.empty() || !labelsAreTokens(labels, tokens, columns, 0))
    return {};
  if (program.conventions)
    batch.tensors["labels"] = shifted(std::move(labels), ids->shape);
  else if (!hasOwnDecoderTokens && attendsCausally(program) &&
           !labelsAreTokens(labels, tokens, columns, 1))
    return Error{"the 'labels' of " + quote(batch.path) +
                     " equal its 'input_ids', so this decoder would learn to copy its input",
                 "make each label the next token, and the last of a row -100; kerf shifts them "
                 "itself only for a Hugging Face directory or config"};
  return {};
}

} // namespace

bool describesTokens(const std::string &name) { return kindOf(name) != nullptr; }

Status checkNothingIsLost(const TensorFile &inputs, const std::set<std::string> &taken,
                          const std::optional<Conventions> &conventions) {
  const TokenTypes types = conventions ? conventions->tokenTypes : TokenTypes::Unknown;
  auto matters = [&](const std::string &name) {
    const Kind *kind = kindOf(name);
    return kind && !taken.contains(name) && (kind != tokenTypes || types != TokenTypes::Ignored);
  };
  for (const auto &[name, problem] : inputs.unusable)
    if (matters(name))
      return problem;
  for (const auto &[name, tensor] : inputs.tensors) {
    if (!matters(name))
      continue;
    const Kind *kind = kindOf(name);
    const bool alwaysCounts = kind == tokenTypes && types == TokenTypes::Added;
    KERF_LET(changesNothing, isUsual(tensor, *kind));
    if (changesNothing && !alwaysCounts)
      continue;
    return Error{"the model does not take " + quote(name) + ", but in " + quote(inputs.path) +
                     (alwaysCounts ? " it is given, and even type 0 has an embedding"
                                   : std::string(" it is not ") + kind->usual),
                 std::string(conventions
                                 ? "compile the model again, with --inputs naming a file like this"
                                 : "export the model with that input") +
                     "; or remove the tensor, if the model is meant to run without it"};
  }
  return {};
}

Status adaptInputs(TensorFile &inputs, const Program &program) {
  std::set<std::string> taken;
  for (const Binding &binding : program.bindings)
    if (binding.role == Role::Input)
      taken.insert(binding.name);
  KERF_TRY(checkNothingIsLost(inputs, taken, program.conventions));
  if (program.conventions)
    KERF_TRY(makeMaskIntegers(inputs));
  return program.trains ? alignLabels(inputs, program, taken.contains("decoder_input_ids"))
                        : Status();
}

} // namespace kerf::rt
