// Gives a value to each size that an export left open.

#ifndef KERF_LIB_IMPORT_PT2_SYMBOLS_H
#define KERF_LIB_IMPORT_PT2_SYMBOLS_H

#include "JsonFields.h"
#include "kerf/Import/Import.h"
#include "kerf/Import/ModelBuilder.h"

#include "llvm/ADT/StringMap.h"

namespace kerf::pt2 {

/// What an open size was in the example that the model was exported with.
inline std::optional<int64_t> exampleOf(const Json &size) {
  return integerOf(field(field(field(size, "as_expr"), "hint"), "as_int"));
}

class Symbols {
public:
  struct Input {
    StringRef name;
    ArrayRef<Json> sizes;
  };

  /// Takes each symbol from the first that gives it: the inputs' shapes, the batch size and
  /// sequence length, or the shapes that the model was exported with.
  static Result<Symbols> bind(ArrayRef<Input> inputs, const Json &rangeConstraints,
                              const ImportOptions &options);

  /// The value of an `as_int`, `as_float`, `as_bool` or `as_expr`.
  Result<nn::Number> valueOf(const Json &scalar);
  Result<nn::Shape> valuesOf(const Json &integers);

private:
  struct Binding {
    int64_t value;
    std::string dimension; ///< Where it came from, for errors.
  };

  Status bindShapes(ArrayRef<Input> inputs, const ImportOptions &options);
  Status bindOption(ArrayRef<Input> inputs, size_t dim, int64_t size, StringRef option,
                    const ImportOptions &options);
  Status bindHints(ArrayRef<Input> inputs);
  /// Binds the one unbound symbol of a dimension, if it has one, so that it gets this size.
  Status solve(const Input &input, size_t dim, int64_t size);
  Status require(const Input &input, size_t dim, int64_t size);
  Status checkRanges(const Json &constraints) const;

  llvm::StringMap<Binding> bindings;
  /// A graph repeats a few expressions many thousand times.
  llvm::StringMap<nn::Number> computed;
};

} // namespace kerf::pt2

#endif // KERF_LIB_IMPORT_PT2_SYMBOLS_H
