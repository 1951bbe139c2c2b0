#include "kerf/Runtime/SequenceInputs.h"

#include "InputChanges.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>

namespace kerf::rt {
namespace {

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

/// Whether each label that counts is the token `distance` after it in its row, if there is one.
bool labelsAreTokens(const std::vector<int64_t> &labels, const std::vector<int64_t> &tokens,
                     int64_t columns, int64_t distance) {
  for (int64_t i = 0; i < std::ssize(labels); ++i)
    if (labels[i] != ignoredLabel && i % columns + distance < columns &&
        labels[i] != tokens[i + distance])
      return false;
  return true;
}

/// Whether the labels are the tokens themselves, or would be but for some changes: a collator may
/// relabel the padding or an end of text, or add noise to the input.
bool labelsCopyTokens(const std::vector<int64_t> &labels, const std::vector<int64_t> &tokens,
                      int64_t columns) {
  int64_t judged = 0, own = 0, next = 0;
  for (int64_t i = 0; i < std::ssize(labels); ++i) {
    // A token that is repeated, as padding is, fits both readings.
    if (labels[i] == ignoredLabel || (i + 1) % columns == 0 || tokens[i] == tokens[i + 1])
      continue;
    ++judged;
    own += labels[i] == tokens[i];
    next += labels[i] == tokens[i + 1];
  }
  // Among few labels, a small share may match by chance.
  const bool areMany = (own >= 3 && 2 * own > judged) || (own >= 24 && 4 * own > judged);
  const bool someCount = std::ranges::count(labels, ignoredLabel) < std::ssize(labels);
  return (areMany && own > 4 * next) || (someCount && labelsAreTokens(labels, tokens, columns, 0));
}

StoredTensor holding(const std::vector<int64_t> &values, const std::vector<int64_t> &shape) {
  const size_t bytes = values.size() * sizeof(int64_t);
  StoredTensor tensor{DType::I64, shape, rowMajorStrides(shape)};
  tensor.owned.reset(new char[bytes]);
  tensor.data = tensor.owned.get();
  std::copy_n(reinterpret_cast<const char *>(values.data()), bytes, tensor.owned.get());
  return tensor;
}

/// Each row loses its first label, and ends in one that does not count.
StoredTensor shifted(std::vector<int64_t> labels, const std::vector<int64_t> &shape) {
  for (size_t i = 0; i < labels.size(); ++i)
    labels[i] = (i + 1) % shape.back() == 0 ? ignoredLabel : labels[i + 1];
  return holding(labels, shape);
}

/// Whether these could be rows of tokens with a label each. The labels may be flattened.
bool couldBeLabelled(const StoredTensor *tokens, const StoredTensor *labels) {
  return tokens && labels && tokens->shape.size() == 2 && !isFloat(tokens->dtype) &&
         !isFloat(labels->dtype) &&
         denseBytes(DType::U8, tokens->shape) == denseBytes(DType::U8, labels->shape);
}

/// Whether they are a collator's, which transformers shifts for a decoder.
Result<bool> labelsNeedShift(const TensorFile &batch) {
  const StoredTensor *ids = batch.find("input_ids"), *given = batch.find("labels");
  if (batch.find("shift_labels") || !couldBeLabelled(ids, given) || ids->shape != given->shape)
    return false;
  KERF_LET(tokens, readAll<int64_t>(*ids, DType::I64));
  KERF_LET(labels, readAll<int64_t>(*given, DType::I64));
  return !labels.empty() && labelsCopyTokens(labels, tokens, ids->shape.back());
}

std::set<std::string> inputsOf(const Program &program) {
  std::set<std::string> taken;
  for (const Binding &binding : program.bindings)
    if (binding.role == Role::Input)
      taken.insert(binding.name);
  return taken;
}

/// An export does not show reliably whether it is a decoder, so any model is taken for one, unless
/// the batch has other tokens for a decoder to go on from. An encoder's input may then be copied.
Status checkLabelsAreNoCopy(const TensorFile &batch, const std::set<std::string> &taken) {
  const StoredTensor *given = batch.find("labels");
  std::string copied;
  for (const std::string &name : taken) {
    const StoredTensor *input = batch.find(name);
    if (name == "labels" || describesTokens(name) || !couldBeLabelled(input, given))
      continue;
    KERF_LET(tokens, readAll<int64_t>(*input, DType::I64));
    KERF_LET(labels, readAll<int64_t>(*given, DType::I64));
    if (labelsAreTokens(labels, tokens, input->shape.back(), 1))
      return {};
    const bool isCopy = labelsCopyTokens(labels, tokens, input->shape.back());
    if (name == "decoder_input_ids" && !isCopy)
      return {};
    if (isCopy)
      copied = name;
  }
  if (copied.empty())
    return {};
  return Error{"the 'labels' of " + quote(batch.path) + " equal its " + quote(copied) +
                   ", wholly or largely, so the model would learn to copy its input",
               "for a decoder, make each label the next token, and the last of a row -100; kerf "
               "shifts them itself only for a Hugging Face directory or config. If copying is "
               "meant, as in an autoencoder, add --allow-copied-labels"};
}

} // namespace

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

bool describesTokens(const std::string &name) { return kindOf(name) != nullptr; }

Result<bool> positionsRestart(const TensorFile &inputs) {
  const StoredTensor *given = inputs.find("position_ids"), *mask = inputs.find("attention_mask");
  if (!given || given->shape.size() != 2 || isFloat(given->dtype))
    return false;
  KERF_LET(positions, readAll<int64_t>(*given, DType::I64));
  std::vector<int64_t> isReal(positions.size(), 1);
  if (mask && !positions.empty() && mask->shape.size() == 2 && mask->shape[1] == given->shape[1]) {
    TensorFile flags;
    flags.tensors[std::string(masks->name)] = *mask;
    KERF_TRY(makeMaskIntegers(flags));
    KERF_LET(read, readAll<int64_t>(flags.tensors.begin()->second, DType::I64));
    isReal = std::move(read);
  }
  // One row of positions may serve every row of the mask.
  auto positionAt = [&](size_t i) { return positions[i % positions.size()]; };
  bool hasBegun = false;
  for (size_t i = 0; i < isReal.size(); ++i) {
    hasBegun = hasBegun && i % given->shape[1] != 0;
    if (isReal[i] && hasBegun &&
        (isReal[i - 1] ? positionAt(i) <= positionAt(i - 1) : positionAt(i) == 0))
      return true;
    hasBegun = hasBegun || isReal[i];
  }
  return false;
}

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

Result<bool> judgeInputs(const TensorFile &inputs, const Program &program, bool allowCopiedLabels) {
  const std::set<std::string> taken = inputsOf(program);
  KERF_TRY(checkNothingIsLost(inputs, taken, program.conventions));
  if (!program.trains || hasOwnLoss(program))
    return false;
  if (program.conventions)
    return labelsNeedShift(inputs);
  if (!allowCopiedLabels)
    KERF_TRY(checkLabelsAreNoCopy(inputs, taken));
  return false;
}

Status changeInputs(TensorFile &inputs, const Program &program, bool shiftsLabels) {
  KERF_TRY(checkNothingIsLost(inputs, inputsOf(program), program.conventions));
  if (!program.conventions)
    return {};
  // transformers prefers these, which a collator has shifted already.
  if (const StoredTensor *aligned = inputs.find("shift_labels");
      aligned && program.trains && !hasOwnLoss(program))
    inputs.tensors["labels"] = *aligned;
  if (const StoredTensor *given = inputs.find("labels"); given && shiftsLabels) {
    KERF_LET(labels, readAll<int64_t>(*given, DType::I64));
    inputs.tensors["labels"] = shifted(std::move(labels), given->shape);
  }
  return makeMaskIntegers(inputs);
}

Status adaptInputs(TensorFile &inputs, const Program &program, bool allowCopiedLabels) {
  KERF_LET(shiftsLabels, judgeInputs(inputs, program, allowCopiedLabels));
  return changeInputs(inputs, program, shiftsLabels);
}

} // namespace kerf::rt
