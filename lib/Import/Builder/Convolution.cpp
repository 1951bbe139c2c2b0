// A general convolution sums the terms with
//
//   inputDilation * i = stride * o + kernelDilation * k - padBefore
//
// for the indices of its input, output and kernel. kerf.conv wants the index of its image alone on
// the left, so the image is whichever of the three tensors has a factor of 1 in every dimension.

#include "kerf/Import/Convolution.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Shaping.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::nn {

using llvm::formatv;

static bool namesEachDim(const ConvolutionDims &dims, int64_t rank) {
  Shape all = dims.spatial;
  all.append({dims.batch, dims.feature});
  llvm::sort(all);
  return all == dimRange(0, rank);
}

/// The size of a dimension with `step - 1` zeros between its elements.
static int64_t dilated(int64_t size, int64_t step) {
  return size == 0 ? 0 : boundedProduct(size - 1, step) + 1;
}

static std::optional<Shape> resultShape(const Tensor &input, const Tensor &kernel,
                                        const ConvolutionSpec &spec) {
  auto fail = [&](const Twine &reason) {
    input.fail(input.str() + " cannot be convolved with " + kernel.str() + ": " + reason);
    return std::nullopt;
  };
  const int64_t rank = std::ssize(spec.windows) + 2;
  if (input.rank() != rank || kernel.rank() != rank || !namesEachDim(spec.input, rank) ||
      !namesEachDim(spec.kernel, rank) || !namesEachDim(spec.output, rank))
    return fail(formatv("each tensor needs {0} dimensions, and a number for each", rank));
  const int64_t features = kernel.size(spec.kernel.batch), batch = input.size(spec.input.batch),
                groups = std::max(spec.featureGroups, spec.batchGroups);
  if (std::min(spec.featureGroups, spec.batchGroups) != 1 || features % groups != 0 ||
      batch % spec.batchGroups != 0 ||
      boundedProduct(kernel.size(spec.kernel.feature), spec.featureGroups) !=
          input.size(spec.input.feature))
    return fail(formatv("their sizes do not fit {0} feature groups and {1} batch groups",
                        spec.featureGroups, spec.batchGroups));

  Shape shape(rank);
  shape[spec.output.batch] = batch / spec.batchGroups;
  shape[spec.output.feature] = features;
  for (auto [index, w] : llvm::enumerate(spec.windows)) {
    const int64_t rows = dilated(input.size(spec.input.spatial[index]), w.inputDilation),
                  span = dilated(kernel.size(spec.kernel.spatial[index]), w.kernelDilation);
    if (std::min({w.stride, w.inputDilation, w.kernelDilation}) < 1 ||
        std::min(w.padBefore, w.padAfter) < -limits::elements ||
        std::max({w.stride, w.inputDilation, w.kernelDilation, w.padBefore, w.padAfter, rows,
                  span}) > limits::elements)
      return fail(formatv("window {0} has a stride, a dilation or padding out of range", index));
    const int64_t padded = rows + w.padBefore + w.padAfter;
    shape[spec.output.spatial[index]] =
        padded <= 0 || padded < span ? 0 : (padded - span) / w.stride + 1;
  }
  return shape;
}

namespace {

/// An operand or the result, with a letter for each dimension.
struct Lettered {
  Lettered(Shape shape, const ConvolutionDims &dims, char batch, char feature, StringRef spatial)
      : shape(std::move(shape)), letters(this->shape.size(), batch) {
    letters[dims.feature] = feature;
    for (auto [dim, letter] : llvm::zip(dims.spatial, spatial))
      letters[dim] = letter;
  }

  /// Takes the groups out of the dimension with this letter, as its major part.
  void splitGroups(char letter, int64_t groups) {
    const size_t dim = letters.find(letter);
    if (groups == 1)
      return;
    shape[dim] /= groups;
    shape.insert(shape.begin() + dim, groups);
    letters.insert(dim, 1, 'g');
  }

  Shape shape;
  std::string letters;
};

} // namespace

