// Reads a model file into the kerf dialect.

#ifndef KERF_IMPORT_IMPORT_H
#define KERF_IMPORT_IMPORT_H

#include "kerf/Support/MLIR.h"
#include "kerf/Support/Option.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <map>
#include <vector>

namespace kerf {

/// What binds the sizes that a model leaves open.
struct ImportOptions {
  std::optional<int64_t> batchSize;
  std::optional<int64_t> seqLen;
  /// The shapes in the inputs file, if there is one.
  std::map<std::string, std::vector<int64_t>> inputShapes;
  /// The model will be trained, so it keeps its dropout and its stopped gradients.
  bool train = false;
  /// In training, whether to drop at the model's rates. Unset is as it was exported or configured.
  std::optional<bool> dropout;
  /// For a model in MLIR, as in `CompileOptions`, which has their rows.
  std::string entry = {}, parameters = {};
  /// A Hugging Face model takes `position_ids`, though no inputs file has them.
  bool packed = false;
  /// The model will decode, so no position may depend on the length of the sequence.
  bool decode = false;
};

inline OptionTable optionRows(ImportOptions &o) {
  constexpr int64_t maxSize = int64_t(1) << 31;
  return {
      {"--batch-size", "N", "The global batch size, where the model leaves it open (the inputs')",
       countField(o.batchSize, 1, maxSize), Option::General, Option::Recorded},
      {"--seq-len", "N", "The sequence length, where the model leaves it open (the inputs')",
       countField(o.seqLen, 1, maxSize), Option::General, Option::Recorded},
      {"--packed", "",
       "The rows hold several documents, so the model takes position_ids. In a token file they end "
       "at --eos-token, or as Megatron's index says",
       switchField(o.packed), Option::General, Option::Recorded},
      {"--dropout", "WHEN",
       "Drop at the model's rates: on, off, or model for as it was exported or configured (model)",
       switchField(o.dropout, "model"), Option::Training, Option::Recorded},
  };
}

/// Picks the importer from the path. The module is verified, holds `@main`, and has a
/// `kerf.weights` attribute if the model came with weights.
Result<OwningOpRef<ModuleOp>> importModel(const std::string &path, MLIRContext &context,
                                          const ImportOptions &options = {});

} // namespace kerf

#endif // KERF_IMPORT_IMPORT_H
