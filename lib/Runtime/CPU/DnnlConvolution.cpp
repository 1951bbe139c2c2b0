#include "DnnlConvolution.h"

#include "Blas.h"
#include "Workers.h"

#include <array>
#include <map>

#include <oneapi/dnnl/dnnl.h>

/// A function of the library, which is loaded by now.
#define KERF_DNNL(name)                                                                            \
  [] {                                                                                             \
    static void *const address = findInDnnl("dnnl_" #name);                                        \
    return reinterpret_cast<decltype(&dnnl_##name)>(address);                                      \
  }()

namespace kerf::rt {
namespace {

using enum ConvolutionResult;
using Dims = std::array<dnnl_dim_t, DNNL_MAX_NDIMS>;

Status check(dnnl_status_t status) {
  if (status == dnnl_success)
    return {};
  if (status == dnnl_out_of_memory)
    return Error{"oneDNN ran out of memory in a convolution",
                 "use a smaller mesh or fewer --threads"};
  return Error{"oneDNN's convolution failed with status " + std::to_string(status)};
}

Dims dimsOf(const Sizes &sizes) {
  Dims dims = {};
  std::ranges::copy(sizes, dims.begin());
  return dims;
}

dnnl_engine_t engine() {
  static dnnl_engine *const only = [] {
    dnnl_engine_t created = nullptr;
    KERF_DNNL(engine_create)(&created, dnnl_cpu, 0);
    return created;
  }();
  return only;
}

/// A memory descriptor, which is a struct in oneDNN 2 and a handle from 3 on.
class Layout {
public:
  /// Without strides, the primitive chooses.
  explicit Layout(const Sizes &sizes, const Sizes &strides = {}) {
#if DNNL_VERSION_MAJOR >= 3
    const auto byTag = KERF_DNNL(memory_desc_create_with_tag);
    const auto byStrides = KERF_DNNL(memory_desc_create_with_strides);
#else
    const auto byTag = KERF_DNNL(memory_desc_init_by_tag);
    const auto byStrides = KERF_DNNL(memory_desc_init_by_strides);
#endif
    // A descriptor that failed is refused by the primitive.
    if (strides.empty())
      byTag(&own, sizes.size(), dimsOf(sizes).data(), dnnl_f32, dnnl_format_tag_any);
    else
      byStrides(&own, sizes.size(), dimsOf(sizes).data(), dnnl_f32, dimsOf(strides).data());
  }
  Layout(const Layout &) = delete;
  Layout &operator=(const Layout &) = delete;

#if DNNL_VERSION_MAJOR >= 3
  ~Layout() { KERF_DNNL(memory_desc_destroy)(own); }
  operator const_dnnl_memory_desc_t() const { return own; }
#else
  operator const dnnl_memory_desc_t *() const { return &own; }
#endif

private:
  dnnl_memory_desc_t own = {};
};

Layout channelsLast(const Convolution &op, int64_t width, int64_t ConvolutionDim::*size) {
  const Sizes sizes = op.shapeOf({op.batch, op.groups * width}, size);
  Sizes strides(sizes.size(), 1);
  int64_t step = sizes[1];
  for (size_t dim = sizes.size(); dim-- > 2; step *= sizes[dim])
    strides[dim] = step;
  strides[0] = step;
  return Layout(sizes, strides);
}

/// oneDNN's kernel has no dimension for a single group.
Sizes withoutLoneGroup(const Convolution &op, const Sizes &numbers) {
  return {numbers.begin() + (op.groups == 1), numbers.end()};
}

dnnl_status_t describe(dnnl_primitive_desc_t *out, const Convolution &op, ConvolutionResult result,
                       dnnl_primitive_attr_t attributes, dnnl_primitive_desc_t forward) {
  const Layout image = channelsLast(op, op.channels, &ConvolutionDim::rows),
               output = channelsLast(op, op.features, &ConvolutionDim::positions),
               kernel(withoutLoneGroup(op, op.kernelShape()));
  dnnl_dims_t strides = {}, gaps = {}, before = {}, after = {};
  for (size_t i = 0; i < op.dims.size(); ++i) {
    strides[i] = op.dims[i].stride;
    gaps[i] = op.dims[i].dilation - 1;
    before[i] = op.dims[i].pad;
    after[i] = std::max<int64_t>(op.dims[i].padAfter(), 0);
  }
  constexpr dnnl_alg_kind_t direct = dnnl_convolution_direct;
#if DNNL_VERSION_MAJOR >= 3
  if (result == Forward)
    return KERF_DNNL(convolution_forward_primitive_desc_create)(
        out, engine(), dnnl_forward_training, direct, image, kernel, nullptr, output, strides, gaps,
        before, after, attributes);
  if (result == ImageGrad)
    return KERF_DNNL(convolution_backward_data_primitive_desc_create)(
        out, engine(), direct, image, kernel, output, strides, gaps, before, after, forward,
        attributes);
  return KERF_DNNL(convolution_backward_weights_primitive_desc_create)(
      out, engine(), direct, image, kernel, nullptr, output, strides, gaps, before, after, forward,
      attributes);
#else
  dnnl_convolution_desc_t desc;
  const dnnl_status_t status =
      result == Forward
          ? KERF_DNNL(dilated_convolution_forward_desc_init)(&desc, dnnl_forward_training, direct,
                                                             image, kernel, nullptr, output,
                                                             strides, gaps, before, after)
      : result == ImageGrad
          ? KERF_DNNL(dilated_convolution_backward_data_desc_init)(
                &desc, direct, image, kernel, output, strides, gaps, before, after)
          : KERF_DNNL(dilated_convolution_backward_weights_desc_init)(
                &desc, direct, image, kernel, nullptr, output, strides, gaps, before, after);
  return status != dnnl_success
             ? status
             : KERF_DNNL(primitive_desc_create)(out, &desc, attributes, engine(), forward);
#endif
}

auto layoutOf(dnnl_primitive_desc_t descriptor, int argument) {
  return KERF_DNNL(primitive_desc_query_md)(descriptor, dnnl_query_exec_arg_md, argument);
}

int64_t floatsOf(dnnl_primitive_desc_t descriptor, int argument) {
  constexpr int64_t lineBytes = 64;
  const int64_t bytes = KERF_DNNL(memory_desc_get_size)(layoutOf(descriptor, argument));
  return ceilDiv(bytes, lineBytes) * lineBytes / int64_t{sizeof(float)};
}

Status execute(dnnl_primitive_t primitive, dnnl_primitive_desc_t descriptor,
               std::initializer_list<std::pair<int, float *>> buffers) {
  dnnl_stream_t stream = nullptr;
  KERF_TRY(check(KERF_DNNL(stream_create)(&stream, engine(), dnnl_stream_default_flags)));
  std::vector<dnnl_exec_arg_t> arguments;
  dnnl_status_t status = dnnl_success;
  for (auto [argument, data] : buffers)
    if (dnnl_memory_t memory = nullptr; data && status == dnnl_success) {
      status = KERF_DNNL(memory_create)(&memory, layoutOf(descriptor, argument), engine(), data);
      arguments.push_back({argument, memory});
    }
  if (status == dnnl_success)
    status = KERF_DNNL(primitive_execute)(primitive, stream, arguments.size(), arguments.data());
  if (status == dnnl_success)
    status = KERF_DNNL(stream_wait)(stream);
  for (const dnnl_exec_arg_t &argument : arguments)
    KERF_DNNL(memory_destroy)(argument.memory);
  KERF_DNNL(stream_destroy)(stream);
  return check(status);
}

} // namespace

Result<bool> DnnlConvolution::build(const Convolution &shape) {
  result = shape.result;
  dnnl_primitive_attr_t attributes = nullptr;
  KERF_TRY(check(KERF_DNNL(primitive_attr_create)(&attributes)));
  // With a scratchpad of the caller's, threads can share the primitive.
  KERF_DNNL(primitive_attr_set_scratchpad_mode)(attributes, dnnl_scratchpad_mode_user);
  dnnl_primitive_desc_t forward = nullptr;
  dnnl_status_t status =
      result == Forward ? dnnl_success : describe(&forward, shape, Forward, attributes, nullptr);
  if (status == dnnl_success)
    status = describe(&descriptor, shape, result, attributes, forward);
  KERF_DNNL(primitive_desc_destroy)(forward);
  KERF_DNNL(primitive_attr_destroy)(attributes);
  if (status == dnnl_unimplemented || status == dnnl_invalid_arguments)
    return false;
  KERF_TRY(check(status));

  // Its last resorts are scalar loops, and a matrix product for each group, however small.
  const char *name = "";
  KERF_DNNL(primitive_desc_query)(descriptor, dnnl_query_impl_info_str, 0,
                                  static_cast<void *>(&name));
  const std::string_view method = name;
  if (method.starts_with("ref") ||
      (method.find("gemm:") != method.npos && shape.channels * shape.features == 1))
    return false;

  const int argument = result == KernelGrad ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS;
  Sizes strides = shape.kernel.strides;
  std::ranges::replace(strides, 0, 1);
  const Layout own(withoutLoneGroup(shape, shape.kernelShape()), withoutLoneGroup(shape, strides));
  const auto packed = layoutOf(descriptor, argument);
  KERF_TRY(check(KERF_DNNL(reorder_primitive_desc_create)(
      &packerDescriptor, result == KernelGrad ? packed : own, engine(),
      result == KernelGrad ? own : packed, engine(), nullptr)));
  KERF_TRY(check(KERF_DNNL(primitive_create)(&packer, packerDescriptor)));
  KERF_TRY(check(KERF_DNNL(primitive_create)(&primitive, descriptor)));
  packedFloats = floatsOf(descriptor, argument);
  padFloats = floatsOf(descriptor, DNNL_ARG_SCRATCHPAD);
  return true;
}

Result<const DnnlConvolution *> DnnlConvolution::find(const Convolution &shape) {
  KERF_TRY(enterDnnl());
  Sizes key = shape.kernel.strides;
  key.insert(key.end(),
             {int64_t(shape.result), shape.batch, shape.groups, shape.channels, shape.features});
  for (const ConvolutionDim &dim : shape.dims)
    key.insert(key.end(), {dim.rows, dim.positions, dim.taps, dim.stride, dim.dilation, dim.pad});

  static std::mutex mutex;
  // Never destroyed, since the library may be gone by then.
  static auto &known = *new std::map<Sizes, std::pair<DnnlConvolution, bool>>;
  const std::lock_guard guard(mutex);
  auto found = known.find(key);
  if (found == known.end()) {
    DnnlConvolution built;
    KERF_LET(isUsable, built.build(shape));
    found = known.try_emplace(key, built, isUsable).first;
  }
  return found->second.second ? &found->second.first : nullptr;
}

Status DnnlConvolution::run(const ConvolutionData<float> &data, float *scratch) const {
  KERF_TRY(enterDnnl());
  if (result != KernelGrad)
    KERF_TRY(
        execute(packer, packerDescriptor, {{DNNL_ARG_FROM, data.kernel}, {DNNL_ARG_TO, scratch}}));
  KERF_TRY(execute(primitive, descriptor,
                   {{result == ImageGrad ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC, data.image},
                    {result == KernelGrad ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS, scratch},
                    {result == Forward ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, data.output},
                    {DNNL_ARG_SCRATCHPAD, padFloats > 0 ? scratch + packedFloats : nullptr}}));
  if (result != KernelGrad)
    return {};
  return execute(packer, packerDescriptor, {{DNNL_ARG_FROM, scratch}, {DNNL_ARG_TO, data.kernel}});
}

} // namespace kerf::rt
