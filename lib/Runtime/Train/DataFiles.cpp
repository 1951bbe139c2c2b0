#include "DataFiles.h"

#include "kerf/Formats/ModelWeights.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Formats/Tokens/TokenFormats.h"
#include "kerf/Formats/WholeTensors.h"
#include "kerf/Runtime/SequenceInputs.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <filesystem>

namespace kerf::rt {
namespace {

namespace fs = std::filesystem;

Result<TensorFile> openFile(const std::string &path) {
  Result<TensorFile> file = TensorFile::open(path);
  if (std::error_code ignored;
      file.ok() || path.ends_with(".safetensors") || !fs::is_regular_file(path, ignored))
    return file;
  KERF_TRY(checkIsNoContainer(path));
  return Error{
      quote(path) + " is not safetensors, and nothing says how wide its tokens are",
      "add --token-type uint16, uint32, int32 or int64, or uint8 to train on the bytes of a text"};
}

bool haveLikeRows(const StoredTensor &a, const StoredTensor &b) {
  return a.dtype == b.dtype && a.shape.size() == b.shape.size() &&
         (a.shape.empty() || std::equal(a.shape.begin() + 1, a.shape.end(), b.shape.begin() + 1));
}

std::string spell(const StoredTensor &tensor) {
  return formatShape(tensor.shape) + " " + std::string(dtypeName(tensor.dtype));
}

/// Whether `other` has all that `one` has.
Status checkCovers(const TensorFile &one, const TensorFile &other) {
  const char *remedy = "the files of a data set may differ only in their number of rows; move any "
                       "other .safetensors file out of the folder";
  for (const auto &[name, tensor] : one.tensors) {
    const StoredTensor *match = other.find(name);
    if (!match)
      return Error{quote(one.path) + " has " + quote(name) + ", but " + quote(other.path) +
                       " does not",
                   remedy};
    if (!haveLikeRows(tensor, *match))
      return Error{quote(name) + " is " + spell(tensor) + " in " + quote(one.path) + ", but " +
                       spell(*match) + " in " + quote(other.path),
                   remedy};
  }
  return {};
}

int64_t rowBytesOf(const StoredTensor &tensor) {
  return *denseBytes(tensor.dtype, {tensor.shape.begin() + 1, tensor.shape.end()});
}

} // namespace

std::vector<std::string> DataFiles::list(const std::string &path) {
  if (std::error_code ignored; !fs::is_directory(path, ignored))
    return {path};
  std::vector<std::string> paths;
  for (const fs::path &entry : entriesOf(path))
    if (entry.extension() == ".safetensors" && !entry.filename().native().starts_with('.'))
      paths.push_back(entry);
  std::ranges::sort(paths);
  return paths;
}

Result<DataFiles> DataFiles::open(const std::string &path) {
  DataFiles data;
  data.path = path;
  for (const std::string &name : list(path)) {
    KERF_LET(file, openFile(name));
    data.files.push_back(std::move(file));
    KERF_TRY(checkCovers(data.files.front(), data.files.back()));
    KERF_TRY(checkCovers(data.files.back(), data.files.front()));
  }
  if (data.files.empty())
    return Error{"the folder " + quote(path) + " has no .safetensors file",
                 "name a folder of such files, or one file of rows or of tokens"};

  std::string deepest;
  std::vector<int64_t> most;
  for (const auto &[name, tensor] : data.files.front().tensors) {
    std::vector<int64_t> shape = tensor.shape;
    if (!shape.empty())
      shape[0] = data.rowsOf(name);
    if (shape.size() > most.size() || (shape.size() == most.size() && shape > most)) {
      deepest = name;
      most = shape;
    }
  }
  data.countRowsBy(deepest);
  return data;
}

int64_t DataFiles::rowsOf(const std::string &name) const {
  int64_t sum = 0;
  // A tensor with no elements can claim any number of rows.
  for (const TensorFile &file : files)
    if (__builtin_add_overflow(sum, file.find(name)->shape[0], &sum))
      return INT64_MAX;
  return sum;
}

void DataFiles::countRowsBy(const std::string &name) {
  perRow.clear();
  ends.assign(files.size(), 0);
  if (const StoredTensor *lead = files.front().find(name);
      !lead || lead->shape.empty() || rowsOf(name) == INT64_MAX)
    return;
  for (size_t i = 0; i < files.size(); ++i)
    ends[i] = (i == 0 ? 0 : ends[i - 1]) + files[i].find(name)->shape[0];
  for (const auto &entry : files.front().tensors)
    if (std::ranges::all_of(files, [&](const TensorFile &file) {
          const StoredTensor &tensor = *file.find(entry.first);
          return !tensor.shape.empty() && tensor.shape[0] == file.find(name)->shape[0] &&
                 tensor.data && tensor.strides == rowMajorStrides(tensor.shape);
        }))
      perRow.insert(entry.first);
}

Status DataFiles::checkIsShared(const std::string &name) const {
  for (const TensorFile &file : std::span(files).subspan(1)) {
    KERF_LET(isSame, areSameTensors(*files.front().find(name), *file.find(name)));
    if (!isSame)
      return Error{quote(name) + " has no row for each example, but differs between " +
                       quote(files.front().path) + " and " + quote(file.path),
                   "make it the same in every file, or give it one row for each example"};
  }
  return {};
}

Result<TensorFile> DataFiles::gather(const std::set<std::string> &names,
                                     std::span<const int64_t> indices) const {
  TensorFile rows{.path = path, .unusable = files.front().unusable};
  for (const std::string &name : names) {
    const StoredTensor &first = *files.front().find(name);
    if (!perRow.contains(name)) {
      KERF_LET(copy, copyOf({name, first, first.dtype}));
      rows.tensors[name] = std::move(copy);
      continue;
    }
    const int64_t rowBytes = rowBytesOf(first);
    StoredTensor &tensor = rows.tensors[name] = {first.dtype, first.shape, first.strides};
    tensor.shape[0] = std::ssize(indices);
    KERF_LET(bytes, allocateStaging({Role::Input, name}, tensor.shape[0] * rowBytes));
    char *next = bytes.get();
    for (const int64_t index : indices) {
      const size_t file = std::ranges::upper_bound(ends, index) - ends.begin();
      const int64_t row = index - (file == 0 ? 0 : ends[file - 1]);
      next = std::copy_n(files[file].find(name)->data + row * rowBytes, rowBytes, next);
    }
    tensor.data = bytes.get();
    tensor.owned = std::move(bytes);
  }
  return rows;
}

Result<TensorFile> DataFiles::sample(const std::set<std::string> &names) const {
  // Stored checkpoints depend on these numbers.
  constexpr int64_t mostBytes = 32 << 20, mostSpreadRows = 1024;
  int64_t rowBytes = sizeof(int64_t); // Its index.
  for (const std::string &name : names)
    rowBytes += perRow.contains(name) ? rowBytesOf(*files.front().find(name)) : 0;
  const int64_t fit = std::max<int64_t>(mostBytes / rowBytes, 1);
  const int64_t count = rows() <= fit ? rows() : std::min(fit, mostSpreadRows);
  std::vector<int64_t> indices(count);
  // They run from the first row to the last.
  const int64_t gaps = std::max<int64_t>(count - 1, 1), last = rows() - 1;
  for (int64_t i = 0; i < count; ++i)
    indices[i] = last / gaps * i + last % gaps * i / gaps;
  return gather(names, indices);
}

std::set<std::string> DataFiles::tokenTensors() const {
  std::set<std::string> names;
  for (const auto &[name, tensor] : files.front().tensors)
    if (describesTokens(name) ||
        (!isFloat(tensor.dtype) && (tensor.shape.size() == 2 || name.ends_with("labels"))))
      names.insert(name);
  return names;
}

} // namespace kerf::rt
