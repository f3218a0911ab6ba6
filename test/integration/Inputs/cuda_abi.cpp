// Compiles only if the runtime's declarations agree with the toolkit's.

#include "Runtime/Runtime.h"

#include <cuda.h>
#include <string_view>
#include <type_traits>

template <typename A, typename B>
constexpr bool isAlike =
    sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B>;

template <typename... Ours, typename... Theirs>
constexpr bool agree(int (*)(Ours...), CUresult (*)(Theirs...)) {
  return (isAlike<Ours, Theirs> && ...);
}

// cuda.h maps a name to its current version with a macro, which a name that is
// current does not have. Drivers before 12.8 have only the first ElapsedTime.
#define SPELL(name) std::string_view(#name)
#define CHECK(name, ...)                                                       \
  static_assert(agree(decltype(CudaDriver::name)(), &name));                   \
  static_assert(SPELL(name) == #name);
#undef cuEventElapsedTime
decltype(cuEventElapsedTime_v2) cuEventElapsedTime;
GRAFT_CUDA_FUNCTIONS(CHECK)

#define SAME(ours, theirs) static_assert(int(ours) == int(theirs))
SAME(CudaOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY);
SAME(CudaStubLibrary, CUDA_ERROR_STUB_LIBRARY);
SAME(CudaNoDevice, CUDA_ERROR_NO_DEVICE);
SAME(CudaInvalidImage, CUDA_ERROR_INVALID_IMAGE);
SAME(CudaNoBinaryForGpu, CUDA_ERROR_NO_BINARY_FOR_GPU);
SAME(CudaInvalidPtx, CUDA_ERROR_INVALID_PTX);
SAME(CudaUnsupportedPtxVersion, CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
SAME(CudaInvalidSource, CUDA_ERROR_INVALID_SOURCE);
SAME(CudaNotSupported, CUDA_ERROR_NOT_SUPPORTED);
SAME(CudaMaxDynamicSharedAttribute,
     CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
SAME(CudaPinnedAllocation, CU_MEM_ALLOCATION_TYPE_PINNED);
SAME(CudaDeviceLocation, CU_MEM_LOCATION_TYPE_DEVICE);
SAME(CudaReleaseThresholdAttribute, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD);
SAME(sizeof(CudaPoolProperties), sizeof(CUmemPoolProps));
SAME(offsetof(CudaPoolProperties, locationType),
     offsetof(CUmemPoolProps, location.type));
SAME(offsetof(CudaPoolProperties, device),
     offsetof(CUmemPoolProps, location.id));
SAME(CudaMajorAttribute, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
SAME(CudaMinorAttribute, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
