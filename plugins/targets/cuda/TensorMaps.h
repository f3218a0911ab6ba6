// What a kernel for Hopper declares in inline assembly, and needs of its
// launch: tensor maps, which follow its other parameters, and a cluster.
// docs/cuda.md defines the declarations.

#ifndef GRAFT_CUDA_TENSORMAPS_H
#define GRAFT_CUDA_TENSORMAPS_H

#include "Runtime/Program.h"
#include "graft/Backend/Launches.h"

namespace llvm {
class Module;
} // namespace llvm

namespace graft {

class KernelDeclarations {
public:
  /// Reports a declaration that is not well formed.
  static mlir::FailureOr<KernelDeclarations> read(mlir::ModuleOp module);

  llvm::SmallVector<CudaTensorMap, 0> getTensorMaps(Launch launch) const;
  /// Adds the keys `cluster` and `tensor_maps` to the launches that have them.
  void describe(const HostProgram &host) const;

private:
  struct Declared {
    llvm::SmallVector<CudaTensorMap, 0> tensorMaps;
    int64_t cluster = 1;
  };
  llvm::DenseMap<mlir::SymbolRefAttr, Declared> kernels;
};

/// Turns the declarations into parameters and attributes of their kernels.
void applyDeclarations(llvm::Module &program);

} // namespace graft

#endif // GRAFT_CUDA_TENSORMAPS_H