Tensor generalConvolution(const Tensor &givenInput, const Tensor &givenKernel,
                          const ConvolutionSpec &spec) {
  constexpr StringLiteral inputLetters = "hwdABCDEFGHI", outputLetters = "yxzJKLMNOPQR",
                          kernelLetters = "ijkSTUVWXYZa";
  if (!givenInput || !givenKernel)
    return {};
  const std::optional<Shape> shape = resultShape(givenInput, givenKernel, spec);
  if (!shape)
    return {};
  if (spec.windows.size() > inputLetters.size())
    return givenInput.fail(
        formatv("a convolution has at most {0} spatial dimensions", inputLetters.size()));
  ModelBuilder &model = givenInput.builder();
  const Type element = promoteTypes(givenInput.element(), givenKernel.element());
  if (givenInput.isEmpty() || givenKernel.isEmpty() || llvm::is_contained(*shape, 0))
    return model.full(*shape, 0, element);
  // Of booleans, it asks whether any term is true.
  const Type summed = element.isInteger(1) ? model.i64() : element;
  Tensor input = convert(givenInput, summed), kernel = convert(givenKernel, summed);

  SmallVector<ConvolutionWindow, 3> windows = spec.windows;
  for (auto [index, w] : llvm::enumerate(windows)) {
    w.inputDilation = input.size(spec.input.spatial[index]) == 1 ? 1 : w.inputDilation;
    w.stride = (*shape)[spec.output.spatial[index]] == 1 ? 1 : w.stride;
  }
  auto areAllOne = [&](int64_t ConvolutionWindow::*step) {
    return llvm::all_of(windows, [&](const ConvolutionWindow &w) { return w.*step == 1; });
  };
  // A kernel's gradient sums over the batch, so it has the batch where the features should be. Its
  // result then holds the taps, and its `kernel` is as large as an image.
  const bool givesTaps = spec.input.feature < spec.input.batch || spec.batchGroups > 1;
  enum class Image { Input, Kernel, Result } image = Image::Input;
  if (!areAllOne(&ConvolutionWindow::inputDilation))
    image = givesTaps && areAllOne(&ConvolutionWindow::kernelDilation) ? Image::Kernel
            : areAllOne(&ConvolutionWindow::stride)                    ? Image::Result
                                                                       : Image::Input;
  const bool kernelHasTaps = !givesTaps || image == Image::Result;

  SmallVector<std::string> names;
  Shape strides, dilations, pads;
  for (auto [index, w] : llvm::enumerate(windows)) {
    const int64_t dim = spec.input.spatial[index], kernelDim = spec.kernel.spatial[index];
    int64_t step = w.kernelDilation, pad = w.padBefore;
    if (w.reversed && kernelHasTaps) {
      pad -= (kernel.size(kernelDim) - 1) * step;
      step = -step;
    } else if (w.reversed) {
      kernel = flip(kernel, kernelDim);
    }
    const char i = inputLetters[index], o = outputLetters[index], k = kernelLetters[index];
    auto add = [&](std::string letters, int64_t stride, int64_t dilation, int64_t before) {
      names.push_back(std::move(letters));
      strides.push_back(stride);
      dilations.push_back(dilation);
      pads.push_back(before);
    };
    if (image == Image::Input && w.inputDilation > 1)
      input = slice(spread(input, dim, w.inputDilation), dim, 0,
                    dilated(input.size(dim), w.inputDilation));
    if (image == Image::Result)
      add({o, i, k}, w.inputDilation, -step, -pad);
    else if (image == Image::Kernel)
      add({k, i, o}, w.inputDilation, -w.stride, -pad);
    else if (givesTaps)
      add({i, k, o}, step, w.stride, pad);
    else
      add({i, o, k}, w.stride, step, pad);
  }
  if (!input || !kernel)
    return {};

  Lettered lhs(input.shape(), spec.input, 'b', 'c', inputLetters),
      rhs(kernel.shape(), spec.kernel, 'f', 'c', kernelLetters),
      result(*shape, spec.output, 'b', 'f', outputLetters);
  const int64_t groups = std::max(spec.featureGroups, spec.batchGroups);
  lhs.splitGroups(spec.batchGroups > 1 ? 'b' : 'c', groups);
  rhs.splitGroups('f', groups);
  result.splitGroups('f', groups);
  input = reshape(input, lhs.shape);
  kernel = reshape(kernel, rhs.shape);
  const std::string letters = lhs.letters + "," + rhs.letters + "->" + result.letters;
  const Tensor product =
      names.empty() ? einsum(letters, {input, kernel})
                    : model.emit(result.shape, summed, [&](TensorBuilder &b) -> Value {
                        return ConvOp::create(b.builder, b.location,
                                              RankedTensorType::get(result.shape, summed), letters,
                                              input.value(), kernel.value(), llvm::join(names, ","),
                                              strides, dilations, pads);
                      });
  return convert(reshape(product, *shape), element);
}

} // namespace kerf::nn
