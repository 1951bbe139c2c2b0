#include "kerf/Formats/Checkpoint/FrozenWeights.h"

#include "kerf/Formats/ModelWeights.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Folder.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"
#include "kerf/Support/ReadFiles.h"

#include <algorithm>
#include <filesystem>

namespace kerf::rt {
namespace {

namespace fs = std::filesystem;

/// Fills `words` with elements from number `first` on, in row-major order, as F64 or I64.
void readWide(const StoredTensor &tensor, int64_t first, std::span<int64_t> words) {
  const int64_t columns = tensor.shape.empty() ? 1 : tensor.shape.back();
  for (int64_t done = 0, run = 0; done < std::ssize(words); done += run) {
    int64_t offset = 0, rest = first + done;
    run = std::min(std::ssize(words) - done, columns - rest % columns);
    for (size_t d = tensor.shape.size(); d-- > 0; rest /= tensor.shape[d])
      offset += rest % tensor.shape[d] * tensor.strides[d];
    tensor.read(offset, tensor.shape.empty() ? 1 : tensor.strides.back(), run,
                isFloat(tensor.dtype) ? DType::F64 : DType::I64, &words[done]);
  }
}

std::string checksumOf(const std::vector<int64_t> &words) {
  return checksumText(
      {reinterpret_cast<const char *>(words.data()), words.size() * sizeof(int64_t)});
}

Result<TensorFile> readLeftOut(const FrozenWeights &frozen, const std::string &path) {
  // A checkpoint as a base could lead back to the one that is being opened.
  if (!checkpointMarker(path).empty())
    return Error{quote(path) + " is itself a checkpoint"};
  KERF_LET(file, TensorFile::open(path));
  TensorFile found{.path = path, .mappings = file.mappings};
  for (const FrozenWeights::Weight &weight : frozen.weights) {
    if (!weight.isLeftOut)
      continue;
    KERF_LET(tensor, findMatchingTensor(file, {Role::Parameter, weight.name, weight.aliases,
                                               weight.dtype, weight.shape}));
    KERF_LET(fingerprint, fingerprintOf(tensor, /*readsAll=*/false));
    if (fingerprint != weight.fingerprint)
      return Error{quote(path) + " has other values of " + quote(weight.name)};
    found.tensors[weight.name] = std::move(tensor);
  }
  return found;
}

} // namespace

Result<std::string> fingerprintOf(const StoredTensor &tensor, bool readsAll) {
  // Stored checkpoints depend on these numbers.
  constexpr int64_t blockSize = 1024, mostBlocks = 64;
  KERF_LET(dense, tensor.assembled());
  const int64_t count = *denseBytes(DType::U8, dense.shape);
  const bool isSampled = !readsAll && count > blockSize * mostBlocks;
  const int64_t blocks = isSampled ? mostBlocks : (count + blockSize - 1) / blockSize;
  std::string sums;
  std::vector<int64_t> words;
  for (int64_t i = 0; i < blocks; ++i) {
    const int64_t first = isSampled ? (count - blockSize) * i / (blocks - 1) : i * blockSize;
    words.resize(std::min(blockSize, count - first));
    readWide(dense, first, words);
    sums += checksumOf(words);
  }
  // Two models often differ in the rows of a few tokens, so each row of a tall table counts.
  if (isSampled && dense.shape.size() == 2 && dense.shape[0] > 4 * dense.shape[1]) {
    words.resize(dense.shape[0]);
    for (int64_t row = 0; row < dense.shape[0]; ++row)
      readWide(dense, row * dense.shape[1], {&words[row], 1});
    sums += checksumOf(words);
  }
  return checksumText(sums);
}

std::string pathAsBase(const std::string &path) {
  if (path.empty() || !checkpointMarker(path).empty())
    return "";
  // A file keeps its own name, which may show its format, although that is a link into a cache.
  std::error_code ignored;
  const fs::path given = fs::absolute(path, ignored);
  const std::string whole = fs::is_directory(given, ignored)
                                ? resolvePath(given)
                                : resolvePath(given.parent_path()) / given.filename();
  const bool isUtf8 = Json(whole).dump(-1, ' ', false, Json::error_handler_t::replace) ==
                      Json(whole).dump(-1, ' ', false, Json::error_handler_t::ignore);
  // A path to a descriptor means nothing to the next process.
  return isUtf8 && !whole.starts_with("/proc/") && !whole.starts_with("/dev/std") ? whole : "";
}

Result<TensorFile> openBase(const FrozenWeights &frozen, const std::string &checkpoint,
                            const std::string &given) {
  Result<TensorFile> found = readLeftOut(frozen, frozen.base);
  if (found.ok())
    return found;
  std::string causes;
  if (!given.empty() && pathAsBase(given) != frozen.base) {
    Result<TensorFile> moved = readLeftOut(frozen, given);
    if (moved.ok())
      return moved;
    causes = "; and " + moved.error().message;
  }
  return Error{"the checkpoint " + quote(checkpoint) + " needs the frozen weights in " +
                   quote(frozen.base) + ": " + found.error().message + causes,
               "put them back, or give 'kerf export' or the resumed run --weights with the weights "
               "that training began from"};
}

Status checkBaseIsKept(const std::string &base, const std::string &flag, const std::string &path) {
  if (base.empty() || path.empty())
    return {};
  std::error_code ignored;
  const bool hasParts = fs::is_directory(base, ignored) || isOnnxPath(base);
  if (resolvePath(path) == resolvePath(base) || areSameEntry(path, base) ||
      resolvePath(path) == resolvePath(fs::path(base) / singleWeightsName) ||
      (hasParts && TensorFile::open(base).ok() && hasBeenRead(path)))
    return Error{flag + " is " + quote(path) + ", but the checkpoint needs the frozen weights in " +
                     quote(base),
                 "write to another file"};
  return {};
}

} // namespace kerf::rt
