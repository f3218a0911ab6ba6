// Runs a CudaProgram through the driver API. Every emitted library holds a
// private copy of this code, and graft-run links it for --device=cuda.

#ifndef GRAFT_CUDA_RUNTIME_RUNTIME_H
#define GRAFT_CUDA_RUNTIME_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// CUmemPoolProps, with all that Graft leaves at zero as `rest`.
struct CudaPoolProperties {
  int allocationType, handleTypes, locationType, device;
  uint64_t rest[9];
};

/// The driver's functions under their exported names. Each returns a CUresult.
/// A handle is a `void *`, a CUdeviceptr a `uint64_t`, and an enum an `int`.
#define GRAFT_CUDA_FUNCTIONS(X)                                                \
  X(cuInit, unsigned)                                                          \
  X(cuGetErrorName, int, const char **)                                        \
  X(cuGetErrorString, int, const char **)                                      \
  X(cuDeviceGet, int *, int)                                                   \
  X(cuDeviceGetName, char *, int, int)                                         \
  X(cuDeviceGetAttribute, int *, int, int)                                     \
  X(cuDevicePrimaryCtxRetain, void **, int)                                    \
  X(cuCtxGetCurrent, void **)                                                  \
  X(cuCtxGetDevice, int *)                                                     \
  X(cuCtxGetId, void *, unsigned long long *)                                  \
  X(cuCtxPushCurrent_v2, void *)                                               \
  X(cuCtxPopCurrent_v2, void **)                                               \
  X(cuModuleLoadData, void **, const void *)                                   \
  X(cuModuleUnload, void *)                                                    \
  X(cuModuleGetFunction, void **, void *, const char *)                        \
  X(cuFuncSetAttribute, void *, int, int)                                      \
  X(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned,  \
    unsigned, unsigned, void *, void **, void **)                              \
  X(cuDriverGetVersion, int *)                                                 \
  X(cuTensorMapEncodeTiled, void *, int, uint32_t, void *, const uint64_t *,   \
    const uint64_t *, const uint32_t *, const uint32_t *, int, int, int, int)  \
  X(cuMemAlloc_v2, uint64_t *, size_t)                                         \
  X(cuMemFree_v2, uint64_t)                                                    \
  X(cuMemPoolCreate, void **, const struct CudaPoolProperties *)               \
  X(cuMemPoolSetAttribute, void *, int, void *)                                \
  X(cuMemPoolDestroy, void *)                                                  \
  X(cuMemAllocFromPoolAsync, uint64_t *, size_t, void *, void *)               \
  X(cuMemFreeAsync, uint64_t, void *)                                          \
  X(cuMemcpyHtoD_v2, uint64_t, const void *, size_t)                           \
  X(cuMemcpyDtoH_v2, void *, uint64_t, size_t)                                 \
  X(cuStreamSynchronize, void *)                                               \
  X(cuEventCreate, void **, unsigned)                                          \
  X(cuEventRecord, void *, void *)                                             \
  X(cuEventSynchronize, void *)                                                \
  X(cuEventElapsedTime, float *, void *, void *)                               \
  X(cuEventDestroy_v2, void *)

/// A function that the driver lacks is null.
struct CudaDriver {
#define GRAFT_CUDA_MEMBER(name, ...) int (*(name))(__VA_ARGS__);
  // NOLINTNEXTLINE(readability-identifier-naming): the names are CUDA's.
  GRAFT_CUDA_FUNCTIONS(GRAFT_CUDA_MEMBER)
#undef GRAFT_CUDA_MEMBER
};

/// The values of cuda.h that Graft uses.
enum {
  CudaInvalidValue = 1,
  CudaOutOfMemory = 2,
  CudaStubLibrary = 34,
  CudaNoDevice = 100,
  CudaInvalidImage = 200,
  CudaNoBinaryForGpu = 209,
  CudaInvalidPtx = 218,
  CudaUnsupportedPtxVersion = 222,
  CudaInvalidSource = 300,
  CudaNotSupported = 801,
  CudaMaxDynamicSharedAttribute = 8,
  CudaMajorAttribute = 75,
  CudaMinorAttribute = 76,
  CudaPinnedAllocation = 1,
  CudaDeviceLocation = 1,
  CudaReleaseThresholdAttribute = 4,
  CudaPromoteTo128Bytes = 2,
};

/// The values of graft::Status.
enum CudaStatus {
  CudaStatusSuccess,
  CudaStatusBadPointer,
  CudaStatusBadExtents,
  CudaStatusOutOfMemory,
  CudaStatusAssertionFailed,
  CudaStatusNoDriver,
  CudaStatusDeviceError,
};

/// The first call of the driver that failed, if any.
struct CudaError {
  int code;
  const char *function;
};

/// Null until graftCudaEnter has found the driver.
extern const struct CudaDriver *graftCudaDriver;

static inline bool noteCudaResult(struct CudaError *error, const char *function,
                                  int code) {
  if (code && !error->code) {
    error->code = code;
    error->function = function;
  }
  return !code;
}

/// Gives the CUresult of a call.
#define GRAFT_CUDA_TRY(name, ...)                                              \
  (graftCudaDriver->name ? graftCudaDriver->name(__VA_ARGS__)                  \
                         : CudaNotSupported)

/// Gives whether a call succeeded, and notes its failure in `error`.
#define GRAFT_CUDA(error, name, ...)                                           \
  noteCudaResult(error, #name, GRAFT_CUDA_TRY(name, __VA_ARGS__))

/// Opens the driver. If no context is current, pushes the primary one of the
/// first device, which the caller must pop. Returns a CudaStatus.
int graftCudaEnter(bool *isPushed, struct CudaError *error);

/// What a program has loaded into each context. A list that starts out null.
struct CudaModule;

/// Enqueues a function of `program`, and returns a CudaStatus. `inputs` has a
/// word for each parameter of the C function but the stream. `error` may be
/// null, which prints it if GRAFT_CUDA_VERBOSE is set.
int graftCudaCall(const char *program, const char *const *weights,
                  struct CudaModule **modules, int64_t function,
                  const int64_t *inputs, void *stream, struct CudaError *error);

#ifdef __cplusplus
}
#endif

#endif // GRAFT_CUDA_RUNTIME_RUNTIME_H
