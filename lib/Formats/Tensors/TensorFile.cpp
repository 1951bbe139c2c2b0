#include "kerf/Formats/TensorFile.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>

namespace kerf::rt {
namespace {

template <typename Entry>
const Entry *lookUp(const std::map<std::string, Entry> &entries, const std::string &name,
                    bool mayLackPrefix) {
  auto found = entries.find(name);
  if (found == entries.end() && mayLackPrefix)
    found = entries.find(name.substr(name.find('.') + 1));
  return found == entries.end() ? nullptr : &found->second;
}

} // namespace

bool overlap(const Bounds &a, const Bounds &b) {
  for (size_t d = 0; d < std::min(a.size(), b.size()); ++d)
    if (a[d].second < b[d].first || b[d].second < a[d].first)
      return false;
  return true;
}

StoredTensor StoredTensor::inShards(DType dtype, const std::vector<int64_t> &shape,
                                    Assembler assemble) {
  return {dtype, shape, rowMajorStrides(shape), nullptr, {}, std::move(assemble)};
}

Result<StoredTensor> StoredTensor::assembled(const Bounds &wanted) const {
  if (!assemble)
    return *this;
  const int64_t bytes = *denseBytes(dtype, shape);
  char *whole = new (std::nothrow) char[bytes];
  if (!whole)
    return Error{"cannot allocate " + formatBytes(bytes) +
                 " of host memory to join the shards of a weight of " + formatShape(shape)};
  StoredTensor dense{dtype, shape, strides, whole, {}, {}, std::shared_ptr<char[]>(whole)};
  KERF_TRY(assemble(wanted, whole));
  return dense;
}

std::optional<int64_t> StoredTensor::read(int64_t first, int64_t stride, int64_t count, DType to,
                                          void *destination) const {
  if (pieces.empty())
    return convert(dtype, data + first * byteWidth(dtype), stride, to, destination, count);
  int64_t pieceSize = shape.front() * strides.front() / std::ssize(pieces);
  for (int64_t done = 0, run = 0; done < count; done += run) {
    int64_t at = first + done * stride, within = at % pieceSize;
    run = stride == 0 ? count : std::min(count - done, (pieceSize - within - 1) / stride + 1);
    if (auto misfit = convert(dtype, pieces[at / pieceSize] + within * byteWidth(dtype), stride, to,
                              static_cast<char *>(destination) + done * byteWidth(to), run))
      return misfit;
  }
  return std::nullopt;
}

const StoredTensor *TensorFile::find(const std::string &name) const {
  return lookUp(tensors, name, mayLackPrefix);
}

const Error *TensorFile::whyUnusable(const std::string &name) const {
  const Error *why = lookUp(unusable, name, mayLackPrefix);
  return why || !whyNamesDiffer || find(name) ? why : &*whyNamesDiffer;
}

std::optional<int64_t> denseBytes(DType type, const std::vector<int64_t> &shape) {
  // Zeros are left out of the product, so that the strides of an empty tensor cannot overflow.
  int64_t bytes = byteWidth(type);
  for (int64_t size : shape)
    if (size < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes))
      return std::nullopt;
  return std::ranges::count(shape, 0) > 0 ? 0 : bytes;
}

std::optional<int64_t> viewBytes(DType type, const std::vector<int64_t> &shape,
                                 const std::vector<int64_t> &strides, int64_t firstElement) {
  if (shape.size() != strides.size() || firstElement < 0)
    return std::nullopt;
  int64_t last = firstElement;
  for (size_t d = 0; d < shape.size(); ++d) {
    int64_t reach = 0;
    if (shape[d] < 0 || strides[d] < 0 ||
        __builtin_mul_overflow(std::max<int64_t>(shape[d] - 1, 0), strides[d], &reach) ||
        __builtin_add_overflow(last, reach, &last))
      return std::nullopt;
  }
  if (last >= INT64_MAX / byteWidth(type))
    return std::nullopt;
  return std::ranges::count(shape, 0) > 0 ? 0 : (last + 1) * byteWidth(type);
}

std::vector<int64_t> rowMajorStrides(const std::vector<int64_t> &shape) {
  std::vector<int64_t> strides(shape.size(), 1);
  for (size_t d = shape.size(); d > 1; --d)
    strides[d - 2] = strides[d - 1] * shape[d - 1];
  return strides;
}

} // namespace kerf::rt
