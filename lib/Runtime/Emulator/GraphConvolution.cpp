#include "GraphConvolution.h"

#include <bit>

namespace kerf::emulator {

int64_t GraphConvolution::Tensor::extent() const {
  int64_t last = 0;
  for (size_t dim = 0; dim < sizes.size(); ++dim)
    last += (sizes[dim] - 1) * strides[dim];
  return last + 1;
}

std::string GraphConvolution::findFlaw() const {
  const Numbers &x = tensors[X].sizes, &y = tensors[Y].sizes, &w = tensors[W].sizes;
  const size_t dims = strides.size();
  for (const Tensor &tensor : tensors) {
    int64_t elements = 1;
    for (int64_t size : tensor.sizes)
      elements *= size;
    if (tensor.sizes.size() != dims + 2)
      return "a convolution's tensors need two more dimensions than it has";
    if (tensor.strides[1] != 1 || tensor.extent() != elements)
      return "convolutions are emulated only on packed tensors with their channels last";
  }
  if (x[0] != y[0] || y[1] != w[0] || x[1] % w[1] != 0 || y[1] % (x[1] / w[1]) != 0)
    return "the batches or the channels of a convolution do not match";
  for (size_t dim = 0; dim < dims; ++dim) {
    const int64_t room =
        x[2 + dim] + before[dim] + after[dim] - (w[2 + dim] - 1) * dilations[dim] - 1;
    if (before[dim] < 0 || after[dim] < 0 || dilations[dim] < 1 || strides[dim] < 1 || room < 0 ||
        y[2 + dim] != 1 + room / strides[dim])
      return "the output of a convolution does not have the size that its windows give";
  }
  return "";
}

namespace {

struct Evaluator {
  using enum GraphConvolution::Role;

  /// Adds the terms of one pixel, position and tap, which start at these elements.
  void addTerms(int64_t atX, int64_t atY, int64_t atW) {
    const int64_t channels = op.tensors[W].sizes[1], features = op.tensors[W].sizes[0];
    const int64_t perGroup = features / (op.tensors[X].sizes[1] / channels);
    for (int64_t f = 0; f < features; ++f) {
      float *x = &values[X][atX + f / perGroup * channels], &y = values[Y][atY + f],
            *w = &values[W][atW + f * op.tensors[W].strides[0]];
      for (int64_t c = 0; c < channels; ++c)
        if (op.written == Y)
          y += x[c] * w[c];
        else if (op.written == X)
          x[c] += y * w[c];
        else
          w[c] += x[c] * y;
    }
  }

  void walk(size_t dim, int64_t atX, int64_t atY, int64_t atW) {
    if (dim == op.strides.size())
      return addTerms(atX, atY, atW);
    const auto &[x, y, w] = op.tensors;
    for (int64_t position = 0; position < y.sizes[2 + dim]; ++position)
      for (int64_t tap = 0; tap < w.sizes[2 + dim]; ++tap)
        if (const int64_t row =
                position * op.strides[dim] + tap * op.dilations[dim] - op.before[dim];
            row >= 0 && row < x.sizes[2 + dim])
          walk(dim + 1, atX + row * x.strides[2 + dim], atY + position * y.strides[2 + dim],
               atW + tap * w.strides[2 + dim]);
  }

  const GraphConvolution &op;
  std::vector<float> values[3] = {};
};

} // namespace

void GraphConvolution::run(const std::map<int64_t, void *> &addresses) const {
  Evaluator evaluator{*this};
  for (Role role : {X, Y, W}) {
    std::vector<float> &values = evaluator.values[role];
    values.resize(tensors[role].extent());
    if (role == written)
      continue;
    rt::convert(dtype, addresses.at(tensors[role].id), 1, rt::DType::F32, values.data(),
                std::ssize(values));
    if (roundsToTf32)
      for (float &value : values)
        value = std::bit_cast<float>(std::bit_cast<uint32_t>(value) & ~0x1fffU);
  }
  for (int64_t n = 0; n < tensors[X].sizes[0]; ++n)
    evaluator.walk(0, n * tensors[X].strides[0], n * tensors[Y].strides[0], 0);
  rt::convert(rt::DType::F32, evaluator.values[written].data(), 1, dtype,
              addresses.at(tensors[written].id), tensors[written].extent());
}

} // namespace kerf::emulator
