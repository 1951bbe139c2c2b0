#include "kerf/Runtime/Compare.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace kerf::rt {

static std::vector<double> read(const StoredTensor &tensor, int64_t first, int64_t count) {
  if (isFloat(tensor.dtype)) {
    std::vector<double> values(count);
    tensor.read(first, 1, count, DType::F64, values.data());
    return values;
  }
  if (tensor.dtype == DType::U64) {
    std::vector<uint64_t> naturals(count);
    tensor.read(first, 1, count, DType::U64, naturals.data());
    return {naturals.begin(), naturals.end()};
  }
  std::vector<int64_t> integers(count);
  tensor.read(first, 1, count, DType::I64, integers.data());
  return {integers.begin(), integers.end()};
}

static double distance(const StoredTensor &actual, const StoredTensor &expected) {
  constexpr int64_t chunk = 1 << 14;
  const int64_t count = *denseBytes(DType::U8, expected.shape);
  // What a model fills masked scores with would swamp the norm, so it is measured apart.
  constexpr double maskLevel = -9000;
  std::array<long double, 2> differences{}, norms{};
  bool isAllNan = true;
  for (int64_t first = 0; first < count; first += chunk) {
    std::vector<double> as = read(actual, first, std::min(chunk, count - first));
    std::vector<double> es = read(expected, first, std::ssize(as));
    for (size_t i = 0; i < as.size(); ++i) {
      long double a = as[i], e = es[i];
      isAllNan &= std::isnan(e);
      if (std::isfinite(a) && std::isfinite(e)) {
        differences[e <= maskLevel] += (a - e) * (a - e);
        norms[e <= maskLevel] += e * e;
      } else if (a != e && !(std::isnan(a) && std::isnan(e))) {
        return std::numeric_limits<double>::infinity();
      }
    }
  }
  auto relative = [&](size_t part) {
    return differences[part] / (norms[part] == 0 ? 1 : norms[part]);
  };
  return isAllNan && count > 0 ? NAN : std::sqrt(std::max(relative(0), relative(1)));
}

Result<std::map<std::string, double>> compareFiles(const TensorFile &actual,
                                                   const TensorFile &expected) {
  // Passing over a tensor that cannot be read would count it as equal.
  if (!expected.unusable.empty())
    return expected.unusable.begin()->second;
  std::map<std::string, double> distances;
  for (const auto &[name, tensor] : expected.tensors) {
    auto found = actual.tensors.find(name);
    if (found == actual.tensors.end() || found->second.shape != tensor.shape)
      return Error{quote(actual.path) + " lacks " + quote(name) + " of shape " +
                   formatShape(tensor.shape)};
    distances[name] = distance(found->second, tensor);
    if (std::isnan(distances[name]))
      return Error{quote(name) + " is all NaN on both sides, so nothing can be compared",
                   "give inputs and weights for which the model's results are numbers"};
  }
  return distances;
}

} // namespace kerf::rt
