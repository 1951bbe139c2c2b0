#include "CudnnConvolution.h"

#include "ConvolutionKernels.h"
#include "ConvolutionProbe.h"

namespace kerf::cuda {

/// Whether the kernel lies as cuDNN wants it. Otherwise it goes through the workspace.
static bool isPacked(const rt::Convolution &op) {
  const rt::Sizes shape = op.kernelShape();
  std::vector<size_t> minorFirst = {2};
  for (size_t dim = shape.size(); dim-- > 3;)
    minorFirst.push_back(dim);
  minorFirst.insert(minorFirst.end(), {1, 0});
  int64_t step = 1;
  for (size_t dim : minorFirst)
    if (shape[dim] > 1 && op.kernel.strides[dim] != std::exchange(step, step * shape[dim]))
      return false;
  return op.kernel.offset % 16 == 0;
}

Result<ConvolutionMethod> CudnnConvolutions::plan(const rt::Convolution &op) const {
  const int64_t packedBytes =
      isPacked(op) ? 0 : (op.kernelElements() * rt::byteWidth(op.dtype) + 255) / 256 * 256;
  const auto descriptors = std::make_shared<cudnn::Descriptors>();
  KERF_LET(engines, cudnn::enginesFor(op, liberties, {*handle}, *descriptors));
  KERF_LET(compiled, cudnn::compileFirst(engines, rt::Convolution::maxWorkspaceBytes - packedBytes,
                                         *descriptors));
  // The descriptors go before the handle, which members do in the reverse of this order.
  struct Owners {
    std::shared_ptr<cudnn::Handle> handle;
    std::shared_ptr<cudnn::Descriptors> descriptors;
  };
  auto run = [owners = Owners{handle, descriptors}, plan = compiled.plan, packedBytes,
              stream = stream](const rt::Convolution &call, char *arena,
                               char *workspace) -> Status {
    const bool writesKernel = call.result == rt::ConvolutionResult::KernelGrad;
    if (packedBytes > 0 && !writesKernel)
      KERF_CHECK(launchRepack(call, arena, workspace, stream));
    void *const addresses[] = {arena + call.image, arena + call.output,
                               packedBytes > 0 ? workspace : arena + call.kernel.offset};
    // Neither the other ranks nor a captured graph could follow a change of kernels.
    if (const Status status = cudnn::execute(*owners.handle, plan, cudnn::convolutionIds, addresses,
                                             workspace + packedBytes);
        !status.ok())
      return Error{status.error().message, "set KERF_CUDNN=off to do without cuDNN"};
    if (packedBytes > 0 && writesKernel)
      KERF_CHECK(launchRepack(call, arena, workspace, stream));
    return {};
  };
  return ConvolutionMethod{run, packedBytes + compiled.workspaceBytes};
}

Result<ConvolutionMethod> CudnnConvolutions::take(const rt::Convolution &op) {
  if (!handle) {
    handle = std::make_shared<cudnn::Handle>();
    const Status started = cudnn::start(*handle, stream);
    distrusted = !started.ok();
    KERF_TRY(started);
  }
  const rt::Convolution small = shrink(op);
  KERF_LET(method, plan(small));
  KERF_LET(mismatch, findMismatch(small, method, liberties.tf32, stream));
  distrusted = !mismatch.empty();
  if (distrusted)
    return Error{"cuDNN is wrong on a small problem: " + mismatch, "try another version of cuDNN"};
  return plan(op);
}

} // namespace kerf::cuda
