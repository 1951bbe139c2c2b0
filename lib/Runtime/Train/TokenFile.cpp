#include "TokenFile.h"

#include "kerf/Formats/Checkpoint/Manifest.h"
#include "kerf/Formats/WholeTensors.h"
#include "kerf/Runtime/SequenceInputs.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <atomic>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kerf::rt {

struct TokenFile::Source {
  explicit Source(const std::string &path)
      : descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}
  Source(const Source &) = delete;
  Source &operator=(const Source &) = delete;
  ~Source() { close(descriptor); }

  int descriptor;
  /// The time of the last write, in nanoseconds, at which the checksum was seen to hold.
  std::atomic<int64_t> verifiedAt = -1;
};

static Error cannotRead(const std::string &path) {
  return {"cannot read " + quote(path) + ": " + std::generic_category().message(errno)};
}

static Error changed(const std::string &path, const std::string &how) {
  return {quote(path) + " " + how + " while it was being read", "put the data back as it was"};
}

/// The shape of the tokens.
static Result<std::vector<int64_t>> checkInputs(const Program &program) {
  const char *remedy = "give --data a safetensors file with every input and the labels";
  if (hasOwnLoss(program))
    return Error{
        "the model has its own loss, so kerf cannot tell which labels it needs from a file of "
        "tokens",
        "give --data a safetensors file with every input, or export the model without its loss"};
  const Binding *tokens = nullptr;
  for (const Binding &input : program.bindings) {
    if (input.role != Role::Input || input.name == "labels" || input.name == "attention_mask" ||
        input.name == "position_ids")
      continue;
    if (input.shape.size() != 2 || isFloat(input.dtype) || (tokens && tokens->name != input.name))
      return Error{"a file of tokens cannot give the model's " + describe(input) + " (" +
                       formatShape(input.shape) + " " + std::string(dtypeName(input.dtype)) + ")",
                   remedy};
    tokens = &input;
  }
  if (!tokens)
    return Error{"the model takes no tokens", remedy};
  for (const Binding &input : program.bindings)
    if (input.role == Role::Input && input.shape != tokens->shape)
      return Error{"the model's " + describe(input) + " is " + formatShape(input.shape) +
                       ", and so does not have one entry for each of " +
                       formatShape(tokens->shape) + " tokens",
                   remedy};
  return tokens->shape;
}

Result<std::unique_ptr<Examples>> TokenFile::open(const TrainRequest &request,
                                                  const Program &program) {
  KERF_LET(shape, checkInputs(program));
  KERF_LET(layout, findTokens(request.data, request.tokenType));
  auto opened = std::make_unique<TokenFile>();
  TokenFile &tokens = *opened;
  tokens.program = &program;
  tokens.layout = layout;
  tokens.batchSize = shape[0];
  tokens.sequenceLength = shape[1];
  tokens.numTokens = layout.count;
  tokens.hasPositions = std::ranges::any_of(program.bindings, [](const Binding &input) {
    return input.role == Role::Input && input.name == "position_ids";
  });
  tokens.packs = std::ranges::any_of(program.options,
                                     [](const auto &option) { return option.first == "--packed"; });
  if (tokens.numTokens <= tokens.sequenceLength)
    return Error{quote(request.data) + " has " + std::to_string(tokens.numTokens) +
                     " tokens, but one sequence and its labels take " +
                     std::to_string(tokens.sequenceLength + 1),
                 "use more data, or a smaller --seq-len", ErrorCode::SeqLenDoesNotFit};
  tokens.source = std::make_shared<Source>(layout.path);
  if (tokens.source->descriptor < 0)
    return cannotRead(layout.path);
  KERF_LET(checksum, tokens.sample());
  tokens.count = (tokens.numTokens - 1) / tokens.sequenceLength;
  tokens.start = {.sequenceLength = tokens.sequenceLength,
                  .tokens = tokens.numTokens,
                  .dataChecksum = std::move(checksum)};
  KERF_TRY(tokens.checkUnchanged());
  KERF_TRY(tokens.findDocuments(request.eosToken));
  return std::unique_ptr<Examples>(std::move(opened));
}

Status TokenFile::findDocuments(std::optional<int64_t> eos) {
  if (eos && !packs)
    return Error{"--eos-token is given, but the program does not keep documents apart",
                 "compile it with --packed"};
  if (eos && layout.type.width < 8 && *eos >> (8 * layout.type.width - layout.type.isSigned) != 0)
    return Error{"--eos-token is " + std::to_string(*eos) + ", which is none of the " +
                     layout.type.name() + " tokens of " + quote(layout.path),
                 "give the id that the tokenizer writes after each document"};
  eosToken = eos;
  if (eos) {
    std::vector<int64_t> head(std::min<int64_t>(numTokens, 1 << 20));
    KERF_TRY(readTokens(0, head));
    if (std::ranges::find(head, *eos) == head.end())
      notes.push_back("--eos-token is " + std::to_string(*eos) +
                      ", but no document ends in the first " + std::to_string(head.size()) +
                      " tokens of " + quote(layout.path) + ".");
  }
  if (!packs || eos)
    return {};
  if (layout.index.empty())
    return Error{"the documents are packed, but nothing says where they end in " +
                     quote(layout.path),
                 "add --eos-token ID"};
  KERF_LET(index, DocumentIndex::open(layout));
  documents = std::move(index);
  return {};
}

