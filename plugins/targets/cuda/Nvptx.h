// From kernels in the NVVM dialect to LLVM IR and PTX.

#ifndef GRAFT_CUDA_NVPTX_H
#define GRAFT_CUDA_NVPTX_H

#include "Runtime/Program.h"
#include "graft/Backend/Launches.h"

namespace graft {

inline constexpr std::array<int64_t, 3> maxCudaGrid = {
    CudaMaxColumns, CudaMaxRows, CudaMaxRows};

/// The chips that LLVM can make PTX for.
std::vector<llvm::StringRef> getNvptxChips();

/// The distinct names in a list such as "sm_80,sm_90". There is at least one.
llvm::SmallVector<llvm::StringRef> splitChips(llvm::StringRef list);

/// LocatedPtx keeps the module's line tables, which a cached kernel cannot.
enum class NvptxForm { OptimizedIR, Ptx, LocatedPtx };

/// Compiles every kernel that `host` launches into one text, with what they
/// need of libdevice, and fills in each launch's name and shared memory.
mlir::FailureOr<std::string> compileNvptx(mlir::ModuleOp module,
                                          const HostProgram &host,
                                          llvm::StringRef chip, NvptxForm form);

} // namespace graft

#endif // GRAFT_CUDA_NVPTX_H
