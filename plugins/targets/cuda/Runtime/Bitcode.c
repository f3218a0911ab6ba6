// Runtime.c as LLVM bitcode, for the compiler to link into what it emits.

#include <stddef.h>

alignas(4) const unsigned char graftCudaBitcode[] = {
#embed "CudaRuntime.bc"
};
const size_t graftCudaBitcodeSize = sizeof graftCudaBitcode;
