// A task is a smaller convolution: some images or a band of one, and perhaps only some of the
// channels that the result has. The cuts depend on the shape alone, so the bits do not depend on
// the number of threads. A kernel's gradient gets a term from each band, and adds them in order.

#include "Blas.h"
#include "DnnlConvolution.h"
#include "LibraryCalls.h"

namespace kerf::rt {
namespace {

using enum ConvolutionResult;

/// Each task packs its kernel, which costs little once that serves this many positions.
constexpr int64_t leastPositions = 2048;
constexpr int64_t mostTerms = 16;
/// With few bands, the channels are cut too, if each result is a long enough sum to pay for a copy.
constexpr int64_t enoughBands = 8, channelsPerTask = 128, leastDepth = 512;

struct Band {
  Convolution shape;
  int64_t firstPixel, firstPosition;
};

/// The positions from `first` to `end` of the outermost dimension of one image, and their rows. An
/// image's gradient has the rows at which those windows start, and every position that meets them.
Band bandOf(const Convolution &op, int64_t image, int64_t first, int64_t end) {
  const ConvolutionDim &whole = op.dims[0];
  const int64_t span = (whole.taps - 1) * whole.dilation + 1;
  auto startOf = [&](int64_t position) { return position * whole.stride - whole.pad; };
  const int64_t firstRow = std::max<int64_t>(startOf(first), 0);
  int64_t endRow = std::min(startOf(end - 1) + span, whole.rows);
  if (op.result == ImageGrad) {
    endRow = end == whole.positions ? whole.rows : startOf(end);
    first = std::max<int64_t>(first - (span - 1) / whole.stride, 0);
  }
  Band band{op, image * op.pixels() + firstRow * (op.pixels() / whole.rows),
            image * op.positions() + first * (op.positions() / whole.positions)};
  band.shape.batch = 1;
  band.shape.dims[0] = {endRow - firstRow, end - first,    whole.taps,
                        whole.stride,      whole.dilation, firstRow - startOf(first)};
  return band;
}

std::vector<Band> bandsOf(const Convolution &op) {
  int64_t wanted = std::max<int64_t>(op.batch * op.positions() / leastPositions, 1);
  if (op.result == KernelGrad)
    wanted = std::min(wanted, mostTerms);
  const ConvolutionDim &outer = op.dims[0];
  const int64_t span = (outer.taps - 1) * outer.dilation + 1;
  // A band that lay in the padding would have no rows.
  const int64_t perImage = std::max(outer.pad, outer.padAfter()) < span
                               ? std::min(wanted / op.batch, outer.positions / (2 * span))
                               : 1;
  std::vector<Band> bands;
  if (perImage > 1) {
    for (int64_t image = 0; image < op.batch; ++image)
      for (int64_t band = 0; band < perImage; ++band)
        bands.push_back(bandOf(op, image, outer.positions * band / perImage,
                               outer.positions * (band + 1) / perImage));
    return bands;
  }
  const int64_t images = ceilDiv(op.batch, wanted);
  for (int64_t first = 0; first < op.batch; first += images) {
    bands.push_back({op, first * op.pixels(), first * op.positions()});
    bands.back().shape.batch = std::min(images, op.batch - first);
  }
  return bands;
}

/// `T` is the type that is computed in.
template <typename T>
class Convolver {
public:
  Convolver(const Convolution &op, char *arena) : op(op), arena(arena), bands(bandsOf(op)) {
    const int64_t depth = (op.result == ImageGrad ? op.features : op.channels) * op.taps();
    const bool cuts = op.groups == 1 && std::ssize(bands) < enoughBands && depth >= leastDepth;
    width = cuts ? std::min(channelsPerTask, op.*cutSize()) : op.*cutSize();
  }

