// Lowers a convolution to the one form that the libraries take, in which channels come last:
//
//   conv "bchw,fcij->bfyx"   =>   transpose(conv "nhwgc,gfcij->nyxgf" transpose(%x), %k)
//
// kerf-legalize then moves the transposes through the ops between two layers, where they cancel.

#include "Conv.h"

#include "kerf/Dialect/CallEmitter.h"
#include "kerf/Runtime/Calls/Convolution.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {

using enum Convolution::Role;

namespace {

/// The attributes and letters of the legal op that gives the same tensor as `conv`.
struct LegalForm {
  explicit LegalForm(const Convolution &conv) {
    auto last = [&](StringRef all) { return all.take_back(conv.windows.size()).str(); };
    const std::string rows = last("dhw"), positions = last("zyx"), taps = last("kij");
    letters[Image] = "n" + rows + "gc";
    letters[Output] = "n" + positions + "gf";
    letters[Kernel] = "gfc" + taps;
    for (auto [row, position, tap] : llvm::zip_equal(rows, positions, taps))
      windows += std::string(windows.empty() ? "" : ",") + row + position + tap;
    order = {conv.gives(Image) ? Output : Image, conv.gives(Kernel) ? Output : Kernel,
             conv.gives(Image)    ? Image
             : conv.gives(Kernel) ? Kernel
                                  : Output};
    spec = letters[order[0]] + "," + letters[order[1]] + "->" + letters[order[2]];
  }

  std::string letters[3], spec, windows;
  std::array<Convolution::Role, 3> order;
};

} // namespace

static rt::ConvolutionDim toRuntime(const Sliding &s) {
  return {s.rows, s.positions, s.taps, s.stride, s.dilation, s.pad};
}

bool ConvOp::fitsLibrary() {
  const Convolution conv(*this);
  auto isSmall = [](const Sliding &s) {
    const Reach reach = s.reach(false);
    return std::max({s.rows, s.positions * s.stride, std::abs(reach.low), std::abs(reach.high)}) <
           rt::ConvolutionDim::mostRows / 4;
  };
  return isa<FloatType>(elementTypeOf(*this)) && conv.windows.size() <= rt::Convolution::mostDims &&
         llvm::all_of(conv.windows, isSmall);
}

bool ConvOp::isLegal() {
  if (!fitsLibrary())
    return false;
  const Convolution conv(*this);
  const LegalForm form(conv);
  return getSpec() == form.spec && getWindows() == form.windows &&
         llvm::all_of(conv.windows, [](const Sliding &s) { return toRuntime(s).isValid(); });
}

static Value mirror(TensorBuilder &b, Value tensor, StringRef letters, int64_t dim) {
  const int64_t size = shapeOf(tensor)[dim];
  Value place = b.iota(size, 0);
  std::string result = letters.str();
  result[dim] = 'M';
  return b.gather(letters.str() + ",M->" + result, tensor,
                  b.apply(Function::Sub, {b.splatLike(size - 1, place), place}));
}

/// `before` zeros, then `tensor`, then zeros up to `size`.
static Value embed(TensorBuilder &b, Value tensor, int64_t dim, int64_t before, int64_t size) {
  SmallVector<int64_t> shape(shapeOf(tensor));
  shape[dim] = before;
  if (before > 0)
    tensor = b.concat({b.splat(0, shape, elementTypeOf(tensor)), tensor}, dim);
  return b.resize(tensor, dim, size);
}

