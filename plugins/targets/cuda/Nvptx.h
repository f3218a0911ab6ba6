// From kernels in the NVVM dialect to LLVM IR and PTX.

#ifndef GRAFT_CUDA_NVPTX_H
#define GRAFT_CUDA_NVPTX_H

#include "graft/Backend/Launches.h"

namespace graft {

/// The chips that LLVM can make PTX for.
std::vector<llvm::StringRef> getNvptxChips();

/// The distinct names in a list such as "sm_80,sm_90". There is at least one.
llvm::SmallVector<llvm::StringRef> splitChips(llvm::StringRef list);

enum class NvptxForm { OptimizedIR, Ptx };

/// Compiles every kernel that `functions` launch into one text, with what they
/// need of libdevice, and fills in each launch's name and shared memory.
mlir::FailureOr<std::string>
compileNvptx(mlir::ModuleOp module,
             llvm::MutableArrayRef<HostFunction> functions,
             llvm::StringRef chip, NvptxForm form);

} // namespace graft

#endif // GRAFT_CUDA_NVPTX_H