  Status run(Workers &workers) {
    const int64_t size = op.kernelElements();
    const int64_t copies = op.result == KernelGrad ? std::ssize(bands) : 1;
    char *stored = arena + op.kernel.offset;
    std::unique_ptr<T[]> wide;
    kernels = reinterpret_cast<T *>(stored);
    if (copies > 1 || op.dtype != computed) {
      wide.reset(kernels = new (std::nothrow) T[copies * size]);
      if (!wide)
        return Error{"there is no memory for a convolution's kernel", "use a smaller mesh"};
      if (op.result != KernelGrad)
        convert(op.dtype, stored, 1, computed, kernels, size);
    }

    const int64_t across = ceilDiv(op.*cutSize(), width);
    KERF_TRY(workers.forEach(std::ssize(bands) * across, workers.worthwhile(op.flops()),
                             [&](int64_t task, Scratch &scratch) {
                               return runTask(task / across, task % across * width, scratch);
                             }));
    if (op.result != KernelGrad || !wide)
      return {};
    for (int64_t term = 1; term < copies; ++term)
      for (int64_t at = 0; at < size; ++at)
        kernels[at] += kernels[term * size + at];
    convert(computed, kernels, 1, op.dtype, stored, size);
    return {};
  }

private:
  static constexpr DType computed = std::is_same_v<T, double> ? DType::F64 : DType::F32;

  int64_t Convolution::*cutSize() const {
    return op.result == ImageGrad ? &Convolution::channels : &Convolution::features;
  }

  /// A task's part of the image or of the output, with a row for each pixel.
  Matrix partOf(int64_t offset, int64_t channels, int64_t firstPixel, int64_t pixels,
                int64_t firstChannel, int64_t own) const {
    const int64_t all = op.groups * channels;
    return {arena + offset + (firstPixel * all + firstChannel) * byteWidth(op.dtype),
            op.dtype,
            pixels,
            op.groups * own,
            all,
            1};
  }

  static bool needsCopy(const Matrix &part) {
    return part.dtype != computed || part.columns != part.rowStride;
  }

  Status runTask(int64_t index, int64_t first, Scratch &scratch) const {
    const Band &band = bands[index];
    Convolution shape = band.shape;
    shape.*cutSize() = std::min(width, op.*cutSize() - first);
    const bool givesImage = op.result == ImageGrad;
    const Matrix parts[] = {
        partOf(op.image, op.channels, band.firstPixel, shape.batch * shape.pixels(),
               givesImage ? first : 0, shape.channels),
        partOf(op.output, op.features, band.firstPosition, shape.batch * shape.positions(),
               givesImage ? 0 : first, shape.features)};

    const DnnlConvolution *library = nullptr;
    if constexpr (computed == DType::F32) {
      KERF_LET(found, DnnlConvolution::find(shape));
      library = found;
    }
    int64_t count = library ? library->scratchFloats() : shape.kernelElements(), starts[2] = {};
    for (int side : {0, 1}) {
      starts[side] = count = ceilDiv(count, panelGap) * panelGap;
      count += needsCopy(parts[side]) ? parts[side].rows * parts[side].columns : 0;
    }
    KERF_LET(floats, scratch.floats(count * int64_t{sizeof(T)} / 4));
    T *memory = reinterpret_cast<T *>(floats);

    const int written = givesImage ? 0 : op.result == Forward ? 1 : -1;
    Matrix dense[] = {parts[0], parts[1]};
    for (int side : {0, 1}) {
      if (!needsCopy(parts[side]))
        continue;
      dense[side].data = reinterpret_cast<char *>(memory + starts[side]);
      dense[side].dtype = computed;
      dense[side].rowStride = dense[side].columns;
      if (side != written)
        copyMatrix(parts[side], dense[side]);
    }
    const ConvolutionData<T> data{
        reinterpret_cast<T *>(dense[0].data), reinterpret_cast<T *>(dense[1].data),
        kernels + (op.result == KernelGrad ? index * op.kernelElements() : 0) +
            first * op.kernel.strides[givesImage ? 2 : 1]};
    if (!library)
      convolveDirectly(shape, data, memory);
    else if constexpr (computed == DType::F32)
      KERF_TRY(library->run(data, memory));
    if (written >= 0 && needsCopy(parts[written]))
      copyMatrix(dense[written], parts[written]);
    return {};
  }

  const Convolution &op;
  char *arena;
  std::vector<Band> bands;
  int64_t width;        ///< Of a task's channels.
  T *kernels = nullptr; ///< The kernel, or each band's term of its gradient.
};

} // namespace

template <>
Status runCall(const Convolution &op, char *arena, Workers &workers) {
  return op.dtype == DType::F64 ? Convolver<double>(op, arena).run(workers)
                                : Convolver<float>(op, arena).run(workers);
}

} // namespace kerf::rt
