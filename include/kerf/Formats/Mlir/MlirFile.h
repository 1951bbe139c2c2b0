// The weights inside an MLIR file, as text or as bytecode. They are found without being read, so
// that the graph of a model with gigabytes of them is parsed as fast as any other.

#ifndef KERF_FORMATS_MLIR_MLIRFILE_H
#define KERF_FORMATS_MLIR_MLIRFILE_H

#include "kerf/Formats/TensorSource.h"

namespace kerf::rt {

struct MlirFile {
  /// A constant that is written in place counts from this size on. It is named with this prefix
  /// and its number among those.
  static constexpr int64_t minInlineBytes = 64 << 10;
  static constexpr std::string_view inlinePrefix = "inline_constant_";

  struct Tensor {
    DType dtype;
    std::vector<int64_t> shape; ///< As it is first used.
    std::string_view data;      ///< Empty if it was elided.
    bool isHex = false;
  };

  /// `contents` must outlive the result. Whatever is malformed is left for MLIR's parser to report.
  static MlirFile scan(std::string_view contents, bool withInline = true);

  /// The file without the tensors' data, in which each is a `dense_resource`. Lines keep their
  /// numbers.
  std::string graph() const;
  int64_t graphBytes() const;

  std::map<std::string, Tensor> tensors;
  /// The keys of all the resources, in the order in which MLIR's parser meets them.
  std::vector<std::string> keys;

  std::string_view contents;
  /// The parts of `contents` that the graph has other bytes for, in order.
  std::vector<std::pair<std::string_view, std::string>> edits;
};

const TensorSource &mlirSource();

} // namespace kerf::rt

#endif // KERF_FORMATS_MLIR_MLIRFILE_H
