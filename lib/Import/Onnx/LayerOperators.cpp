// Products, norms, convolutions and pools.

#include "OperatorTable.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Windows.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::onnx {

using namespace nn;
using llvm::formatv;

/// Integers stay exact if the factor is whole.
static Tensor scaled(const Tensor &x, Number factor) {
  if (factor.real() == 1)
    return x;
  bool isWhole = static_cast<double>(factor.integer()) == factor.real();
  return !x.isFloat() && isWhole ? x * factor.integer() : forComputing(x) * factor;
}

static Tensor gemm(Node &n) {
  Tensor a = n.factor(0), b = n.factor(1);
  if (a.rank() != 2 || b.rank() != 2)
    return n.fail(a.str() + " and " + b.str() + " are not both matrices");
  a = n.flag("transA") ? transpose(a, 0, 1) : a;
  Type type = a.element();
  double alpha = n.real("alpha", 1), beta = n.real("beta", 1);
  // A 16-bit product may overflow before it is scaled.
  if (a.isFloat() && alpha != 1) {
    a = widen(a);
    b = widen(b);
  }
  Tensor y = scaled(n.flag("transB") ? linear(a, b) : matmul(a, b), alpha);
  if (!n.has(2))
    return convert(y, type);
  Tensor addend = broadcastTo(scaled(n.tensor(2), beta), y.shape());
  return convert(beta == 0 ? y : y + addend, type);
}

static Tensor einsumOfInputs(Node &n) {
  constexpr size_t mostOperands = 64;
  SmallVector<Tensor> operands;
  for (const Datum &datum : n.rest(0))
    operands.push_back(n.program.tensorOf(datum, /*isFactor=*/true));
  if (operands.size() > mostOperands)
    return n.fail(formatv("it has more than {0} operands", mostOperands));
  return einsum(n.text("equation"), operands);
}

/// A vector, aligned with dimension 1 of `x`.
static Tensor perChannel(const Tensor &vector, const Tensor &x) {
  Shape shape(std::max<int64_t>(x.rank() - 1, 1), 1);
  shape[0] = x.size(1);
  return reshape(vector, shape);
}

static Tensor scaleAndShift(Node &n, const Tensor &x) {
  Tensor y = x * perChannel(n.tensor(1), x) + perChannel(n.tensor(2), x);
  return convert(y, n.tensor().element());
}

/// Statistics are always at least f32, which is what `stash_type` 1 asks for.
static void checkStashType(Node &n) {
  if (n.integer("stash_type", 1) != 1)
    n.fail("only stash_type = 1 is supported");
}

static Results layerNormalization(Node &n) {
  checkStashType(n);
  Tensor x = n.tensor();
  int64_t first = x.axis(n.integer("axis", -1)).value_or(0);
  double eps = n.real("epsilon", 1e-5);
  Tensor y = layerNorm(x, x.rank() - first, eps) * n.tensor(1);
  Results results = n.has(2) ? y + n.tensor(2) : y;
  if (n.outputCount > 1) {
    Shape dims = dimRange(first, x.rank());
    Tensor spread = variance(widen(x), dims, 0, /*keep=*/true) + eps;
    results.push_back(convert(mean(widen(x), dims, /*keep=*/true), n.model.f32()));
    results.push_back(convert(apply(Function::Rsqrt, {spread}), n.model.f32()));
  }
  return results;
}

/// The result has the type of the scale.
static Tensor rmsNormalization(Node &n) {
  n.requireOpset(23);
  checkStashType(n);
  Tensor x = n.tensor(), scale = n.tensor(1);
  int64_t first = x.axis(n.integer("axis", -1)).value_or(0);
  Tensor y = rmsNorm(convert(x, promoteTypes(x.element(), scale.element())), x.rank() - first,
                     n.real("epsilon", 1e-5));
  return convert(y, scale.element()) * broadcastTo(scale, x.shape());
}

static Tensor groupNormalization(Node &n) {
  checkStashType(n);
  Tensor x = n.tensor();
  int64_t groups = n.integer("num_groups");
  Tensor y = layerNorm(unflatten(x, 1, {groups, -1}), x.rank() - 1, n.real("epsilon", 1e-5));
  // There is a scale for each group until opset 20, and for each channel from 21 on.
  if (n.tensor(1).numElements() == groups)
    return flatten(scaleAndShift(n, y), 1, 2);
  return scaleAndShift(n, flatten(y, 1, 2));
}

static Tensor batchNormalization(Node &n) {
  n.ignore("momentum");
  if (n.flag("training_mode"))
    return n.fail("it updates running statistics, because the model was exported in training mode",
                  "call model.eval() before torch.onnx.export");
  Tensor x = n.tensor();
  Tensor scale = apply(Function::Rsqrt, {widen(n.tensor(4)) + n.real("epsilon", 1e-5)});
  return scaleAndShift(n, (widen(x) - perChannel(n.tensor(3), x)) * perChannel(scale, x));
}

