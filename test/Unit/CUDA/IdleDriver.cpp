// As much of NVIDIA's driver as cuDNN looks up. It accepts compiled kernels, and has no GPU.

constexpr int noDevice = 100;

#define KERF_REFUSES(name)                                                                         \
  int name() { return noDevice; }

extern "C" {

int cuLibraryLoadData(const void **library, const void *code) {
  *library = code;
  return 0;
}

int cuLibraryGetKernel(const void **kernel, const void *library) {
  *kernel = library;
  return 0;
}

int cuLibraryUnload() { return 0; }

int cuGetErrorString(int, const char **text) {
  *text = "there is no GPU";
  return 0;
}

KERF_REFUSES(cuCtxGetCurrent)
KERF_REFUSES(cuCtxGetLimit)
KERF_REFUSES(cuCtxPopCurrent)
KERF_REFUSES(cuCtxPushCurrent)
KERF_REFUSES(cuDeviceGet)
KERF_REFUSES(cuDeviceGetCount)
KERF_REFUSES(cuDriverGetVersion)
KERF_REFUSES(cuGetErrorName)
KERF_REFUSES(cuKernelGetAttribute)
KERF_REFUSES(cuKernelSetAttribute)
KERF_REFUSES(cuLaunchCooperativeKernel)
KERF_REFUSES(cuLaunchKernel)
KERF_REFUSES(cuLaunchKernelEx)
KERF_REFUSES(cuLibraryLoadFromFile)
KERF_REFUSES(cuLinkAddData)
KERF_REFUSES(cuLinkComplete)
KERF_REFUSES(cuLinkCreate)
KERF_REFUSES(cuLinkDestroy)
KERF_REFUSES(cuOccupancyMaxPotentialClusterSize)
KERF_REFUSES(cuStreamGetCtx)

} // extern "C"
