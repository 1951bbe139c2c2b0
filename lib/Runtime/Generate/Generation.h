// The host's part in generating: it fills the caches from the prompts, starts the one-token steps,
// and fetches what they have chosen.
//
// The prefill takes all of a prompt but its last token, with which the steps begin. Prompts beyond
// the program's batch take turns.

#ifndef KERF_RUNTIME_GENERATE_GENERATION_H
#define KERF_RUNTIME_GENERATE_GENERATION_H

#include "kerf/Runtime/Device.h"
#include "kerf/Runtime/Prompts.h"

#include <span>

namespace kerf::rt {

class Generation {
public:
  /// `program` must outlive the result.
  static Result<Generation> prepare(const Program &program, const RunRequest &request);

  /// A program whose one output is the new tokens.
  Program outputFile() const;
  /// Every rank calls it, once its weights are loaded. `output` may be null.
  Result<Measured> run(int64_t rank, Device &device, const Monitor &monitor,
                       const OutputFile *output) const;

private:
  struct Rank;
  Status prefill(const Rank &rank, std::span<const Tokens> rows) const;
  Status begin(const Rank &rank, std::span<const Tokens> rows, uint64_t firstRow) const;
  /// Appends to each of `chosen` until it ends in a stop token, or is long enough.
  Status decode(Rank &rank, std::span<const Tokens> rows, std::span<Tokens> chosen) const;
  Status accept(const Rank &rank, int64_t token, Tokens &row) const;
  bool hasEnded(const Tokens &row) const;

  const Program *program = nullptr;
  size_t prefillEntry = 0;
  int64_t batchSize = 0, chunk = 0, seed = 0;
  GenerationRequest request;
  std::vector<Tokens> prompts;
  Stops stops;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_GENERATE_GENERATION_H
