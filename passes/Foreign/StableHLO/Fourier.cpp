// Fourier transforms, as products with small matrices. A length is cut into factors of at most 64
// (Cooley and Tukey), and a large prime becomes a convolution (Bluestein).

#include "Complex.h"
#include "Node.h"

#include "kerf/Import/Indexing.h"
#include "kerf/Import/Products.h"
#include "kerf/Support/Formatting.h"

#include <numbers>

namespace kerf::hlo {

constexpr int64_t largestFactor = 64, largestMatrix = 512;

/// exp(-2 pi i steps / period). Reducing the integers first keeps every angle small.
static Complex rootsOfUnity(const Tensor &steps, int64_t period, Type element) {
  if (!steps)
    return {};
  const Tensor turns = convert(apply(Function::Rem, {steps, period}), steps.builder().f64());
  return onHalves(rotation(turns * (-2 * std::numbers::pi / period)),
                  [&](const Tensor &x) { return convert(x, element); });
}

static Complex twiddles(const Tensor &like, int64_t rows, int64_t columns, int64_t period) {
  if (!like)
    return {};
  ModelBuilder &model = like.builder();
  return rootsOfUnity(model.iota({rows, columns}, 0) * model.iota({rows, columns}, 1), period,
                      like.element());
}

static Complex multiply(StringRef spec, const Complex &a, const Complex &b) {
  const Tensors products{einsum(spec, {a.real, b.real}), einsum(spec, {a.imaginary, b.imaginary}),
                         einsum(spec, {a.real, b.imaginary}), einsum(spec, {a.imaginary, b.real})};
  return {products[0] - products[1], products[2] + products[3]};
}

static Complex transformLast(const Complex &z);

static Complex invertLast(const Complex &z) {
  return onHalves(conjugate(transformLast(conjugate(z))),
                  [](const Tensor &x) { return x / x.size(-1); });
}

/// jk = (j^2 + k^2 - (k - j)^2) / 2 makes the sum a convolution, which may have any length.
static Complex transformByConvolution(const Complex &z) {
  const int64_t size = z.real.size(-1), length = llvm::PowerOf2Ceil(2 * size - 1);
  auto chirp = [&](const Tensor &place) {
    return rootsOfUnity(place * place, 2 * size, z.real.element());
  };
  const Tensor place = z.real.builder().arange(length);
  const Complex weights = chirp(z.real.builder().arange(size));
  const Complex signal =
      onHalves(times(z, weights), [&](const Tensor &x) { return pad(x, -1, 0, length - size); });
  const Complex filter = transformLast(conjugate(chirp(minimum(place, length - place))));
  const Complex convolved = invertLast(times(transformLast(signal), filter));
  return times(onHalves(convolved, [&](const Tensor &x) { return slice(x, -1, 0, size); }),
               weights);
}

static Complex transformLast(const Complex &z) {
  const int64_t size = z.real.size(-1);
  if (size <= 1)
    return z;
  int64_t factor = largestFactor;
  while (size % factor != 0)
    --factor;
  if (factor == 1 && size > largestMatrix)
    return transformByConvolution(z);
  if (factor == 1 || factor == size)
    return multiply("...j,jk->...k", z, twiddles(z.real, size, size, size));
  const Complex grid = onHalves(z, [&](const Tensor &x) { return unflatten(x, -1, {factor, -1}); });
  const Complex columns =
      multiply("...jm,jk->...km", grid, twiddles(z.real, factor, factor, factor));
  const Complex rows = transformLast(times(columns, twiddles(z.real, factor, size / factor, size)));
  return onHalves(rows, [](const Tensor &x) { return flatten(transpose(x, -1, -2), -2, -1); });
}

/// The spectrum of `size` real numbers, from its first half.
static Complex completeSpectrum(const Complex &half, int64_t size) {
  const Complex mirrored = onHalves(
      conjugate(half), [&](const Tensor &x) { return flip(slice(x, -1, 1, (size - 1) / 2), -1); });
  return {concat({half.real, mirrored.real}, -1), concat({half.imaginary, mirrored.imaginary}, -1)};
}

static Results fft(Node &n) {
  const StringRef kind = n.keyword("fft_type");
  const Shape lengths = n.integers("fft_length");
  Complex z = n.complex(0);
  if (!n.require(llvm::is_contained({"FFT", "IFFT", "RFFT", "IRFFT"}, kind),
                 quote(kind) + " is not a kind of transform") ||
      !n.require(!lengths.empty() && std::ssize(lengths) <= z.real.rank() && z.real.isFloat() &&
                     !z.real.isEmpty(),
                 "it needs floats, and a length for each of their last dimensions"))
    return {};
  auto *transform = kind.starts_with("I") ? invertLast : transformLast;
  if (kind == "RFFT")
    z = onHalves(transform(z), [](const Tensor &x) { return slice(x, -1, 0, x.size(-1) / 2 + 1); });
  for (int64_t dim = -std::ssize(lengths); dim < (kind.contains('R') ? -1 : 0); ++dim) {
    auto exchange = [&](const Tensor &x) { return transpose(x, dim, -1); };
    z = onHalves(transform(onHalves(z, exchange)), exchange);
  }
  return kind == "IRFFT" ? Results(transform(completeSpectrum(z, lengths.back())).real) : z;
}

void addFourierOperators(OperatorTable &table) { table.add("fft", fft, Halves::Together); }

} // namespace kerf::hlo
