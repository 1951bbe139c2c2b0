// Named tensors in a memory-mapped file.

#ifndef KERF_FORMATS_TENSORFILE_H
#define KERF_FORMATS_TENSORFILE_H

#include "kerf/Formats/DType.h"
#include "kerf/Support/File.h"

#include <functional>
#include <map>
#include <vector>

namespace kerf::rt {

/// For each dimension of a tensor, a least and a greatest index. An empty list is all of it.
using Bounds = std::vector<std::pair<int64_t, int64_t>>;

bool overlap(const Bounds &a, const Bounds &b);

/// A whole tensor inside a mapping. Every element lies within the file. `data` may be unaligned.
struct StoredTensor {
  /// Puts at least the elements within the bounds in their places in a dense tensor.
  using Assembler = std::function<Status(const Bounds &wanted, char *whole)>;
  /// A tensor that lies in shards. It has no `data`, and must be `assembled` before it is read.
  static StoredTensor inShards(DType dtype, const std::vector<int64_t> &shape, Assembler assemble);
  /// This tensor, readable within `wanted`. Only the memory that those shards touch costs anything.
  Result<StoredTensor> assembled(const Bounds &wanted = {}) const;

  /// Converts `count` elements, `stride` apart from the one at `first`, as `convert` does.
  std::optional<int64_t> read(int64_t first, int64_t stride, int64_t count, DType to,
                              void *destination) const;

  DType dtype;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides; ///< In elements.
  const char *data;
  /// If there are any, the tensor is dense, and cut into equal parts that start here.
  std::vector<const char *> pieces;
  Assembler assemble;
  std::shared_ptr<char[]> owned; ///< Holds `data` once it is assembled.
};

struct TensorFile {
  /// Opens a file or a folder through the `TensorSource` of its format.
  static Result<TensorFile> open(const std::string &path);

  /// These give null if there is none.
  const StoredTensor *find(const std::string &name) const;
  const Error *whyUnusable(const std::string &name) const;

  std::string path;
  std::map<std::string, StoredTensor> tensors;
  std::vector<std::shared_ptr<MappedFile>> mappings;
  std::map<std::string, std::string> metadata; ///< The strings in a safetensors header.
  /// Tensors that the file lists and kerf cannot load, each with the error for asking for it.
  std::map<std::string, Error> unusable;
  /// The error for asking for any other name, if the file is known to name its tensors otherwise.
  std::optional<Error> whyNamesDiffer;
  /// Whether "wte.weight" also answers to "transformer.wte.weight", as it must in a checkpoint that
  /// was saved from a model without its head.
  bool mayLackPrefix = false;
};

/// The size of a dense tensor, unless a dimension is negative or the product overflows.
std::optional<int64_t> denseBytes(DType type, const std::vector<int64_t> &shape);

/// The bytes from the start of a storage to the end of a view's last element, unless a number is
/// negative or the result overflows. An empty view needs none.
std::optional<int64_t> viewBytes(DType type, const std::vector<int64_t> &shape,
                                 const std::vector<int64_t> &strides, int64_t firstElement = 0);

/// `shape` must have a `denseBytes`.
std::vector<int64_t> rowMajorStrides(const std::vector<int64_t> &shape);

} // namespace kerf::rt

#endif // KERF_FORMATS_TENSORFILE_H