Value ConvOp::legalize(TensorBuilder &b) {
  const Convolution conv(*this);
  const LegalForm form(conv);
  auto size = [&](StringRef letters) { return llvm::product_of(conv.shape(letters)); };
  std::string ordered[3];
  SmallVector<int64_t> shapes[3];
  for (Convolution::Role role : {Image, Output}) {
    const std::string &inner = role == Image ? conv.channels : conv.features;
    ordered[role] = conv.batch + conv.spatial[role] + conv.groups + inner;
    shapes[role] = conv.shape(conv.spatial[role]);
    shapes[role].insert(shapes[role].begin(), size(conv.batch));
    shapes[role].append({size(conv.groups), size(inner)});
  }
  ordered[Kernel] = conv.groups + conv.features + conv.channels + conv.spatial[Kernel];
  shapes[Kernel] = {size(conv.groups), size(conv.features), size(conv.channels)};
  shapes[Kernel].append(conv.shape(conv.spatial[Kernel]));

  // The libraries take no mirrored kernel, and no rows that lie before or after every window.
  SmallVector<int64_t> strides, dilations, pads, firstRows;
  for (auto [index, s] : llvm::enumerate(conv.windows)) {
    const Reach reach = s.reach(false);
    const int64_t end = (s.positions - 1) * s.stride + reach.high + 1;
    firstRows.push_back(std::max<int64_t>(reach.low, 0));
    int64_t &rows = shapes[Image][1 + index];
    rows = (s.rows - end < s.stride ? s.rows : end) - firstRows.back();
    if (rows <= 0 || end <= 0)
      return b.splatLike(0, *this);
    strides.push_back(s.stride);
    dilations.push_back(s.taps == 1 ? 1 : std::abs(s.dilation));
    pads.push_back(firstRows.back() - reach.low);
  }
  auto adjust = [&](Convolution::Role role, Value value) {
    for (auto [index, s] : llvm::enumerate(conv.windows)) {
      const int64_t dim = 1 + index;
      if (role == Kernel && s.dilation < 0 && s.taps > 1)
        value = mirror(b, value, form.letters[Kernel], dim + 2);
      else if (role == Image && conv.gives(Image))
        value = embed(b, value, dim, firstRows[index], s.rows);
      else if (role == Image)
        value = b.slice(value, dim, firstRows[index], shapes[Image][dim]);
    }
    return value;
  };
  auto operand = [&](Convolution::Role role) {
    SmallVector<int64_t> whole = shapes[role];
    if (role == Image)
      llvm::copy(conv.shape(conv.spatial[Image]), whole.begin() + 1);
    return adjust(role, b.reshape(b.rearrange(conv.tensor(role), conv.letters(role), ordered[role],
                                              conv.shape(ordered[role])),
                                  whole));
  };

  const Convolution::Role given = form.order[2];
  Value lhs = operand(form.order[0]), rhs = operand(form.order[1]);
  Value result = ConvOp::create(b.builder, b.location, typeOf(*this).clone(shapes[given]),
                                form.spec, lhs, rhs, form.windows, strides, dilations, pads);
  return b.rearrange(b.reshape(adjust(given, result), conv.shape(ordered[given])), ordered[given],
                     conv.letters(given), shapeOf(*this));
}

/// The libraries rearrange a kernel in any case, so its dimensions may lie in any order.
bool ConvOp::takesView(OpOperand &operand, const View &view) {
  if (operand.getOperandNumber() != Convolution(*this).places[Kernel])
    return fillsBuffer(operand.get(), view);
  const ArrayRef<int64_t> shape = shapeOf(operand.get());
  return rt::isPermutedArray({shape.begin(), shape.end()},
                             {view.strides.steps.begin(), view.strides.steps.end()});
}

void ConvOp::emitCall(CallEmitter &call) {
  const Convolution conv(*this);
  auto buffer = [&](Convolution::Role role) {
    Value tensor = conv.tensor(role);
    if (conv.gives(role))
      return call.writeWhole(tensor);
    if (role != Kernel)
      return call.readWhole(tensor);
    const View view = call.viewOf(tensor);
    return call.view(call.read(view.base), shapeOf(tensor), view.strides.steps,
                     view.strides.offset);
  };
  const LegalForm form(conv);
  Value lhs = buffer(form.order[0]), rhs = buffer(form.order[1]), out = buffer(form.order[2]);
  using enum exec::ConvolutionResult;
  exec::ConvolutionOp::create(call.builder, getLoc(),
                              conv.gives(Image)    ? ImageGrad
                              : conv.gives(Kernel) ? KernelGrad
                                                   : Forward,
                              lhs, rhs, out, getStrides(), getDilations(), getPads());
}

} // namespace kerf
