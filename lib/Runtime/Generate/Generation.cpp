#include "Generation.h"

#include "../Sources.h"
#include "../Transfer.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/DropoutHash.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cstdio>

namespace kerf::rt {

struct Generation::Rank {
  /// Does nothing if this rank's stages do not read that tensor.
  Status write(const Program &entry, const char *name, const Tokens &values) const {
    for (const Binding &binding : entry.bindings)
      if (binding.role != Role::Parameter && binding.name == name)
        KERF_TRY(loadShard(binding, number,
                           {DType::I64, binding.shape, rowMajorStrides(binding.shape),
                            reinterpret_cast<const char *>(values.data())},
                           device));
    return {};
  }

  int64_t number;
  Device &device;
  const Monitor &monitor;
  Measured measured = {};
  int64_t steps = 0;
};

static const Binding *findOwn(const Program &program, const char *name,
                              std::optional<int64_t> rank = {}) {
  const auto found = std::ranges::find_if(program.bindings, [&](const Binding &binding) {
    return binding.role != Role::Parameter && binding.name == name && binding.dtype == DType::I64 &&
           binding.shape.size() == 2 && (!rank || holds(binding, *rank));
  });
  return found == program.bindings.end() ? nullptr : &*found;
}

Result<Generation> Generation::prepare(const Program &program, const RunRequest &request) {
  Generation generation;
  generation.program = &program;
  generation.prefillEntry = program.findEntry(decoding::prefillEntry).value_or(0);
  generation.request = request.generation;
  generation.seed = std::max<int64_t>(request.train.seed, 0);
  const Binding *own = findOwn(program, decoding::chosen);
  if (!own || generation.prefillEntry == 0)
    return Error{"the program lacks its sampler or its prefill", "compile the model again"};
  const Binding *tokens = findOwn(program.entry(generation.prefillEntry), decoding::tokens);
  generation.batchSize = own->shape[0];
  // A model without attention has nothing to fill.
  generation.chunk = tokens ? tokens->shape[1] : 0;
  KERF_LET(prompts, readPrompts(request, program.conventions));
  const int64_t longest = std::ssize(std::ranges::max(prompts, {}, &Tokens::size));
  if (const int64_t most = program.cacheLength + 1 - longest; request.generation.newTokens > most)
    return Error{"a prompt of " + std::to_string(longest) + " tokens and " +
                     std::to_string(request.generation.newTokens) + " new ones need " +
                     std::to_string(longest + request.generation.newTokens - 1) +
                     " positions, but the program has " + std::to_string(program.cacheLength),
                 (most > 0 ? "ask for at most " + std::to_string(most) + ", or " : "") +
                     "compile or export the model for a longer sequence"};
  generation.prompts = std::move(prompts);
  KERF_LET(stops, readStops(request));
  generation.stops = std::move(stops);
  for (const std::string &note : generation.stops.notes)
    if (!request.isRemote())
      std::fprintf(stderr, "note: %s\n", note.c_str());
  return generation;
}

Program Generation::outputFile() const {
  return {
      .bindings = {wholeOutput("tokens", DType::I64, {std::ssize(prompts), request.newTokens})}};
}

Status Generation::prefill(const Rank &rank, std::span<const Tokens> rows) const {
  const Program &entry = program->entry(prefillEntry);
  const int64_t longest = std::ssize(std::ranges::max(rows, {}, &Tokens::size));
  for (const Binding &state : program->bindings)
    if (state.role == Role::State && holds(state, rank.number))
      KERF_TRY(rank.device.clear(state.offset, bufferBytes(state)));
  KERF_TRY(loadConstants(entry, rank.number, rank.device));
  for (int64_t first = 0; chunk > 0 && first < longest - 1; first += chunk) {
    Tokens tokens(batchSize * chunk), positions(tokens.size(), -1);
    for (int64_t row = 0; row < std::ssize(rows); ++row)
      for (int64_t at = first; at < std::min(first + chunk, std::ssize(rows[row]) - 1); ++at) {
        tokens[row * chunk + at - first] = rows[row][at];
        positions[row * chunk + at - first] = at;
      }
    KERF_TRY(rank.write(entry, decoding::tokens, tokens));
    KERF_TRY(rank.write(entry, decoding::positions, positions));
    KERF_TRY(runEntry(*program, prefillEntry, rank.number, rank.device));
  }
  return {};
}

Status Generation::begin(const Rank &rank, std::span<const Tokens> rows, uint64_t firstRow) const {
  Tokens tokens(batchSize), positions(batchSize);
  for (size_t row = 0; row < rows.size(); ++row) {
    tokens[row] = rows[row].back();
    positions[row] = std::ssize(rows[row]) - 1;
  }
  KERF_TRY(rank.write(*program, decoding::tokens, tokens));
  KERF_TRY(rank.write(*program, decoding::positions, positions));
  // The step counts its rows from 0, and this goes on from the earlier turns' rows.
  const uint64_t key = uint64_t(seed) + firstRow * DropoutHash::increment;
  return rank.write(*program, setting::randomKey, {int64_t(key)});
}

bool Generation::hasEnded(const Tokens &row) const {
  return std::ssize(row) == request.newTokens ||
         (!row.empty() && std::ranges::count(stops.tokens, row.back()) > 0);
}

Status Generation::accept(const Rank &rank, int64_t token, Tokens &row) const {
  if (token < 0)
    return Error{"the logits of new token " + std::to_string(row.size() + 1) + " have a NaN",
                 "check that the weights are finite; an f16 model may need --precision f32"};
  row.push_back(token);
  if (request.prompt.empty())
    return {};
  if (token > UINT8_MAX)
    return Error{"the model chose token " + std::to_string(token) + ", which is no byte",
                 "--prompt is for a byte-level model: give any other its tokens in --inputs"};
  if (rank.number == 0 && std::ranges::count(stops.tokens, token) == 0) {
    std::putchar(int(token));
    std::fflush(stdout);
  }
  return {};
}

Status Generation::decode(Rank &rank, std::span<const Tokens> rows,
                          std::span<Tokens> chosen) const {
  // A GPU runs several steps without the host, and so may take a few past the last stop token.
  constexpr int64_t stepsBetweenLooks = 8;
  const int64_t burst = rank.device.hostArena() || rank.monitor.watches() ? 1
                        : stops.tokens.empty() && request.prompt.empty()  ? decoding::keptTokens
                                                                          : stepsBetweenLooks;
  const Binding &kept = *findOwn(*program, decoding::chosen, rank.number);
  auto hasEnded = std::bind_front(&Generation::hasEnded, this);
  for (int64_t done = 0; !std::ranges::all_of(chosen, hasEnded);) {
    // The first step also warms up, and would spoil the others' times.
    const int64_t count = rank.steps == 0 ? 1 : std::min(burst, request.newTokens - done);
    KERF_LET(seconds,
             count == 1
                 ? rank.monitor.step(*program, rank.number, rank.device, rank.steps, rank.steps + 1)
                 : runCheckedStep(program->partOf(rank.number), rank.device, nullptr, count));
    rank.steps += count;
    rank.measured.stepSeconds.resize(std::min(rank.steps, request.newTokens),
                                     seconds / double(count));
    Tokens latest(batchSize * decoding::keptTokens);
    KERF_TRY(rank.device.download(kept.offset, latest.data(), bufferBytes(kept)));
    for (const int64_t end = done + count; done < end; ++done)
      for (size_t row = 0; row < rows.size(); ++row)
        if (const int64_t slot = (std::ssize(rows[row]) - 1 + done) % decoding::keptTokens;
            !hasEnded(chosen[row]))
          KERF_TRY(accept(rank, latest[row * decoding::keptTokens + slot], chosen[row]));
  }
  return {};
}

Result<Measured> Generation::run(int64_t number, Device &device, const Monitor &monitor,
                                 const OutputFile *output) const {
  if (number == 0)
    std::fputs(request.prompt.c_str(), stdout);
  Rank rank{number, device, monitor};
  std::vector<Tokens> chosen(prompts.size());
  double sent = 0;
  for (size_t first = 0; first < prompts.size(); first += batchSize) {
    const size_t count = std::min<size_t>(batchSize, prompts.size() - first);
    const auto rows = std::span(prompts).subspan(first, count);
    KERF_TRY(prefill(rank, rows));
    KERF_TRY(begin(rank, rows, first));
    sent -= device.bytesSent();
    KERF_TRY(decode(rank, rows, std::span(chosen).subspan(first, count)));
    sent += device.bytesSent();
  }
  rank.measured.bytesSentPerRank = sent / double(rank.steps);
  if (number == 0 && !request.prompt.empty())
    std::putchar('\n');
  if (number == 0 && output) {
    Tokens all;
    for (Tokens &row : chosen) {
      row.resize(request.newTokens, stops.padding);
      all.insert(all.end(), row.begin(), row.end());
    }
    KERF_TRY(
        output->write(outputFile().bindings[0], 0, reinterpret_cast<const char *>(all.data())));
  }
  return std::move(rank.measured);
}

} // namespace kerf::rt
