// Marks a function that both the CPU's code and the CUDA kernels call.

#ifndef KERF_SUPPORT_HOSTDEVICE_H
#define KERF_SUPPORT_HOSTDEVICE_H

#ifdef __CUDACC__
#define KERF_HOST_DEVICE __host__ __device__
#else
#define KERF_HOST_DEVICE
#endif

#endif // KERF_SUPPORT_HOSTDEVICE_H