Status TokenFile::readTokens(int64_t first, std::span<int64_t> tokens) const {
  const auto [width, isSigned, isBigEndian] = layout.type;
  std::vector<unsigned char> bytes(tokens.size() * width);
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t got = pread(source->descriptor, &bytes[done], bytes.size() - done,
                              layout.offset + first * width + int64_t(done));
    if (got == 0)
      return changed(layout.path, "shrank");
    if (got < 0 && errno != EINTR)
      return cannotRead(layout.path);
    done += std::max<ssize_t>(got, 0);
  }
  const int64_t spareBits = isSigned ? 64 - 8 * width : 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    uint64_t bits = 0;
    for (int64_t byte = 0; byte < width; ++byte)
      bits = bits << 8 | bytes[i * width + (isBigEndian ? byte : width - 1 - byte)];
    tokens[i] = static_cast<int64_t>(bits << spareBits) >> spareBits;
  }
  return {};
}

Result<std::string> TokenFile::sample() const {
  // Stored checkpoints depend on these numbers.
  constexpr int64_t blockTokens = 16384, mostBlocks = 256;
  const int64_t blocks = std::min((numTokens - 1) / blockTokens + 1, mostBlocks);
  std::vector<int64_t> block(std::min(numTokens, blockTokens));
  std::string sums = std::to_string(numTokens);
  for (int64_t i = 0; i < blocks; ++i) {
    // The blocks are spread from the start to the end, and overlap if the file is small.
    const int64_t first = blocks == 1 ? 0 : (numTokens - blockTokens) * i / (blocks - 1);
    KERF_TRY(readTokens(first, block));
    sums += checksumText(
        {reinterpret_cast<const char *>(block.data()), block.size() * sizeof(int64_t)});
  }
  return checksumText(sums);
}

Status TokenFile::checkUnchanged() const {
  struct stat status = {};
  if (fstat(source->descriptor, &status) != 0)
    return cannotRead(layout.path);
  if (status.st_size < layout.offset + numTokens * layout.type.width)
    return changed(layout.path, "shrank");
  const int64_t written = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
  if (written == source->verifiedAt)
    return {};
  KERF_LET(now, sample());
  if (now != start.dataChecksum)
    return changed(layout.path, "was given other tokens");
  source->verifiedAt = written;
  return {};
}

/// The row begins at token `first` of the file.
Status TokenFile::packLastRow(Rows &batch, int64_t first) const {
  const size_t row = batch.positions.size();
  std::vector<bool> ends(sequenceLength);
  if (documents) {
    KERF_LET(starts, documents->startsBetween(first, first + sequenceLength));
    for (int64_t begin : starts)
      ends[begin - first - 1] = true;
  }
  for (int64_t at = 0, position = 0; at < sequenceLength; ++at) {
    batch.positions.push_back(position++);
    if (ends[at] || batch.tokens[row + at] == eosToken) {
      batch.labels[row + at] = ignoredLabel;
      position = 0;
    }
  }
  return {};
}

Result<Batch> TokenFile::gather(std::span<const int64_t> indices) const {
  Rows batch;
  std::vector<int64_t> tokens(sequenceLength + 1);
  for (const int64_t sequence : indices) {
    KERF_TRY(readTokens(sequence * sequenceLength, tokens));
    batch.tokens.insert(batch.tokens.end(), tokens.begin(), tokens.end() - 1);
    batch.labels.insert(batch.labels.end(), tokens.begin() + 1, tokens.end());
    if (hasPositions)
      KERF_TRY(packLastRow(batch, sequence * sequenceLength));
  }
  KERF_TRY(checkUnchanged());

  Batch inputs;
  const int64_t one = 1;
  const float realOne = 1;
  for (const Binding &input : program->bindings) {
    if (input.role != Role::Input || inputs.contains(input.name))
      continue;
    auto view = [&](DType type, const void *first, std::vector<int64_t> strides) {
      return StoredTensor{type, input.shape, std::move(strides), static_cast<const char *>(first)};
    };
    const std::vector<int64_t> &rows = input.name == "labels"         ? batch.labels
                                       : input.name == "position_ids" ? batch.positions
                                                                      : batch.tokens;
    StoredTensor tensor = view(DType::I64, rows.data(), {sequenceLength, 1});
    if (input.name == "attention_mask")
      tensor = isFloat(input.dtype) ? view(DType::F32, &realOne, {0, 0})
                                    : view(DType::I64, &one, {0, 0});
    KERF_LET(copy, copyOf({input.name, tensor, tensor.dtype}));
    inputs[input.name] = std::move(copy);
  }
  return inputs;
}

} // namespace kerf::rt
