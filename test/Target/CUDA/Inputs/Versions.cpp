// Uses a header and a function of each library, and prints which files the loader chose.

#include <cublasLt.h>
#include <cudnn.h>
#include <nccl.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <link.h>

int main() {
  nvtxMarkA("versions");
  int nccl = 0;
  ncclGetVersion(&nccl);
  dl_iterate_phdr(
      [](dl_phdr_info *loaded, size_t, void *) { return std::puts(loaded->dlpi_name) < 0 ? 1 : 0; },
      nullptr);
  const bool match = nccl == NCCL_VERSION_CODE && cudnnGetVersion() == CUDNN_VERSION &&
                     cublasLtGetVersion() / 10000 == CUBLAS_VER_MAJOR;
  return match ? 0 : 1;
}
