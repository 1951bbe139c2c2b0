// What transformers does around a decoder's forward pass. None of this changes a step: it says how
// the host reads a batch, and how it starts the weights.

#ifndef KERF_FORMATS_HUGGINGFACE_CONVENTIONS_H
#define KERF_FORMATS_HUGGINGFACE_CONVENTIONS_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kerf::rt {

/// A normal distribution, or a constant if the deviation is 0.
struct InitialValue {
  std::string weight;
  double mean = 0, deviation = 0;
  std::optional<int64_t> zeroRow = {};
};

/// What a model would do with `token_type_ids`, whether or not this program takes them.
enum class TokenTypes {
  Unknown,
  Ignored,
  Added, ///< Even type 0 has an embedding, so no values mean the same as none.
};

struct Conventions {
  static constexpr double usualDeviation = 0.02;

  TokenTypes tokenTypes = TokenTypes::Unknown;
  /// Of the weights that start at random, apart from the `exceptions`.
  double deviation = usualDeviation;
  std::vector<InitialValue> exceptions;
};

} // namespace kerf::rt

#endif // KERF_FORMATS_HUGGINGFACE_CONVENTIONS_H