/// Always `count` integers, each small enough to add to a size.
static Shape perDim(Node &n, StringRef name, int64_t count, int64_t fallback) {
  Shape values = n.integers(name, Shape(count, fallback));
  auto fits = [](int64_t value) { return value >= -limits::elements && value <= limits::elements; };
  if (std::ssize(values) == count && llvm::all_of(values, fits))
    return values;
  n.fail(formatv("attribute {0} does not have {1} valid elements", quote(name), count));
  return Shape(count, 1);
}

static int64_t spatialRank(const Tensor &x) { return std::max<int64_t>(x.rank() - 2, 0); }

static SmallVector<Window, 3> windowsOf(Node &n, const Tensor &x, const Shape &sizes,
                                        ArrayRef<StringRef> paddings = {
                                            "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}) {
  int64_t count = std::ssize(sizes);
  Shape strides = perDim(n, "strides", count, 1), dilations = perDim(n, "dilations", count, 1);
  Shape pads = perDim(n, "pads", 2 * count, 0);
  StringRef padding = n.choice("auto_pad", paddings);
  SmallVector<Window, 3> windows;
  for (int64_t dim : llvm::seq(count)) {
    Window &window = windows.emplace_back(
        Window{sizes[dim], strides[dim], dilations[dim], pads[dim], pads[dim + count]});
    if (!padding.starts_with("SAME") || window.stride < 1)
      continue;
    int64_t last = x.size(dim + 2) - 1, reach = boundedProduct(window.size - 1, window.dilation);
    int64_t total = std::max<int64_t>(reach - last % window.stride, 0);
    window.padBefore = padding == "SAME_UPPER" ? total / 2 : total - total / 2;
    window.padAfter = total - window.padBefore;
  }
  return windows;
}

static Tensor convolve(Node &n, bool transposed) {
  Tensor x = n.tensor(), weight = n.factor(1), y;
  Shape sizes(ArrayRef(weight.shape()).take_back(spatialRank(weight)));
  if (n.integers("kernel_shape", sizes) != sizes)
    return n.fail("kernel_shape is not that of the weight " + weight.str());
  if (transposed) {
    SmallVector<Window, 3> windows = windowsOf(n, x, sizes, {"NOTSET", "VALID"});
    for (auto [window, extra] : llvm::zip(windows, perDim(n, "output_padding", sizes.size(), 0)))
      window.padAfter -= extra;
    y = transposedConvolution(x, weight, windows, n.integer("group", 1));
  } else {
    y = convolution(x, weight, windowsOf(n, x, sizes), n.integer("group", 1));
  }
  return n.has(2) ? y + perChannel(n.tensor(2), y) : y;
}

static SmallVector<Window, 3> poolWindows(Node &n) {
  Tensor x = n.tensor();
  if (!n.has("kernel_shape"))
    n.fail("attribute 'kernel_shape' is missing");
  SmallVector<Window, 3> windows = windowsOf(n, x, perDim(n, "kernel_shape", spatialRank(x), 1));
  for (Window &window : windows)
    window.ceilMode = n.flag("ceil_mode");
  return windows;
}

static Results maxPoolOfInput(Node &n) {
  Tensor x = n.tensor();
  if (x.rank() < 3 || n.flag("storage_order"))
    return n.fail(x.rank() < 3 ? x.str() + " has no spatial dimension"
                               : "only storage_order = 0 is supported");
  Selection pooled = maxPool(x, poolWindows(n));
  if (n.outputCount < 2 || n.failed())
    return pooled.values;
  // The indices count through the batch and the channels too.
  const Shape &shape = pooled.values.shape();
  Tensor plane = n.model.iota(shape, 0) * x.size(1) + n.model.iota(shape, 1);
  return {pooled.values,
          pooled.indices + plane * boundedProduct(ArrayRef(x.shape()).drop_front(2))};
}

void addLayerOperators(OperatorTable &table) {
  table["Einsum"] = einsumOfInputs;
  table["Gemm"] = gemm;
  table["MatMul"] = [](Node &n) {
    Tensor a = n.factor(0);
    return matmul(a, n.factor(1));
  };

  table["BatchNormalization"] = batchNormalization;
  table["GroupNormalization"] = groupNormalization;
  table["InstanceNormalization"] = [](Node &n) {
    return scaleAndShift(n, layerNorm(n.tensor(), n.tensor().rank() - 2, n.real("epsilon", 1e-5)));
  };
  table["LayerNormalization"] = layerNormalization;
  table["RMSNormalization"] = rmsNormalization;

  table["AveragePool"] = [](Node &n) {
    return averagePool(n.tensor(), poolWindows(n), n.flag("count_include_pad"));
  };
  table["Conv"] = [](Node &n) { return convolve(n, /*transposed=*/false); };
  table["ConvTranspose"] = [](Node &n) { return convolve(n, /*transposed=*/true); };
  table["GlobalAveragePool"] = [](Node &n) {
    return mean(n.tensor(), dimRange(2, n.tensor().rank()), /*keep=*/true);
  };
  table["GlobalMaxPool"] = [](Node &n) {
    return amax(n.tensor(), dimRange(2, n.tensor().rank()), /*keep=*/true);
  };
  table["MaxPool"] = maxPoolOfInput;
}

} // namespace kerf::onnx
