// What a run that generates starts from, and what ends a row.

#ifndef KERF_RUNTIME_PROMPTS_H
#define KERF_RUNTIME_PROMPTS_H

#include "kerf/Runtime/Run.h"

namespace kerf::rt {

using Tokens = std::vector<int64_t>;

/// The bytes of --prompt, or the rows of --inputs without their padding. None is empty.
Result<std::vector<Tokens>> readPrompts(const RunRequest &request,
                                        const std::optional<Conventions> &conventions = Conventions{
                                            .tokenTypes = TokenTypes::Ignored});

struct Stops {
  Tokens tokens;
  int64_t padding = 0;            ///< Follows a row's stop token.
  std::vector<std::string> notes; ///< On what else the model's config asks for.
};

/// From --stop-tokens, or else from the generation config or the config beside the weights.
Result<Stops> readStops(const RunRequest &request);

} // namespace kerf::rt

#endif // KERF_RUNTIME_PROMPTS_H
